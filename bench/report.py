"""Writes the tables and the chart of docs/performance.md from the JSON in bench/results.

    report.py                   rewrites them
    report.py --check           fails if they are out of date
    report.py --take RUN NAME   first keeps a run of sparsa-bench as results/NAME.json

In the page, `<!-- KIND NAME -->` and `<!-- end -->` enclose a table of that kind.
"""

import argparse
import json
import math
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

Row = dict[str, Any]

RESULTS = Path(__file__).resolve().parent / "results"
DOCS = RESULTS.parents[1] / "docs"
KEPT = ("op", "matrix", "set", "scalar", "hardware", "seconds", "ratio", "iterations")
KEPT_FIGURES = ("setup_seconds", "peak_mb", "peer_peak_mb")

# These are costs, in multiplies of the peer.
OVERHEADS = ("spmv_plan", "spmv_refresh", "spmv_refresh_only", "assembly_refresh")
LOSS = 0.95


def take(run: Path, name: str) -> None:
    def brief(value: object) -> object:
        return float(f"{value:.4g}") if isinstance(value, float) else value

    rows = json.loads(run.read_text())
    if failed := [row for row in rows if "failure" in row]:
        sys.exit(f"{run}: {failed[0]['op']} failed on {failed[0]['matrix']}")
    lines = (
        json.dumps({key: brief(row[key]) for key in KEPT + KEPT_FIGURES if row.get(key)})
        for row in rows
    )
    (RESULTS / f"{name}.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


def load(name: str) -> list[Row]:
    rows: list[Row] = json.loads((RESULTS / f"{name}.json").read_text())
    return rows


def table(headings: list[str], lines: list[list[str]]) -> str:
    rule = "|" + "---|" * len(headings)
    cells = ["| " + " | ".join(line) + " |" for line in [headings, *lines]]
    return "\n".join([cells[0], rule, *cells[1:]])


def grouped(rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    """The cases that have a peer, by operation and set, each list with the worst first."""
    groups = defaultdict(list)
    for row in sorted((row for row in rows if "ratio" in row), key=lambda row: row["ratio"]):
        groups[row["op"], row["set"]].append(row)
    return dict(sorted(groups.items()))


def mean(rows: list[Row]) -> float:
    return statistics.geometric_mean(row["ratio"] for row in rows)


def is_kernel(op: str) -> bool:
    return op not in OVERHEADS and not op.startswith(("solve_", "amg_"))


def label(row: Row) -> str:
    return "`" + re.sub(r"mesh:(.*/)?|\.txt\.gz", "", row["matrix"]) + "`"


def kernels(rows: list[Row]) -> str:
    lines = [
        [
            f"`{op}`",
            part,
            f"{mean(cases):.2f}",
            f"{cases[0]['ratio']:.2f}, {label(cases[0])}",
            f"{sum(case['ratio'] < LOSS for case in cases)} of {len(cases)}",
        ]
        for (op, part), cases in grouped(rows).items()
        if is_kernel(op)
    ]
    return table(["`op`", "Set", "Mean", "Worst", f"Below {LOSS}"], lines)


def overheads(rows: list[Row]) -> str:
    lines = [
        [f"`{op}`", f"{1 / mean(cases):.1f}", f"{1 / cases[0]['ratio']:.1f}, {label(cases[0])}"]
        for (op, part), cases in grouped(rows).items()
        if op in OVERHEADS[:2] and part == "mesh"
    ]
    return table(["`op`", "Mean", "Worst"], lines)


def memory(rows: list[Row]) -> str:
    cases = [row for row in rows if row["op"] == "spgemm" and row.get("peer_peak_mb", 0) > 5000]
    lines = [
        [label(row), f"{row['peak_mb'] / 1e3:.1f}", f"{row['peer_peak_mb'] / 1e3:.1f}"]
        for row in cases
    ]
    return table(["Peak GB of `spgemm`, with the result", "Sparsa", "cuSPARSE"], lines)


def solves(rows: list[Row]) -> str:
    lines = [
        [
            f"`{row['op']}`",
            label(row),
            f"{1e3 * row['seconds']:.1f}",
            f"{1e3 * row['setup_seconds']:.1f}",
            str(row["iterations"]),
            f"{row['ratio']:.1f}" if "ratio" in row else "",
        ]
        for row in sorted(rows, key=lambda row: row["op"])
        if row["op"].startswith("solve_") and "setup_seconds" in row
    ]
    return table(["`op`", "Matrix", "Total", "Set-up", "Iterations", "Over a cuSPARSE loop"], lines)


def chart(rows: list[Row]) -> str:
    """A bar to each mean and a dot at each worst case, on a logarithmic scale."""
    groups = [(key, cases) for key, cases in grouped(rows).items() if is_kernel(key[0])]
    bottom = 40 + 20 * len(groups)

    def x(ratio: float) -> int:
        return round(480 + 55 * math.log2(min(max(ratio, 1 / 32), 10)))

    def text(at: int, y: int, words: str, anchor: str = "middle") -> str:
        return f'<text x="{at}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    title = f"cuSPARSE's time over Sparsa's, {rows[0]['hardware']}: mean (bar), worst (dot)"
    parts = [f'<rect width="700" height="{bottom + 24}" fill="white"/>', text(350, 20, title)]
    for ratio in (1 / 16, 1 / 4, 1, 2, 4, 8):
        parts.append(f'<path d="M{x(ratio)} 32V{bottom}" stroke="#ccc"/>')
        parts.append(text(x(ratio), bottom + 16, f"{ratio:g}"))
    for k, ((op, part), cases) in enumerate(groups):
        y = 48 + 20 * k
        colour = "#2a7ab0" if mean(cases) >= 1 else "#c8553d"
        parts.append(text(190, y + 4, f"{op}, {part}", "end"))
        parts.append(
            f'<path d="M{x(1)} {y}H{x(mean(cases))}" stroke="{colour}" stroke-width="12"/>'
        )
        parts.append(f'<circle cx="{x(cases[0]["ratio"])}" cy="{y}" r="3"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{bottom + 24}" '
        'font-family="sans-serif" font-size="12">\n' + "\n".join(parts) + "\n</svg>\n"
    )


def generated() -> dict[Path, str]:
    makers = {"kernels": kernels, "overheads": overheads, "memory": memory, "solves": solves}
    page = re.sub(
        r"<!-- (\w+) ([\w-]+) -->.*?<!-- end -->",
        lambda at: f"<!-- {at[1]} {at[2]} -->\n{makers[at[1]](load(at[2]))}\n<!-- end -->",
        (DOCS / "performance.md").read_text(),
        flags=re.DOTALL,
    )
    return {DOCS / "performance.md": page, DOCS / "performance.svg": chart(load("gpu"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--take", nargs=2, metavar=("RUN", "NAME"))
    arguments = parser.parse_args()
    if arguments.take:
        take(Path(arguments.take[0]), arguments.take[1])
    for path, text in generated().items():
        if not arguments.check:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is out of date: run bench/report.py")


if __name__ == "__main__":
    main()

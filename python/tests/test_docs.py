import re
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_samples_of_a_page_run_and_solve(page):
    csr = scipy.sparse.diags([-1.0, 3.0, -1.0], [-1, 0, 1], shape=(9, 9), format="csr")
    b = np.ones(9)
    names = {"csr": csr, "A": csr, "b": b, "x": b, "next_values": csr.data}
    text = (ROOT / page).read_text().replace('device="cuda"', 'device="auto"')
    for code in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(code, names)  # noqa: S102
    assert np.allclose(csr @ names["x"], b)

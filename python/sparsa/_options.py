"""Keywords as PETSc's options, which the library parses."""

import os
import shlex
from collections.abc import Mapping

import numpy as np

from . import _core

_SHORT_NAMES = {
    "method": "ksp_type",
    "preconditioner": "pc_type",
    "max_iterations": "ksp_max_it",
    "restart": "ksp_gmres_restart",
    "side": "ksp_pc_side",
    "block_size": "mat_block_size",
    "layout": "mat_storage_format",
    "levels": "pc_factor_levels",
    "ordering": "pc_factor_mat_ordering_type",
    "shift": "pc_factor_shift_type",
    "shift_amount": "pc_factor_shift_amount",
    "zero_pivot": "pc_factor_zeropivot",
}
_FULL_NAMES = ("ksp_", "pc_", "mg_", "sub_", "mat_", "log_view", "options_file")


def words_of(text: str, keywords: Mapping[str, object]) -> list[str]:
    """Keywords come last, and so win. One that is None is left out."""
    if not isinstance(text, str):
        raise TypeError(f"options must be a string, not {type(text).__name__}: use keywords")
    words = shlex.split(text) if text else []
    for keyword, value in keywords.items():
        if value is not None:
            name = keyword if keyword.startswith(_FULL_NAMES) else f"ksp_{keyword}"
            words += [f"-{_SHORT_NAMES.get(keyword, name)}", _word(value)]
    return words


def _word(value: object) -> str:
    if isinstance(value, tuple | list | np.ndarray):
        return ",".join(map(_word, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def options_help() -> str:
    """One line for each solver option."""
    return _core.options_help()

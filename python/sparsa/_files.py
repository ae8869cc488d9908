"""Matrices from files and generators."""

import os
from typing import Any, TypeAlias

from numpy.typing import DTypeLike

from . import _core
from ._devices import CPU, ordinal_for
from ._dtypes import scalar_type
from ._matrix import Matrix, as_matrix

Path: TypeAlias = str | os.PathLike[str]


def read_matrix(path: Path, device: str | None = None, dtype: DTypeLike | None = None) -> Matrix:
    """Reads Matrix Market, PETSc, NumPy, SciPy or Harwell-Boeing, compressed or not."""
    os.stat(path)  # For FileNotFoundError.
    return _load(path, device, dtype)


def generate(spec: str, device: str | None = None, dtype: DTypeLike | None = None) -> Matrix:
    """Builds a model problem, such as "diffusion3d:160"."""
    return _load(spec, device, dtype)


def write_matrix(path: Path, A: Any) -> None:
    """Writes .petsc, .npz, .npy or else Matrix Market; a further .gz, .xz or .zst compresses."""
    matrix = A if isinstance(A, Matrix) else as_matrix(A, CPU)
    matrix._plain()._matrix.save(_encoded(path))


def _encoded(path: Path) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError(f"the name {path!r} holds a null character")
    return name


def _load(name: Path, device: str | None, dtype: DTypeLike | None) -> Matrix:
    given = None if dtype is None else scalar_type(dtype)
    return Matrix._of(_core.load(_encoded(name), given, ordinal_for(device)))

"""Sparse linear algebra on NVIDIA GPUs and CPUs, for NumPy, SciPy, CuPy and PyTorch."""

from . import linalg
from ._core import version as __version__
from ._devices import cuda_count, describe_device, set_default_device, set_threads, synchronize
from ._factors import Factor, Triangular
from ._files import generate, read_matrix, write_matrix
from ._matrix import Matrix
from ._operator import Operator
from ._options import options_help
from ._products import Product, ptap, rart
from ._reports import ConvergenceError, Outcome, Report, Step, ZeroPivotError
from ._solver import Preconditioner, Solver, amg, rigid_body_modes, solve

__all__ = [
    "ConvergenceError",
    "Factor",
    "Matrix",
    "Operator",
    "Outcome",
    "Preconditioner",
    "Product",
    "Report",
    "Solver",
    "Step",
    "Triangular",
    "ZeroPivotError",
    "__version__",
    "amg",
    "cuda_count",
    "describe_device",
    "generate",
    "linalg",
    "options_help",
    "ptap",
    "rart",
    "read_matrix",
    "rigid_body_modes",
    "set_default_device",
    "set_threads",
    "solve",
    "synchronize",
    "write_matrix",
]

"""The four scalar types, and how others become one of them."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _core

DType: TypeAlias = np.dtype[Any]

SCALARS = {kind: np.dtype(kind.name) for kind in _core.ScalarType}


@cache
def promoted(*dtypes: DType) -> DType:
    """NumPy's common type, or float64 if all are integers."""
    if any(dtype.kind not in "biufc" for dtype in dtypes):
        raise TypeError(f"expected numbers, not {' and '.join(map(str, dtypes))}")
    common = np.result_type(*dtypes)
    return supported(np.result_type(common, np.float32 if common.kind in "fc" else np.float64))


def supported(dtype: DTypeLike) -> DType:
    is_pytorchs = type(dtype).__module__ == "torch"
    name = str(dtype).removeprefix("torch.") if is_pytorchs else np.dtype(dtype).name
    if name not in _core.ScalarType.__members__:
        raise TypeError(f"Sparsa has float32, float64, complex64 and complex128, but not {name}")
    return np.dtype(name)


def scalar_type(dtype: DTypeLike) -> _core.ScalarType:
    return _core.ScalarType[supported(dtype).name]


def require_castable(given: DType, wanted: DType) -> None:
    """Precision may be lost, but not an imaginary part."""
    if not np.can_cast(given, wanted, "same_kind"):
        raise TypeError(f"cannot use {given} values where {wanted} ones are needed")

"""Where matrices live. Inside the package, a device is a GPU's number or CPU."""

from functools import cache

from . import _core

CPU = -1

_default = "auto"
_parsed = cache(_core.ordinal_of)


def ordinal_for(device: object, data_on: int = CPU) -> int:
    """The device that is asked for, else the GPU that holds the data, else the default one."""
    if device is not None:
        return _parsed(str(device))
    return data_on if data_on != CPU else _parsed(_default)


def name_of(ordinal: int) -> str:
    return "cpu" if ordinal == CPU else f"cuda:{ordinal}"


def set_default_device(device: str) -> None:
    """Says where matrices from host memory go: "auto" (a GPU if any), "cpu" or "cuda[:N]"."""
    global _default
    ordinal_for(str(device))
    _default = str(device)


def cuda_count() -> int:
    """The number of GPUs: zero without a driver, and in a build without CUDA."""
    return _core.cuda_count()


def describe_device(device: str | None = None) -> str:
    """Such as "NVIDIA H200" or "16 threads"."""
    return _core.describe(ordinal_for(device))


def synchronize(device: str | None = None) -> None:
    """Waits for Sparsa's work on a GPU. Only timings need it."""
    _core.synchronize(ordinal_for(device))


def set_threads(count: int) -> None:
    """Sets how many CPU threads this thread's calls use. Results do not depend on it."""
    _core.set_threads(count)

"""Compile a function with Numba and cache it on disk."""

import sys
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit` with NumPy's rules for division by zero. Use as `@kernel` or `@kernel(...)`."""
    if function is None:
        return partial(kernel, **options)
    compiled = numba.njit(cache=True, error_model="numpy", **options)(function)
    # Numba notices edits to a kernel's own file only, and would keep stale copies of the kernels
    # that it calls in other files.
    sources = sorted(_kernel_files(function.__module__, set()))
    stamp = sha256(b"".join(Path(source).read_bytes() for source in sources)).hexdigest()
    compiled._cache._cache_file._source_stamp = stamp
    return compiled


def _kernel_files(module_name: str, found: set[str]) -> set[str]:
    """The module's file, and those of the kernels that it imports, at any depth."""
    module = sys.modules[module_name]
    if module.__file__ and module.__file__ not in found:
        found.add(module.__file__)
        for value in list(vars(module).values()):
            if isinstance(
                value, numba.core.dispatcher.Dispatcher | numba.core.extending._Intrinsic
            ):
                _kernel_files(value.__module__, found)
    return found

"""Keep kernels' machine code on disk.

Numba's own cache notices edits to a kernel's file only, and its index can point at old code after
a failed write. Here each file is named after all that went into it, so none can be out of date.
"""

import pickle
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.runtime import rtsys

LIBRARIES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}


class KernelCache(caching.NullCache):
    """One kernel's machine code, in a file for each signature and processor."""

    def __init__(self, compiled: Dispatcher) -> None:
        self.compiled = compiled

    @cached_property
    def _numbas(self) -> Any:
        """Numba's choice of a folder and its file format, or None if no folder can be written."""
        with suppress(RuntimeError):
            return caching.CompileResultCacheImpl(self.compiled.py_func)
        return None

    def _path(self, arguments: Any, codegen: Any) -> Path:
        versions = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        ingredients = _ingredients(
            [versions, codegen.magic_tuple(), arguments, self.compiled], set()
        )
        digest = sha256("\n".join(ingredients).encode())
        function = self.compiled.py_func
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        folder = Path(self._numbas.locator.get_cache_path())
        return folder / f"{name}-{digest.hexdigest()[:24]}.nbc"

    def load_overload(self, arguments: Any, context: Any) -> Any:
        if self._numbas is None:
            return None
        try:
            stored = pickle.loads(self._path(arguments, context.codegen()).read_bytes())
        except OSError, EOFError, pickle.UnpicklingError:  # absent, or torn by a power cut
            return None
        # Machine code needs only Numba's allocator, and not the compiler, which is slow to import.
        rtsys.initialize(context)
        return self._numbas.rebuild(context, stored)

    def save_overload(self, arguments: Any, result: Any) -> None:
        if self._numbas is None or not self._numbas.check_cachable(result):
            return
        path = self._path(arguments, result.codegen)
        unfinished = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
        with suppress(OSError):  # on a full disk, the next process compiles again
            try:
                unfinished.write_bytes(serialize.dumps(self._numbas.reduce(result)))
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)


def _ingredients(value: Any, seen: set[int]) -> Iterator[str]:
    """As text, all that Numba builds into a kernel for `value`: code and constants."""
    if isinstance(value, Dispatcher):
        yield from _ingredients([list(value.targetoptions.items()), value.py_func], seen)
    elif isinstance(value, _Intrinsic):
        yield from _ingredients(value._defn, seen)
    elif isinstance(value, FunctionType | type):
        yield f"{value.__module__}.{value.__qualname__}"
        if id(value) not in seen and str(value.__module__).partition(".")[0] not in LIBRARIES:
            seen.add(id(value))
            yield from _ingredients(_parts_of(value), seen)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names}"
        yield from _ingredients(value.co_consts, seen)
    elif isinstance(value, tuple | list):
        yield f"{type(value).__name__} of {len(value)}"
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, numba.types.BaseTuple):  # its text leaves out the names of its fields
        yield from _ingredients([str(value), getattr(value, "fields", ()), list(value)], seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    else:
        yield re.sub(r" at 0x\w+", "", repr(value))  # an address differs between processes


def _parts_of(definition: FunctionType | type) -> list[Any]:
    """A class's fields and methods, or a function's code and the values that it refers to."""
    if isinstance(definition, type):
        methods = [each for each in vars(definition).values() if isinstance(each, FunctionType)]
        return [getattr(definition, "_fields", ()), methods]
    names = list(_names_in(definition.__code__))
    values = [definition.__globals__[name] for name in names if name in definition.__globals__]
    values += [cell.cell_contents for cell in definition.__closure__ or ()]
    modules = set()
    for value in values:  # grows, so that `package.module.CONSTANT` is followed to its end
        if isinstance(value, ModuleType) and value not in modules:
            modules.add(value)
            if value.__name__.partition(".")[0] not in LIBRARIES:
                values += [vars(value)[name] for name in names if name in vars(value)]
    named = [value.__name__ if isinstance(value, ModuleType) else value for value in values]
    return [definition.__code__, definition.__defaults__, named]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)

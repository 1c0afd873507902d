"""Compile a function with Numba, once for all processes.

Numba turns every function into machine code of its own, and then does that work again in each
caller. Here a kernel that another kernel calls is only translated, and is optimised with its
caller. That halves the wait on first use. It rests on Numba's inner classes, so the requirements
name the releases that it was tested with.
"""

import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numba
from numba.core import codegen, compiler
from numba.core.registry import CPUDispatcher

from trajorg_analysis.jit_cache import KernelCache

if numba.config.DISABLE_JIT:
    warnings.warn(
        "NUMBA_DISABLE_JIT applies to your own functions. trajorg's kernels stay compiled, "
        "because they use processor instructions that Python does not have.",
        stacklevel=1,
    )


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit` with NumPy's rules for division by zero. Use as `@kernel` or `@kernel(...)`."""
    if function is None:
        return partial(kernel, **options)
    usual = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = _Kernel(function, targetoptions=usual | options)
    compiled._cache = KernelCache(compiled)
    return compiled


class _AlwaysCompiled(CPUDispatcher):
    def compile(self, signature: Any) -> Any:
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            return super().compile(signature)
        finally:
            numba.config.DISABLE_JIT = disabled


class _Kernel(_AlwaysCompiled):
    """A kernel as Python calls it."""

    @cached_property
    def _subroutine(self) -> _Subroutine:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _Subroutine(self.py_func, targetoptions=options, pipeline_class=_Translator)

    @property
    def _numba_type_(self) -> Any:
        return numba.types.Dispatcher(self._subroutine)


class _Subroutine(_AlwaysCompiled):
    """A kernel as other kernels call it."""

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # Otherwise each constant that is passed would get a copy of the function.
        general = tuple(numba.types.unliteral(argument) for argument in arguments)
        return super().get_call_template(general, keywords)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result
        self.targetctx.insert_user_function(result.library, result.fndesc, [result.library])

    def get_overload(self, arguments: Any) -> Any:
        return self.overloads[tuple(arguments)].library


class _Translator(compiler.Compiler):
    """Numba's compiler, stopped short of machine code."""

    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        super().__init__(typing, target, _Untouched(target.codegen(), "subroutine"), *others)
        self.state.flags.no_compile = True


class _Untouched(codegen.JITCodeLibrary):
    """LLVM's form of a subroutine, to be linked into its callers as it is."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

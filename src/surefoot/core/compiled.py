"""The one way that kernels are compiled.

Left alone, Numba optimises every kernel and makes its machine code, and then does both again in
each caller, and once more for each constant that a caller passes. Here a kernel that another one
calls is only translated, once. All the rest is done in the kernel that Python calls.
"""

import dis
import logging
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from surefoot.core import precompile
from surefoot.core.kernel_cache import OptionalCache
from surefoot.core.work import progress

Function = TypeVar("Function", bound=Callable[..., Any])

_log = logging.getLogger(__name__)

COMPILING = "Compiling for the first run"
_OPTIONS = {
    "nopython": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile with Numba, without the GIL, and cached on disk as far as the disk allows.

    Numba notices changes only in a kernel's own file, so a kernel calls only kernels beside it.
    """
    return _compiled(function, _OPTIONS)


def lean_kernel(function: Function) -> Function:
    """A `kernel` for very small arrays, where calls would cost more than the work.

    It makes no array, so references need no counting, and it is inlined into its callers.
    """
    return _compiled(function, _OPTIONS | {"_nrt": False, "forceinline": True})


def _compiled(function: Function, options: dict[str, Any]) -> Function:
    compiled = _Kernel(function, targetoptions=options | {"nogil": True})
    try:
        compiled._cache = OptionalCache(function)  # As cache=True does, which takes no class.
    except (RuntimeError, OSError) as error:
        _log.info("No folder takes Numba's cache: %s", error)
    return cast(Function, compiled)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """A kernel as Python sees it."""

    @cached_property
    def _numba_type_(self) -> Any:
        options = self.targetoptions | {"nogil": False, "no_cpython_wrapper": True}
        self._callee = _Callee(self.py_func, targetoptions=options, pipeline_class=_Translator)
        return types.Dispatcher(self._callee)  # Which holds only a weak reference.

    def compile(self, sig: Any) -> Any:
        kept = isinstance(self._cache, OptionalCache)
        if kept and self._cache.lists(sig, self.targetctx):
            return super().compile(sig)
        _announce(kept)
        with progress(COMPILING):
            if kept:
                precompile.wait_for(self)
            return super().compile(sig)


@cache
def _announce(kept: bool) -> None:
    later = "Later runs skip this." if kept else "To keep the result, set NUMBA_CACHE_DIR."
    _log.warning("Surefoot is compiling its numerical routines, for a few seconds. %s", later)


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """A kernel as other kernels see it."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def add_overload(self, cres: Any) -> None:
        # Inside a caller's loop, LLVM would test for overlapping arrays once for all rounds. Rows
        # of one table fail that test, and the loop would then not use its vector instructions.
        loops = any(each.opname == "FOR_ITER" for each in dis.get_instructions(self.py_func))
        if loops and not self.targetoptions.get("forceinline"):
            cres.library.get_function(cres.fndesc.mangled_name).add_function_attribute("noinline")
        # Callers find the code by its entry point. It has none, so its description stands in.
        self.targetctx.insert_user_function(cres.fndesc, cres.fndesc, [cres.library])
        self.overloads[cres.signature.args] = cres._replace(entry_point=cres.fndesc)


class _Translator(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.flags.no_compile = True
        self.state.library = _Translated(self.state.targetctx.codegen(), "callee")
        return super().define_pipelines()


class _Translated(JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is only ever linked into a caller."""

    def _optimize_final_module(self) -> None:
        """The caller does this."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

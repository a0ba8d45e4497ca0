"""How kernels are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types.misc import unliteral
from platformdirs import user_cache_dir

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, so they run without reference counting, which would cost more than they do.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_STAMP = hashlib.sha256(_SOURCES).hexdigest()[:12]


class _ForLinking(JITCodeLibrary):  # type: ignore[misc]
    """Holds a kernel until an entry point links it in.

    Left to itself, numba optimises and emits a function again inside every caller above it, which
    makes the engine take four times as long to compile. Should numba rename this hook, only time is lost.
    """

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for shared, unused in zip(self._shared_module.functions, self._final_module.functions, strict=True):
            if not shared.is_declaration:
                shared.linkage, unused.linkage = "linkonce_odr", "available_externally"
                shared.add_function_attribute(
                    "optsize"
                )  # loops over a few features gain nothing by unrolling


class _Linked(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


def _inner(function: F, forceinline: bool) -> F:
    """Compiled once for all whole numbers, where numba would do so for each width and each literal."""
    compiled = numba.njit(
        function, no_cpython_wrapper=True, pipeline_class=_Linked, forceinline=forceinline, **_OPTIONS
    )
    template_for = compiled.get_call_template

    def widened(kind: Any) -> Any:
        return types.int64 if isinstance(kind, types.Integer) else unliteral(kind)

    compiled.get_call_template = lambda args, kws: template_for(tuple(map(widened, args)), kws)
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile a function that only other kernels call."""
    return _inner(function, forceinline=False)


def inlined(function: F) -> F:
    """Compile a kernel into its callers, because it runs for every token."""
    return _inner(function, forceinline=True)


def entry(function: F) -> F:
    """Compile a kernel that Python calls. It releases the GIL, and is cached for the user."""
    # numba notices edits to a function's own file alone, so the cache is named after every kernel file.
    function.__qualname__ += f"_{_STAMP}"
    chosen = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = chosen or user_cache_dir("vowelstream")
    try:
        return cast(F, numba.njit(function, cache=True, nogil=True, **_OPTIONS))
    finally:
        numba.config.CACHE_DIR = chosen


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once, on standard error, why the first use is slow."""

    said = False

    def on_start(self, happened: Any) -> None:
        if not self.said and happened.data["dispatcher"].py_func.__qualname__.endswith(_STAMP):
            self.said = True
            print(
                "vowelstream: compiling the learners, once for this install (half a minute)", file=sys.stderr
            )

    def on_end(self, happened: Any) -> None:
        pass


event.register("numba:compile", _Announcer())

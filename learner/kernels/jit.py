"""How kernels are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_dir

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, so they run without reference counting, which would cost more than they do.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_STAMP = hashlib.sha256(_SOURCES).hexdigest()[:12]


def kernel(function: F) -> F:
    """Compile a function that only other kernels call."""
    return cast(F, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def inlined(function: F) -> F:
    """Compile a kernel into its callers, because it runs for every token."""
    return cast(F, numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS))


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

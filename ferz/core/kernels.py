"""Hot loops, written once. Numba is imported, and compiles one, only when it is first called.

Compiled kernels check no index, so whatever calls one validates its input first.
"""

import logging
from collections.abc import Callable
from functools import cache, cached_property
from importlib import import_module
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# What the user knows each package's kernels as.
PARTS = {
    "ferz.formats": "the proof checker",
    "ferz.verification.recount": "the recount",
    "ferz.verification": "the proof checker",
    "ferz.solvers.backtrack": "the backtracking search",
    "ferz.solvers.sweep.annealing": "the search for a better order",
    "ferz.solvers.sweep": "the sweep",
}

_compiled_in: set[str] = set()


class Kernel:
    """A function in two forms, each of which calls the same form of other kernels."""

    def __init__(self, function: Any, **options: Any) -> None:
        self._function, self._options = function, options

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

    @cached_property
    def compiled(self) -> Any:
        njit, function = _numba().njit, self._calling("compiled")
        _compiled_in.add(function.__module__)
        try:
            return njit(cache=True, nogil=True, **self._options)(function)
        except RuntimeError:
            # Neither the package's folder nor the user's cache can be written to.
            _Notice.outlook = "To keep the result, set NUMBA_CACHE_DIR to a writable folder"
            return njit(nogil=True, **self._options)(function)

    @cached_property
    def plain(self) -> Any:
        return self._calling("plain")

    def _calling(self, form: str) -> FunctionType:
        code, names = self._function.__code__, dict(self._function.__globals__)
        for name in code.co_names:
            if isinstance(names.get(name), Kernel | Intrinsic):
                names[name] = getattr(names[name], form)
        return FunctionType(code, names)


class Intrinsic:
    """One of numba's own functions, for kernels to call, and what stands for it in plain Python."""

    def __init__(self, module: str, name: str, plain: Callable[[int], int]) -> None:
        self._module, self._name, self.plain = module, name, plain

    @property
    def compiled(self) -> Any:
        return getattr(import_module(self._module), self._name)


# In plain Python these do not wrap round. Numba compiles a kernel anew for each bare constant that
# it is passed, if only as a variable's first value, and `int64(0)` is not one.
int64: Any = Intrinsic("numba", "int64", int)
uint32: Any = Intrinsic("numba", "uint32", int)
uint64: Any = Intrinsic("numba", "uint64", int)
trailing_zeros: Any = Intrinsic(
    "numba.cpython.unsafe.numbers", "trailing_zeros", lambda word: (word & -word).bit_length() - 1
)


def kernel(function: F) -> F:
    return cast(F, Kernel(function))


def inner(function: F) -> F:
    """For kernels that allocate nothing: their arrays go without reference counting.

    A call would copy every array of a tuple that it passes, so the compiler is told to avoid it.
    """
    return cast(F, Kernel(function, _nrt=False, forceinline=True))


def inlined(function: F) -> F:
    return cast(F, Kernel(function, inline="always"))


def interpreted(function: F) -> F:
    """A kernel on flat arrays, run by Python itself: for inputs too small to load numba for.

    It must not count on integers that wrap round.
    """
    return cast(F, lambda *arguments: cast(Kernel, function).plain(*map(_as_views, arguments)))


def _as_views(argument: Any) -> Any:
    """A view's items are Python's own integers, which are exact and quicker than numpy's."""
    if isinstance(argument, tuple):
        return type(argument)(*map(_as_views, argument))
    return argument.data if isinstance(argument, np.ndarray) else argument


def has_compiled(package: str) -> bool:
    """Whether this process has called a kernel of that package in its compiled form."""
    return any(module.startswith(package) for module in tuple(_compiled_in))


@cache
def _numba() -> Any:
    event = import_module("numba.core.event")
    event.register("numba:compile", type("Listener", (_Notice, event.Listener), {})())
    return import_module("numba")


class _Notice:
    """Numba raises its event only for what it does not find in its cache."""

    outlook = "Later runs will not need to"

    def __init__(self) -> None:
        self._announced: set[str] = set()

    def on_start(self, compiling: Any) -> None:
        module = compiling.data["dispatcher"].py_func.__module__ or ""
        part = next((name for package, name in PARTS.items() if module.startswith(package)), None)
        if part and part not in self._announced:
            self._announced.add(part)
            message = "ferz: compiling %s, which takes some seconds. %s."
            logging.getLogger("ferz").warning(message, part, self.outlook)

    def on_end(self, compiling: Any) -> None:
        pass

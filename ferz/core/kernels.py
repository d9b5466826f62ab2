"""How hot loops are compiled. Importing this loads numba.

Kernels check no index, so whatever calls one validates its input first.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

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


class _Announcer(event.Listener):  # type: ignore[misc]
    """Numba raises this event only for what it does not find in its cache."""

    def __init__(self) -> None:
        self.announced: set[str] = set()
        self.outlook = "Later runs will not need to"

    def on_start(self, compiling: Any) -> None:
        module = compiling.data["dispatcher"].py_func.__module__ or ""
        part = next((name for package, name in PARTS.items() if module.startswith(package)), None)
        if part and part not in self.announced:
            self.announced.add(part)
            message = "ferz: compiling %s, which takes some seconds. %s."
            logging.getLogger("ferz").warning(message, part, self.outlook)

    def on_end(self, compiling: Any) -> None:
        pass


_announcer = _Announcer()
event.register("numba:compile", _announcer)


def _compiled(function: F, **options: Any) -> F:
    try:
        return cast(F, njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:
        # Neither the package's folder nor the user's cache can be written to.
        _announcer.outlook = "To keep the result, set NUMBA_CACHE_DIR to a writable folder"
        return cast(F, njit(nogil=True, **options)(function))


def kernel(function: F) -> F:
    return _compiled(function)


def inner(function: F) -> F:
    """For kernels that allocate nothing: their arrays go without reference counting.

    A call would copy every array of a tuple that it passes, so the compiler is told to avoid it.
    """
    return _compiled(function, _nrt=False, forceinline=True)


def inlined(function: F) -> F:
    return cast(F, njit(inline="always")(function))

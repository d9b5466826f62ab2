"""Ctrl-C that lands in a finaliser, where Python would only print it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def keeping_interrupts() -> Iterator[None]:
    """It is raised at the end. Freeing a solver takes long enough for one to be waiting."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual, lost = sys.unraisablehook, list[bool]()

    def hook(unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            lost.append(True)
        else:
            usual(unraisable)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual
        if lost:
            raise KeyboardInterrupt

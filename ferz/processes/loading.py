"""Importing and compiling late, and without going deaf to the clock or to Ctrl-C."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from time import monotonic
from types import ModuleType
from typing import Any, TypeVar, cast

from ferz.core.deadline import Deadline
from ferz.processes.threads import watched

T = TypeVar("T")

_done: dict[tuple[Hashable, ...], Any] = {}
_seconds: list[float] = []


def once(deadline: Deadline, job: Callable[..., T], *arguments: Hashable) -> T:
    """What a job gave when this process first ran it with these arguments.

    It runs in a thread: the libraries lose or garble a Ctrl-C that lands in their start-up.
    """
    if (job, *arguments) not in _done:
        deadline.check()
        with as_loading():
            _done[job, *arguments] = watched([partial(job, *arguments)], deadline)[0]
    return cast(T, _done[job, *arguments])


@contextmanager
def as_loading() -> Iterator[None]:
    """For time that is charged to no budget."""
    begun = monotonic()
    yield
    _seconds.append(monotonic() - begun)


def seconds_loading() -> float:
    """How long such jobs have taken in all."""
    return sum(_seconds)


def load(name: str, deadline: Deadline) -> ModuleType:
    """Import a module, and run its `warm_up` if it has one."""
    return once(deadline, _start, name)


def is_loaded(name: str) -> bool:
    return (_start, name) in _done


def _start(name: str) -> ModuleType:
    module = import_module(name)
    if hasattr(module, "warm_up"):
        module.warm_up()
    return module

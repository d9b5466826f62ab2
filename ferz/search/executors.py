"""Where work runs: in this process, in a pool of our own, or on the caller's executor."""

import logging
import os
import signal
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from time import sleep
from typing import Any, TypeVar

from ferz.core.deadline import NEVER
from ferz.core.errors import InputError, SolverError
from ferz.core.loading import load
from ferz.encodings.registry import BUILT_IN, Encoding, registered, resolve

T = TypeVar("T")
# A task is given up on after losing its worker this often.
ATTEMPTS = 8


def users_encodings(names: Iterable[Mapping[str, str]]) -> list[Encoding]:
    """Those among the named encodings that a worker does not have."""
    named = (encoding for each in names for encoding in resolve(each).values())
    return [each for each in dict.fromkeys(named) if each not in BUILT_IN]


def adopt(encodings: Iterable[Encoding]) -> None:
    for encoding in encodings:
        registered(encoding)


class Pool:
    """The caller's executor, or else processes of our own, which start with the first task."""

    def __init__(self, executor: Executor | None, size: int) -> None:
        self._executor: Any = executor
        self.size, self.is_foreign = size, executor is not None

    def submit(self, function: Callable[..., T], *arguments: Any) -> "Future[T]":
        if self._executor is not None:
            # A pool that has lost a process takes no more work, so we go on with a new one.
            with suppress(BrokenExecutor):
                future: Future[T] = self._executor.submit(function, *arguments)
                return future
            self.close()
        start = load("loky", NEVER).ProcessPoolExecutor
        self._executor = start(self.size, initializer=_follow, initargs=(os.getpid(),))
        self.is_foreign = False
        return self.submit(function, *arguments)

    def close(self) -> None:
        if self._executor is not None and not self.is_foreign:
            self._executor.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """A worker leaves Ctrl-C and notices to its parent, and ends if that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.getLogger("ferz").setLevel(logging.ERROR)
    threading.Thread(target=watch, daemon=True).start()


def result_unless_lost(future: "Future[T]", losses: Counter[Any], task: Hashable) -> T | None:
    """None if the task's worker died, and it is to be done again."""
    try:
        return future.result()
    except BaseException as error:
        lost = (
            isinstance(error, BrokenExecutor | CancelledError)
            or type(error).__name__ == "KilledWorker"
        )
        if not lost:
            raise
        losses[task] += 1
        if losses[task] == ATTEMPTS:
            raise SolverError(f"one task lost its worker {ATTEMPTS} times: {error}") from error
        return None


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """The executor of a Dask scheduler, and how many threads its workers have."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a cluster needs Dask: install ferz with the extra `cluster`") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))

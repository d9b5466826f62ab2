"""Where work runs: in this process, in a pool of our own, or on the caller's executor."""

import logging
import os
import secrets
import signal
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from time import monotonic, sleep
from typing import Any, TypeVar

from ferz.core.deadline import NEVER
from ferz.core.errors import InputError, SolverError
from ferz.core.loading import load
from ferz.encodings.registry import BUILT_IN, Encoding, registered, resolve
from ferz.search.engines import engine
from ferz.search.work import Confirming, Job, Outcome, Piece, Work, gathered
from ferz.verification.ledger import Batch

T = TypeVar("T")
Done = tuple[Batch, Outcome]

# A job that has cubes left after this many seconds is worth starting processes for.
IN_PROCESS = 0.25
# A task is given up on after losing its worker this often.
ATTEMPTS = 8

# In a worker, the job last sent to it.
_jobs: dict[str, Job] = {}


def users_encodings(names: Iterable[Mapping[str, str]]) -> list[Encoding]:
    """Those among the named encodings that a worker does not have."""
    named = (encoding for each in names for encoding in resolve(each).values())
    return [each for each in dict.fromkeys(named) if each not in BUILT_IN]


def adopt(encodings: Iterable[Encoding]) -> None:
    for encoding in encodings:
        registered(encoding)


def _job(token: str, payload: bytes) -> Job:
    if (job := _jobs.get(token)) is None:
        job, encodings = import_module("cloudpickle").loads(payload)
        adopt(encodings)
        _jobs.clear()
        _jobs[token] = job
    return job


def _prepare(backend: str, confirming: bool) -> None:
    engine(backend, NEVER)
    if confirming:
        load("ferz.verification.completeness", NEVER)


def _run(
    token: str, payload: bytes, piece: Piece, confirming: Confirming, seconds: float, whole: bool
) -> Done:
    return gathered(Work(_job(token, payload), piece, confirming, NEVER.within(seconds), 1), whole)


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


class Workers:
    """Hands out the cubes of one job."""

    def __init__(self, job: Job, executor: Executor | None, cores: int, confirming: bool) -> None:
        self._job, self._confirming, self._pool = job, confirming, Pool(executor, cores)
        self._token, self._payload = secrets.token_hex(8), b""
        self._started = monotonic()
        self._warming: list[Future[None]] = []

    def ready(self, waiting: int) -> bool:
        """Whether to hand cubes out. While our own processes start, the work goes on here."""
        pool = self._pool
        if pool.is_foreign:
            return True
        if (
            not self._warming
            and min(pool.size, waiting) > 1
            and monotonic() - self._started > IN_PROCESS
        ):
            self._warming = [
                pool.submit(_prepare, self._job.backend, self._confirming) for _ in range(pool.size)
            ]
        return any(each.done() for each in self._warming)

    def submit(
        self, piece: Piece, confirming: Confirming, seconds: float, whole: bool
    ) -> "Future[Done]":
        if not self._payload:
            users = users_encodings([self._job.encodings, *self._job.form.choices.values()])
            self._payload = import_module("cloudpickle").dumps(
                (replace(self._job, cache={}), users)
            )
        return self._pool.submit(
            _run, self._token, self._payload, piece, confirming, seconds, whole
        )

    def close(self) -> None:
        self._pool.close()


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

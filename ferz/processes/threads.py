"""Jobs in threads. `ThreadPoolExecutor` will not do: it takes none once the main thread ends."""

import atexit
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from importlib import import_module
from typing import TypeVar

from ferz.core.deadline import POLL, Deadline

# scipy 1.18 imports this, which Python refuses to do once the main thread has ended.
with suppress(RuntimeError):
    import_module("concurrent.futures.thread")

T = TypeVar("T")

# Our threads that may be running, each with whether its job is done. Whoever starts one, or forks,
# holds the lock, so that none starts between a look at these and a fork.
lock = threading.RLock()
_ours: dict[threading.Thread, threading.Event] = {}
# The pools that are open. Each has threads.
pools: set[object] = set()


def _forget() -> None:
    global lock
    lock = threading.RLock()
    _ours.clear()
    pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def any_running() -> bool:
    """A thread whose job is done has only to exit, and is waited for."""
    with lock:
        for thread in [thread for thread, done in _ours.items() if done.is_set()]:
            thread.join()
            del _ours[thread]
        return bool(_ours or pools)


def _settle(future: "Future[T]", job: Callable[[], T], done: threading.Event) -> None:
    try:
        result = job()
    except BaseException as error:
        done.set()
        future.set_exception(error)
        # Or else the error would keep itself alive, with all that its frames hold.
        del future
    else:
        done.set()
        future.set_result(result)


def in_thread(job: Callable[[], T], daemon: bool = False) -> "Future[T]":
    future, done = Future[T](), threading.Event()
    thread = threading.Thread(target=_settle, args=(future, job, done), name="ferz", daemon=daemon)
    with lock:
        any_running()
        thread.start()
        _ours[thread] = done
    return future


def in_background(job: Callable[[], object], stop: Callable[[], object]) -> "Future[object]":
    """For a job that may wait for ever on its caller, as that of a half-used iterator does.

    When the program ends, which is once all its own threads have, the job is stopped and awaited.
    """

    def finish() -> None:
        # A process that the user forks inherits this hook, but not the thread.
        if os.getpid() == owner:
            stop()
            wait([future])

    owner = os.getpid()
    future = in_thread(job, daemon=True)
    atexit.register(finish)
    future.add_done_callback(lambda _: atexit.unregister(finish))
    return future


def watched(jobs: Sequence[Callable[[], T]], deadline: Deadline) -> list[T]:
    """Run jobs that cannot watch the clock, each in a thread, and wait for their results.

    Time-outs and Ctrl-C are raised here at once. Telling the jobs to stop is up to the caller.
    """
    futures = list(map(in_thread, jobs))
    while wait(futures, POLL).not_done:
        deadline.check()
    return [future.result() for future in futures]

"""Handing the cubes of a job to other processes."""

import secrets
from collections.abc import Iterable
from concurrent.futures import Executor, Future
from dataclasses import replace
from importlib import import_module
from time import monotonic

from ferz.core.deadline import NEVER, Deadline
from ferz.encodings.registry import adopt, users_encodings
from ferz.processes.executors import Pool
from ferz.search import policy
from ferz.search.work import Confirming, Job, Outcome, Part, Work, gathered
from ferz.solvers.engines import Capabilities
from ferz.verification.completeness import compile_checker
from ferz.verification.ledger import Batch

Done = tuple[Batch, Outcome]

# In a worker, the job last sent to it.
_jobs: dict[str, Job] = {}


def _job(token: str, payload: bytes) -> Job:
    if (job := _jobs.get(token)) is None:
        job, encodings = import_module("cloudpickle").loads(payload)
        adopt(encodings)
        _jobs.clear()
        _jobs[token] = job
    return job


def _prepare(engine: Capabilities, confirming: bool, deadline: Deadline = NEVER) -> None:
    engine.load(deadline)
    if confirming and not engine.recounted:
        compile_checker(deadline)


def _run(
    token: str, payload: bytes, part: Part, confirming: Confirming, seconds: float, whole: bool
) -> Done:
    job = _job(token, payload)
    job = replace(job, task=replace(job.task, deadline=NEVER.within(seconds), workers=1))
    return gathered(Work(job, part, confirming), whole)


class Workers:
    """Hands out the cubes of one job."""

    def __init__(self, job: Job, executor: Executor | None) -> None:
        self._job, self._pool = job, Pool(executor, job.request.cores, forking=True)
        self._token, self._payload = secrets.token_hex(8), b""
        self._started = monotonic()
        self._warming: list[Future[None]] = []

    def ready(self, waiting: int) -> bool:
        """Whether to hand cubes out. While our own processes start, the work goes on here."""
        pool = self._pool
        if pool.is_foreign or pool.closed:
            return pool.is_foreign
        seconds = monotonic() - self._started
        if not self._warming and policy.cubes.wants_pool(
            pool.size, waiting, seconds, pool.would_fork
        ):
            needs = self._job.engine, bool(self._job.request.confirm)
            if pool.would_fork:
                _prepare(*needs, self._job.task.deadline)
            self._warming = [pool.submit(_prepare, *needs) for _ in range(pool.size)]
        return any(each.done() for each in self._warming)

    def submit(
        self, part: Part, confirming: Confirming, seconds: float, whole: bool
    ) -> "Future[Done]":
        if not self._payload:
            task = replace(self._job.task, cache={})
            users = users_encodings([task.encodings, *task.form.choices.values()])
            self._payload = import_module("cloudpickle").dumps(
                (replace(self._job, task=task), users)
            )
        return self._pool.submit(_run, self._token, self._payload, part, confirming, seconds, whole)

    def cancel(self, futures: Iterable["Future[Done]"]) -> None:
        """Our own pool drops its work as it closes, and loky trips on a cancelled future then."""
        for future in futures if self._pool.is_foreign else ():
            future.cancel()

    def close(self) -> None:
        self._pool.close()

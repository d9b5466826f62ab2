"""The work of the engines that count without listing, and of the recount, for one question."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import (
    FerzError,
    MemoryLimitError,
    SolverError,
    TimeLimitError,
    TooLargeError,
    UnsupportedError,
    VerificationError,
)
from ferz.core.kernels import has_compiled
from ferz.core.notation import in_decimal
from ferz.core.ragged import ints
from ferz.search import actions as do
from ferz.search.confirmation import Confirmation
from ferz.search.context import Context
from ferz.search.recounting import Recounter
from ferz.search.situation import Counting, Phase
from ferz.solvers.engines import Capabilities
from ferz.solvers.protocol import Progress, Task
from ferz.verification.evidence import Evidence

log = logging.getLogger("ferz.search")
# What puts an engine out, where others may go on.
SETBACKS = UnsupportedError, TooLargeError, MemoryLimitError, SolverError


@dataclass(frozen=True, slots=True)
class Unless(Deadline):
    """It also passes as soon as something has happened."""

    happened: Callable[[], bool] = bool

    def check(self) -> None:
        Deadline(0 if self.happened() else self.at).check()


class Counters:
    def __init__(self, context: Context) -> None:
        self._context, self._history, self._report = context, context.history, context.report
        self._in_background: dict[Capabilities, Task] = {}
        self._recounter: Recounter | None = None

    def close(self) -> None:
        self._stop_counting()
        self._stop_recounting()

    def step(self, action: do.Plan | do.Estimate | do.Count, progress: Progress) -> None:
        engine, history = action.engine, self._history
        counting = history.counters.setdefault(engine, Counting())
        task = self._context.whole_task(engine, action.cores if isinstance(action, do.Count) else 1)
        if history.engines(Phase.DONE) and not history.found:
            # There is none on some variables if there is none on all, which is easier to count.
            task = replace(task, over=ints([]))
        if engine.background:
            self._in_background[engine] = task
        whole, rivals = task.deadline, self._in_background.keys() - {engine}
        if rivals:
            task = replace(task, deadline=Unless(whole.at, self._any_ready))
        try:
            counting.forecast = counting.forecast or engine.load(whole).plan(task)
            if isinstance(action, do.Estimate):
                counting.estimate = engine.warm(task, whole).estimate(task)
            elif isinstance(action, do.Count):
                self._attempt(action, task, counting, progress)
        except TimeLimitError:
            whole.check()
        except SETBACKS as error:
            self._put_out(action, counting, error)
        history.warm |= has_compiled("ferz.solvers")

    def _attempt(
        self, action: do.Count, task: Task, counting: Counting, progress: Progress
    ) -> None:
        history = self._history
        engine, begun = action.engine.warm(task, task.deadline), monotonic()
        counting.attempts, counting.began = counting.attempts + 1, history.searched
        counting.confirming = action.confirming
        deadline = replace(task.deadline, at=task.deadline.within(action.seconds).at)
        try:
            count = engine.count(
                replace(task, deadline=deadline),
                self._report,
                progress,
                warn=action.seconds is None,
            )
        finally:
            counting.seconds = monotonic() - begun
            counting.spent += counting.seconds
        counting.has_memory_to_list = self._report.listing_bytes <= (task.memory_limit or 0)
        if history.count not in (None, count):
            assert history.count is not None
            first = f"{history.counted[0].name} counts {in_decimal(history.count)}"
            raise VerificationError(f"{first}, but {action.engine.name} {in_decimal(count)}")
        history.count = count
        history.counted.append(action.engine)
        self._stop_counting()

    def _put_out(
        self, action: do.Plan | do.Estimate | do.Count, counting: Counting, error: FerzError
    ) -> None:
        is_last = isinstance(action, do.Count) and action.seconds is None
        if self._context.request.backend is action.engine or (
            is_last and isinstance(error, MemoryLimitError)
        ):
            raise error
        counting.is_out = True
        if isinstance(error, MemoryLimitError) and self._history.count is None:
            # A first attempt says little: a listing that may be hopeless is no way out of it.
            counting.is_out = counting.attempts != 1 or action.engine.background
            if counting.is_out:
                log.warning(
                    "ferz: %s; --memory-limit (memory_limit=) raises it. Going on without it", error
                )

    def _any_ready(self) -> bool:
        return any(
            each.load(task.deadline).is_ready(task) for each, task in self._in_background.items()
        )

    def _stop_counting(self) -> None:
        while self._in_background:
            engine, task = self._in_background.popitem()
            engine.load(NEVER).stop(task)

    def recount(self, action: do.Recount) -> None:
        """It is held against the count, or else against the listing, which must then be over."""
        history, state = self._history, self._history.recounting
        claimed, begun = history.found if history.count is None else history.count, monotonic()
        try:
            if self._recounter is None:
                task = self._context.whole_task(action.engine, action.cores)
                state.budget, state.ended = action.seconds, False
                itinerary = action.engine.load(task.deadline).itinerary(task)
                # There is none on some variables if there is none on all.
                own = task if claimed else replace(task, over=np.arange(task.form.declared))
                self._recounter = Recounter(own, itinerary, action.seconds)
            if action.waits and (residues := self._recounter.result()):
                residues.check({0: claimed}, action.engine.name)
                grounds = Confirmation(Evidence.RECOUNT, "recount", self._recounter.itinerary)
                self._context.ground_the_count(grounds)
        except (TimeLimitError, *SETBACKS) as error:
            self._stop_recounting()
            self._context.deadline.check()
            state.ended, state.refused = True, not isinstance(error, TimeLimitError)
            self._context.error = error if state.refused else self._context.error
        finally:
            state.seconds += monotonic() - begun
            self._report.stats["recount_seconds"] = state.seconds

    def _stop_recounting(self) -> None:
        if self._recounter:
            self._recounter.close()
            self._recounter = None

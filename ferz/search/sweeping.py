"""Counting by the sweep: when that is worth trying, and whether a listing could confirm it."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from ferz.core.claim import Stats
from ferz.core.deadline import Deadline
from ferz.core.errors import MemoryLimitError, TimeLimitError, UnsupportedError
from ferz.core.loading import load
from ferz.core.lowering import lower
from ferz.core.ragged import Ints
from ferz.core.statement import Statement
from ferz.search.memory import memory_budget
from ferz.search.options import Options
from ferz.solvers import sweep

# A plan's estimate of its states is usually far too high. Up to the first figure the sweep gets all
# its memory. Up to the second it gets a trial of so many states, and past that it is not tried.
PROMISING, CONCEIVABLE, TRIAL_STATES = 1e10, 1e20, 30_000_000
# About the least that listing takes, in seconds: for each solution, and for each of its variables.
LISTING_EACH, LISTING_VARIABLE = 1e-5, 1e-7
# A listing that would take more seconds than this is no way out for a sweep that is too large.
HOPELESS = 3600


@dataclass(frozen=True, slots=True)
class Sweeper:
    options: Options
    deadline: Deadline
    stats: Stats
    # Told the share of the work that is done.
    report: Callable[[float], None] = lambda done: None

    def plan(self, statement: Statement, over: Ints) -> sweep.Plan:
        return sweep.plan(lower(statement, self.deadline), over, self.deadline)

    def resources(self, states: int | None = None, seconds: float | None = None) -> sweep.Resources:
        """The kernels are loaded first, so that compiling uses up none of the seconds."""
        begun = monotonic()
        load(sweep.__name__, self.deadline)
        self.stats["compile_seconds"] = monotonic() - begun
        return sweep.Resources(
            self.deadline.within(seconds),
            self.options.cores,
            memory_budget(self.options.memory_limit),
            states,
            self.report,
            lambda message: _advise(message) if states is None and seconds is None else None,
            self.stats,
        )

    def count(self, statement: Statement, over: Ints) -> int:
        return sweep.count(self.plan(statement, over), self.resources())

    def try_count(
        self, statement: Statement, over: Ints, seconds: float | None = None
    ) -> int | None:
        """None if the sweep cannot take the model, or outgrows its budget.

        With no limit on the `seconds`, it is given up only where a listing has a chance.
        """
        with suppress(UnsupportedError, TimeLimitError):
            plan = self.plan(statement, over)
            states = None if plan.states.sum() <= PROMISING else TRIAL_STATES
            try:
                if plan.states.sum() <= CONCEIVABLE:
                    return sweep.count(plan, self.resources(states, seconds))
            except MemoryLimitError as error:
                if seconds is None and self._is_past_listing(plan, statement):
                    if states is None:
                        raise
                    return sweep.count(plan, self.resources())
                if seconds is None and states is None:
                    _advise(str(error), ". Listing the solutions instead")
        self.deadline.check()
        return None

    def _is_past_listing(self, plan: sweep.Plan, statement: Statement) -> bool:
        resources = sweep.Resources(self.deadline, self.options.cores)
        return not can_be_listed(sweep.estimate(plan, resources), statement, HOPELESS)


def _advise(trouble: str, outcome: str = "") -> None:
    message = "ferz: %s; --memory-limit (memory_limit=) raises it%s"
    logging.getLogger("ferz").warning(message, trouble, outcome)


def can_be_listed(count: float, statement: Statement, seconds: float | None) -> bool:
    return seconds is None or count <= seconds / (
        LISTING_EACH + LISTING_VARIABLE * statement.declared
    )

"""The best solution so far, and the routes that try to show that there is no better one."""

import math
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from time import monotonic
from typing import Any

import msgspec
import numpy as np

from ferz.core.claim import Claim
from ferz.core.derivation import Derivation
from ferz.core.errors import TimeLimitError, TooLargeError, VerificationError
from ferz.core.linear_relaxation import Facts, linear_facts
from ferz.core.ragged import Ints, ints
from ferz.encodings.cnf import encode
from ferz.lowering import lower
from ferz.processes.loading import seconds_loading
from ferz.search import actions as do
from ferz.search.confirmation import UNCONFIRMED, Confirmation
from ferz.search.context import Context
from ferz.search.policy import tuning
from ferz.search.situation import Bounding, Linearity
from ferz.solvers.engines import BRANCHING, CPSAT, HIGHS, SAT, Capabilities
from ferz.solvers.protocol import Aim, Report, Task, advance
from ferz.verification.bounds import Premises, narrowed
from ferz.verification.completeness import Reference
from ferz.verification.derivation import check_derivation
from ferz.verification.evidence import Evidence
from ferz.verification.ledger import Batch, Ledger

# A route yields solutions as a search does, and returns None if it gives up.
Steps = Generator[Ints, None, Confirmation | None]
# Where the rounds of forcing already end in a contradiction.
BOUNDS_ALONE = Derivation(None, [], 0, [])
BY_CORES = {"optimize_with_core": True, "linearization_level": 0}


def _contradicted(route: str | None) -> VerificationError:
    return VerificationError(f"{route} ruled out a better solution, but another engine found one")


def _false_optimum(claimant: Capabilities, other: str) -> VerificationError:
    claim = f"the {claimant.name} search claimed an optimum"
    return VerificationError(f"{claim}, but {other} found a better solution")


class Optimum:
    def __init__(self, context: Context) -> None:
        self._context, self._state = context, context.history.optimising
        self._statement, self._deadline = context.question.statement, context.deadline
        self.ledger = Ledger(context.question)
        self._routes: dict[Capabilities, Steps] = {}
        self._aims: list[Aim] = []
        # For the work of this step that cannot pause.
        self._budget, self._required = context.deadline, False
        # The strongest so far.
        self._confirmation: Confirmation | None = None

    @property
    def best(self) -> Ints | None:
        return None if self.ledger.cost is None else self.ledger.solutions()[0]

    @cached_property
    def facts(self) -> Facts:
        return linear_facts(self._statement, self._deadline, tied=True)

    def relax(self) -> None:
        objective = self._statement.objective
        assert objective
        self._state.linearity, begun = Linearity(), monotonic()
        with suppress(TooLargeError):
            self._state.linearity = Linearity.of(self.facts, objective.cost)
        self._state.relaxing = monotonic() - begun

    def admit(self, solutions: Ints) -> Batch:
        """Check what any engine gave, and return it if it is the best so far."""
        batch, history = self.ledger.admit(solutions), self._context.history
        if batch.tally:
            if self._confirmation:
                raise _contradicted(self._confirmation.route)
            history.found, self._state.improved = history.found + 1, history.elapsed
            self._reopen_sat()
        for aim in self._aims:
            aim.below = self.ledger.cost
        return batch

    def note_claim(self, engine: Capabilities, cost: int | None) -> None:
        """A search says that nothing costs less than this."""
        if cost != self.ledger.cost:
            raise _false_optimum(engine, "another")
        if cost is not None and not engine.proves and not self._context.request.under_test:
            self._state.claimed = self._context.history.elapsed
            self._reopen_sat()

    def _reopen_sat(self) -> None:
        """A formula that was too large may fit with a tighter bound, or a longer budget."""
        if SAT in self._state.routes and not self._state.agreed:
            self._state.routes[SAT].ended = False

    def bound(self, action: do.Bound) -> Batch | None:
        state, context = self._state, self._context
        route = state.routes.setdefault(action.engine, Bounding())
        route.turn = 1 + max(each.turn for each in state.routes.values())
        route.seen = context.history.found
        batch = self._step(action.engine, action.seconds, route)
        if context.request.confirm:
            context.report.stats["confirm_seconds"] = sum(e.seconds for e in state.routes.values())
        if self._confirmation:
            context.grounds = self._confirmation
            state.agreed = True
            if self._confirmation.evidence is not Evidence.AGREEMENT:
                state.settled_by = action.engine
        if batch and batch.tally and (claimant := context.history.claimant):
            raise _false_optimum(claimant, action.engine.name)
        return batch

    def _step(self, engine: Capabilities, seconds: float | None, state: Bounding) -> Batch | None:
        """Go on until the route has solutions, pauses or ends. Loading is not on its clock."""
        if engine not in self._routes:
            engine.load(self._deadline)
            route = {
                BRANCHING: self._derive,
                SAT: self._refute,
                HIGHS: self._agree,
                CPSAT: self._by_cores,
            }[engine]
            self._routes[engine] = route()
        self._budget, begun = self._deadline.within(seconds), monotonic() - seconds_loading()
        self._required = seconds is None
        try:
            return self.admit(next(self._routes[engine]))
        except StopIteration as end:
            state.ended = True
            if end.value and (engine not in (HIGHS, CPSAT) or self._confirmation is None):
                self._confirmation = end.value
        except TooLargeError as error:
            state.ended, self._context.error = True, error
            del self._routes[engine]
        except TimeLimitError:
            self._deadline.check()
            # It may start again from a better solution, or with a larger budget.
            del self._routes[engine]
        finally:
            state.seconds += max(0, monotonic() - seconds_loading() - begun)
        return None

    def drop(self, engine: Capabilities) -> None:
        self._state.routes[engine].ended = True
        if route := self._routes.pop(engine, None):
            route.close()

    def close(self) -> None:
        for engine in list(self._routes):
            self.drop(engine)

    @cached_property
    def _bounds(self) -> tuple[Ints, Ints] | None:
        premises = Premises.of(self._statement, self.facts, None)
        return premises.forced(tuning.ROUNDS_BEFORE_BRANCHING, self._deadline)

    def _improve(self, engine: Capabilities, lo: Ints, hi: Ints) -> Any:
        self._aims.append(
            Aim(self._statement, self.facts, lo, hi, self._deadline, self.ledger.cost)
        )
        return engine.load(self._deadline).improve(self._aims[-1], self._context.report)

    def _certified(self, derivation: Derivation, rounds: int, route: str) -> Confirmation:
        derivation = msgspec.structs.replace(derivation, best=self.best, rounds=rounds)
        check_derivation(self._statement, self.facts, derivation, self._deadline)
        return Confirmation(Evidence.CERTIFICATE, route, derivation)

    def _derive(self) -> Steps:
        found, rounds = BOUNDS_ALONE, tuning.ROUNDS_BEFORE_BRANCHING
        if self._bounds:
            found = yield from self._improve(BRANCHING, *self._bounds)
        return None if found is None else self._certified(found, rounds, BRANCHING.name)

    def _agree(self) -> Steps:
        if not self._bounds or (least := (yield from self._improve(HIGHS, *self._bounds))) is None:
            return None
        if least != self.ledger.cost:
            raise _contradicted(HIGHS.name)
        return Confirmation(Evidence.AGREEMENT, HIGHS.name)

    def _by_cores(self) -> Steps:
        """CP-SAT looks for the optimum afresh. A bound from above would only hinder it."""
        task = Task(
            self._context.form,
            ints([]),
            parameters=BY_CORES,
            impatient=True,
            deadline=self._deadline,
        )
        least = None
        with closing(CPSAT.load(self._deadline).search(task, Report())) as search:
            while not isinstance(found := advance(search), Claim):
                least = self._statement.cost(found[-1]) if len(found) else least
                yield found
        if least != self.ledger.cost:
            raise _contradicted(CPSAT.name)
        return Confirmation(Evidence.AGREEMENT, CPSAT.name)

    def _refute(self) -> Steps:
        """Narrow the bounds to those of a better solution, and encode. Start again from each."""
        while True:
            best, cost, rounds = self.best, self.ledger.cost, tuning.ROUNDS_BEFORE_ENCODING
            assert best is not None
            try:
                bounds = Premises.of(self._statement, self.facts, best).forced(rounds, self._budget)
            except TooLargeError:
                bounds, rounds = (self._statement.lo, self._statement.hi), 0
            if bounds is None:
                return self._certified(BOUNDS_ALONE, rounds, "bounds")
            form = lower(narrowed(self._statement, best, *bounds), self._budget).without_choices()
            most = math.inf if self._required else tuning.most_literals(self._budget.remaining)
            proving = bool(self._context.request.confirm)
            task = Task(
                form, ints([]), wants_proof=proving, impatient=True, deadline=self._deadline
            )
            task.cache["cnf"] = encode(form, {}, self._budget, most)
            with closing(SAT.load(self._deadline).search(task, report := Report())) as search:
                while self.ledger.cost == cost and not isinstance(found := advance(search), Claim):
                    yield found
            if self.ledger.cost == cost:
                assert isinstance(found, Claim)
                if not (self._context.history.claimant or self._context.request.backend):
                    self._context.report.stats.update(report.stats)
                return self._checked(task, found, best, rounds) if proving else UNCONFIRMED

    def _checked(self, task: Task, claim: Claim, best: Ints, rounds: int) -> Confirmation:
        """If the proof is not checked in time, SAT has still agreed."""
        seconds = max(self._budget.remaining, tuning.LEAST_CHECKING)
        try:
            deadline, nothing = self._deadline.within(seconds), np.zeros((0, len(best)), int)
            reference = Reference(task.form, task.over, deadline, task.cache["cnf"])
            left, cores = deadline.remaining, self._context.request.cores
            checked = reference.check((), nothing, None, claim, self._deadline, cores, left)
        except (TimeLimitError, TooLargeError):
            if self._required:
                raise
            return Confirmation(Evidence.AGREEMENT, SAT.name)
        return Confirmation(
            Evidence.PROOF, SAT.name, replace(checked, solutions=best[None], rounds=rounds)
        )

"""The best solution so far, and the routes that try to show that there is no better one."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from time import monotonic
from typing import Any

import msgspec
import numpy as np

from ferz.core.claim import Claim
from ferz.core.deadline import Deadline
from ferz.core.derivation import Derivation
from ferz.core.errors import TimeLimitError, TooLargeError
from ferz.core.linear_relaxation import Facts, linear_facts
from ferz.core.ragged import Ints, ints
from ferz.lowering import lower
from ferz.processes.loading import load, seconds_loading
from ferz.search import policy
from ferz.search.confirmation import Confirmation
from ferz.search.situation import Bounding
from ferz.solvers.engines import BRANCHING, HIGHS, SAT, Capabilities
from ferz.solvers.protocol import Aim, Report, Task, advance
from ferz.verification import CHECKER
from ferz.verification.bounds import Premises, narrowed
from ferz.verification.derivation import check_derivation
from ferz.verification.evidence import Evidence
from ferz.verification.ledger import Batch, Ledger, Question

# It yields solutions as a search does, and returns None if it gives up.
Route = Generator[Ints, None, Confirmation | None]
# Where the rounds of forcing already end in a contradiction.
BOUNDS_ALONE = Derivation(None, [], 0, [])


class Optimum:
    def __init__(self, question: Question, cores: int, deadline: Deadline, report: Report) -> None:
        self._statement, self._cores, self._deadline = question.statement, cores, deadline
        self.ledger, self.report = Ledger(question), report
        self._routes: dict[Capabilities, Route] = {}
        self._aims: list[Aim] = []
        # For the work of this step that cannot pause.
        self._budget = deadline
        # The strongest so far, and why the last route to be refused was.
        self.confirmation: Confirmation | None = None
        self.refusal: TooLargeError | None = None

    @property
    def best(self) -> Ints | None:
        return None if self.ledger.cost is None else self.ledger.solutions()[0]

    @cached_property
    def facts(self) -> Facts:
        return linear_facts(self._statement, self._deadline, tied=True)

    def admit(self, solutions: Ints) -> Batch:
        """Check what any engine gave, and return it if it is the best so far."""
        batch = self.ledger.admit(solutions)
        for aim in self._aims:
            aim.below = self.ledger.cost
        return batch

    def step(self, engine: Capabilities, seconds: float | None, state: Bounding) -> Batch | None:
        """Go on until the route has solutions, pauses or ends. Loading is not on its clock."""
        if engine not in self._routes:
            engine.load(self._deadline)
            route = {BRANCHING: self._derive, SAT: self._refute, HIGHS: self._agree}[engine]
            self._routes[engine] = route()
        self._budget, begun = self._deadline.within(seconds), monotonic() - seconds_loading()
        try:
            return self.admit(next(self._routes[engine]))
        except StopIteration as end:
            state.ended = True
            if end.value and (engine is not HIGHS or self.confirmation is None):
                self.confirmation = end.value
        except TooLargeError as error:
            state.ended, self.refusal = True, error
        except TimeLimitError:
            self._deadline.check()
            # It may start again from a better solution, or with a larger budget.
            del self._routes[engine]
        finally:
            state.seconds += max(0, monotonic() - seconds_loading() - begun)
        return None

    def drop(self, engine: Capabilities) -> None:
        if route := self._routes.pop(engine, None):
            route.close()

    def close(self) -> None:
        for engine in list(self._routes):
            self.drop(engine)

    @cached_property
    def _bounds(self) -> tuple[Ints, Ints] | None:
        premises = Premises.of(self._statement, self.facts, None)
        return premises.forced(policy.ROUNDS_BEFORE_BRANCHING, self._deadline)

    def _improve(self, engine: Capabilities, lo: Ints, hi: Ints) -> Any:
        self._aims.append(
            Aim(self._statement, self.facts, lo, hi, self._deadline, self.ledger.cost)
        )
        return engine.load(self._deadline).improve(self._aims[-1], self.report)

    def _certified(self, derivation: Derivation, rounds: int) -> Confirmation:
        derivation = msgspec.structs.replace(derivation, best=self.best, rounds=rounds)
        check_derivation(self._statement, self.facts, derivation, self._deadline)
        return Confirmation(Evidence.CERTIFICATE, BRANCHING.name, derivation)

    def _derive(self) -> Route:
        found = (
            (yield from self._improve(BRANCHING, *self._bounds)) if self._bounds else BOUNDS_ALONE
        )
        return self._certified(found, policy.ROUNDS_BEFORE_BRANCHING) if found else None

    def _agree(self) -> Route:
        agrees = self._bounds and (yield from self._improve(HIGHS, *self._bounds))
        return Confirmation(Evidence.AGREEMENT, HIGHS.name) if agrees else None

    def _refute(self) -> Route:
        """Narrow the bounds to those of a better solution, and encode. Start again from each."""
        while True:
            best, cost, rounds = self.best, self.ledger.cost, policy.ROUNDS_BEFORE_ENCODING
            assert best is not None
            bounds = Premises.of(self._statement, self.facts, best).forced(rounds, self._budget)
            if bounds is None:
                return self._certified(BOUNDS_ALONE, rounds)
            form = lower(narrowed(self._statement, best, *bounds), self._budget).without_choices()
            task = Task(form, ints([]), wants_proof=True, impatient=True, deadline=self._budget)
            (engine := SAT.load(self._deadline)).prepare(task)
            if not policy.may_load(task.cache["cnf"].clauses.literals, self._budget.remaining):
                return None
            task = replace(task, deadline=self._deadline)
            with closing(engine.search(task, Report())) as search:
                while self.ledger.cost == cost and not isinstance(found := advance(search), Claim):
                    yield found
            if self.ledger.cost == cost:
                assert isinstance(found, Claim)
                return self._checked(task, found, best, rounds)

    def _checked(self, task: Task, claim: Claim, best: Ints, rounds: int) -> Confirmation:
        """If the proof is not checked in time, SAT has still agreed."""
        seconds = max(self._budget.remaining, policy.LEAST_CHECKING)
        try:
            checker, nothing = load(CHECKER, self._deadline), np.zeros((0, len(best)), int)
            deadline = self._deadline.within(seconds)
            reference = checker.Reference(task.form, task.over, deadline, task.cache["cnf"])
            checked = reference.check((), nothing, None, claim, deadline, self._cores)
        except (TimeLimitError, TooLargeError):
            if self._budget.at == self._deadline.at:
                raise
            return Confirmation(Evidence.AGREEMENT, SAT.name)
        return Confirmation(
            Evidence.PROOF, SAT.name, replace(checked, solutions=best[None], rounds=rounds)
        )

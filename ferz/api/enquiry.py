"""A run of the search layer, seen as solutions and then a result."""

from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any

from ferz.api.certificate import Certificate
from ferz.api.hints import hint_of
from ferz.api.result import Result, Status
from ferz.api.scope import Scope
from ferz.api.solution import STOP, Incumbent, Solution
from ferz.core.claim import Refutation
from ferz.core.errors import InputError
from ferz.language.model import Model
from ferz.render.progress import ProgressBar
from ferz.search.confirmation import Confirmation
from ferz.search.driver import Run
from ferz.search.options import Options
from ferz.search.situation import Goal
from ferz.verification.archive import Origin
from ferz.verification.evidence import Evidence, Grounds
from ferz.verification.ledger import Batch

ANY_ONE, MANY = (Goal.ONE, Goal.PROOF), (Goal.COUNT, Goal.ALL, Goal.SOME)
# The options that only some goals take.
ONLY_FOR = {
    **dict.fromkeys(("optimal", "up_to_symmetry", "executor"), (MANY, "counts and listings")),
    "checkpoint": ((Goal.COUNT,), "counts"),
    "hint": ((*ANY_ONE, Goal.BEST), "a search for one solution"),
}


class Enquiry:
    def __init__(self, model: Model, goal: Goal, over: Any, options: Options) -> None:
        self.options = options
        for name, (goals, what) in ONLY_FOR.items():
            if options.has(name) and goal not in goals:
                raise InputError(f"{name} applies only to {what}")
        scope = Scope.of(model, goal in MANY, over)
        self._puzzle, self._view = scope.puzzle, scope.view
        origin = Origin(scope.puzzle.name, scope.puzzle.arguments) if scope.puzzle else None
        hint = hint_of(options.hint, scope.view.reader) if options.has("hint") else None
        self.run = Run(scope.model, goal, scope.columns, options, scope.rules, origin, hint)
        self._kept: Solution | None = None
        self._tally: Counter[int] = Counter()

    @property
    def backend(self) -> str:
        return self.run.backend

    def _batches(self) -> Generator[Batch, None, None]:
        with (
            closing(ProgressBar(self.options.progress)) as bar,
            closing(self.run.batches()) as batches,
        ):
            self.run.progress = lambda done: bar.update(done, "counting")
            for batch in batches:
                if len(batch.solutions) and (self._kept is None or self.run.goal is Goal.BEST):
                    size = None if batch.sizes is None else int(batch.sizes[0])
                    self._kept = Solution(self._view, batch.solutions[0].copy(), size)
                yield batch
                if self.run.cubes and self.run.confirmation is None:
                    bar.update(self.run.cubes.done, f"{self._tally.total():,} solutions")

    def answer(self, watcher: Callable[[Incumbent], object] | None = None) -> Result:
        """Search to the end, or to the first solution if any one will do and nothing is saved.

        The watcher is shown each solution that is kept, and may stop the search.
        """
        hasty = self.run.goal in ANY_ONE and not self.options.save
        with closing(self._batches()) as batches:
            for batch in batches:
                self._tally += batch.tally
                if watcher and batch.tally and watcher(self._incumbent()) is STOP:
                    break
                if hasty and self._tally:
                    break
        return self.result()

    def _incumbent(self) -> Incumbent:
        aim, cost = self.run.question.statement.objective, self.run.optimum.ledger.cost
        assert self._kept is not None
        if cost is None or not aim:
            return Incumbent(self._kept, None, None)
        return Incumbent(self._kept, aim.value(cost), aim.value(self.least_cost))

    @property
    def least_cost(self) -> int:
        """Until an engine has a bound, the bounds of the variables give one."""
        proved, cost = self.run.least_cost, self.run.optimum.ledger.cost
        least = self._floor if proved is None else max(self._floor, proved)
        return least if cost is None else min(least, cost)

    @cached_property
    def _floor(self) -> int:
        statement = self.run.question.statement
        assert statement.objective
        return int(statement.objective.cost.bounds(statement.lo, statement.hi)[0][0])

    def solutions(self) -> Generator[Solution, None, None]:
        limited, overdue = self.options.time_limit is not None, self.run.is_overdue
        with closing(self._batches()) as batches:
            for batch in batches:
                given = 0
                try:
                    for solution in self._view.solutions(batch.solutions, batch.sizes):
                        given += 1
                        yield solution
                        if limited and overdue():
                            return
                finally:
                    sizes = batch.sizes
                    self._tally += Counter({1: given} if sizes is None else sizes[:given].tolist())

    def result(self, supposing: Confirmation | None = None) -> Result:
        """As it stands, or as it would if the search had ended in that way."""
        run, confirmation, found = self.run, self.run.confirmation or supposing, self._tally.total()
        status, evidence = Status.UNKNOWN, None
        if found:
            status, evidence = Status.SATISFIABLE, Evidence.WITNESS
        # Where any one solution will do, it is its own evidence.
        if confirmation and not (found and run.goal in ANY_ONE):
            status, evidence = status if found else Status.INFEASIBLE, confirmation.evidence
        objective, bound, least = None, None, run.least_cost
        if self._kept and (aim := run.question.statement.objective):
            cost = run.optimum.ledger.cost
            assert cost is not None
            status, least = (Status.OPTIMAL, cost) if confirmation else (status, least)
            objective = aim.value(cost)
            bound = None if least is None else aim.value(min(least, cost))
        sizes = dict(sorted(self._tally.items(), reverse=True))
        settled = status in (Status.INFEASIBLE, Status.OPTIMAL)
        return Result(
            status=status,
            evidence=evidence,
            backend=run.backend,
            confirmed_by=confirmation.route if confirmation else None,
            solution=self._kept,
            objective=objective,
            bound=bound,
            found=found,
            complete=confirmation is not None and (not found or run.goal in MANY),
            class_sizes=sizes if self.options.up_to_symmetry else None,
            certificate=self._certificate(objective) if settled else None,
            timed_out=run.timed_out,
            stats=run.stats,
            caveat=run.caveat if evidence is Evidence.UNCONFIRMED else None,
        )

    def _certificate(self, value: int | None) -> Certificate | None:
        run = self.run
        grounds = run.confirmation.grounds if run.confirmation else None
        # A refutation that rests on symmetry is complete only with the reasons for that.
        uses_symmetry = run.question.group and isinstance(grounds, Refutation)
        if uses_symmetry or not isinstance(grounds, Grounds):
            return None
        return Certificate(
            replace(run.question, rules=None), run.origin, grounds, value, self._puzzle
        )

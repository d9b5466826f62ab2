"""Optima that take several searches: objectives in order, all optima, and Pareto fronts.

Each search is a *stage*. It is confirmed like any other, and the weakest evidence is the answer's.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ferz.api.enquiry import Enquiry
from ferz.api.result import Result, Status
from ferz.api.scope import as_model
from ferz.api.solution import Incumbent, Solution
from ferz.constraints import any as any_of
from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import InputError, VerificationError
from ferz.language.model import Model
from ferz.language.objectives import Aim
from ferz.search.options import Options
from ferz.search.situation import Goal
from ferz.verification.evidence import Evidence

Watcher = Callable[[Incumbent], object]


def best(model: Model, options: Options, watcher: Watcher | None = None) -> Result:
    """The answer of `solve`."""
    aim = as_model(model).aim
    if aim is None or not aim.is_list:
        return Enquiry(model, Goal.BEST if aim else Goal.ONE, None, options).answer(watcher)
    return _InOrder(model, aim, options, watcher).result


def _within(options: Options, deadline: Deadline, **own: Any) -> Options:
    if options.save is not None:
        raise InputError(
            "this question takes several searches, so it has no one file to save; "
            "the certificate of each of the result's `stages` can be saved"
        )
    return options.until(deadline, **own)


def _weakest(results: Sequence[Result]) -> Evidence | None:
    claims = [each.evidence for each in results if each.evidence]
    return max(claims, key=lambda each: each.weakness, default=None)


def _resting_on(result: Result, stages: Sequence[Result]) -> Result:
    """The stages matter only to a claim that there is nothing more, or nothing better."""
    if result.evidence not in (None, Evidence.WITNESS):
        result = replace(result, evidence=_weakest([result, *stages]))
    seconds = sum(each.stats["seconds"] for each in (*stages, result) if each.stats)
    return replace(result, stages=tuple(stages), stats=result.stats | {"seconds": seconds})


class _InOrder:
    """Each objective in turn is optimised from the best solution so far, and then held there."""

    def __init__(self, model: Model, aim: Aim, options: Options, watcher: Watcher | None) -> None:
        self._values, self._watcher = aim.values, watcher
        self._stages: list[Result] = []
        self._best: Incumbent | None = None
        deadline, held = NEVER.within(options.time_limit), model.without_objective()
        for value in self._values:
            (held.maximize if aim.maximize else held.minimize)(value)
            stage = _within(options, deadline, hint=self._best or options.hint)
            self._stages.append(last := Enquiry(held, Goal.BEST, None, stage).answer(self._note))
            if last.status is not Status.OPTIMAL:
                break
            held.add(value == last.objective, label="an earlier objective is at its best")
        self.result = self._summed_up(last) if self._best else last

    def _bound(self, stages: Sequence[Result], current: int | None) -> tuple[int | None, ...]:
        """Nothing is known of the objectives whose turn has not come."""
        known = [*(each.objective for each in stages), current]
        return (*known, *[None] * (len(self._values) - len(known)))

    def _note(self, found: Incumbent) -> object:
        objective = tuple(int(found[each]) for each in self._values)
        is_new = self._best is None or objective != self._best.objective
        self._best = Incumbent(found, objective, self._bound(self._stages, found.bound))
        return self._watcher(self._best) if self._watcher and is_new else None

    def _summed_up(self, last: Result) -> Result:
        assert self._best is not None
        if last.status is not Status.OPTIMAL:
            last = replace(last, status=Status.SATISFIABLE, evidence=Evidence.WITNESS)
        bound = self._bound(self._stages[:-1], last.bound)
        whole = replace(last, solution=self._best, objective=self._best.objective, bound=bound)
        found = max(1, sum(each.found for each in self._stages) - len(self._stages) + 1)
        return _resting_on(replace(whole, found=found, certificate=None, stats={}), self._stages)


class Optima:
    """Like an `Enquiry`, about the solutions that are optimal."""

    def __init__(self, model: Model, goal: Goal, over: Any, options: Options) -> None:
        if (aim := as_model(model).aim) is None:
            raise InputError("optimal=True needs an objective or soft constraints")
        deadline, held = NEVER.within(options.time_limit), model.without_objective()
        if not options.up_to_symmetry:
            # They may hold of the constraints alone, and here they would only save time.
            held.doubt_symmetries()
        # This refuses any bad argument before the search.
        Enquiry(held, goal, over, options)
        first = _within(options, deadline, up_to_symmetry=False, executor=None, checkpoint=None)
        if options.engine and "optimise" not in options.engine.questions:
            first = replace(first, backend="auto")
        self._optimum = optimum = best(model, replace(first, optimal=False))
        self._enquiry = None
        if optimum.status is Status.OPTIMAL and optimum.solution:
            held.add((each == optimum.solution[each] for each in aim.values), label="it is optimal")
            self._enquiry = Enquiry(held, goal, over, _within(options, deadline))

    @property
    def backend(self) -> str:
        return (self._enquiry or self._optimum).backend

    def solutions(self) -> Generator[Solution, None, None]:
        yield from self._enquiry.solutions() if self._enquiry else ()

    def answer(self) -> Result:
        if self._enquiry:
            self._enquiry.answer()
        return self.result()

    def result(self) -> Result:
        optimum = self._optimum
        if self._enquiry is None:
            return replace(optimum, found=0, complete=optimum.status is Status.INFEASIBLE)
        listed = replace(self._enquiry.result(), objective=optimum.objective, bound=optimum.bound)
        if listed.status is Status.INFEASIBLE:
            raise VerificationError(
                "an optimal solution was found, but a search for all found none"
            )
        if listed.complete:
            listed = replace(
                listed, status=Status.OPTIMAL, solution=listed.solution or optimum.solution
            )
        return _resting_on(listed, optimum.stages or [optimum])


class Front:
    """Like an `Enquiry`, for a Pareto front. Its points come in lexicographic order.

    So a later one is no better by the first objective, and must be by some other.
    """

    backend = "auto"

    def __init__(self, model: Model, objectives: Any, options: Options) -> None:
        if as_model(model).has_objective:
            raise InputError("pareto takes the objectives itself, so the model must have none")
        if isinstance(objectives, str) or not np.iterable(objectives):
            raise InputError(f"pareto takes a list of objectives, not {objectives!r}")
        self._model, self._options = model.copy(), options
        self._model.minimize(list(objectives))
        self._deadline = NEVER.within(options.time_limit)
        self._searches: list[Result] = []
        _within(options, self._deadline)

    def solutions(self) -> Generator[Solution, None, None]:
        model, aim = self._model, self._model.aim
        assert aim is not None
        while True:
            self._searches.append(point := best(model, _within(self._options, self._deadline)))
            self.backend = point.backend
            if point.status is not Status.OPTIMAL or not point.solution:
                return
            yield point.solution
            gains = [each < point.solution[each] for each in aim.values[1:]]
            model.add(gains[0] if len(gains) == 1 else any_of(gains), label="it is not dominated")

    def result(self) -> Result:
        searches = self._searches
        points = [each for each in searches if each.status is Status.OPTIMAL]
        complete = bool(searches) and searches[-1].status is Status.INFEASIBLE
        if complete and not points:
            return searches[-1]
        stages = [stage for each in searches for stage in each.stages or [each]]
        return Result(
            status=Status.OPTIMAL if complete else Status.SATISFIABLE if points else Status.UNKNOWN,
            evidence=_weakest(searches if complete else points),
            backend=self.backend,
            solution=points[0].solution if points else None,
            found=len(points),
            complete=complete,
            timed_out=any(each.timed_out for each in searches),
            stats={"seconds": sum(each.stats["seconds"] for each in searches)},
            stages=tuple(stages),
        )

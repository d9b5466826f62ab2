"""The calls. Each takes a model or a puzzle, and the options in docs/calls.md."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Self, Unpack

from ferz.api.enquiry import Enquiry
from ferz.api.optima import Front, Optima, best
from ferz.api.result import Result
from ferz.api.scope import Over, as_model
from ferz.api.solution import STOP, Incumbent, Solution
from ferz.api.weighted import weighted_count
from ferz.core.errors import InputError, TimeLimitError
from ferz.core.limits import whole_number
from ferz.language.expression import Operand
from ferz.language.model import Model
from ferz.search.options import CountKeywords, Keywords, ListingKeywords, Options, SolveKeywords
from ferz.search.situation import Goal


def solve(
    model: Model,
    *,
    on_solution: Callable[[Incumbent], object] | None = None,
    **options: Unpack[SolveKeywords],
) -> Result:
    """Find a solution, the best if there is an objective, or establish that there is none.

    `on_solution` gets each solution that is better than the last, with its `objective` and the
    `bound`. Returning `ferz.STOP` ends the search.

    The other calls share these options, but for `hint`. Each is honoured or refused, never ignored,
    and docs/calls.md has them in full.

    - `backend`: `"auto"`, `"sat"` or `"cpsat"`; for counts also `"sweep"`, `"backtrack"`, `"ganak"`
    - `solver`, `encodings`: a SAT solver's name, and a dict such as `{"amo": "sequential"}`
    - `time_limit`, `memory_limit`, `workers`: seconds, a size such as `"4GB"`, and cores
    - `confirm`: `True` tries to confirm the answer, `False` does not, and `"require"` insists
    - `save`: a zip file for the evidence, which `ferz.verify` checks
    - `seed`, `progress`: a shuffle of the formula, and a bar for long work
    - `parameters`, `log`: CP-SAT's own
    - `hint`: values to try first, by name

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 9)
    >>> m.add(3 * x <= 20)
    >>> m.maximize(x)
    >>> result = ferz.solve(m, time_limit=60)
    >>> print(result.status, result.solution[x])
    optimal 6
    """
    if on_solution is not None and not callable(on_solution):
        raise InputError(f"on_solution must be a function, not {on_solution!r}")
    return best(model, Options.of(options), on_solution)


def feasible(model: Model, **options: Unpack[Keywords]) -> Result:
    """Like `solve`, but any solution will do, whatever the objective."""
    return Enquiry(model, Goal.ONE, None, Options.of(options)).answer()


def prove(model: Model, **options: Unpack[Keywords]) -> Result:
    """Prove that there is no solution, or find one. `infeasible` comes only with a proof.

    See `ferz.solve` for the options.

    >>> result = ferz.prove(ferz.models.tiling(4, pieces="domino", remove="a1,d4"))
    >>> print(result.status, result.evidence)
    infeasible certificate
    """
    if options.get("confirm", True) not in (True, "require", None):
        raise InputError("prove always confirms its answer; use solve to go without")
    return Enquiry(model, Goal.PROOF, None, Options.of(options | {"confirm": "require"})).answer()


def count(
    model: Model, over: Over = None, up_to_symmetry: bool = False, **options: Unpack[CountKeywords]
) -> Result:
    """Count the assignments to the declared variables, or to those in `over`.

    `up_to_symmetry` counts one of each class. If the model has weights, the count is the total
    weight, as a `Fraction`. Besides the options of `ferz.solve`, `optimal=True` counts only the
    best solutions, `executor` is a `concurrent.futures.Executor` to run on, and `checkpoint` is a
    file to resume from.

    >>> puzzle = ferz.models.queens(5)
    >>> ferz.count(puzzle).count, ferz.count(puzzle, up_to_symmetry=True).count
    (10, 2)
    >>> ferz.count(puzzle, over=puzzle.queens[0]).count  # the ways to fill the first rank
    5
    """
    given = Options.of({**options, "up_to_symmetry": up_to_symmetry})
    if as_model(model).weighting:
        return weighted_count(model, over, given)
    return _enquiry(model, Goal.COUNT, over, given).answer()


class Solutions(Iterator[Solution]):
    """A lazy iterator of solutions. `result` is None until it has ended or been closed.

    >>> with ferz.solutions(ferz.models.queens(4), backend="sat") as found:
    ...     print(len(list(found)), found.backend)
    ...
    2 sat
    >>> found.result.complete
    True
    """

    def __init__(self, enquiry: Enquiry | Optima | Front, limit: int | None) -> None:
        self._enquiry, self._found = enquiry, enquiry.solutions()
        self._left = limit
        self.result: Result | None = None

    def __next__(self) -> Solution:
        if self.result is not None:
            raise StopIteration
        try:
            solution = next(self._found, None) if self._left != 0 else None
        except BaseException:
            self.close()
            raise
        if solution is None:
            if (result := self.close()).timed_out:
                raise TimeLimitError(f"the time limit ran out after {result.found:,} solutions")
            raise StopIteration
        if self._left is not None:
            self._left -= 1
            if not self._left:
                self.close()
        return solution

    @property
    def backend(self) -> str:
        """The engine that is searching."""
        return self._enquiry.backend

    def close(self) -> Result:
        """Stop the search, and give its result. Leaving a `with` block does so too.

        >>> found = ferz.solutions(ferz.models.queens(6))
        >>> first = next(found)
        >>> print(found.close().status)
        satisfiable
        """
        self._found.close()
        if self.result is None:
            self.result = self._enquiry.result()
        return self.result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def solutions(
    model: Model, over: Over = None, *, limit: int | None = None, **options: Unpack[ListingKeywords]
) -> Solutions:
    """Iterate over the solutions, each once and in no promised order.

    With `over`, they differ in those variables and show no others. The iterator raises
    `TimeLimitError` if time runs out first. Besides the options of `ferz.solve` it takes `optimal`,
    `up_to_symmetry` and `executor`, as `ferz.count` does.

    >>> sorted(each.answer for each in ferz.solutions(ferz.models.queens(4)))
    [(2, 4, 1, 3), (3, 1, 4, 2)]
    """
    return Solutions(*_listing(model, over, limit, options))


def for_each(
    model: Model,
    callback: Callable[[Solution], object],
    over: Over = None,
    *,
    limit: int | None = None,
    **options: Unpack[ListingKeywords],
) -> Result:
    """Call back with each solution, in the caller's thread. Returning `ferz.STOP` ends the search.

    It takes what `ferz.solutions` does.

    >>> found = []
    >>> result = ferz.for_each(ferz.models.queens(4), lambda each: found.append(each.notation))
    >>> result.count, sorted(found)
    (2, ['2413', '3142'])
    """
    if not callable(callback):
        raise InputError(f"for_each needs a function to call, not {callback!r}")
    enquiry, limit = _listing(model, over, limit, options)
    with closing(enquiry.solutions()) as found:
        for solution in islice(found, limit):
            if callback(solution) is STOP:
                break
    return enquiry.result()


def pareto(model: Model, objectives: Iterable[Operand], **options: Unpack[Keywords]) -> Solutions:
    """Iterate over one solution for each point of the Pareto front, in lexicographic order.

    All objectives are minimised, so negate one to maximise it. See `ferz.solve` for the options.

    >>> m = ferz.Model()
    >>> taken = m.bool_var("taken", shape=2)
    >>> cost, quality = taken @ [2, 3], taken @ [5, 4]
    >>> [each.objective for each in ferz.pareto(m, [cost, -quality])]
    [(0, 0), (2, -5), (5, -9)]
    """
    return Solutions(Front(model, objectives, Options.of(options)), None)


def _enquiry(model: Model, goal: Goal, over: Over, options: Options) -> Enquiry | Optima:
    return (Optima if options.optimal else Enquiry)(model, goal, over, options)


def _listing(
    model: Model, over: Over, limit: int | None, options: ListingKeywords
) -> tuple[Enquiry | Optima, int | None]:
    if limit is not None and options.get("save"):
        raise InputError("evidence is saved only for a whole listing, so it goes without a limit")
    enquiry = _enquiry(model, Goal.ALL if limit is None else Goal.SOME, over, Options.of(options))
    return enquiry, None if limit is None else min(whole_number(limit, "the limit", 0), sys.maxsize)

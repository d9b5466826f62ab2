"""Questions that take several solutions: is there just one, and which values are possible?"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, filterfalse
from random import Random
from typing import Any, Unpack

import numpy as np

from ferz.api import calls
from ferz.api.probes import Probes
from ferz.api.result import Result
from ferz.api.scope import Over, as_model
from ferz.api.series import Series
from ferz.api.solution import Solution
from ferz.constraints import any as any_of
from ferz.core.errors import InputError, TimeLimitError
from ferz.core.ragged import Ints, ints
from ferz.language.arrays import as_array
from ferz.language.functions import concatenate, groups
from ferz.language.model import Model
from ferz.language.reader import Reader
from ferz.search.options import Keywords, ListingKeywords
from ferz.verification.evidence import Evidence

# Probing starts once searches have found this many solutions, so a model with few is spared it.
FEW = 3
# A variable with more values than this is left to the searches.
MOST_PROBED = 4096


@dataclass(frozen=True, slots=True)
class Uniqueness:
    """True just when there is exactly one solution."""

    # None if time ran out before that was known.
    unique: bool | None
    solution: Solution | None
    second: Solution | None
    result: Result

    @property
    def evidence(self) -> Evidence | None:
        return None if self.unique is None else self.result.evidence

    def __bool__(self) -> bool:
        if self.unique is None:
            raise TimeLimitError("the time limit ran out before uniqueness was known")
        return self.unique


def unique(model: Model, over: Over = None, **options: Unpack[ListingKeywords]) -> Uniqueness:
    """Whether there is exactly one solution, or one assignment to `over`.

    The answer is true or false. It has the `solution`, a `second` if there is one, and `evidence`.
    The options are those of `ferz.solutions`, except `save`.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 9)
    >>> m.add(x * 3 == 12)
    >>> answer = ferz.unique(m)
    >>> bool(answer), answer.solution[x], answer.second
    (True, 4, None)
    """
    if options.get("save"):
        raise InputError("unique saves no evidence; count the model with save= instead")
    found: list[Solution] = []
    result = calls.for_each(model, found.append, over, limit=2, **options)
    first, second, *_ = *found, None, None
    return Uniqueness(None if result.timed_out else len(found) == 1, first, second, result)


@dataclass(frozen=True, slots=True)
class PossibleValues:
    """Index it as a solution, to get the sorted values: a list, or nested lists of them."""

    # Between them, these show every possible value.
    solutions: list[Solution]
    # The search that ruled out all others.
    result: Result
    _asked: frozenset[int]
    _reader: Reader

    @property
    def evidence(self) -> Evidence | None:
        return self.result.evidence

    def __getitem__(self, wanted: Any) -> Any:
        plan = self._reader.plan(wanted)
        if plan.computation is not None or not self._asked.issuperset(plan.columns.tolist()):
            raise InputError(
                f"possible values are known only for the variables in over=, not {wanted!r}"
            )
        taken = ints([each[wanted] for each in self.solutions]).reshape(
            len(self.solutions), len(plan.columns)
        )
        lists = np.empty(len(plan.columns), object)
        for at, column in enumerate(taken.T):
            lists[at] = np.unique(column).tolist()
        return lists.reshape(plan.shape).tolist()


def possible_values(model: Model, over: Over = None, **options: Unpack[Keywords]) -> PossibleValues:
    """The values that each variable, or each in `over`, takes in some solution.

    Index the answer by a variable or an array, to get sorted lists. It also has `evidence`, and
    `solutions` that show every value between them. See `ferz.solve` for the options.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 3, shape=3)
    >>> m.add(x[:-1] < x[1:])
    >>> ferz.possible_values(m)[x]
    [[0, 1], [1, 2], [2, 3]]
    """
    reader, series = Reader(as_model(model)), Series(options)
    columns = np.arange(reader.declared) if over is None else reader.columns(over)
    variables = concatenate(map(as_array, model.variables.values()), axis=None)[columns]
    found: list[Solution] = []
    seen: list[set[int]] = [set() for _ in columns]

    def note(solution: Solution) -> None:
        found.append(solution)
        for values, value in zip(seen, ints(solution.values[columns]).tolist(), strict=True):
            values.add(value)

    asked = model
    with closing(Probes(model, series)) as probes:
        guesses = _guesses(probes, columns, seen, Random(int(series.options.seed)))
        while (result := series.ask(asked)).solution is not None:
            note(result.solution)
            while len(found) >= FEW and (guessed := next(guesses, None)) is not None:
                note(guessed)
            at = np.arange(len(columns)).repeat([len(values) for values in seen])
            old = variables[at] == ints([value for values in seen for value in sorted(values)])
            asked = model.copy()
            asked.add(~any_of(groups(old, by=at)).all(), label="some value is new")
    return PossibleValues(found, result, frozenset(columns.tolist()), reader)


def _guesses(
    probes: Probes, columns: Ints, seen: list[set[int]], random: Random
) -> Iterator[Solution | None]:
    """Solutions with values not yet `seen`, and None whenever a search should have a turn.

    A probe asks for new values of several variables: more after a success, fewer after a failure.
    """
    bounds = (each[columns + 1].tolist() for each in (probes.statement.lo, probes.statement.hi))
    untried: dict[int, Iterator[int]] = {}
    for at, (lo, hi) in enumerate(zip(*bounds, strict=True)):
        if hi - lo < MOST_PROBED:
            # From a random value, so that the variables seldom clash.
            start = random.randint(lo, hi)
            values = chain(range(start, hi + 1), range(lo, start))
            untried[at] = filterfalse(seen[at].__contains__, values)
    # The next value to try for each variable that has one.
    ahead: dict[int, int] = {}

    def move_on(variables: Iterable[int]) -> None:
        for at in variables:
            if (value := next(untried[at], None)) is None:
                ahead.pop(at, None)
            else:
                ahead[at] = value

    move_on(untried)
    width = 1
    while ahead:
        chosen = random.sample(list(ahead), min(width, len(ahead)))
        reply = probes.probe((int(columns[at]), ahead[at]) for at in chosen)
        if isinstance(reply, Solution):
            width = 2 * len(chosen)
            yield reply
        elif len(chosen) > 1:
            width = len(chosen) // 2
            continue
        elif reply is None:
            yield None
        move_on(chosen)
        if reply is not False:
            move_on([at for at, value in ahead.items() if value in seen[at]])

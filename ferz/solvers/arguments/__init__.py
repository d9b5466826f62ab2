"""The search for arguments that a person would write: short derivations of several steps.

`find_certificate` looks for any certificate, and so for one of these where no one sum will do.
`simpler` looks for one that is easier to follow than a given one, as `burden` ranks them.
Both limit their own work, so that unless a deadline cuts in they give the same on every run.
"""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.derivation import Case, Derivation, Lemma, Split, Sum
from ferz.core.errors import TimeLimitError, TooLargeError
from ferz.core.linear_relaxation import Weights
from ferz.core.ragged import Ints, ints
from ferz.core.statement import Statement
from ferz.processes.loading import load
from ferz.solvers.arguments import burden, rounding
from ferz.solvers.arguments.endings import Ending, colouring, one_colour
from ferz.solvers.arguments.forcing import (
    DEPTH,
    Forcing,
    OutOfWork,
    Refuted,
    forces_anything,
)
from ferz.solvers.arguments.ground import Ground
from ferz.solvers.arguments.tightening import needed, tight_sums, tightened
from ferz.solvers.weights import LOADING, VECTORISED, fewest_classes, find_weights

# The terms that a search by forcing may visit: so many, and so many for each of the facts' own.
WORK, WORK_EACH = 30_000, 4
# No search for several steps is made with more terms than this. Its seconds for each term.
MOST_TERMS, SECONDS = 1_000_000, 20 * VECTORISED
# How many patterns' tight sums are followed up.
TIGHTENINGS = 3


class Found(NamedTuple):
    burden: float
    lemmas: list[Lemma]
    cases: list[Case]


Search = Callable[[Ground, float, Deadline], Iterator[Found]]


def find_certificate(
    statement: Statement, deadline: Deadline
) -> Generator[float, None, Weights | Derivation | None]:
    """Like `find_weights`. Several steps are tried once that has failed, or has become slow."""
    finder, waiting = find_weights(statement, deadline), statement.terms <= MOST_TERMS
    while True:
        try:
            seconds = next(finder)
        except StopIteration as end:
            if end.value is not None or not waiting:
                return end.value  # type: ignore[no-any-return]
            seconds = None
        if waiting and (seconds is None or seconds > LOADING):
            waiting = False
            yield SECONDS * statement.terms
            ground = _ground(statement, None, deadline)
            if ground and (found := next(_several_steps(ground, burden.MOST, deadline), None)):
                return Derivation(None, found.lemmas, 0, found.cases)
        if seconds is None:
            return None
        yield seconds


def simpler(
    statement: Statement, grounds: Weights | Derivation, deadline: Deadline
) -> Derivation | None:
    """One that is easier to follow than the grounds, if there is one. It is yet to be checked."""
    # Without an objective a derivation is from the search for several steps, and is its simplest.
    if isinstance(grounds, Derivation) and statement.objective is None:
        return None
    if not (ground := _ground(statement, grounds.best, deadline)):
        return None
    best, total = None, _as_sum(ground, grounds)
    limit = min(burden.MOST, burden.of_sum(ground, total) if total else math.inf)
    if total and isinstance(grounds, Derivation) and limit < burden.MOST:
        best = _alone(ground, total)
    if total and limit > burden.TWO_COLOURS:
        ground = replace(ground, hint=_levels(ground, total))
    with suppress(TimeLimitError):
        for least, search in _searches(grounds):
            for found in search(ground, limit, deadline) if limit > least else ():
                if found.burden <= limit:
                    best, limit = found, found.burden
    return best and Derivation(grounds.best, best.lemmas, 0, best.cases)


def _searches(grounds: Weights | Derivation) -> Iterator[tuple[float, Search]]:
    """Each, after the burden that the best so far must pass for it to be made."""
    yield burden.FORCING, _forced
    if isinstance(grounds, Weights):
        # The finder has tried every pattern.
        yield burden.TWO_COLOURS, _fewer_colours
        yield burden.WORTH_A_SEARCH, _several_steps
        yield burden.WORTH_A_SEARCH, _marked
        return
    yield burden.FORCING, _coloured
    # Where branching had to split, no one inequality will do.
    if len(grounds.cases) <= 1:
        yield burden.TWO_COLOURS, _marked
    yield burden.WORTH_A_SEARCH, _several_steps


def _ground(statement: Statement, best: Ints | None, deadline: Deadline) -> Ground | None:
    with suppress(TooLargeError):
        return Ground.of(statement, best, deadline) if statement.terms <= MOST_TERMS else None
    return None


def _as_sum(ground: Ground, grounds: Weights | Derivation) -> Sum | None:
    """Their one sum, if they are that and no more. A derivation's is put in its lowest terms."""
    if isinstance(grounds, Derivation):
        sums = [total for case in grounds.cases for total in case.sums]
        if len(sums) != 1 or sums[0].facts.max(initial=0) >= len(ground.rows):
            return None
        # It may rest on bounds that rounds of forcing gave.
        weights = ground.weights_of(sums[0])
        weights //= max(1, np.gcd.reduce(weights))
        return ground.summed(weights) if ground.system.is_refuted_by(weights, 0) else None
    facts = ground.facts.positions_of(grounds.names)
    return None if -1 in facts else Sum(facts, grounds.weights, grounds.modulus)


def _alone(ground: Ground, total: Sum) -> Found:
    return Found(burden.of_sum(ground, total), [], [Case([total])])


def _coloured(ground: Ground, limit: float, deadline: Deadline) -> Iterator[Found]:
    if ending := colouring(ground, deadline):
        yield Found(ending[1], [], [Case([ending[0]])])


def _levels(ground: Ground, total: Sum) -> Ints:
    """The classes of the facts that have one family and one weight in a sum."""
    weights = np.zeros(len(ground.rows), np.int64)
    weights[total.facts] = np.unique(total.weights, return_inverse=True)[1] + 1
    return np.unique(ground.family * (weights.max() + 1) + weights, return_inverse=True)[1]


def _fewer_colours(ground: Ground, limit: float, deadline: Deadline) -> Iterator[Found]:
    for each in one_colour(ground, ground.hint, deadline) if ground.hint is not None else ():
        yield _alone(ground, each)


def _marked(ground: Ground, limit: float, deadline: Deadline) -> Iterator[Found]:
    """Marked cells for an inequality, or else for a remainder."""
    if total := load(f"{__name__}.marks", deadline).marked(ground, limit, deadline):
        yield (found := _alone(ground, total))
        limit = min(limit, found.burden)
    for classes, pool in ground.pools if limit > burden.WORTH_A_SEARCH else ():
        if fewest_classes(pool, deadline):
            for total in one_colour(ground, classes, deadline):
                yield _alone(ground, total)
                return


def _forced(ground: Ground, limit: float, deadline: Deadline) -> Iterator[Found]:
    """Forced steps alone, or a cycle that is cut in two."""
    if ground.facts.cycles or forces_anything(ground):
        with suppress(OutOfWork):
            forcing = Forcing(ground, WORK, deadline)
            if refuted := forcing.refuted(0, limit):
                yield _written(ground, refuted)


def _several_steps(ground: Ground, limit: float, deadline: Deadline) -> Iterator[Found]:
    """The simplest of: forcing and cases, that after tight sums, and rounding before a sum."""
    found = []
    if refuted := _refuted(ground, limit, deadline, tight=False):
        found.append(_written(ground, refuted))
        limit = refuted.burden
    tights = tight_sums(ground) if limit > burden.WORTH_A_SEARCH else iter(())
    for sums in islice(tights, TIGHTENINGS):
        cost = burden.FORCING + max(burden.of_sum(ground, each.total) for each in sums)
        if refuted := _refuted(tightened(ground, sums), limit - cost, deadline, tight=True):
            rest = _written(ground, refuted)
            first = needed(ground, sums, [each for case in rest.cases for each in case.sums])
            rest.cases[0].sums[:0] = first
            found.append(rest._replace(burden=(limit := rest.burden + cost)))
    if limit > 3 * burden.SUM and (roundings := rounding.roundings(ground, deadline)):
        ending = colouring(rounding.raised(ground, roundings), deadline)
        if ending and not ending[0].modulus:
            lemmas, last = rounding.through_lemmas(ground, ending[0], roundings)
            found.append(Found(2 * burden.SUM + ending[1], [*lemmas], [Case([last])]))
    yield from sorted(found, key=lambda each: each.burden)[:1]


def _refuted(ground: Ground, limit: float, deadline: Deadline, tight: bool) -> Refuted | None:
    """By a colouring of what the given literals leave, or else by all that is forced: alone, before
    a colouring, or in cases. `tight` says that sums have narrowed the ground already."""
    forcing, best = Forcing(ground, WORK + WORK_EACH * ground.size, deadline), None
    with suppress(OutOfWork):
        if is_given := ground.given.any():
            forcing.propagate(choosing=False)
            best = _coloured_after(forcing, ground, limit, deadline)
        before = forcing.events
        if forced := forcing.refuted(0, best.burden if best else limit):
            return forced
        if not best and (forcing.events > before or (tight and not is_given)):
            best = _coloured_after(forcing, ground, limit, deadline)
        for depth in range(1, DEPTH + 1) if forcing.is_open else ():
            if split := forcing.refuted(depth, best.burden if best else limit):
                return split
    return best


def _coloured_after(
    forcing: Forcing, ground: Ground, limit: float, deadline: Deadline
) -> Refuted | None:
    if not forcing.is_open:
        return None
    left = ground.within(ints(forcing.lo), ints(forcing.hi), ground.equal)
    if not (ending := colouring(left, deadline)):
        return None
    total, own = ending
    ended = forcing.ended(Ending(total, np.unique(ground.rows.take(total.facts).refs >> 1), own))
    return ended if ended.burden < limit else None


def _written(ground: Ground, whole: Refuted) -> Found:
    """Each option but the last is split off in turn, and the last is then forced by their fact."""
    lemmas, cases = list[Lemma](), [Case([])]

    def write(refuted: Refuted, case: Case) -> None:
        case.sums += refuted.sums[: len(refuted.sums) - bool(refuted.options)]
        if (ending := refuted.ending) and ending.subtour:
            facts = np.append(ending.total.facts[:-1], len(ground.rows) + len(lemmas))
            case.sums.append(Sum(facts, ending.total.weights))
            lemmas.append(ending.subtour)
        elif ending:
            case.sums.append(ending.total)
        for column, option in refuted.options[:-1]:
            case.split = Split(column, 0, len(cases))
            case = Case([])
            cases.extend([case, chosen := Case([])])
            write(option, chosen)
        for _, option in refuted.options[-1:]:
            case.sums.append(refuted.sums[-1])
            write(option, case)

    write(whole, cases[0])
    return Found(whole.burden, lemmas, cases)

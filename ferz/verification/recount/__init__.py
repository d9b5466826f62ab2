"""The recount: a plain counter that shares no code with the engines.

It assigns the variables a few at a time, and keeps for each state of the open constraints the
number of ways to reach it, modulo a prime. Whoever asks suggests the order. That can make the
work longer, but cannot change its result.
"""

import math
import secrets
import traceback
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ferz.constraints.cycle import Loop
from ferz.core.claim import Itinerary
from ferz.core.deadline import NEVER
from ferz.core.errors import MemoryLimitError, UnsupportedError, VerificationError, expect
from ferz.core.normal_form import NormalForm
from ferz.core.notation import in_decimal
from ferz.core.operations import Op
from ferz.core.ragged import Ints, ints
from ferz.core.symmetry import Group
from ferz.lowering import expand
from ferz.verification.recount.layers import Limits as Limits, Walk
from ferz.verification.recount.orbits import cases_by_orbit
from ferz.verification.recount.rules import Rules
from ferz.verification.recount.steps import Steps

# No composite number below 2**64 passes Miller and Rabin's test with all of these as bases.
BASES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)


@dataclass(frozen=True, slots=True)
class Residues:
    """For each cost, the count modulo a prime. With no objective every cost is 0."""

    counts: Counter[int]
    prime: int
    # Whether a count may be negative, as one with weights may.
    signed: bool = False

    def check(self, claimed: Mapping[int, int], claimant: str = "the evidence") -> None:
        for cost in sorted(self.counts.keys() | claimed.keys()):
            count = claimed.get(cost, 0)
            if (count < 0 and not self.signed) or count % self.prime != self.counts[cost]:
                which = f" of value {cost}" if self.counts.keys() | claimed.keys() != {0} else ""
                raise VerificationError(
                    f"{claimant} has {in_decimal(count)} solutions{which}, "
                    f"but a recount has {self.counts[cost]} modulo {self.prime}"
                )


def recount(
    form: NormalForm,
    over: Ints,
    itinerary: Itinerary,
    limits: Limits,
    group: Group | None = None,
    weights: Mapping[int, tuple[int, ...]] | None = None,
) -> Residues:
    """Count the values that the columns `over` take, or raise `UnsupportedError`.

    Some of them may have `weights`, one for each value. A solution then counts as their product.
    """
    expect(not (weights and group), "a symmetry need not keep the weights")
    form = expand(form, NEVER, lambda compound: isinstance(compound, Loop))
    prime, found = _fresh_prime(), Counter[int]()
    for case, times in cases_by_orbit(form, itinerary.orbits, group):
        for cost, count in _counts(case, over, weights or {}, itinerary, limits, prime):
            found[cost] = (found[cost] + times * count) % prime
    return Residues(found, prime, bool(weights))


def _counts(
    form: NormalForm,
    over: Ints,
    weights: Mapping[int, tuple[int, ...]],
    itinerary: Itinerary,
    limits: Limits,
    prime: int,
) -> list[tuple[int, int]]:
    """Costs with their counts."""
    rules, counted = Rules(form, limits.check), {*(over + 1).tolist()}
    _check_determined(rules, counted, form.declared)
    by_choice = {
        choice: weight % prime
        for column, own in weights.items()
        if column + 1 in rules.choices
        for choice, weight in zip(rules.choices[column + 1], own, strict=True)
    }
    steps = Steps(rules, _order(rules, itinerary), by_choice, prime, limits.check)
    walk = Walk(steps.steps, steps.words, prime, limits)
    sizes = (
        sum(weights[each - 1]) if each - 1 in weights else int(form.hi[each] - form.lo[each]) + 1
        for each in counted.intersection(rules.unread())
    )
    factor = math.prod(pow(size, times, prime) for size, times in Counter(sizes).items())
    offset = form.objective[1] if form.objective else 0
    try:
        last = walk.merging() if itinerary.merging else walk.depth_first()
    except MemoryError as error:
        traceback.clear_frames(error.__traceback__)
        raise MemoryLimitError("the recount needs more memory than it may have") from None
    return [(steps.tally(state) + offset, factor * count) for *state, count in last.tolist()]


def _order(rules: Rules, itinerary: Itinerary) -> list[list[int]]:
    """Each variable once, in the first step that names it. Those that none names come first."""
    left, order = set(rules.choices), []
    for step in itinerary.steps:
        order.append([each for each in dict.fromkeys(step) if each in left])
        left.difference_update(step)
    return [*([each] for each in sorted(left)), *filter(None, order)] or [[]]


def _check_determined(rules: Rules, counted: set[int], declared: int) -> None:
    """Whole assignments are what is counted, so the counted variables must settle the others.

    They do so where all but one variable of an equation are settled, and no two of that one's
    choices add the same. The declared variables settle the helpers, as the normal form promises.
    """
    unknown = {each for each, own in rules.choices.items() if len(own) > 1} - counted
    if min(unknown, default=math.inf) > declared:
        return
    equations = [
        each.amounts for each in rules.sums if each.relation is Op.EQ and not each.exemptions
    ]
    for mark in (each for each in rules.marks if each.needed and each.exclusive):
        times, variables = Counter(mark.choices), {rules.variable_of[each] for each in mark.choices}
        equations.append(
            {each: {at: times[at] for at in rules.choices[each]} for each in variables}
        )
    while min(unknown, default=math.inf) <= declared:
        before = len(unknown)
        for amounts in equations:
            left = [amounts[each] for each in unknown.intersection(amounts)]
            if len(left) == 1 and len({*left[0].values()}) == len(left[0]):
                unknown.difference_update(amounts)
        if len(unknown) == before:
            raise UnsupportedError("the recount takes no projection that equations do not settle")


def _fresh_prime() -> int:
    """From the system's randomness, so that no file and no seed can be made to suit it."""
    while True:
        candidate = secrets.randbits(61) | 1 << 61 | 1
        if all(_passes(candidate, base) for base in BASES):
            return candidate


def _passes(number: int, base: int) -> bool:
    twos = (number - 1 & 1 - number).bit_length() - 1
    power = pow(base, number >> twos, number)
    return power == 1 or any(pow(power, 1 << at, number) == number - 1 for at in range(twos))


def warm_up() -> None:
    """Have numba load or compile the kernels now, so that this counts against no budget."""
    one = ints([1])
    form = NormalForm(one, one, 0, (), (), {}, None)
    recount(form, np.arange(0), Itinerary([], True), Limits(NEVER.check, 1, 1 << 20))

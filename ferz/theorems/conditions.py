"""A set of sizes in words: conditions that its large members meet, and the exceptions."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ferz.core.limits import MAX_PERIOD
from ferz.core.notation import either
from ferz.core.ragged import Ints, Mask
from ferz.core.sizes import Size, Sizes, aligned, divisors


class Form(NamedTuple):
    text: str
    holds: Callable[[Any, Any, int, int], Any]


BOTH = Form("{a} divides both sides", lambda m, n, a, _: (m % a == 0) & (n % a == 0))
ROWS = Form("{a} divides m", lambda m, n, a, _: m % a + 0 * n == 0)
COLUMNS = Form("{b} divides n", lambda m, n, _, b: 0 * m + n % b == 0)
AREA = Form("{a} divides mn", lambda m, n, a, _: m * n % a == 0)
SIDE = Form("{a} divides a side", lambda m, n, a, _: (m % a == 0) | (n % a == 0))
EITHER = Form("({a} divides m or {b} divides n)", lambda m, n, a, b: (m % a == 0) | (n % b == 0))
# The plainest first. For large sides, whatever gluing makes is described by these.
FORMS = (BOTH, ROWS, COLUMNS, AREA, SIDE, EITHER)
Rule = tuple[Form, int, int]


def condition(sizes: Sizes, turn: bool, demand: bool = False) -> str:
    """What m x n must meet to be a member, and no more. The set is not empty, nor all.

    With `turn` it is symmetric, and a size that is named stands for its turned form too. A `demand`
    has no "except", which would read as sparing some sizes from it.

    For the sizes that L3 tiles it is "3 divides mn and both sides are at least 2, except 3 x odd".
    """
    table, (up, across) = sizes.table, sizes.starts
    m, n = np.arange(1, table.shape[0] + 1)[:, None], np.arange(1, table.shape[1] + 1)
    if not table[up:, across:].any():
        return f"the size is {cases(sizes, sizes, turn)}"
    words, hull = [], np.ones_like(table)
    for form, a, b in _rules(sizes):
        words.append(form.text.format(a=a, b=b))
        hull &= form.holds(m, n, a, b)
    if (hull != table)[up:, across:].any():
        hull &= (residues := _by_residues(sizes)).up_to(*table.shape)
        pairs = (np.argwhere(residues.table) + 1) % residues.periods
        listed = either(map(tuple, sorted(pairs.tolist())))
        words.append("(m mod {}, n mod {}) is ".format(*residues.periods) + listed)
    words += _side_conditions(sizes, hull)
    hull &= table.any(axis=1, keepdims=True) & table.any(axis=0)
    text = joined(words)
    if lacking := Sizes.of(hull & ~table, sizes.periods):
        but = ", except" if words and not demand else ", and " * bool(words) + "the size is none of"
        text += f"{but} {cases(lacking, ~sizes, turn)}"
    if besides := Sizes.of(table & ~hull, sizes.periods):
        text += f"; or else the size is {cases(besides, sizes, turn)}"
    return text


def joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _rules(sizes: Sizes) -> list[Rule]:
    """As few as say all that the forms can. They see only a side's common divisor with a period."""
    rows, columns = map(divisors, sizes.periods)
    m, n = np.array(rows)[:, None], np.array(columns)
    classes = (
        np.gcd(np.arange(1, length + 1), period) == np.array(own)[:, None]
        for length, period, own in zip(
            sizes.table.shape, sizes.periods, (rows, columns), strict=True
        )
    )
    present = next(classes) @ sizes.table.astype(np.float32) @ next(classes).T > 0
    shared = [(each, each) for each in rows if each in columns]
    numbers = {ROWS: [(a, 1) for a in rows], COLUMNS: [(1, b) for b in columns]}
    numbers[EITHER] = [*product(rows, columns)]
    rules = [(form, a, b) for form in FORMS for a, b in numbers.get(form, shared)]
    fails = {rule: ~rule[0].holds(m, n, *rule[1:]) for rule in rules}
    rules = [rule for rule in rules if not (fails[rule] & present).any()]
    times = np.sum([fails[rule] for rule in rules], axis=0)
    kept: list[Rule] = []
    for rule in reversed(rules):
        if (times[fails[rule]] > 1).all():
            times -= fails[rule]
            continue
        # One rule on the least common multiples may do for two.
        form, a, b = rule
        sums = {old: (form, math.lcm(a, old[1]), math.lcm(b, old[2])) for old in kept}
        like = next((old for old in kept if old[0] is form and sums[old] in rules), None)
        kept = [sums[old] if old is like else old for old in kept] if like else [rule, *kept]
    return kept


def _by_residues(sizes: Sizes) -> Sizes:
    """The sizes that are like large members."""
    sides = (
        np.arange(1, period + 1) + start * period
        for start, period in zip(sizes.starts, sizes.periods, strict=True)
    )
    return Sizes.of(sizes.on(*sides), sizes.periods)


def _side_conditions(sizes: Sizes, hull: Mask) -> Iterator[str]:
    """For the sides that no member has, though the hull does."""
    names = [("m is", "m is not"), ("n is", "n is not")]
    if sizes == sizes.transposed():
        names = [("both sides are", "neither side is")]
    for axis, (positive, negative) in zip((1, 0), names, strict=False):
        taken = sizes.table.any(axis=axis)
        least, lacking = taken.argmax() + 1, np.flatnonzero(hull.any(axis=axis) & ~taken) + 1
        if (lacking < least).any():
            yield f"{positive} at least {least}"
        if (lacking > least).any():
            yield f"{negative} {either(lacking[lacking > least])}"


def cases(sizes: Sizes, within: Sizes, symmetric: bool) -> str:
    """Families that hold all the sizes, and nothing outside `within`. Each fixes one side."""
    (left, allowed), periods = aligned(sizes, within)
    texts = []
    for turned in range(1 if symmetric else 2):
        lines, room = (left.T, allowed.T) if turned else (left, allowed)
        period, families = periods[1 - turned], dict[str, list[int]]()
        for at in np.flatnonzero(lines[:, -period:].any(axis=1)).tolist():
            if at < len(lines) - periods[turned]:
                name, held = _unending(lines[at], room[at], period, "nm"[turned])
                families.setdefault(name, []).append(at + 1)
                lines[at] &= ~held
                if symmetric:
                    lines[:, at] &= ~held
        for name, sides in families.items():
            other, space, rule = name.partition(" ")
            pair = (other, _some(sides)) if turned else (_some(sides), other)
            texts.append(f"{pair[0]} x {pair[1]}{space}{rule}")
    left = np.triu(left) if symmetric else left
    texts += [
        f"{at + 1} x {_some(left[at].nonzero()[0] + 1)}" for at in np.flatnonzero(left.any(axis=1))
    ]
    return "; ".join(texts)


def _unending(line: Mask, room: Mask, period: int, letter: str) -> tuple[str, Mask]:
    """The plainest name for lengths that hold the line's repeating part, and those lengths."""
    lengths: Ints = np.arange(1, len(line) + 1)
    for divisor in divisors(period):
        held = (lengths % divisor != 0) | (divisor == 1)
        if (held >= line)[-period:].all() and (held <= room).all():
            name = f"{letter} where {divisor} does not divide {letter}"
            return {1: "any", 2: "odd"}.get(divisor, name), held
    residues = lengths[-period:][line[-period:]] % period
    held = np.isin(lengths % period, residues)
    held[: (held > room).nonzero()[0].max(initial=-1) + 1] = False
    rule = f" with {letter} mod {period} = {either(sorted(residues))}" * (period > 1)
    return f"{letter} from {held.argmax() + 1} on{rule}", held


def _some(numbers: Iterable[int]) -> str:
    listed = [*map(str, numbers)]
    return listed[0] if len(listed) == 1 else f"{{{', '.join(listed)}}}"


def smallest(sizes: Sizes, most: int, ordered: bool) -> list[Size]:
    """Up to so many members by area. If `ordered`, none has more rows than columns."""
    side = max(sizes.starts) + most * max(sizes.periods)
    table = sizes.up_to(*[min(side, 3 * MAX_PERIOD)] * 2)
    found = np.argwhere(np.triu(table) if ordered else table) + 1
    return [(m, n) for m, n in found[found.prod(axis=1).argsort(kind="stable")[:most]].tolist()]

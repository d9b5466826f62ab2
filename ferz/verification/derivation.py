"""The checker of derivations, whose rules `core/derivation.py` gives.

A sum is made in 64 bits only where a bound on its magnitude allows, and else in Python's integers.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.derivation import Derivation, Lemma, Rounded, Subtour, Sum, Total
from ferz.core.errors import expect
from ferz.core.limits import MAX_TERMS, check_size
from ferz.core.linear_relaxation import Facts
from ferz.core.ragged import Ints, Mask, ints, select
from ferz.core.rows import Rows
from ferz.core.statement import Statement
from ferz.verification.bounds import SAFE, Premises


class Checked(NamedTuple):
    """The sums that were needed, and how many cases ended in a contradiction."""

    sums: list[Sum]
    closed: int


class Known(NamedTuple):
    """Within a case: the bounds of the columns, and which facts are equations."""

    lo: Ints
    hi: Ints
    equal: Mask

    def copy(self) -> "Known":
        return Known(self.lo.copy(), self.hi.copy(), self.equal.copy())


def check_derivation(
    statement: Statement, facts: Facts, derivation: Derivation, deadline: Deadline = NEVER
) -> Checked:
    """Raise unless it shows that there is no solution, or no better one, from these tied facts."""
    premises, cases = Premises.of(statement, facts, derivation.best), derivation.cases
    premises = with_lemmas(premises, facts, derivation.lemmas, deadline)
    bounds, magnitudes = premises.forced(derivation.rounds, deadline), premises.magnitudes()
    waiting = [(0, Known(*bounds, premises.equal).copy())] if bounds else []
    visited, sums, closed = set(), [], 0
    while waiting:
        deadline.check()
        size = 2 * len(premises.lo) + len(premises.equal) // 8
        check_size(len(waiting) * size, MAX_TERMS, "bounds of waiting cases")
        at, known = waiting.pop()
        expect(0 <= at < len(cases) and at not in visited, f"case {at} is missing or used twice")
        visited.add(at)
        for total in cases[at].sums:
            sums.append(total)
            if contradicts(premises.rows, magnitudes, total, known):
                closed += 1
                break
        else:
            split = cases[at].split
            expect(split, f"case {at} of the derivation ends without a contradiction")
            assert split is not None
            column, value, (lo, hi, _) = split.column, split.value, known
            expect(0 <= column < len(lo), f"case {at} splits on a column that does not exist")
            if value >= int(lo[column]):
                waiting.append((split.low, low := known.copy()))
                low.hi[column] = min(value, int(hi[column]))
            if value < int(hi[column]):
                waiting.append((split.low + 1, known))
                lo[column] = max(value + 1, int(lo[column]))
    return Checked(sums, closed)


def _check_weights(total: Sum, equal: Mask) -> None:
    expect(total.facts.shape == total.weights.shape, "each weight needs one fact")
    expect(_are_below(total.facts, len(equal)), "a weight is on a fact that is not established")
    expect(equal[total.facts[total.weights < 0]].all(), "an inequality has a negative weight")


def _added(rows: Rows, magnitudes: Ints, total: Sum, columns: int) -> tuple[Ints, int]:
    """The coefficient of each column in the sum, and its constant."""
    chosen, weights = total.facts, total.weights
    if np.abs(weights.astype(float)) @ magnitudes[chosen] >= SAFE:
        weights = weights.astype(object)
    terms, coefs = select(rows.starts, chosen), np.zeros(columns, weights.dtype)
    products = weights.repeat(terms.sizes) * rows.coefs[terms.items]
    np.add.at(coefs, rows.refs[terms.items] >> 1, products)
    return coefs, int(weights @ rows.constants[chosen])


def contradicts(rows: Rows, magnitudes: Ints, total: Sum, known: Known) -> bool:
    """Whether the sum cannot hold. If it can, `known` takes in what it forces."""
    lo, hi, equal = known
    _check_weights(total, equal)
    coefs, constant = _added(rows, magnitudes, total, len(lo))
    least = constant + int(coefs @ np.where(coefs > 0, lo, hi))
    if modulus := total.modulus:
        expect(0 < modulus < SAFE, "a modulus is out of range")
        expect(equal[total.facts].all(), "a modular sum has an inequality")
        expect(not (coefs[lo < hi] % modulus).any(), f"a coefficient is no multiple of {modulus}")
        expect(least % modulus, "a modular sum gives no contradiction")
        return True
    if least == 0:
        equal[total.facts[total.weights > 0]] = True
    if least <= 0:
        up, down = (coefs > 0).nonzero()[0], (coefs < 0).nonzero()[0]
        hi[up] = lo[up] + np.minimum(hi[up] - lo[up], -least // coefs[up])
        lo[down] = hi[down] - np.minimum(hi[down] - lo[down], least // coefs[down])
    return least > 0


def with_lemmas(
    premises: Premises, facts: Facts, lemmas: list[Lemma], deadline: Deadline
) -> Premises:
    if not lemmas:
        return premises
    given, rows, lo, hi = premises.rows, list[Rows](), premises.lo.tolist(), premises.hi.tolist()
    equal = np.append(premises.equal, [isinstance(each, Total) for each in lemmas])
    for lemma in lemmas:
        deadline.check()
        match lemma:
            case Subtour(atom=atom, nodes=nodes, outside=outside):
                known = facts.cycles if outside is None else facts.loops
                expect(atom in known, f"atom {atom} is not a required cycle")
                count = known[atom][0].nodes
                proper = _are_below(nodes, count) and 0 < len(set(nodes.tolist())) < count
                proper = proper and (
                    outside is None or (0 <= outside < count and outside not in nodes)
                )
                expect(proper, "a subtour is not a proper set of the cycle's nodes")
                rows.append(facts.subtours([lemma]))
            case Total(columns=columns):
                distinct = _are_below(columns, len(lo)) and (np.diff(columns) > 0).all()
                expect(distinct, "a total is not of columns in rising order")
                rows.append(_row(dict.fromkeys(columns.tolist(), 1) | {len(lo): -1}, 0))
                for ends in (lo, hi):
                    ends.append(sum(ends[each] for each in columns))
                    expect(abs(ends[-1]) < SAFE, "a total is too large")
            case Rounded(total=total, divisor=divisor):
                _check_weights(total, equal[: len(given) + len(rows)])
                cited = [
                    given.take(ints([at])) if at < len(given) else rows[at - len(given)]
                    for at in total.facts
                ]
                rows.append(_rounded(cited, total.weights.tolist(), divisor, lo))
    return Premises(Rows.stacked([given, *rows]), equal, ints(lo), ints(hi))


def _rounded(rows: list[Rows], weights: list[int], divisor: int, lo: list[int]) -> Rows:
    expect(divisor > 0, "a rounding has a divisor that is not positive")
    coefs, constant = Counter[int](), 0
    for row, weight in zip(rows, weights, strict=True):
        constant += weight * int(row.constants[0])
        for column, coef in zip((row.refs >> 1).tolist(), row.coefs.tolist(), strict=True):
            coefs[column] += weight * coef
    # Measured from its lower bound no column is negative, so its coefficient can be rounded down.
    constant += sum(coef * lo[column] for column, coef in coefs.items())
    rounded = {column: coef // divisor for column, coef in coefs.items() if coef // divisor}
    constant = -(-constant // divisor) - sum(coef * lo[column] for column, coef in rounded.items())
    expect(max(map(abs, [constant, *rounded.values()])) < SAFE, "a rounded sum is too large")
    return _row(rounded, constant)


def _row(coefs: dict[int, int], constant: int) -> Rows:
    columns = sorted(coefs)
    starts, ordered = ints([0, len(columns)]), ints([coefs[each] for each in columns])
    return Rows(starts, 2 * ints(columns), ordered, ints([constant]))


def _are_below(numbers: Ints, count: int) -> bool:
    return bool(numbers.min(initial=0) >= 0 and numbers.max(initial=0) < count)

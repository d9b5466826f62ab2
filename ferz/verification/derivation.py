"""The checker of derivations, whose rules `core/derivation.py` gives.

A sum is made in 64 bits only where a bound on its magnitude allows, and else in Python's integers.
"""

from dataclasses import replace

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.derivation import Derivation, Lemma, Rounded, Subtour, Sum, Total
from ferz.core.errors import expect
from ferz.core.linear_relaxation import Facts
from ferz.core.ragged import Ints, ints, select
from ferz.core.rows import Rows
from ferz.core.statement import Statement
from ferz.verification.bounds import SAFE, Premises


def check_derivation(
    statement: Statement, facts: Facts, derivation: Derivation, deadline: Deadline = NEVER
) -> None:
    """Raise unless it shows that there is no solution, or no better one, from these tied facts."""
    premises, cases = Premises.of(statement, facts, derivation.best), derivation.cases
    for lemma in derivation.lemmas:
        deadline.check()
        premises = _with_lemma(premises, facts, lemma)
    bounds, magnitudes = premises.forced(derivation.rounds, deadline), premises.magnitudes()
    waiting, visited = [(0, bounds[0].copy(), bounds[1].copy())] if bounds else [], set()
    while waiting:
        deadline.check()
        at, lo, hi = waiting.pop()
        expect(0 <= at < len(cases) and at not in visited, f"case {at} is missing or used twice")
        visited.add(at)
        sums = (_added(premises, magnitudes, each) for each in cases[at].sums)
        if any(_contradicts(*each, lo, hi) for each in sums):
            continue
        split = cases[at].split
        expect(split, f"case {at} of the derivation ends without a contradiction")
        assert split is not None
        column, value = split.column, split.value
        expect(0 <= column < len(lo), f"case {at} splits on a column that does not exist")
        if value >= int(lo[column]):
            waiting.append((split.low, lo.copy(), low := hi.copy()))
            low[column] = min(value, int(hi[column]))
        if value < int(hi[column]):
            waiting.append((split.low + 1, lo, hi))
            lo[column] = max(value + 1, int(lo[column]))


def _added(premises: Premises, magnitudes: Ints, total: Sum) -> tuple[Ints, int]:
    """The coefficient of each column in the sum, and its constant."""
    chosen, weights, rows = total.facts, total.weights, premises.rows
    expect(chosen.shape == weights.shape, "each weight needs one fact")
    expect(_are_below(chosen, len(rows)), "a weight is on a fact that has not been established")
    expect(premises.equal[chosen[weights < 0]].all(), "an inequality has a negative weight")
    if np.abs(weights.astype(float)) @ magnitudes[chosen] >= SAFE:
        weights = weights.astype(object)
    terms, coefs = select(rows.starts, chosen), np.zeros(len(premises.lo), weights.dtype)
    products = weights.repeat(terms.sizes) * rows.coefs[terms.items]
    np.add.at(coefs, rows.refs[terms.items] >> 1, products)
    return coefs, int(weights @ rows.constants[chosen])


def _contradicts(coefs: Ints, constant: int, lo: Ints, hi: Ints) -> bool:
    """Whether the sum must be above zero. If not, the bounds become those that it forces."""
    least = constant + int(coefs @ np.where(coefs > 0, lo, hi))
    if least <= 0:
        up, down = (coefs > 0).nonzero()[0], (coefs < 0).nonzero()[0]
        hi[up] = lo[up] + np.minimum(hi[up] - lo[up], -least // coefs[up])
        lo[down] = hi[down] - np.minimum(hi[down] - lo[down], least // coefs[down])
    return least > 0


def _with_lemma(premises: Premises, facts: Facts, lemma: Lemma) -> Premises:
    lo, hi = premises.lo, premises.hi
    match lemma:
        case Subtour(atom=atom, nodes=nodes):
            expect(atom in facts.cycles, f"atom {atom} is not a required cycle")
            count = facts.cycles[atom][0].nodes
            proper = _are_below(nodes, count) and 0 < len(set(nodes.tolist())) < count
            expect(proper, "a subtour is not a proper set of the cycle's nodes")
            return premises.adding(facts.subtours([lemma]), False)
        case Total(columns=columns):
            distinct = _are_below(columns, len(lo)) and (np.diff(columns) > 0).all()
            expect(distinct, "a total is not of columns in rising order")
            least, most = sum(lo[columns].tolist()), sum(hi[columns].tolist())
            expect(max(-least, most) < SAFE, "a total is too large")
            row = _row(np.append(np.bincount(columns, minlength=len(lo)), -1), 0)
            return replace(
                premises.adding(row, True), lo=np.append(lo, least), hi=np.append(hi, most)
            )
        case Rounded(total=total, divisor=divisor, from_above=above):
            expect(divisor > 0 and _are_below(above, len(lo)), "a rounding is malformed")
            coefs, constant = _added(premises, premises.magnitudes(), total)
            coefs, ends, signs = coefs.astype(object), lo.astype(object), np.ones(len(lo), int)
            ends[above], signs[above] = hi[above], -1
            rounded = coefs * signs // divisor * signs
            constant = -(-(constant + coefs @ ends) // divisor) - rounded @ ends
            expect(max(abs(constant), *abs(rounded)) < SAFE, "a rounded sum is too large")
            return premises.adding(_row(ints(rounded), constant), False)


def _row(coefs: Ints, constant: int) -> Rows:
    columns = coefs.nonzero()[0]
    return Rows(ints([0, len(columns)]), 2 * columns, coefs[columns], ints([constant]))


def _are_below(numbers: Ints, count: int) -> bool:
    return bool(numbers.min(initial=0) >= 0 and numbers.max(initial=0) < count)

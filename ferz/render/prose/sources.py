"""The constraints that a derivation rests on, with those that act only through forced bounds."""

import numpy as np

from ferz.core.deadline import NEVER
from ferz.core.derivation import Derivation, Rounded, Subtour, Sum
from ferz.core.linear_relaxation import Facts
from ferz.core.operations import Op
from ferz.core.ragged import Ints, Mask, fold, ints, owners_of, totals
from ferz.core.rows import Rows
from ferz.core.statement import Statement
from ferz.render.prose.steps import summed, times
from ferz.verification.bounds import Premises
from ferz.verification.derivation import with_lemmas

# Bounds are numbered: `2 * column` is a lower one, and `2 * column + 1` an upper one.


def sources(statement: Statement, facts: Facts, whole: Derivation, sums: list[Sum]) -> Ints:
    """The positions of constraints that suffice for it, given the sums that its checker needed."""
    premises = with_lemmas(Premises.of(statement, facts, whole.best), facts, whole.lemmas, NEVER)
    needed = np.zeros((len(premises.lo), 2), bool)
    needed[[case.split.column for case in whole.cases if case.split and sums]] = True
    for total in sums:
        row = summed(times(premises.rows.take(total.facts), total.weights))
        needed[row.refs >> 1, (row.coefs < 0).astype(int)] = True
        needed[row.refs >> 1] |= bool(total.modulus)
    rounded = [each.total for each in whole.lemmas if isinstance(each, Rounded)]
    forcing = _forcing(premises, whole.rounds, needed.ravel())
    used = np.concatenate([forcing, *(each.facts for each in sums + rounded)])
    cycles = ints([each.atom for each in whole.lemmas if isinstance(each, Subtour)])
    return _behind(statement, np.append(facts.names[used[used < len(facts)], 1], cycles))


def _forcing(premises: Premises, rounds: int, needed: Mask) -> Ints:
    """The facts that force the needed bounds, or a contradiction if the rounds come to one."""
    equations = premises.equal.nonzero()[0]
    rows = Rows.stacked([premises.rows, -premises.rows.take(equations)])
    # A term is least at the bound that it reads, and can move the other one.
    reads, owners = rows.refs + (rows.coefs < 0), owners_of(rows.starts)
    bounds, used = np.column_stack([premises.lo, premises.hi]).ravel(), np.zeros(len(rows), bool)
    moves: list[Ints] = []
    for _ in range(rounds):
        least = rows.constants + totals(rows.coefs * bounds[reads], rows.starts)
        if (least > 0).any():
            needed[:], used[(least > 0).argmax()] = False, True
            needed[reads[used[owners]]] = True
            break
        room = -least[owners] // np.abs(rows.coefs)
        terms = (room < np.abs(bounds[reads ^ 1] - bounds[reads])).nonzero()[0]
        if not len(terms):
            break
        terms = terms[room[terms].argsort(kind="stable")]
        moves.append(terms := terms[np.unique(reads[terms], return_index=True)[1]])
        bounds[reads[terms] ^ 1] = bounds[reads[terms]] + np.sign(rows.coefs[terms]) * room[terms]
        if (crossed := bounds[::2] > bounds[1::2]).any():
            needed = np.arange(len(needed)) >> 1 == crossed.argmax()
            break
    for terms in reversed(moves):
        terms = terms[needed[reads[terms] ^ 1]]
        needed[reads[terms] ^ 1], used[owners[terms]] = False, True
        others = np.bincount(owners[terms], minlength=len(rows))[owners]
        others[terms] -= 1
        needed[reads[others > 0]] = True
    return np.append(np.arange(len(premises.rows)), equations)[used]


def _behind(statement: Statement, atoms: Ints) -> Ints:
    """For each atom, a constraint that requires it to be true or false, if there is one.

    Where a node may have no value, its facts also rest on the constraints that need one.
    """
    roots, by = statement.roots, np.full(2 * len(statement.lo), -1)
    by[roots] = np.arange(len(roots))
    for block in reversed(statement.blocks):
        if block.op in (Op.AND, Op.OR):
            own = by[2 * block.atoms + (block.op == Op.OR)].repeat(block.rows.sizes)
            by[block.rows.refs[own >= 0] ^ (block.op == Op.OR)] = own[own >= 0]
    found = by.reshape(-1, 2)[atoms].ravel()
    if statement.partial:
        held = np.isin(np.arange(len(statement.lo)), atoms[atoms > statement.declared])
        for block in statement.blocks:
            held[block.atoms] |= fold(np.logical_or, held[block.rows.refs >> 1], block.terms.starts)
        found = np.append(found, held[roots >> 1].nonzero()[0])
    return np.unique(found[found >= 0])

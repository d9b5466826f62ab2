"""Counts of independent parts multiply. Whoever asks says which variables form each part."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ferz.core.declarations import as_bound
from ferz.core.errors import expect
from ferz.core.ragged import Ints, Mask, fold
from ferz.core.rows import renumbered
from ferz.core.statement import Statement, assemble

# The label of a variable that is in no constraint.
FREE = -1
# Gives the number of values that some columns of a statement take.
Count = Callable[[Statement, Ints], int]


def product_of_parts(statement: Statement, over: Ints, labels: Ints, count: Count) -> int:
    """`labels` has a part for each column, from 0 on, or FREE. The parts are counted in turn."""
    parts = 1 + int(labels.max(initial=0))
    valid = labels.shape == (statement.declared,) and labels.min(initial=0) >= FREE
    expect(valid and parts <= max(1, statement.declared), "the parts do not fit the model")
    # The least and the greatest label under each atom. Under a constant there is none.
    least, most = np.full(len(statement.lo), parts), np.full(len(statement.lo), FREE - 1)
    least[1 : len(labels) + 1] = most[1 : len(labels) + 1] = labels
    for block in statement.blocks:
        atoms, starts = block.rows.refs >> 1, block.terms.starts
        least[block.atoms] = fold(np.minimum, least[atoms], starts, parts)
        most[block.atoms] = fold(np.maximum, most[atoms], starts, FREE - 1)
    roots, constant = statement.roots >> 1, least > most
    expect(
        (constant | (least == most) & (most != FREE))[roots].all(), "two parts share a constraint"
    )

    free = over[labels[over] == FREE] + 1
    sizes = Counter((statement.hi[free] - statement.lo[free] + 1).tolist())
    total = math.prod(size**times for size, times in sizes.items())
    for part in range(parts):
        own = constant | (least == part) & (most == part)
        if total and (own[roots].any() or (labels == part).any()):
            columns = (labels == part).nonzero()[0]
            total *= count(_excerpt(statement, own), np.isin(columns, over).nonzero()[0])
    return total


def _excerpt(statement: Statement, own: Mask) -> Statement:
    """Just these atoms, and the constraints among them."""
    refs, declarations = 2 * (own.cumsum() - 1), []
    for each in statement.declarations:
        atoms = each.first + own[each.first : each.first + each.size].nonzero()[0]
        if size := len(atoms):
            lo, hi = as_bound(statement.lo[atoms]), as_bound(statement.hi[atoms])
            declarations.append(replace(each, shape=(size,), size=size, lo=lo, hi=hi))
    blocks = [
        kept.over(kept.rows.naming(renumbered(kept.rows.refs, refs)), refs[kept.atoms] >> 1)
        for kept in (block.where(own[block.atoms]) for block in statement.blocks)
        if len(kept)
    ]
    roots = statement.roots[own[statement.roots >> 1]]
    return assemble(declarations, blocks, renumbered(roots, refs), (), None)

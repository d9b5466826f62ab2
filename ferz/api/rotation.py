"""Recursive model rotation (Belov and Marques-Silva): needed constraints, found with no search.

An assignment that breaks just one of some conflicting constraints shows that the conflict needs
that one. Changing one of its variables often mends it and breaks just one other, and so on.
"""

from collections import deque

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.ragged import Ints, Mask, owners_of, ranges
from ferz.core.statement import Statement
from ferz.verification.witness import BATCH_VALUES

# A variable is moved up or down by at most this much.
REACH = 16


def shown_needed(
    statement: Statement, kept: Mask, known: Mask, assignment: Ints, deadline: Deadline
) -> Mask:
    """The `known` constraints, and each that is the only `kept` one broken by this assignment or by
    one that it leads to. Each assignment is evaluated in full, as the solution checker does it."""
    needed, positions = known.copy(), kept.nonzero()[0]
    waiting = deque[tuple[Ints, int]]()

    def judge(assignments: Ints) -> None:
        broken = statement.judge(assignments)[0][kept]
        for alone in (broken.sum(axis=0) == 1).nonzero()[0]:
            if not needed[at := positions[broken[:, alone].argmax()]]:
                needed[at] = True
                waiting.append((assignments[alone].copy(), at))

    judge(assignment[None].astype(np.int64))
    while waiting and not needed[kept].all():
        deadline.check()
        judge(_neighbours(statement, *waiting.popleft()))
    return needed


def _neighbours(statement: Statement, assignment: Ints, constraint: int) -> Ints:
    """Up to a batch of assignments within bounds, each with one of its variables changed."""
    reached = np.zeros(len(statement.lo), bool)
    reached[statement.roots[constraint] >> 1] = True
    for block in reversed(statement.blocks):
        if (nodes := reached[block.atoms].nonzero()[0]).size:
            reached[block.terms.take(nodes).items >> 1] = True
    columns = reached[1 : statement.declared + 1].nonzero()[0]
    lo = np.maximum(statement.lo[columns + 1], assignment[columns] - REACH)
    hi = np.minimum(statement.hi[columns + 1], assignment[columns] + REACH)
    values = ranges(lo, hi - lo + 1)
    columns = columns[owners_of(values.starts)]
    most = 1 + BATCH_VALUES // (len(statement.lo) + statement.terms)
    changes = (values.items != assignment[columns]).nonzero()[0][:most]
    neighbours = np.tile(assignment, (len(changes), 1))
    neighbours[np.arange(len(changes)), columns[changes]] = values.items[changes]
    return neighbours

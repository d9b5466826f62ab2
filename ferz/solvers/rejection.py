"""Uniform samples by drawing assignments at random, and keeping those that are solutions."""

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.ragged import Ints
from ferz.core.statement import Statement

# In values of atoms and terms: a batch, the first look at a model, and all that is worth drawing.
BATCH, PROBE, MOST = 1 << 20, 1 << 24, 1 << 31


def by_rejection(statement: Statement, k: int, seed: int, deadline: Deadline) -> Ints | None:
    """`k` solutions, one a row, or None if they are too rare. That depends on the seed alone."""
    random, own = np.random.default_rng(seed), slice(1, statement.declared + 1)
    size = 1 + BATCH // (len(statement.lo) + statement.terms)
    batches, found = list[Ints](), 0
    while not batches or found < k:
        deadline.check()
        spent = len(batches) * BATCH
        if spent >= PROBE and k * spent > found * MOST:
            return None
        drawn = random.integers(
            statement.lo[own], statement.hi[own] + 1, (size, statement.declared)
        )
        batches.append(drawn[~statement.judge(drawn)[0].any(axis=0)])
        found += len(batches[-1])
    return np.concatenate(batches)[:k]

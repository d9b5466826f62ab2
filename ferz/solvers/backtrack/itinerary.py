"""A fixed order of the items, for a recount. The search itself picks its items as it goes."""

import numpy as np

from ferz.core.claim import Itinerary
from ferz.core.ragged import Ints, fold
from ferz.solvers.backtrack.cover import Cover
from ferz.solvers.backtrack.kernels import Tables

# The choice takes time in the square of the items.
MOST_ORDERED = 2000


def itinerary_of(cover: Cover, tables: Tables) -> Itinerary:
    own = cover.items.keep(cover.items.items < len(cover.atoms))
    order = _compact_order(cover, tables) if len(own) <= MOST_ORDERED else np.arange(len(own))
    steps, assigned, wide = [], set[int](), (cover.hi - cover.lo > 1).tolist()
    for atoms in own.holding(cover.atoms[own.items]).take(order).tolist():
        new = [each for each in dict.fromkeys(atoms) if each not in assigned]
        assigned.update(new)
        # Booleans of one item can be assigned together in few ways, and wider variables cannot.
        steps += [[each for each in new if not wide[each]], *([each] for each in new if wide[each])]
    return Itinerary([*filter(None, steps)], merging=False)


def _compact_order(cover: Cover, tables: Tables) -> Ints:
    """Always take the item whose options touch the fewest new ones, or else was touched first."""
    items = cover.items
    words = fold(np.bitwise_or, tables.covered.T[items.items], items.starts)
    near = np.unpackbits(words.view(np.uint8), axis=1, count=len(items), bitorder="little")
    np.fill_diagonal(near, 0)
    new, touched, order = near.sum(axis=1, dtype=float), np.zeros(len(items), bool), []
    for turn in range(len(items)):
        order.append(item := int(new.argmin()))
        fresh = (near[item] > touched).nonzero()[0]
        touched[fresh], new[item] = True, np.inf
        new -= near[fresh].sum(axis=0)
        new[fresh] -= 0.5 - 0.5 * turn / len(items)
    return np.array(order)

"""The column to split a case on: the one whose splits have raised the bound most (pseudocosts)."""

from typing import NamedTuple

import numpy as np

from ferz.core.linear_relaxation import Facts
from ferz.core.ragged import Floats, Ints, Mask, Ragged, ints, totals
from ferz.core.rows import Rows
from ferz.solvers.linear.programme import Programme

# A value further than this from a whole number is fractional.
TOLERANCE = 1e-6
# The usual gain counts as this many splits of each column.
PRIOR = 0.3


class Move(NamedTuple):
    """One side of a split, and how far it is from the value that the column had."""

    column: int
    side: int
    distance: float


def fractional(values: Floats) -> Mask:
    return np.abs(values - values.round()) > TOLERANCE


class Splitter:
    def __init__(self, programme: Programme, facts: Facts) -> None:
        self._programme, self._groups = programme, _groups(programme, facts)
        self._narrow = np.append(programme.hi - programme.lo == 1, np.ones(len(self._groups), bool))
        # By side and column: the gains in bound for each unit moved, and how many there were.
        self._gains, self._moves = np.zeros((2, 2, len(self._narrow)))
        self._gained, self._moved = 0.0, 0

    def learn(self, move: Move, gain: float) -> None:
        gain = max(0, gain) / move.distance
        self._gains[move.side, move.column] += gain
        self._moves[move.side, move.column] += 1
        self._gained, self._moved = self._gained + gain, self._moved + 1

    def with_totals(self, values: Floats) -> Floats:
        """Each group whose total is fractional gets a column, and these are the values of all."""
        groups = self._groups
        if not len(groups):
            return values
        sums = totals(values[groups.items], groups.starts)
        if not (new := fractional(sums)).any():
            return values
        self._programme.add_totals(groups.take(new.nonzero()[0]))
        self._groups = groups.take((~new).nonzero()[0])
        return np.append(values, sums[new])

    def split(self, values: Floats, lo: Ints, hi: Ints) -> tuple[int, int, list[Move]]:
        """A column that is not fixed, the greatest value of the low side, and the two moves."""
        columns = (lo < hi).nonzero()[0]
        narrow, gaps = self._narrow[columns], np.abs(values[columns] - values[columns].round())
        # A wide integer most often follows from the Booleans. Times a large coefficient, even a
        # Boolean that passes for whole can be what holds the bound down.
        for wanted in (
            narrow & (gaps > TOLERANCE),
            narrow & (gaps > 1e-12),
            gaps > TOLERANCE,
            narrow,
        ):
            if wanted.any():
                columns = columns[wanted]
                break
        floors = np.minimum(np.maximum(np.floor(values[columns]), lo[columns]), hi[columns] - 1)
        above = np.minimum(np.maximum(values[columns] - floors, 0.01), 0.99)
        usual = self._gained / self._moved if self._gained else 1
        gains = (self._gains[:, columns] + PRIOR * usual) / (self._moves[:, columns] + PRIOR)
        best = (gains[0] * gains[1] * above * (1 - above)).argmax()
        column, distance = int(columns[best]), float(above[best])
        return column, int(floors[best]), [Move(column, 0, distance), Move(column, 1, 1 - distance)]


def _groups(programme: Programme, facts: Facts) -> Ragged:
    """Columns whose total is better to split on than any one of them.

    Those are the two ways along an edge, since a tour can often be turned round, and the Booleans
    of the cost, since one can often be swapped for another.
    """
    rows = [programme.rows.take(ints([0]))]
    for graph, literals in facts.cycles.values():
        ends = np.sort([graph.tails, graph.heads], axis=0)
        edges = Ragged.grouped(literals, ends[0] * graph.nodes + ends[1], graph.nodes**2)
        rows.append(
            programme.placed(facts.in_columns(Rows.of_sums(edges.take(edges.sizes.nonzero()[0]))))
        )
    columns = (stacked := Rows.stacked(rows)).terms.holding(stacked.refs >> 1)
    columns = columns.keep((programme.hi - programme.lo == 1)[columns.items])
    return columns.take((columns.sizes > 1).nonzero()[0])

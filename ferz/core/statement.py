"""A model as the user stated it, frozen into plain arrays.

Atom 0 is the constant, then come the declared variables, then the nodes that the constraints
reach, each after those that it reads. A *solution* is a row with one value for each declared
variable, so the variable on atom `a` is in column `a - 1`.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.declarations import Declaration, bounds_of, name_among
from ferz.core.evaluate import Sums, row_values, undefined_nodes, undefined_rows
from ferz.core.limits import MAX_MAGNITUDE, PIECE, overflow
from ferz.core.notation import Notation, printable
from ferz.core.operations import NO_DATA, Block, Op
from ferz.core.ragged import Ints, Mask, ints
from ferz.core.rows import Rows

# The label of the constraint that `improving_on` adds.
BETTER = "the objective is better"


@dataclass(frozen=True, slots=True, eq=False)
class Note:
    """What the user said of the constraints `first:last`."""

    first: int
    last: int
    label: str | None
    encodings: Mapping[str, str]
    # A (row, column) for each constraint, or for each node of a single cycle.
    places: Ints | None


@dataclass(frozen=True, slots=True, eq=False)
class Objective:
    # One row, to be minimised: the user's expression, or its negation if that is maximised.
    cost: Rows
    maximize: bool
    # If the user gave a list: the costs that break ties in turn. No search reads them.
    later: Rows | None = None

    @property
    def costs(self) -> Rows:
        return self.cost if self.later is None else Rows.stacked([self.cost, self.later])

    @staticmethod
    def of(costs: Rows, maximize: bool, is_list: bool) -> "Objective":
        later = costs.take(np.arange(1, len(costs))) if is_list else None
        return Objective(costs.take(ints([0])) if is_list else costs, maximize, later)

    def over(self, costs: Rows) -> "Objective":
        return Objective.of(costs, self.maximize, self.later is not None)

    def value(self, cost: int) -> int:
        return -cost if self.maximize else cost


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    declarations: tuple[Declaration, ...]
    declared: int
    blocks: tuple[Block, ...]
    # The constraints: literals that every solution makes true.
    roots: Ints
    notes: tuple[Note, ...]
    objective: Objective | None
    lo: Ints
    hi: Ints
    # The narrowest type that holds every value, and every partial sum of every row.
    dtype: np.dtype[Any]
    # By the position of a block that is not huge, once that has been evaluated.
    _sums: dict[int, Sums] = field(default_factory=dict, init=False, repr=False)

    @property
    def terms(self) -> int:
        return sum(len(block.rows.refs) for block in self.blocks)

    @property
    def partial(self) -> bool:
        return any(block.operation.undefined for block in self.blocks)

    def forced(self) -> Mask:
        """The literals that the constraints require, directly or through `&`."""
        forced = np.zeros(2 * len(self.lo), bool)
        forced[self.roots] = True
        for block in reversed(self.blocks):
            if block.op in (Op.AND, Op.OR):
                # An OR is the negation of an AND of negations.
                required = forced[2 * block.atoms + (block.op == Op.OR)].repeat(block.rows.sizes)
                forced[block.rows.refs[required] ^ (block.op == Op.OR)] = True
        return forced

    def valued(self) -> Mask:
        """The nodes that have a value in every solution, because a constraint needs one."""
        valued, true = np.zeros(len(self.lo), bool), self.forced()[::2]
        for block in reversed(self.blocks):
            if block.op != Op.IF:
                needed = (valued if block.operation.bounds else true)[block.atoms]
                valued[block.rows.refs[needed.repeat(block.terms.sizes)] >> 1] = True
        return valued

    def evaluate(self, solutions: Ints) -> tuple[Ints, Mask | None]:
        """The value of every atom, one column a solution, and where an atom has none.

        The solutions must be within their bounds.
        """
        values = np.ones((len(self.lo), len(solutions)), self.dtype)
        values[1 : self.declared + 1] = solutions.T
        undefined = np.zeros(values.shape, bool) if self.partial else None
        for at, block in enumerate(self.blocks):
            sums = self._sums.get(at) or Sums(block.rows, self.dtype)
            if len(block.rows.refs) <= PIECE:
                self._sums[at] = sums
            rows = sums.of(values)
            values[block.atoms] = block.operation.evaluate(block, rows)
            if undefined is not None:
                lacking = undefined_nodes(block, rows, undefined_rows(block.rows, undefined))
                if block.operation.bounds:
                    undefined[block.atoms] = lacking
                else:
                    values[block.atoms] &= ~lacking
        return values, undefined

    def judge(self, solutions: Ints) -> tuple[Mask, Ints]:
        """Which constraints each assignment breaks, one column an assignment, and its cost or 0."""
        values, costs = self.evaluate(solutions)[0], np.zeros(len(solutions), np.int64)
        if self.objective:
            costs = row_values(self.objective.cost, values)[0]
        return values[self.roots >> 1] == (self.roots & 1)[:, None], costs

    def cost(self, solution: Ints) -> int:
        return int(self.judge(solution[None])[1][0])

    def improving_on(self, solution: Ints | None) -> "Statement":
        """With one more constraint: that the cost is less than this solution's, if one is given."""
        if solution is None:
            return self
        assert self.objective is not None
        atom, at = len(self.lo), len(self.roots)
        less = self.objective.cost.shifted(1 - self.cost(solution))
        return replace(
            self,
            blocks=(*self.blocks, Block(Op.LE, ints([atom]), ints([0, 1]), less, NO_DATA)),
            roots=np.append(self.roots, 2 * atom),
            notes=(*self.notes, Note(at, at + 1, BETTER, {}, None)),
            lo=np.append(self.lo, 0),
            hi=np.append(self.hi, 1),
            dtype=np.dtype(np.int64),
        )

    def name_of(self, atom: int) -> str | None:
        return name_among(self.declarations, atom)

    def names(self) -> Iterator[str]:
        """The name of each declared variable, in order."""
        for each in self.declarations:
            indices = product(*(map(str, range(length)) for length in each.shape))
            yield from (f"{each.name}[{', '.join(at)}]" if at else each.name for at in indices)

    def label_of(self, constraint: int) -> str | None:
        after = bisect_right(self.notes, constraint, key=lambda note: note.first)
        if not after or constraint >= (note := self.notes[after - 1]).last:
            return None
        return note.label and printable(note.label)

    def unspelled(self) -> "Statement":
        """For comparing statements, to which it is nothing how they were typed."""
        return replace(self, blocks=tuple(replace(each, spellings=None) for each in self.blocks))

    @property
    def notation(self) -> Notation:
        return Notation(self.blocks, self.declarations)

    def describe(self, constraint: int) -> str:
        text = str(self.notation.ref(int(self.roots[constraint])))
        return f"{label}: {text}" if (label := self.label_of(constraint)) else text


def assemble(
    declarations: Sequence[Declaration],
    blocks: Sequence[Block],
    roots: Ints,
    notes: Sequence[Note],
    objective: Objective | None,
    deadline: Deadline = NEVER,
) -> Statement:
    """Work out the bounds of blocks whose atoms are in order, and refuse what could overflow."""
    sizes = ints([each.size for each in declarations])
    firsts, declared = (sizes.cumsum() - sizes + 1).tolist(), int(sizes.sum())
    placed = tuple(each.moved(first) for each, first in zip(declarations, firsts, strict=True))
    atoms = 1 + declared + sum(map(len, blocks))
    lo, hi = np.zeros(atoms, np.int64), np.ones(atoms, np.int64)
    lo[0] = 1
    lo[1 : declared + 1], hi[1 : declared + 1] = bounds_of(declarations)

    def magnitude(rows: Rows) -> float:
        deadline.check()
        magnitudes = rows.magnitudes(lo, hi)
        if (largest := float(magnitudes.max(initial=0))) >= MAX_MAGNITUDE:
            raise overflow(str(Notation(blocks, placed).row(rows, int(magnitudes.argmax()))))
        return largest

    largest = 0.0
    for block in blocks:
        largest = max(largest, magnitude(block.rows))
        if bounds := block.operation.bounds:
            lo[block.atoms], hi[block.atoms] = bounds(block, *block.rows.bounds(lo, hi))
    largest = max(largest, -lo.min(), hi.max(), magnitude(objective.costs) if objective else 0)
    dtype = np.min_scalar_type(-int(largest) - 1)
    return Statement(placed, declared, tuple(blocks), roots, tuple(notes), objective, lo, hi, dtype)

"""Rectangles that do not overlap. A node's rows are each x, each y, the widths and the heights."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.cumulative import amounts_of, not_negative
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_VARIABLES, check_size
from ferz.core.normal_form import Compound
from ferz.core.notation import call
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Ragged, ints
from ferz.core.rows import Rows
from ferz.language.arrays import broadcast
from ferz.language.expression import Condition, Operand
from ferz.language.functions import in_sequence, sequence
from ferz.lowering.builder import FormBuilder

NAME = "no_overlap_2d"


def no_overlap_2d(x: Operand, y: Operand, widths: Operand, heights: Operand) -> Condition:
    """No two rectangles share any area.

    Each reaches from its corner at (x, y) to (x + width, y + height). One of no area is in nobody's
    way, and a negative side makes this false.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 2, shape=2)
    >>> m.add(ferz.no_overlap_2d(x, y=[0, 1], widths=[3, 2], heights=[2, 2]))
    >>> ferz.solve(m).solution[x]
    array([2, 0])
    """
    return in_sequence(*broadcast(sequence(x, NAME), y, widths, heights)).constraint(NAME)


def _holds(block: Block, values: Ints) -> Ints:
    corners, sides = ints(values).reshape(2, 2, len(values) // 4, values.shape[1])
    ends, holds = corners + sides, (sides >= 0).all(axis=(0, 1))
    for at in range(corners.shape[1]):
        own, earlier = slice(at, at + 1), slice(at)
        shared = np.minimum(ends[:, own], ends[:, earlier]) > np.maximum(
            corners[:, own], corners[:, earlier]
        )
        holds &= ~shared.all(axis=0).any(axis=0)
    return np.asarray(holds)


@dataclass(frozen=True, slots=True, eq=False)
class Rectangles(Compound):
    """No two overlap, of those that are `present`: that have both sides above zero.

    Each row is one variable plus an offset. They are the corners, the sides, and the sums of those,
    each for x and then for y.
    """

    name = "rectangles"

    views: Rows
    present: Ints

    @property
    def intervals(self) -> list[Rows]:
        """The corners, the sides and the sums."""
        return [*map(self.views.take, np.split(np.arange(len(self.views)), 3))]

    def decompose(self, form: FormBuilder) -> None:
        form.clauses(self.clauses(form, converse=False))

    def clauses(self, form: FormBuilder, converse: bool) -> Ragged:
        count, (starts, _, ends) = len(self.present), self.intervals
        check_size(2 * count**2, MAX_VARIABLES, "comparisons between rectangles")
        one, other = np.triu_indices(count, 1)
        first = np.column_stack([one, other, one + count, other + count]).ravel()
        second = np.column_stack([other, one, other + count, one + count]).ravel()
        apart = form.comparison(Op.LE, ends.take(first) - starts.take(second), converse)
        absent = self.present[one] ^ 1, self.present[other] ^ 1
        return Ragged.of_matrix(np.column_stack([*absent, apart.reshape(-1, 4)]))


def _rectangles(form: FormBuilder, block: Block) -> Iterator[tuple[Rectangles, Ints]]:
    """Each node's, with negative sides as zero, and literals for there being none."""
    for rows in np.split(np.arange(len(block.rows)), block.starts[1:-1]):
        corners, sides = (form.views(block.rows.take(each)) for each in np.split(rows, 2))
        sides = not_negative(form, sides, sound := form.comparison(Op.LE, -sides))
        present = form.both(*np.split(form.comparison(Op.LE, sides) ^ 1, 2))
        yield (
            Rectangles(Rows.stacked([corners, sides, form.views(corners + sides)]), present),
            sound,
        )


def _require(form: FormBuilder, block: Block) -> None:
    for rectangles, sound in _rectangles(form, block):
        form.require(sound)
        if len(rectangles.present) > 1:
            form.add(rectangles)


def _define(form: FormBuilder, block: Block) -> Ints:
    conditions = [
        [*sound, *form.any_of(rectangles.clauses(form, converse=True))]
        for rectangles, sound in _rectangles(form, block)
    ]
    return form.all_of(Ragged.of_lists(conditions))


def _random_case(draw: Draw) -> Case:
    def holds(x: Any, y: Any, widths: Any, heights: Any) -> bool:
        def meet(starts: Any, sides: Any, pair: tuple[int, int]) -> bool:
            return bool(max(starts[at] for at in pair) < min(starts[at] + sides[at] for at in pair))

        pairs = combinations(range(len(x)), 2)
        clash = any(meet(x, widths, pair) and meet(y, heights, pair) for pair in pairs)
        return min([0, *widths, *heights]) == 0 and not clash

    x = draw.integers(0, 3)
    y = draw.simple.integers(len(x))
    return no_overlap_2d, holds, x, y, amounts_of(draw, len(x)), amounts_of(draw, len(x))


Operation(
    name=NAME,
    is_valid=lambda block, boolean: not (block.sizes % 4).any(),
    evaluate=by_column(_holds),
    require=_require,
    define=_define,
    show=lambda notation, node: call(NAME, *notation.sequences(node.rows, 4)),
    random_case=_random_case,
).register()

"""Inverse permutations. A node has the rows of one, then as many of the other."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.comparisons import negated_key
from ferz.core.evaluate import by_column
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.normal_form import Compound
from ferz.core.notation import call
from ferz.core.operations import Block, Op, Operation, RowKey
from ferz.core.ragged import Ints, Ragged, by_size, ints, owners_of
from ferz.core.rows import TRUE, Rows
from ferz.core.validate import has_two_halves
from ferz.language.arrays import BoolArray, as_array
from ferz.language.expression import Condition, Operand
from ferz.language.functions import in_sequence, two_sequences
from ferz.language.tape import PADDING, write_nodes
from ferz.lowering.builder import FormBuilder

NAME = "inverse"


def inverse(forward: Operand, backward: Operand) -> Condition:
    """Inverse permutations of 0..n-1: `forward[i] == j` just when `backward[j] == i`.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 3, shape=4)
    >>> m.add(ferz.inverse(x, [2, 0, 3, 1]))
    >>> ferz.solve(m).solution[x]
    array([1, 3, 0, 2])
    """
    parts = two_sequences(NAME, forward, backward)
    holds = in_sequence(*parts).constraint(NAME)
    if holds.tape is None:
        return holds
    # Version 1 wrote `a & b`, two levels higher. The padding keeps what it takes to do that again.
    nodes, depth = as_array(holds), holds.depth + 2
    depths = ints([[part.depth if part.tape else -1 for part in parts]])
    refs = write_nodes(holds.tape, depth, PADDING, np.arange(nodes.size + 1), nodes.rows(), depths)
    padding: Condition = BoolArray(holds.tape, depth, refs.reshape(nodes.shape)).unwrapped()
    return holds & padding


def _holds(block: Block, values: Ints) -> Ints:
    """If `backward` undoes `forward` on 0..n-1, then both are permutations."""
    forward, backward = np.split(values.astype(np.int64), 2)
    inside = (forward >= 0) & (forward < len(forward))
    back = np.take_along_axis(backward, forward * inside, axis=0)
    return np.asarray((inside & (back == np.arange(len(forward))[:, None])).all(axis=0))


@dataclass(frozen=True, slots=True, eq=False)
class Inverse(Compound):
    """Each run of `2 * size` rows is a permutation of 0..size-1, and then its inverse.

    A row is one variable plus an offset. It may repeat, and its bounds may lie anywhere.
    """

    name = "inverse"

    size: int
    views: Rows

    def decompose(self, form: FormBuilder) -> None:
        form.hold(Op.LE, _excesses(self.views, self.size))
        there, back = _takes(form, self.views, self.size).reshape(2, -1)
        both_ways = np.column_stack([there ^ 1, back, there, back ^ 1])
        form.clauses(Ragged.of_matrix(both_ways.reshape(-1, 2)))


def _excesses(rows: Rows, sizes: Ints | int) -> Rows:
    """How far each row is below 0, and then how far each is above its size less one."""
    return Rows.stacked([-rows, rows.shifted(1 - sizes)])


def _takes(form: FormBuilder, views: Rows, size: int) -> Ints:
    """By node, i and j: the literals for `forward[i] == j`, and then for `backward[j] == i`."""
    equal = form.equals(views, np.arange(size)).reshape(-1, 2, size, size)
    return np.stack([equal[:, 0], equal[:, 1].transpose(0, 2, 1)])


def _require(form: FormBuilder, block: Block) -> None:
    for _, at in by_size(block.starts):
        if at.size:
            form.add(Inverse(at.shape[1] // 2, form.views(block.rows.take(at.ravel()))))


def _define(form: FormBuilder, block: Block) -> Ints:
    """Each `forward[i]` is some j whose `backward[j]` is i."""
    holds = np.full(len(block), TRUE)
    for nodes, at in by_size(block.starts):
        if size := at.shape[1] // 2:
            views = form.views(block.rows.take(at.ravel()))
            agree = form.both(*_takes(form, views, size).reshape(2, -1))
            undone = form.any_of(Ragged.of_matrix(agree.reshape(-1, size)))
            holds[nodes] = form.all_of(Ragged.of_matrix(undone.reshape(-1, size)))
    return holds


def _facts(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    block = relaxation.required(block)
    nodes = owners_of(block.starts)
    parts = 2 * (np.arange(len(nodes)) - block.starts[nodes])
    rows = _excesses(block.rows, block.sizes[nodes] // 2)
    atoms = np.tile(block.atoms[nodes], 2)
    yield NamedRows("linear", atoms, np.append(parts, parts + 1), rows, False)


def _keys(block: Block, nodes: list[list[RowKey]]) -> Iterator[Hashable]:
    """The two may be swapped. So may one be read backwards, if the other counts down."""
    for rows in nodes:
        size, forms = len(rows) // 2, []
        one, other = rows[:size], rows[size:]
        for _ in range(4):
            forms += [(*one, *other), (*other, *one)]
            one, other = [negated_key(row, size - 1) for row in other], one[::-1]
        yield min(forms)


def _random_case(draw: Draw) -> Case:
    def holds(forward: list[int], backward: list[int]) -> bool:
        return set(enumerate(forward)) == {(value, at) for at, value in enumerate(backward)}

    forward = draw.integers(0, 3)
    return inverse, holds, forward, draw.integers(len(forward))


Operation(
    name=NAME,
    is_valid=has_two_halves,
    evaluate=by_column(_holds),
    require=_require,
    define=_define,
    facts=_facts,
    keys=_keys,
    show=lambda notation, node: call(NAME, *notation.sequences(node.rows, 2)),
    random_case=_random_case,
).register()

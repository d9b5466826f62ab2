"""One cycle among successors, where one that is left out is its own. Each has a row."""

from collections.abc import Iterator

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.conjunctions import InFacts
from ferz.constraints.cycle import Loop, loop_conditions, loop_ties
from ferz.core.errors import TooLargeError
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_TERMS, check_size
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.notation import call
from ferz.core.operations import Block, Graph, Op, Operation
from ferz.core.ragged import Ints, Ragged, ints
from ferz.core.rows import FALSE, Rows
from ferz.language.expression import Condition, Operand
from ferz.language.functions import sequence
from ferz.lowering.builder import FormBuilder

NAME = "subcircuit"


def subcircuit(successors: Operand) -> Condition:
    """The `i` with `successors[i] != i` form one cycle. There may be none.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 2, shape=3)
    >>> m.add(ferz.subcircuit(x), x[0] == 0)
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[0, 1, 2], [0, 2, 1]]
    """
    nexts = sequence(successors, NAME)
    check_size(nexts.shape[-1] ** 2, MAX_TERMS, "arcs", "give cycle() a sparser graph")
    return nexts.along(-1).constraint(NAME)


def _holds(block: Block, values: Ints) -> Ints:
    """By doubling the stride, each node learns the least one on its cycle."""
    nodes = np.arange(len(values))[:, None]
    permutes = (np.sort(values, axis=0) == nodes).all(axis=0)
    nexts, least = np.where(permutes, values, nodes), nodes + 0 * values
    for _ in range(len(values).bit_length()):
        least = np.minimum(least, np.take_along_axis(least, nexts, axis=0))
        nexts = np.take_along_axis(nexts, nexts, axis=0)
    return np.asarray(permutes & (((least == nodes) & (values != nodes)).sum(axis=0) <= 1))


def _loop(takes: Ints) -> Loop:
    """From the literal for each successor being each node."""
    tails, heads = ((takes != FALSE) & ~np.eye(len(takes), dtype=bool)).nonzero()
    return Loop(Graph(len(takes), tails, heads, True), takes[tails, heads], takes.diagonal() ^ 1)


def _loops(form: FormBuilder, block: Block) -> Iterator[tuple[Loop, Rows]]:
    """For each node, its arcs, and rows that are at most zero if all successors are in range."""
    for rows in np.split(np.arange(len(block.rows)), block.starts[1:-1]):
        nexts, count = form.views(block.rows.take(rows)), len(rows)
        loop = _loop(form.equals(nexts, np.arange(count)))
        yield loop, Rows.stacked([-nexts, nexts.shifted(1 - count)])


def _require(form: FormBuilder, block: Block) -> None:
    for loop, excesses in _loops(form, block):
        form.hold(Op.LE, excesses)
        if len(loop.literals):
            form.add(loop)


def _define(form: FormBuilder, block: Block) -> Ints:
    conditions = [
        [*form.comparison(Op.LE, excesses), *loop_conditions(form, loop.graph, loop.literals)]
        for loop, excesses in _loops(form, block)
    ]
    return form.all_of(Ragged.of_lists(conditions))


def _ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    required = relaxation.only(block, relaxation.required(block))
    for at, atom in enumerate(required.atoms):
        nexts = required.take(ints([at])).rows
        try:
            takes = InFacts(relaxation).takes(nexts, np.arange(len(nexts)))
        except TooLargeError:
            relaxation.exact = False
            continue
        loop = _loop(takes)
        yield loop_ties(relaxation, atom, loop.graph, loop.literals, takes.diagonal() ^ 1)


def _random_case(draw: Draw) -> Case:
    def holds(nexts: list[int]) -> bool:
        if sorted(nexts) != list(range(len(nexts))):
            return False
        moved = [at for at, each in enumerate(nexts) if each != at]
        seen = moved[:1]
        while seen and nexts[seen[-1]] != seen[0]:
            seen.append(nexts[seen[-1]])
        return len(seen) == len(moved)

    return subcircuit, holds, draw.integers(0, 4)


Operation(
    name=NAME,
    is_valid=lambda block, boolean: True,
    evaluate=by_column(_holds),
    require=_require,
    define=_define,
    ties=_ties,
    show=lambda notation, node: call(NAME, notation.sequence(node.rows)),
    random_case=_random_case,
).register()

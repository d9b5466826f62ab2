"""Lexicographic order. A node has the rows of one list, then as many of the other."""

import operator
from collections.abc import Iterator

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.core.evaluate import by_column
from ferz.core.notation import call
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Ragged, by_size
from ferz.core.rows import TRUE, Rows
from ferz.core.validate import has_two_halves
from ferz.language.expression import Condition, Operand
from ferz.language.functions import in_sequence, two_sequences
from ferz.lowering.builder import FormBuilder

NAME = "lex_less_equal"


def lex_less_equal(first: Operand, second: Operand) -> Condition:
    """Two sequences are equal, or `first` is less where they first differ.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 1, shape=2)
    >>> m.add(ferz.lex_less_equal(x, [1, 0]))
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[0, 0], [0, 1], [1, 0]]
    """
    return in_sequence(*two_sequences(NAME, first, second)).constraint(NAME)


def _holds(block: Block, values: Ints) -> Ints:
    left, right = np.split(values, 2)
    equal_so_far = np.logical_and.accumulate(left == right, axis=0)
    greater = left > right
    greater[1:] &= equal_so_far[:-1]
    return np.asarray(~greater.any(axis=0))


def _gaps(block: Block) -> Iterator[tuple[Ints, Rows]]:
    """The nodes of each length but 0, and at each of their places the first less the second."""
    for nodes, positions in by_size(block.starts):
        left, right = np.split(positions, 2, axis=1)
        if left.size:
            yield nodes, block.rows.take(left.ravel()) - block.rows.take(right.ravel())


def require(form: FormBuilder, block: Block) -> None:
    """While all places so far are level, the next is less, or else level too."""
    for nodes, gaps in _gaps(block):
        inner = form.literals(len(gaps) - len(nodes)).reshape(len(nodes), -1)
        level = np.column_stack([np.full(len(nodes), TRUE), inner, np.full(len(nodes), TRUE)])
        before, after = level[:, :-1].ravel(), level[:, 1:].ravel()
        form.imply_comparison(before, Op.LE, gaps + Rows.of_refs(after ^ 1))
        with form.tying():
            helper = after != TRUE
            form.imply_all(after[helper], Ragged.of_matrix(before[helper, None]))
            form.imply_comparison(after[helper], Op.EQ, gaps.where(helper))


def define(form: FormBuilder, block: Block) -> Ints:
    """From each place on, the order holds if that place is less, or level and it holds after."""
    holds = np.full(len(block), TRUE)
    for nodes, gaps in _gaps(block):
        at_most, less = form.comparison(Op.LE, gaps), form.comparison(Op.LE, gaps.shifted(1))
        by_node = (here := form.literals(len(gaps))).reshape(len(nodes), -1)
        after = np.column_stack([by_node[:, 1:], np.full(len(nodes), TRUE)]).ravel()
        for clause in (
            (here ^ 1, at_most),
            (here ^ 1, less, after),
            (here, less ^ 1),
            (here, at_most ^ 1, after ^ 1),
        ):
            form.clauses(Ragged.of_matrix(np.column_stack(clause)))
        holds[nodes] = by_node[:, 0]
    return holds


def _random_case(draw: Draw) -> Case:
    first = draw.integers(0, 3)
    return lex_less_equal, operator.le, first, draw.integers(len(first))


Operation(
    name=NAME,
    is_valid=has_two_halves,
    evaluate=by_column(_holds),
    require=require,
    define=define,
    show=lambda notation, node: call(NAME, *notation.sequences(node.rows, 2)),
    random_case=_random_case,
).register()

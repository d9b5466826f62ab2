"""Lists in lexicographic order. A node has the rows of each in turn.

The data holds how many lists there are, and whether no two may be equal.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from ferz.constraints import lex
from ferz.constraints.cases import Case, Draw
from ferz.core.errors import InputError
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_VARIABLES
from ferz.core.notation import Notation, Text, call, few
from ferz.core.operations import NO_DATA, Block, Operation
from ferz.core.ragged import Ints, Mask, Ragged, by_size, ints
from ferz.core.rows import TRUE, Rows
from ferz.language.arrays import as_array, stack
from ferz.language.expression import Condition, Operand
from ferz.language.functions import two_sequences
from ferz.lowering.builder import FormBuilder

NAME = "lex_chain"


def lex_chain(rows: Operand, strict: bool = False) -> Condition:
    """No row comes before the one above it in lexicographic order, nor equals it if `strict`.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 1, shape=(4, 2))
    >>> m.add(ferz.lex_chain(x, strict=True))
    >>> ferz.solve(m).solution[x].tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    """
    matrix = as_array(rows)
    if matrix.ndim < 2:
        raise InputError(f"{NAME}() takes a matrix or a list of rows, not the shape {matrix.shape}")
    return matrix.along((-2, -1)).constraint(NAME, ints([[matrix.shape[-2], bool(strict)]]))


def lex_less(first: Operand, second: Operand) -> Condition:
    """Two sequences differ, and `first` is less where they first do.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 1, shape=2)
    >>> m.add(ferz.lex_less(x, [1, 0]))
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[0, 0], [0, 1]]
    """
    return lex_chain(stack(two_sequences("lex_less", first, second), axis=-2), strict=True)


def _is_valid(block: Block, boolean: Mask) -> bool:
    if block.data.shape != (1, 2) or block.data[0, 1] not in (0, 1):
        return False
    count = block.data[0, 0]
    divides = block.sizes % count == 0 if count > 0 else block.sizes == 0
    return bool(0 <= count <= MAX_VARIABLES and divides.all())


def _holds(block: Block, values: Ints) -> Ints:
    (count, strict), cases = block.data[0], values.shape[1]
    lists = ints(values).reshape(count, len(values) // max(1, count), cases)
    # Where two lists are equal, a last place decides.
    steps = np.pad(np.diff(lists, axis=0), [(0, 0), (0, 1), (0, 0)], constant_values=1 - 2 * strict)
    deciding = np.take_along_axis(steps, (steps != 0).argmax(axis=1, keepdims=True), axis=1)
    return np.asarray((deciding > 0).all(axis=(0, 1)))


def _neighbours(block: Block, at: Ints) -> Block:
    """A node of `lex_less_equal` for every two lists in a row. If strict, they end in 1 and 0."""
    count, strict = block.data[0]
    lists = at.reshape(len(at), count, at.shape[1] // count)
    ends = np.full((len(at), count - 1, strict), len(block.rows))
    pairs = np.concatenate([lists[:, :-1], ends, lists[:, 1:], ends + 1], axis=2)
    rows = Rows.stacked([block.rows, Rows.of_constants(ints([1, 0]))]).take(pairs.ravel())
    nodes = np.arange(len(at) * (count - 1) + 1)
    return Block(lex.NAME, nodes[:-1], nodes * pairs.shape[2], rows, NO_DATA)


def _require(form: FormBuilder, block: Block) -> None:
    for _, at in by_size(block.starts) if block.data[0, 0] > 1 else ():
        lex.require(form, _neighbours(block, at))


def _define(form: FormBuilder, block: Block) -> Ints:
    holds = np.full(len(block), TRUE)
    for nodes, at in by_size(block.starts) if block.data[0, 0] > 1 else ():
        ordered = lex.define(form, _neighbours(block, at))
        holds[nodes] = form.all_of(Ragged.of_matrix(ordered.reshape(len(nodes), -1)))
    return holds


def _show(notation: Notation, node: Block) -> Text:
    count, strict = node.data[0].tolist()
    if (count, strict) == (2, 1):
        return call("lex_less", *notation.sequences(node.rows, 2))
    return call(NAME, f"[{few(notation.sequences(node.rows, count))}]", strict=bool(strict) or None)


def _random_case(draw: Draw) -> Case:
    width, strict = draw.random.randint(0, 2), draw.random.random() < 0.5
    rows = [draw.integers(width) for _ in range(draw.random.randint(1, 3))]
    if strict and len(rows) == 2:
        return lex_less, lambda first, second: first < second, *rows

    def holds(lists: list[list[int]]) -> bool:
        return all(a < b or (a == b and not strict) for a, b in pairwise(lists))

    return partial(lex_chain, strict=strict), holds, rows


Operation(
    name=NAME,
    is_valid=_is_valid,
    evaluate=by_column(_holds),
    require=_require,
    define=_define,
    show=_show,
    random_case=_random_case,
).register()

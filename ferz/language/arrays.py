"""Arrays of expressions: the operations that make new ones, which broadcast as numpy's do.

Each takes whatever `as_array` does. The cells of a `BoolArray` are literals, and those of an
`IntArray` are row numbers of a sparse matrix. What only moves cells is in `layout`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, cast

import numpy as np

from ferz.core.errors import BadIndexError, InputError
from ferz.core.limits import MAX_MAGNITUDE, MAX_TERMS, check_size
from ferz.core.notation import listed
from ferz.core.operations import NO_DATA, OPERATIONS, Block, Op
from ferz.core.ragged import Ints, Mask, Ragged, ints, sizes_of
from ferz.core.rows import FALSE, TRUE, Rows, in_range
from ferz.core.spelling import EQUAL, MOST_CONSTANT, TERM, UNEQUAL, UNIT
from ferz.language.expression import (
    Axis,
    Condition,
    Expression,
    Unfinished,
    common,
    method,
    not_boolean,
    shared_tape,
)
from ferz.language.folding import constant_nodes
from ferz.language.indexing import split_index
from ferz.language.layout import Layout
from ferz.language.scalars import WHOLE, Bool, Int, constant
from ferz.language.tape import Tape, write_nodes

# `a | b | c` is one node with three inputs, up to this many. Checkpoints depend on the number.
WIDEST_GATE = 16


class Array(Layout):
    __slots__ = ()

    def element(self, index: Any) -> Any:
        basic, varying, axes, place = split_index(self.shape, index)
        if not axes:
            return self[basic]
        array = self[basic].moved(lambda cells: np.moveaxis(cells, axes, range(len(axes))))
        lengths, rest = array.shape[: len(axes)], array.shape[len(axes) :]
        if not all(lengths):
            raise BadIndexError("an empty axis cannot be indexed by an expression")
        position: Any = 0
        for part, length in zip(varying, lengths, strict=True):
            if not isinstance(part, Expression):
                part = as_array(np.arange(length))[part]
            elif len(axes) > 1:
                # One index running past its axis must not land on the next row.
                part = elementwise(Op.LOOKUP, [part], np.arange(length)[:, None])
            position = position * length + part
        chosen = _chosen(array.reshape(int(np.prod(lengths)), *rest), as_array(position))
        if rest and place:
            own = np.arange(chosen.ndim - len(rest))
            chosen = chosen.moved(lambda cells: np.moveaxis(cells, own, own + place))
        return chosen == 1 if isinstance(self, BoolArray) else chosen

    def among(self, values: list[Any]) -> Any:
        each, others = self[..., None], as_array(values)
        if others.ndim > 1:
            raise InputError("isin() takes single values; for tuples write ferz.table(x, tuples)")
        if others.tape is None:
            return each.along(-1).nodes(Op.TABLE, np.unique(others.constants())[:, None])
        return (each == others).any(-1)

    def along(self, axis: Axis) -> "Groups":
        """The groups that a reduction over `axis` takes together."""
        if axis is None:
            return Groups(self.ravel(), ints([0, self.size]), ())
        axes = axis if isinstance(axis, tuple) else (axis,)
        try:
            moved = self._view(np.moveaxis(self.cells, axes, range(-len(axes), 0)))
        except (ValueError, TypeError):
            raise InputError(f"axis {axis!r} does not fit the shape {self.shape}") from None
        shape = moved.shape[: self.ndim - len(axes)]
        count, size = np.prod(shape, dtype=int), np.prod(moved.shape[len(shape) :], dtype=int)
        return Groups(moved.ravel(), np.arange(count + 1) * size, shape)

    @method
    def sum(self, axis: Axis = None) -> Any:
        """The sum of the elements, or the sums along an axis.

        >>> ferz.Model().int_var("x", 0, 9, shape=(2, 2)).sum(axis=1)
        [x[0, 0] + x[0, 1], x[1, 0] + x[1, 1]]
        """
        return self.along(axis).sum()

    @method
    def any(self, axis: Axis = None) -> Any:
        """Whether some element holds, in the whole array or along an axis.

        >>> ferz.Model().bool_var("b", shape=3).any()
        b[0] | b[1] | b[2]
        """
        return self.along(axis).gate(Op.OR)

    @method
    def all(self, axis: Axis = None) -> Any:
        """Whether every element holds, in the whole array or along an axis.

        >>> ferz.Model().bool_var("b", shape=3).all()
        b[0] & b[1] & b[2]
        """
        return self.along(axis).gate(Op.AND)

    @method
    def prod(self, axis: Axis = None) -> Any:
        """The product of the elements, or the products along an axis.

        >>> ferz.Model().int_var("x", 0, 9, shape=2).prod()
        x[0] * x[1]
        """
        return np.prod(cast(Any, self), axis)

    @method
    def cumsum(self, axis: int | None = None) -> Any:
        """The running totals, of the flattened array or along an axis.

        >>> ferz.Model().int_var("x", 0, 9, shape=3).cumsum()
        [x[0], x[0] + x[1], x[0] + x[1] + x[2]]
        """
        return np.cumsum(cast(Any, self), axis)

    def dot(self, other: Any) -> Any:
        """The dot product, as `np.dot` gives it.

        >>> ferz.Model().int_var("x", 0, 9, shape=2).dot([3, 5])
        3*x[0] + 5*x[1]
        """
        return np.dot(cast(Any, self), other)

    @method
    def min(self, axis: Axis = None) -> Any:
        """The least element, in the whole array or along an axis.

        >>> ferz.Model().int_var("x", 0, 9, shape=2).min() >= 3
        minimum(x) >= 3
        """
        return self.along(axis).extreme(Op.MIN)

    @method
    def max(self, axis: Axis = None) -> Any:
        """The greatest element, in the whole array or along an axis.

        >>> ferz.Model().int_var("x", 0, 9, shape=2).max() <= 3
        maximum(x) <= 3
        """
        return self.along(axis).extreme(Op.MAX)

    def __add__(self, other: Any) -> Any:
        left, right = broadcast(self, other)
        rows = left.rows() + right.rows()
        in_range(rows.constants, "a constant")
        return _computed(rows, left, right)

    __radd__ = __add__

    def __neg__(self) -> Any:
        return _computed(-self.rows(), self, self)

    def __sub__(self, other: Any) -> Any:
        return self + -as_array(other)

    def __mul__(self, other: Any) -> Any:
        left, right = broadcast(self, other)
        if left.tape is None:
            left, right = right, left
        if right.tape is not None:
            return elementwise(Op.MUL, [left, right])
        return _computed(left.rows().scaled(right.constants().ravel()), left, right)

    __rmul__ = __mul__

    def __matmul__(self, other: Any) -> Any:
        left, right = self, as_array(other)
        if not left.ndim or not right.ndim or left.shape[-1] != right.shape[-min(2, right.ndim)]:
            raise InputError(f"shapes {left.shape} and {right.shape} do not fit `@`")
        if right.ndim == 1:
            return (left * right).sum(-1)
        return (left[..., None] * (right if left.ndim == 1 else right[..., None, :, :])).sum(-2)

    def __rmatmul__(self, other: Any) -> Any:
        return as_array(other) @ self

    def apply(self, op: Op, *operands: Any) -> Any:
        return elementwise(op, operands)

    def against_zero(self, op: Op, left: Any, form: int) -> Any:
        """This is the difference of two sides, of which `left` was typed first."""
        each = Groups(self.ravel(), np.arange(self.size + 1), self.shape)
        return each.nodes(op, NO_DATA, form + as_array(left).as_left_side())

    def as_left_side(self) -> Ints | int:
        """What each element adds to the spelling of a comparison."""
        return TERM


class IntArray(Array):
    __slots__ = ("matrix",)

    def __init__(self, tape: Tape | None, depth: int, matrix: Rows, shape: tuple[int, ...]) -> None:
        self.tape, self.depth, self.matrix = tape, depth, matrix
        self.cells = np.arange(len(matrix)).reshape(shape)
        self.scalars = {}

    def rows(self) -> Rows:
        return self.matrix.take(self.cells.ravel())

    def as_left_side(self) -> Ints | int:
        starts, constants = self.matrix.starts, self.matrix.constants[self.cells]
        terms = starts[self.cells + 1] - starts[self.cells]
        return ints(TERM * terms + UNIT * (constants * (np.abs(constants) < MOST_CONSTANT)))

    def _view(self, cells: Ints) -> Self:
        view = object.__new__(type(self))
        view.tape, view.depth, view.matrix = self.tape, self.depth, self.matrix
        view.cells, view.scalars = cells, self.scalars
        return view

    def _new_scalar(self, cell: int) -> Int:
        matrix = self.matrix
        first, last = matrix.starts[cell : cell + 2].tolist()
        terms = [0] * (2 * (last - first))
        terms[::2] = matrix.refs[first:last].tolist()
        terms[1::2] = matrix.coefs[first:last].tolist()
        return Int(self.tape, self.depth, terms, int(matrix.constants[cell]))


class BoolArray(Array, Condition):
    __slots__ = ("made_by",)

    def __init__(self, tape: Tape | None, depth: int, literals: Ints) -> None:
        self.tape, self.depth, self.cells = tape, depth, np.asarray(literals)
        self.scalars = {}
        self.made_by: tuple[Op, tuple[BoolArray, ...]] | None = None

    def rows(self) -> Rows:
        return Rows.of_refs(self.cells.ravel())

    def _view(self, cells: Ints) -> Self:
        view = type(self)(self.tape, self.depth, cells)
        view.scalars = self.scalars
        return view

    def _new_scalar(self, cell: int) -> Int:
        return Bool(self.tape, self.depth, cell)

    def __invert__(self) -> "BoolArray":
        return BoolArray(self.tape, self.depth, self.cells ^ 1)

    def __eq__(self, other: Any) -> Any:
        other = as_array(other)
        is_logic = isinstance(other, BoolArray)
        return ~self.gate(Op.XOR, other, EQUAL) if is_logic else super().__eq__(other)

    def __ne__(self, other: Any) -> Any:
        other = as_array(other)
        is_logic = isinstance(other, BoolArray)
        return self.gate(Op.XOR, other, UNEQUAL) if is_logic else super().__ne__(other)

    __hash__ = Expression.__hash__

    def gate(self, op: Op, other: Any, spelling: int = 0) -> Any:
        theirs = as_booleans(other)
        if op is Op.XOR and theirs.tape is None:
            left, right = broadcast(self, theirs)
            return as_booleans(left).negated_where(right.cells == TRUE).unwrapped()
        inputs = (*self.inputs_to(op), *theirs.inputs_to(op))
        gates = as_booleans(stack(broadcast(*inputs), axis=-1).along(-1).gate(op, spelling))
        if op is not Op.XOR and len(inputs) < WIDEST_GATE:
            gates.made_by = op, inputs
        return gates.unwrapped()

    def negated_where(self, chosen: Mask) -> Self:
        return self._view(self.cells ^ chosen)

    def inputs_to(self, op: Op) -> tuple["BoolArray", ...]:
        return self.made_by[1] if self.made_by and self.made_by[0] is op else (self,)


class Groups(Unfinished):
    """Ragged groups of expressions: group `i` is `members[starts[i]:starts[i + 1]]`."""

    __slots__ = ("members", "shape", "starts")

    def __init__(self, members: Array, starts: Ints, shape: tuple[int, ...]) -> None:
        self.members, self.starts, self.shape = members, starts, shape

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        return f"<{len(self)} groups of {self.members!r}>"

    def advice(self) -> str:
        return "groups have no value of their own; reduce them, as with ferz.sum or ferz.any"

    @method
    def sum(self) -> Expression:
        rows = self.members.rows().summed(self.starts)
        sums = IntArray(self.members.tape, self.members.depth, rows, self.shape)
        return cast(Expression, sums.unwrapped())

    def gate(self, op: Op, spelling: int = 0) -> Condition:
        sums = Rows.of_sums(Ragged(as_booleans(self.members).cells, self.starts))
        return cast(Condition, self._written(op, np.arange(len(self) + 1), sums, NO_DATA, spelling))

    def extreme(self, op: Op) -> Any:
        if not sizes_of(self.starts).all():
            raise InputError(f"the {op} of nothing has no value")
        return self.nodes(op)

    def constraint(self, op: str, data: Ints = NO_DATA) -> Condition:
        """`nodes`, for an operation that is Boolean."""
        return cast(Condition, self.nodes(op, data))

    def nodes(self, op: str, data: Ints = NO_DATA, spellings: Ints | int = 0) -> Any:
        """One node for each group, with the members as its rows."""
        return self._written(op, self.starts, self.members.rows(), data, spellings)

    def _written(self, op: str, starts: Ints, rows: Rows, data: Ints, spellings: Ints | int) -> Any:
        tape, depth = self.members.tape, self.members.depth + 1
        if tape is None:
            values = constant_nodes(Block(op, np.arange(len(self)), starts, rows, data))
            return as_array(values.reshape(self.shape)).unwrapped()
        typed = np.full(self.shape, spellings, np.int64).ravel() if np.any(spellings) else None
        refs = write_nodes(tape, depth, op, starts, rows, data, typed)
        if OPERATIONS[op].bounds:
            return IntArray(tape, depth, Rows.of_refs(refs), self.shape).unwrapped()
        return BoolArray(tape, depth, refs.reshape(self.shape)).unwrapped()


def elementwise(op: str, operands: Sequence[Any], data: Ints = NO_DATA) -> Any:
    return stack(broadcast(*operands), axis=-1).along(-1).nodes(op, data)


def _chosen(options: Any, position: Any) -> Any:
    if options.tape is None and options.ndim == 1:
        return elementwise(Op.LOOKUP, [position], options.constants()[:, None])
    position = position.reshape(*position.shape, *[1] * options.ndim)
    position, options = broadcast(position, options.moved(lambda cells: np.moveaxis(cells, 0, -1)))
    rows = combined([position[..., :1], options], lambda cells: np.concatenate(cells, -1))
    return rows.along(-1).nodes(Op.ELEMENT)


def _computed(rows: Rows, left: Array, right: Array) -> Any:
    depth = max(left.depth, right.depth)
    return IntArray(shared_tape(left, right), depth, rows, left.shape).unwrapped()


def as_array(value: Any) -> Array:
    """An expression, a number, a numpy array or nested lists of these, as an array."""
    if isinstance(value, Array):
        return value
    if isinstance(value, WHOLE):
        value = constant(value)
    if isinstance(value, Bool):
        return BoolArray(value.tape, value.depth, ints(value.literal))
    if isinstance(value, Int):
        return IntArray(value.tape, value.depth, value.rows(), ())
    if isinstance(value, np.ndarray) and (value.dtype.kind in "biu" or not value.size):
        if value.dtype == bool:
            return BoolArray(None, 0, np.where(value, TRUE, FALSE))
        in_range(value, "a constant")
        return IntArray(None, 0, Rows.of_constants(value.astype(np.int64).ravel()), value.shape)
    if isinstance(value, np.ndarray):
        return as_array(value.tolist())
    if isinstance(value, Unfinished):
        raise InputError(value.advice())
    if isinstance(value, set | frozenset):
        raise InputError(f"a set has no order; write `x.isin({value!r})`, or give a list")
    # A dict iterates over its keys, which is hardly ever what was meant.
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | dict):
        value = list(value)
        if value and all(type(item) is int and abs(item) < MAX_MAGNITUDE for item in value):
            return as_array(ints(value))
        items = [constant(item) if isinstance(item, WHOLE) else item for item in value]
        if all(isinstance(item, Int) for item in items):
            return _of_scalars(items)
        return stack([as_array(item) for item in items])
    if isinstance(value, float | np.floating):
        raise InputError(
            f"{value} is a float, and models hold whole numbers only: "
            "write an int, or multiply both sides until it is one"
        )
    raise InputError(f"expected a whole number or an expression, not {value!r}")


Expression._promote = as_array


def as_booleans(value: Any) -> BoolArray:
    array = as_array(value)
    if not isinstance(array, BoolArray):
        raise not_boolean(array.unwrapped())
    return array


def _of_scalars(scalars: list[Int]) -> Array:
    tape, depth = common(scalars)
    if all(isinstance(each, Bool) for each in scalars):
        return BoolArray(tape, depth, ints([each.terms[0] for each in scalars]))
    terms = Ragged.of_lists([each.terms[: each.length] for each in scalars])
    constants = ints([each.constant for each in scalars])
    rows = Rows(terms.starts >> 1, terms.items[::2], terms.items[1::2], constants)
    return IntArray(tape, depth, rows, (len(scalars),))


def combined(parts: Sequence[Array], combine: Callable[[list[Ints]], Ints]) -> Array:
    """Several arrays made into one by a numpy function such as `np.concatenate`."""
    tape, depth = common(parts)
    whole: Array
    if all(isinstance(part, BoolArray) for part in parts):
        whole, cells = BoolArray(tape, depth, ints(TRUE)), [part.cells for part in parts]
    else:
        rows = Rows.stacked([part.rows() for part in parts])
        whole = IntArray(tape, depth, rows, (len(rows),))
        split = np.split(whole.cells, np.cumsum([part.size for part in parts[:-1]], dtype=int))
        cells = [each.reshape(part.shape) for each, part in zip(split, parts, strict=True)]
    try:
        return whole._view(combine(cells))
    except ValueError:
        shapes = listed(str(part.shape) for part in parts)
        raise InputError(f"arrays of shapes {shapes} do not fit together") from None


def stack(parts: Sequence[Array], axis: int = 0) -> Array:
    return combined(parts, lambda cells: np.stack(cells, axis))


def broadcast(*values: Any) -> list[Array]:
    arrays = [as_array(value) for value in values]
    try:
        shape = np.broadcast(*(each.cells for each in arrays)).shape
    except ValueError:
        shapes = " and ".join(str(each.shape) for each in arrays)
        raise InputError(f"shapes {shapes} do not broadcast together") from None
    check_size(np.multiply.reduce(shape, dtype=float), MAX_TERMS, "terms")
    return [
        each if each.shape == shape else each._view(np.broadcast_to(each.cells, shape))
        for each in arrays
    ]

"""Functions that arrange and add up expressions, and how constraints read their operands.

A function that reduces takes its operands one by one, as one iterable, as one array (all of it, or
along `axis`), or as ragged `groups`. With `axis` or groups it gives one expression a group.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, overload

import numpy as np

from ferz.core.errors import InputError
from ferz.core.limits import MAX_TERMS, check_size, whole_number
from ferz.core.operations import Op
from ferz.core.ragged import Ints, Ragged, ints, starts_of
from ferz.language.arrays import (
    Array,
    BoolArray,
    Groups,
    as_array,
    as_booleans,
    broadcast,
    combined,
    elementwise,
)
from ferz.language.expression import Axis, Condition, Conditions, Expression, Operand
from ferz.language.scalars import WHOLE, Bool, Int, single_node, total


@overload
def array(values: Conditions) -> Condition: ...
@overload
def array(values: Operand) -> Expression: ...
def array(values: Any) -> Any:
    """Nested lists of expressions and numbers as one array, which an expression can index.

    >>> x = ferz.Model().int_var("x", 0, 9)
    >>> ferz.array([[x, 0], [1, x + 2]])
    [x, 0, 1, x + 2] of shape (2, 2)
    """
    return as_array(values).unwrapped()


@overload
def concatenate(parts: Iterable[Conditions], axis: int | None = 0) -> Condition: ...
@overload
def concatenate(parts: Iterable[Operand], axis: int | None = 0) -> Expression: ...
def concatenate(parts: Iterable[Any], axis: int | None = 0) -> Expression:
    """Arrays joined along an axis, or flattened and joined if it is None.

    >>> x = ferz.Model().int_var("x", 0, 9, shape=2)
    >>> ferz.concatenate([x, [7]])
    [x[0], x[1], 7]
    """
    return _joined([as_array(part) for part in parts], axis)


def _joined(arrays: list[Array], axis: int | None) -> Array:
    return combined(arrays or [as_array([])], lambda cells: np.concatenate(cells, axis))


def groups(members: Operand, by: Any = None, count: int | None = None) -> Groups:
    """Ragged groups, from a list of lists or from an array and a key for each element.

    A function that reduces, such as `ferz.sum` or `ferz.all_different`, gives one expression for
    each group. The keys `by` are numbers, texts or anything else that sorts, and broadcast with the
    array. There is one group for each distinct key, in rising order. With `count` the keys are 0 to
    `count - 1`, and one that never occurs has an empty group.

    >>> x = ferz.Model().int_var("x", 0, 9, shape=3)
    >>> ferz.sum(ferz.groups(x, by=["Ann", "Bob", "Ann"]))
    [x[0] + x[2], x[1]]
    """
    if by is None:
        if count is not None:
            raise InputError("groups() takes `count` only together with `by`")
        if not np.iterable(members):
            raise InputError(
                f"groups() takes a list of lists, or an array and by=, not {members!r}"
            )
        parts = [as_array(part) for part in members]
        sizes = ints([part.size for part in parts])
        return Groups(_joined(parts, None), starts_of(sizes), (len(parts),))
    keys = _ranks(by) if count is None else whole_numbers(by, "with `count`, the keys of groups")
    spread, positions = broadcast(members, np.arange(keys.size).reshape(keys.shape))
    keys = keys.ravel()[positions.cells.ravel()]
    if count is None:
        distinct, keys = np.unique(keys, return_inverse=True)
        count = len(distinct)
    elif ((keys < 0) | (keys >= whole_number(count, "count", 0))).any():
        raise InputError(f"with count={count}, the keys of groups must lie in 0..{count - 1}")
    check_size(count, MAX_TERMS, "groups")
    order = Ragged.grouped(np.arange(len(keys)), keys, count)
    return Groups(spread.ravel()[order.items], order.starts, (count,))


def _ranks(keys: Any) -> Ints:
    """Whole numbers that sort as the keys do."""
    keys = [*keys] if isinstance(keys, Iterator) else keys
    with suppress(InputError):
        return whole_numbers(keys, "the keys of groups")
    with suppress(TypeError, ValueError):
        are_tuples = np.iterable(keys) and all(isinstance(each, tuple) for each in keys)
        given = np.fromiter(keys, object) if are_tuples else np.array(keys, object)
        distinct = sorted(set(given.flat))
        # A NaN or a set compares with others, but has no place among them.
        are_ordered = all(a < b for a, b in pairwise(distinct))
        if are_ordered and not any(isinstance(each, Expression) for each in distinct):
            ranks = {key: at for at, key in enumerate(distinct)}
            return ints([ranks[key] for key in given.flat]).reshape(given.shape)
    raise InputError(f"the keys of groups must be constants that can be sorted, not {keys!r}")


def whole_numbers(values: Any, what: str) -> Ints:
    numbers = as_array(values)
    if numbers.tape is not None:
        raise InputError(f"{what} must be constants, not {numbers!r}")
    return numbers.constants()


def grouped(name: str, operands: tuple[Any, ...], axis: Axis) -> Groups:
    """What the function of that name is to reduce."""
    whole = operands
    if len(operands) == 1 and not isinstance(operands[0], (Int, *WHOLE)):
        whole = operands[0]
    if isinstance(whole, Groups):
        if axis is not None:
            raise InputError(f"{name}() takes groups or an axis, not both")
        return whole
    if axis is None and isinstance(whole, Iterable) and not isinstance(whole, Array | np.ndarray):
        if isinstance(whole, Mapping):
            raise InputError(f"{name}() was given a dict; pass its .values()")
        whole = tuple(whole)
        if any(isinstance(each, Array | np.ndarray | list | tuple) for each in whole):
            raise InputError(
                f"{name}() was given several lists or arrays. Wrap them in ferz.groups(...) to "
                "take each on its own, or in ferz.concatenate(..., axis=None) to take them as one"
            )
    return as_array(whole).along(axis)


def scalars_or_groups(
    name: str, operands: tuple[Any, ...], axis: Axis, kind: type[Int] = Int
) -> list[Int] | Groups:
    """As `grouped`, but a list if they are some scalars of that kind: a shorter way for loops."""
    if len(operands) == 1 and isinstance(operands[0], Iterator):
        operands = (list(operands[0]),)
    items = operands[0] if len(operands) == 1 and type(operands[0]) in (list, tuple) else operands
    if axis is None and items and all(isinstance(each, kind) for each in items):
        return list(items)
    return grouped(name, operands, axis)


def sum(*terms: Operand | Groups, axis: Axis = None) -> Expression:
    """The sum, in which Booleans count as 0 or 1.

    >>> b = ferz.Model().bool_var("b", shape=(2, 2))
    >>> ferz.sum(b, axis=0)
    [b[0, 0] + b[1, 0], b[0, 1] + b[1, 1]]
    """
    found = scalars_or_groups("sum", terms, axis)
    return total(found) if isinstance(found, list) else found.sum()


def node(op: str, operands: Sequence[Any]) -> Any:
    """An operation on some operands. If they are arrays, they broadcast."""
    single = single_node(op, operands)
    return elementwise(op, operands) if single is None else single


@overload
def if_then_else(condition: Conditions, if_true: Conditions, if_false: Conditions) -> Condition: ...
@overload
def if_then_else(condition: Conditions, if_true: Operand, if_false: Operand) -> Expression: ...
def if_then_else(condition: Any, if_true: Any, if_false: Any) -> Any:
    """One of two values. The one that is not taken need not have a value.

    >>> m = ferz.Model()
    >>> y = m.int_var("y", 0, 3)
    >>> share = ferz.if_then_else(y != 0, 6 // y, -1)
    >>> sorted((each[y], each[share]) for each in ferz.solutions(m))
    [(0, -1), (1, 6), (2, 3), (3, 2)]
    """
    condition = condition if isinstance(condition, Bool) else as_booleans(condition).unwrapped()
    if_true, if_false = (
        each if isinstance(each, Int) else array(each) for each in (if_true, if_false)
    )
    if isinstance(if_true, Bool | BoolArray) and isinstance(if_false, Bool | BoolArray):
        return condition.implies(if_true) & (condition | if_false)
    return node(Op.IF, [condition, if_true, if_false])


def in_sequence(*parts: Array) -> Groups:
    """The operands of a constraint that reads the last axis of each part in turn."""
    return _joined(list(parts), -1).along(-1)


def sequence(values: Any, name: str) -> Array:
    array = as_array(values)
    if not array.ndim:
        raise InputError(f"{name}() takes a list or an array, not the single value {values!r}")
    return array


def two_sequences(name: str, first: Any, second: Any) -> list[Array]:
    first, second = sequence(first, name), sequence(second, name)
    if first.shape[-1] != second.shape[-1]:
        raise InputError(
            f"{name}() takes two sequences of one length, not {first.shape} and {second.shape}"
        )
    return broadcast(first, second)

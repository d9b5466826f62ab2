"""numpy's own functions on expressions. Importing this hands them to `Expression`.

Each has numpy's meaning, except that Booleans in arithmetic are the integers 0 and 1.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from inspect import signature
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ferz.core.errors import InputError, NotANumberError
from ferz.core.limits import MAX_TERMS, check_size, whole_number
from ferz.core.operations import Op
from ferz.core.ragged import Ints, ranges
from ferz.language.arrays import Array, Groups, as_array, broadcast, combined
from ferz.language.expression import Axis, Condition, Expression
from ferz.language.functions import array, concatenate, if_then_else, node

# Each operator's method, and the one that Python would call on its right operand.
OPERATORS = {
    np.add: ("add", "radd"),
    np.subtract: ("sub", "rsub"),
    np.multiply: ("mul", "rmul"),
    np.floor_divide: ("floordiv", "rfloordiv"),
    np.true_divide: ("truediv", "rtruediv"),
    np.remainder: ("mod", "rmod"),
    np.power: ("pow", "rpow"),
    np.bitwise_and: ("and", "rand"),
    np.bitwise_or: ("or", "ror"),
    np.bitwise_xor: ("xor", "rxor"),
    np.equal: ("eq", "eq"),
    np.not_equal: ("ne", "ne"),
    np.less: ("lt", "gt"),
    np.less_equal: ("le", "ge"),
    np.greater: ("gt", "lt"),
    np.greater_equal: ("ge", "le"),
}
ADVICE = {
    "mean": "compare the sum with a multiple instead",
    "sort": "declare the sorted array, and use ferz.increasing",
    "argmax": "declare an index i, and require x[i] == x.max()",
    "argmin": "declare an index i, and require x[i] == x.min()",
    "unique": "use ferz.n_values or ferz.all_different",
    "bincount": "use ferz.global_cardinality",
}


def _operate(own: str, reflected: str, left: Any, right: Any) -> Any:
    """numpy also comes here for `weights * x`, which must write what `x * weights` does."""
    if isinstance(left, Expression):
        return getattr(left, own)(right)
    is_number = isinstance(left, np.ndarray) and not left.ndim
    return getattr(right, reflected)(left[()] if is_number else left)


def _truth(values: Any) -> Any:
    values = array(values)
    return values if isinstance(values, Condition) else values != 0


UFUNCS: dict[Any, Callable[..., Any]] = {
    **{ufunc: partial(_operate, f"__{a}__", f"__{b}__") for ufunc, (a, b) in OPERATORS.items()},
    np.matmul: lambda left, right: as_array(left) @ right,
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.absolute: abs,
    np.invert: operator.invert,
    np.square: lambda values: values * values,
    np.sign: lambda values: (values > 0) - (values < 0),
    np.maximum: lambda *values: node(Op.MAX, values),
    np.minimum: lambda *values: node(Op.MIN, values),
    np.logical_and: lambda left, right: _truth(left) & _truth(right),
    np.logical_or: lambda left, right: _truth(left) | _truth(right),
    np.logical_xor: lambda left, right: _truth(left) ^ _truth(right),
    np.logical_not: lambda values: ~_truth(values),
}


def _reduction(how: Callable[[Groups], Any], read: Callable[[Any], Any] = array) -> Any:
    def reduced(a: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
        whole = as_array(read(a))
        result = how(whole.along(axis))
        if not keepdims:
            return result
        axes = tuple(range(whole.ndim)) if axis is None else axis
        return as_array(result).moved(lambda cells: np.expand_dims(cells, axes)).unwrapped()

    return reduced


def _product(groups: Groups) -> Any:
    """In pairs, so that it is nested no deeper than need be."""
    factors = groups.members.reshape(len(groups), -1 if len(groups) else 0)
    if not factors.size:
        return array(np.ones(groups.shape, int))
    while (half := factors.shape[1] // 2) > 0:
        products = factors[:, : 2 * half : 2] * factors[:, 1 : 2 * half : 2]
        factors = as_array(concatenate([products, factors[:, 2 * half :]], axis=1))
    return factors.reshape(groups.shape).unwrapped()


def _last(values: Any, axis: int, compute: Callable[[Array], Any]) -> Any:
    """Work along the last axis, in place of this one."""
    moved = as_array(values).moved(lambda cells: np.moveaxis(cells, axis, -1))
    return as_array(compute(moved)).moved(lambda cells: np.moveaxis(cells, -1, axis))


def _cumsum(a: Any, axis: int | None = None) -> Any:
    def running(values: Array) -> Any:
        check_size(values.size * (values.shape[-1] + 1) // 2, MAX_TERMS, "terms")
        places = np.arange(values.size) % max(1, values.shape[-1])
        at = ranges(np.arange(values.size) - places, places + 1)
        return Groups(values.ravel()[at.items], at.starts, values.shape).sum()

    return _last(as_array(a).ravel() if axis is None else a, axis or 0, running)


def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    def differences(values: Any) -> Any:
        def end(given: Any) -> list[Any]:
            if given is None or as_array(given).ndim:
                return (
                    []
                    if given is None
                    else [as_array(given).moved(lambda at: np.moveaxis(at, axis, -1))]
                )
            return broadcast(given, np.zeros((*values.shape[:-1], 1), int))[:1]

        values = concatenate([*end(prepend), values, *end(append)], axis=-1)
        for _ in range(min(whole_number(n, "the order of a difference", 0), values.shape[-1])):
            values = values[..., 1:] - values[..., :-1]
        return values

    return _last(a, axis, differences) if n else a


def _dot(a: Any, b: Any) -> Any:
    left, right = as_array(a), as_array(b)
    if not (left.ndim and right.ndim):
        return left * right
    if right.ndim < 3:
        return left @ right
    return (left[..., *[None] * (right.ndim - 1), :] @ right)[..., 0, :]


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    ends = (Op.MAX, a_min), (Op.MAX, min), (Op.MIN, a_max), (Op.MIN, max)
    return reduce(
        lambda held, end: held if end[1] is None else node(end[0], [held, end[1]]), ends, a
    )


def _take(a: Any, indices: Any, axis: int | None = None) -> Any:
    whole = as_array(a).ravel() if axis is None else as_array(a)
    return whole[(slice(None),) * normalize_axis_index(axis or 0, whole.ndim) + (_index(indices),)]


def _take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Any:
    whole = as_array(arr).ravel() if axis is None else as_array(arr)
    if np.ndim(indices) != whole.ndim:
        raise ValueError("the indices and the array must have the same number of axes")
    index: list[Any] = [*np.indices(whole.shape, sparse=True)]
    index[axis or 0] = _index(indices)
    return whole[tuple(index)]


def _index(indices: Any) -> Any:
    """Booleans count as 0 and 1 here too."""
    given = as_array(indices)
    return given.constants() if given.tape is None else given.unwrapped() + 0


def _equal(a1: Any, a2: Any) -> Any:
    left, right = as_array(a1), as_array(a2)
    return as_array(left == right).all() if left.shape == right.shape else array(False)


def _moving(function: Any) -> Any:
    """For a function that only moves the elements of its first argument."""

    def moved(values: Any, *rest: Any, **keywords: Any) -> Any:
        _need_constants(function, rest, keywords.values())
        whole = as_array(values)
        cells = function(whole.cells, *rest, **keywords)

        def view(part: Ints) -> Any:
            return whole.moved(lambda _: np.asarray(part)).unwrapped()

        return type(cells)(map(view, cells)) if isinstance(cells, list | tuple) else view(cells)

    return moved


def _filling(function: Any) -> Any:
    """For one that moves them, and puts 0 in the other places."""

    def filled(values: Any, *rest: Any, constant_values: Any = False, **keywords: Any) -> Any:
        _need_constants(function, rest, keywords.values())
        mode = keywords.get("mode", rest[1] if len(rest) > 1 else "constant")
        copies = mode in ("constant", "edge", "wrap", "reflect", "symmetric")
        if not copies or "reflect_type" in keywords or as_array(constant_values).ndim:
            raise _refusal(function, "it can only copy elements, or fill in one value")
        whole = as_array(values)
        places = function(np.arange(1, whole.size + 1).reshape(whole.shape), *rest, **keywords)
        return concatenate([constant_values, whole], axis=None)[places]

    return filled


def _joining(function: Any) -> Any:
    def joined(arrays: Any, *rest: Any, **keywords: Any) -> Any:
        if keywords.keys() - {"axis"} or len(rest) > 1:
            raise _refusal(function, "it takes the arrays and an axis alone")
        parts = [as_array(each) for each in arrays]
        return combined(parts, lambda cells: function(cells, *rest, **keywords))

    return joined


def _objects(given: Any) -> Any:
    if isinstance(given, list | tuple):
        return type(given)(map(_objects, given))
    if not isinstance(given, Expression):
        return given
    whole = as_array(given)
    return np.fromiter(whole.ravel(), object, whole.size).reshape(whole.shape)


def _on_objects(function: Any) -> Any:
    """numpy's own code serves where it only moves, multiplies and adds, an element at a time."""
    return lambda *given, **keywords: array(
        function(*_objects(given), **{key: _objects(each) for key, each in keywords.items()})
    )


def _copyto(dst: Any, src: Any, **keywords: Any) -> None:
    """`np.full` comes here, to fill an array of objects."""
    if isinstance(dst, Expression):
        raise _refusal(np.copyto, "an expression never changes; use np.where")
    np.copyto(dst, _objects(src), **keywords)


def _apply_along_axis(func1d: Any, axis: int, arr: Any, *given: Any, **keywords: Any) -> Any:
    def applied(cells: Ints) -> Any:
        return _objects(array(func1d(arr.moved(lambda _: cells), *given, **keywords)))

    return array(np.apply_along_axis(applied, axis, arr.cells))


def _by_shape(function: Any) -> Any:
    def shaped(values: Any, *rest: Any, **keywords: Any) -> Any:
        kind = bool if isinstance(values, Condition) else np.int64
        return function(np.zeros(as_array(values).shape, kind), *rest, **keywords)

    return shaped


def _need_constants(function: Any, *arguments: Any) -> None:
    for each in arguments:
        if isinstance(each, Expression):
            raise _refusal(function, "only its first argument may hold them; see ferz.element")
        if not isinstance(each, str | np.ndarray) and np.iterable(each):
            _need_constants(function, *each)


MOVING = (
    *(np.reshape, np.ravel, np.transpose, np.swapaxes, np.moveaxis, np.rollaxis, np.squeeze),
    *(np.expand_dims, np.atleast_1d, np.atleast_2d, np.broadcast_to, np.copy, np.diagonal),
    *(np.flip, np.fliplr, np.flipud, np.rot90, np.roll, np.tile, np.repeat, np.delete),
    np.lib.stride_tricks.sliding_window_view,
    *(np.split, np.array_split, np.hsplit, np.vsplit),
)
JOINING = np.concatenate, np.stack, np.vstack, np.hstack, np.dstack, np.column_stack
ON_OBJECTS = np.inner, np.tensordot, np.einsum, np.kron, np.convolve, np.block
BY_SHAPE = np.zeros_like, np.ones_like, np.triu_indices_from, np.tril_indices_from
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{each: _moving(each) for each in MOVING},
    **{each: _filling(each) for each in (np.diag, np.tril, np.triu, np.pad)},
    **{each: _joining(each) for each in JOINING},
    **{each: _on_objects(each) for each in ON_OBJECTS},
    **{each: _by_shape(each) for each in BY_SHAPE},
    np.take: _take,
    np.take_along_axis: _take_along_axis,
    np.insert: lambda arr, obj, values, axis=None: array(
        np.insert(_objects(as_array(arr)), obj, _objects(values), axis)
    ),
    np.copyto: _copyto,
    np.apply_along_axis: _apply_along_axis,
    np.append: lambda arr, values, axis=None: concatenate([arr, values], axis),
    np.shape: lambda a: as_array(a).shape,
    np.ndim: lambda a: as_array(a).ndim,
    np.size: lambda a, axis=None: np.size(as_array(a).cells, axis),
    np.sum: _reduction(lambda groups: groups.sum()),
    np.count_nonzero: _reduction(lambda groups: groups.sum(), _truth),
    np.prod: _reduction(_product),
    np.any: _reduction(lambda groups: groups.gate(Op.OR), _truth),
    np.all: _reduction(lambda groups: groups.gate(Op.AND), _truth),
    **dict.fromkeys((np.min, np.amin), _reduction(lambda groups: groups.extreme(Op.MIN))),
    **dict.fromkeys((np.max, np.amax), _reduction(lambda groups: groups.extreme(Op.MAX))),
    np.ptp: _reduction(lambda groups: groups.extreme(Op.MAX) - groups.extreme(Op.MIN)),
    np.trace: lambda a, offset=0: a.diagonal(offset).sum(-1),
    np.cumsum: _cumsum,
    np.diff: _diff,
    np.dot: _dot,
    np.outer: lambda a, b: as_array(a).reshape(-1, 1) * as_array(b).ravel(),
    np.where: lambda condition, x, y: if_then_else(_truth(condition), x, y),
    np.clip: _clip,
    np.isin: lambda element, test_elements: array(element).isin(test_elements),
    np.array_equal: _equal,
}


def _refusal(function: Any, why: str | None = None, method: str = "__call__") -> InputError:
    name = function.__name__ + f".{method}" * (method != "__call__")
    why = why or ADVICE.get(name)
    return NotANumberError(
        f"np.{name} does not work on expressions" + (f" here: {why}" if why else "")
    )


def _array_ufunc(self: Any, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
    if (function := UFUNCS.get(ufunc)) and method == "__call__" and not keywords:
        return function(*inputs)
    if function is None or method not in ("__call__", "outer"):
        raise _refusal(ufunc, None, method)
    if "out" in keywords:
        raise _refusal(ufunc, "a numpy array cannot hold them, so write `a = a + x` for `a += x`")
    for keyword in keywords:
        raise _refusal(ufunc, f"it takes no {keyword}=")
    left, right = map(as_array, inputs)
    return function(left.reshape(left.shape + (1,) * right.ndim), right)


def _array_function(self: Any, function: Any, types: Any, given: Any, keywords: Any) -> Any:
    if (ours := FUNCTIONS.get(function)) is None:
        raise _refusal(function)
    if (keywords := dict(keywords)).pop("out", None) is not None:
        raise _refusal(function, "a numpy array cannot hold them")
    if not given:
        # Ours may have another name for the first argument.
        given = (keywords.pop(next(iter(signature(function).parameters))),)
    try:
        return ours(*given, **keywords)
    except InputError:
        raise
    except (ValueError, IndexError) as error:
        raise InputError(f"np.{function.__name__}: {error}") from None
    except TypeError as error:
        try:
            signature(ours).bind(*given, **keywords)
        except TypeError as mismatch:
            raise _refusal(function, str(mismatch)) from None
        raise InputError(f"np.{function.__name__}: {error}") from None


Expression.__array_ufunc__, Expression.__array_function__ = _array_ufunc, _array_function

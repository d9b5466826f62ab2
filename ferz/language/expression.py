"""What scalars and arrays share: their types and operators, and the mistakes that they refuse."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, ClassVar, Never, NoReturn, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ferz.core.errors import InputError, NotANumberError
from ferz.core.limits import check_listed, whole_number
from ferz.core.operations import Op
from ferz.core.ragged import Ints
from ferz.core.spelling import AT_LEAST, GREATER, IMPLIES, LESS, PLAIN
from ferz.language.tape import Tape, foreign

F = TypeVar("F", bound=Callable[..., Any])
Axis = int | tuple[int, ...] | None


class Expression:
    """An integer that depends on variables, or an array of them.

    It takes `+ - * // % **`, `abs` and comparisons, with Python's meaning. An array also takes `@`
    and many of numpy's functions, and indexes, slices and broadcasts as numpy's do; an index may be
    an expression. As with numpy's arrays, the type does not tell the shape. docs/language.md has
    the rules.

    >>> x = ferz.Model().int_var("x", 0, 9, shape=(2, 3))
    >>> x.shape, x.ndim, x.size, x.T.shape, x.flat.shape
    ((2, 3), 2, 6, (3, 2), (6,))
    >>> x[0] @ [1, 2, 3] <= 10
    x[0, 0] + 2*x[0, 1] + 3*x[0, 2] <= 10
    """

    __slots__ = ("depth", "tape")
    # How numpy's functions work on expressions. The module `protocols` provides them.
    __array_ufunc__: ClassVar[Callable[..., Any]]
    __array_function__: ClassVar[Callable[..., Any]]
    # How a scalar that meets an array or a list becomes an array. The module of arrays provides it.
    _promote: ClassVar[Callable[[Any], Any]]

    tape: Tape | None
    depth: int

    if TYPE_CHECKING:
        # Scalars and arrays each have their own of these,
        def __add__(self, other: Operand) -> Expression: ...
        def __radd__(self, other: Operand) -> Expression: ...
        def __sub__(self, other: Operand) -> Expression: ...
        def __mul__(self, other: Operand) -> Expression: ...
        def __rmul__(self, other: Operand) -> Expression: ...
        def __neg__(self) -> Expression: ...
        def against_zero(self, op: Op, left: Any, form: int) -> Condition: ...
        def apply(self, op: Op, *operands: Operand) -> Expression: ...

        # and only arrays have these.
        @property
        def shape(self) -> tuple[int, ...]: ...
        @property
        def ndim(self) -> int: ...
        @property
        def size(self) -> int: ...
        @property
        def flat(self) -> Self: ...
        @property
        def T(self) -> Self: ...
        def __len__(self) -> int: ...
        def __iter__(self) -> Iterator[Self]: ...
        def __getitem__(self, index: Any) -> Self: ...
        def __matmul__(self, other: Operand) -> Expression: ...
        def __rmatmul__(self, other: Operand) -> Expression: ...
        def rearranged(self, move: Callable[[Ints], Ints]) -> Self: ...
        def reshape(self, *shape: int | Sequence[int]) -> Self: ...
        def transpose(self, *axes: int | Sequence[int]) -> Self: ...
        def diagonal(self, offset: int = 0) -> Self: ...
        def ravel(self) -> Self: ...
        def tolist(self) -> list[Any]: ...
        def flatten(self) -> Self: ...
        def sum(self, axis: Axis = None) -> Expression: ...
        def prod(self, axis: Axis = None) -> Expression: ...
        def cumsum(self, axis: int | None = None) -> Expression: ...
        def dot(self, other: Operand) -> Expression: ...
        def min(self, axis: Axis = None) -> Expression: ...
        def max(self, axis: Axis = None) -> Expression: ...

    def __pos__(self) -> Self:
        return self

    def __rsub__(self, other: Operand) -> Expression:
        return -self + other

    def __floordiv__(self, other: Operand) -> Expression:
        return self.apply(Op.DIV, self, other)

    def __rfloordiv__(self, other: Operand) -> Expression:
        return self.apply(Op.DIV, other, self)

    def __mod__(self, other: Operand) -> Expression:
        return self.apply(Op.MOD, self, other)

    def __rmod__(self, other: Operand) -> Expression:
        return self.apply(Op.MOD, other, self)

    def __abs__(self) -> Expression:
        return self.apply(Op.ABS, self)

    def __pow__(self, exponent: Operand) -> Expression:
        if isinstance(exponent, Expression) or np.iterable(exponent):
            return self.apply(Op.POW, self, exponent)
        exponent = whole_number(exponent, "an exponent", 0)
        if exponent < 2:
            return self if exponent else 0 * self + 1
        root = self ** (exponent // 2)
        return root * root * self if exponent % 2 else root * root

    def __rpow__(self, base: Operand) -> Expression:
        return self.apply(Op.POW, base, self)

    def __le__(self, other: Operand) -> Condition:
        return (self - other).against_zero(Op.LE, self, PLAIN)

    def __lt__(self, other: Operand) -> Condition:
        return (self - other + 1).against_zero(Op.LE, self, LESS)

    def __ge__(self, other: Operand) -> Condition:
        return (-self + other).against_zero(Op.LE, self, AT_LEAST)

    def __gt__(self, other: Operand) -> Condition:
        return (-self + other + 1).against_zero(Op.LE, self, GREATER)

    def __eq__(self, other: Operand) -> Condition:  # type: ignore[override]
        return (self - other).against_zero(Op.EQ, self, PLAIN)

    def __ne__(self, other: Operand) -> Condition:  # type: ignore[override]
        return (self - other).against_zero(Op.NE, self, PLAIN)

    def isin(self, values: Iterable[Operand]) -> Condition:
        """Whether this is one of the values, which may be expressions. It stands for `in`.

        >>> m = ferz.Model()
        >>> x = m.int_var("x", 0, 4)
        >>> m.add(~x.isin([1, 2]))
        >>> ferz.possible_values(m)[x]
        [0, 3, 4]
        """
        if isinstance(values, range) and values and abs(values.step) == 1:
            least, most = sorted((values[0], values[-1]))
            return (self >= least) & (self <= most)
        if isinstance(values, str) or not np.iterable(values):
            raise InputError(f"isin() takes a list or a set of values, not {values!r}")
        check_listed(values, "listed values")
        found: Condition = Expression._promote(self).among(list(values))
        return found

    def __bool__(self) -> NoReturn:
        raise InputError(
            f"{self!r} has no truth value until the model is solved. Write `(x < y) & (y < z)` for "
            "`x < y < z`; `&`, `|` and `~` for `and`, `or` and `not`, with brackets round each "
            "comparison; `x.isin([1, 2])` for `x in [1, 2]`; `a.implies(b)` for `if`; "
            "and ferz.any, all, minimum, maximum and array for Python's own and np.array"
        )

    def __hash__(self) -> int:
        raise NotANumberError(
            f"{self!r} has no value until the model is solved, so it cannot be looked up in a set "
            "or a dict, nor be a key. Write `x.isin({1, 2})` for `x in {1, 2}`, `~x.isin(...)` for "
            "`not in`, ferz.element(values, x) for `values[x]`, and ferz.all_different for a set"
        )

    if not TYPE_CHECKING:

        def _refuse_logic(self, *_):
            raise not_boolean(self)

        __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _refuse_logic
        __invert__ = implies = _refuse_logic

    def __truediv__(self, other: Never) -> NoReturn:
        raise InputError(f"cannot divide {self!r} with `/`; write `//`, which rounds down")

    __rtruediv__ = __truediv__

    def __index__(self) -> NoReturn:
        raise NotANumberError(
            f"{self!r} has no value until the model is solved. To index a list or a numpy array "
            "by it, write ferz.element(values, index)"
        )


class Condition(Expression):
    """A Boolean expression, or an array of them. In arithmetic it counts as 0 or 1.

    Write `&`, `|`, `^` and `~` for and, or, exclusive or and not, with brackets round each
    comparison. Every constraint is a condition, so it can be negated or implied.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 5)
    >>> m.add((x < 2) | ~(x < 5))
    >>> ferz.possible_values(m)[x]
    [0, 1, 5]
    """

    __slots__ = ()

    if TYPE_CHECKING:
        # Scalars and arrays each have their own of these,
        def __invert__(self) -> Condition: ...
        def gate(self, op: Op, other: Conditions, spelling: int = 0) -> Condition: ...

        # and only arrays have these.
        def any(self, axis: Axis = None) -> Condition: ...
        def all(self, axis: Axis = None) -> Condition: ...

    def __and__(self, other: Conditions) -> Condition:
        return self.gate(Op.AND, other)

    def __or__(self, other: Conditions) -> Condition:
        return self.gate(Op.OR, other)

    def __xor__(self, other: Conditions) -> Condition:
        return self.gate(Op.XOR, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def implies(self, other: Conditions) -> Condition:
        """If this holds, so does the other.

        >>> m = ferz.Model()
        >>> x = m.int_var("x", 0, 5)
        >>> m.add((x > 1).implies(x % 2 == 0))
        >>> ferz.possible_values(m)[x]
        [0, 1, 2, 4]
        """
        return (~self).gate(Op.OR, other, IMPLIES)


# Whole numbers; expressions or whole numbers; Boolean ones. Each may be one, an array, or lists.
Whole = int | np.integer[Any] | np.bool_
Numbers: TypeAlias = Whole | Ints | Iterable["Numbers"]
Operand: TypeAlias = Expression | Whole | Ints | Iterable["Operand"]
Truth = Condition | bool | np.bool_ | NDArray[np.bool_]
# The depth is bounded, since any expression would pass for lists without end.
Conditions = Truth | Iterable[Truth | Iterable[Truth | Iterable[Truth]]]


class Unfinished:
    """A step on the way to an expression. Python would quietly call it unequal to everything."""

    __slots__ = ()

    def advice(self) -> str:
        raise NotImplementedError

    def _refuse(self, *_: Any) -> NoReturn:
        raise NotANumberError(self.advice())

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __hash__ = _refuse


class _Uncalled(Unfinished, partial[Any]):
    def advice(self) -> str:
        return f"`.{self.func.__name__}` is a method; call it: `.{self.func.__name__}()`"


def method(function: F) -> F:
    """For a method that may take no argument, so that its brackets are easily forgotten."""

    @wraps(function)
    def bound(self: Any) -> _Uncalled:
        uncalled = _Uncalled(function, self)
        uncalled.__doc__ = function.__doc__
        return uncalled

    return cast(F, property(bound))


def shared_tape(left: Expression, right: Expression) -> Tape | None:
    if left.tape is None:
        return right.tape
    if right.tape is not None and right.tape is not left.tape:
        raise foreign(repr(right))
    return left.tape


def common(parts: Sequence[Expression]) -> tuple[Tape | None, int]:
    """The tape and the greatest depth of some expressions."""
    tape, depth = None, 0
    for part in parts:
        if part.tape is not tape and part.tape is not None:
            if tape is not None:
                raise foreign(repr(part))
            tape = part.tape
        if part.depth > depth:
            depth = part.depth
    return tape, depth


def not_boolean(value: object) -> InputError:
    return InputError(
        f"{value!r} is not Boolean. Compare it, as in `x != 0`, and put brackets round each "
        "comparison: `(x == 1) | (y == 2)`"
    )

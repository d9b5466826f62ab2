"""What scalar and array expressions share: their model, and the mistakes that they refuse."""

from collections.abc import Sequence
from typing import Any, NoReturn

from ferz.core.errors import InputError, NotANumberError
from ferz.core.limits import whole_number
from ferz.core.tape import Tape, foreign


class Expression:
    __slots__ = ("depth", "tape")
    # Makes numpy hand `array + expression` over to us.
    __array_ufunc__ = None

    tape: Tape | None
    depth: int

    def __bool__(self) -> NoReturn:
        raise InputError(
            f"{self!r} has no truth value until the model is solved. Write `(x < y) & (y < z)` for "
            "`x < y < z`; `&`, `|` and `~` for `and`, `or` and `not`, with brackets round each "
            "comparison; `(x == 1) | (x == 2)` for `x in [1, 2]`; `a.implies(b)` for `if`; "
            "ferz.any, all, minimum and maximum for Python's own; and ferz.array and if_then_else "
            "for np.array and np.where"
        )

    def __truediv__(self, other: Any) -> NoReturn:
        raise InputError(f"cannot divide {self!r} with `/`; write `//`, which rounds down")

    __rtruediv__ = __truediv__

    def __index__(self) -> NoReturn:
        raise NotANumberError(
            f"{self!r} has no value until the model is solved. To index a list or a numpy array "
            "by it, write ferz.element(values, index)"
        )

    def __rpow__(self, base: Any) -> NoReturn:
        raise InputError(
            f"an exponent must be a constant; for {base}**k use ferz.element on the powers"
        )

    def __pow__(self: Any, exponent: Any) -> Any:
        exponent = whole_number(exponent, "an exponent", 0)
        if exponent < 2:
            return self if exponent else 0 * self + 1
        root = self ** (exponent // 2)
        return root * root * self if exponent % 2 else root * root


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

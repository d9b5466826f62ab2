"""Checking the names, shapes and bounds that variables are declared with."""

import math
from typing import Any

import numpy as np

from ferz.core.declarations import Bound, as_bound
from ferz.core.errors import InputError
from ferz.core.limits import MAX_VARIABLES, check_size, whole_number
from ferz.language.functions import whole_numbers

Shape = int | tuple[int, ...]


def values_label(name: str) -> str:
    """Of the constraint that keeps a variable to its listed values."""
    return f"the values of {name}"


def lengths(name: str, shape: Shape) -> tuple[int, ...]:
    given = shape if isinstance(shape, tuple | list) else (shape,)
    return tuple(whole_number(each, f"the shape of {name!r}", 0) for each in given)


def by_element(name: str, lo: Any, hi: Any, shape: Shape) -> tuple[tuple[int, ...], Bound, Bound]:
    lo, hi = (whole_numbers(each, f"the bounds of {name!r}") for each in (lo, hi))
    shape = lengths(name, shape)
    check_size(math.prod(shape), MAX_VARIABLES, "variables")
    try:
        shape = shape or np.broadcast_shapes(lo.shape, hi.shape)
        lo, hi = np.broadcast_to(lo, shape), np.broadcast_to(hi, shape)
    except ValueError:
        wanted = f"the shape {shape}" if shape else "each other"
        raise InputError(
            f"the bounds of {name!r} have the shapes {lo.shape} and {hi.shape}, "
            f"which do not fit {wanted}"
        ) from None
    check_size(lo.size, MAX_VARIABLES, "variables")
    for index in np.argwhere(lo > hi)[:1].tolist():
        at = tuple(index)
        raise InputError(
            f"the upper bound of {name}{index} must be at least {lo[at]}, not {hi[at]}"
        )
    return shape, as_bound(lo), as_bound(hi)


def check_name(name: Any) -> None:
    if not isinstance(name, str) or not name:
        raise InputError(f"a variable's name comes first, and must be some text, not {name!r}")

"""From the ways of writing a symmetry to its permutation of (variable, value) pairs."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ferz.core.declarations import Declaration, bounds_of
from ferz.core.errors import InputError
from ferz.core.ragged import Ints, ints
from ferz.core.symmetry import Pairs, Symmetry, every_pair
from ferz.language.arrays import as_array
from ferz.language.tape import Tape, declared_atoms, foreign

PairMap = Callable[[Any, int], tuple[Any, int]]


def declared_symmetry(
    tape: Tape,
    declarations: list[Declaration],
    variables: Any,
    images: Any,
    values: Mapping[int, int] | None,
    pairs: PairMap | None,
    name: str,
    proposed: bool,
) -> Symmetry:
    if pairs is not None and (images is not None or values is not None):
        raise InputError("a symmetry takes pairs= alone, or else images and values=")
    if values is not None and not isinstance(values, Mapping):
        raise InputError(f"values= takes a dict from old values to new, not {values!r}")
    atoms, (lo, hi) = declared_atoms(declarations), bounds_of(declarations)

    def affine(expressions: Any) -> tuple[Ints, Ints, Ints]:
        """The column, sign and shift of each element."""
        array = as_array(expressions)
        if array.tape is not tape and array.tape is not None:
            raise foreign(repr(array))
        rows = array.rows()
        rows = rows.flipped(rows.refs & 1 == 1)
        if (
            (rows.sizes != 1).any()
            or (np.abs(rows.coefs) != 1).any()
            or not np.isin(rows.refs >> 1, atoms).all()
        ):
            raise InputError(
                f"a symmetry takes variables, or ones like `~b` and `7 - x`, not {array!r}"
            )
        return np.searchsorted(atoms, rows.refs >> 1), rows.coefs, rows.constants

    shape, (own, signs, shifts) = as_array(variables).shape, affine(variables)
    if (signs != 1).any() or shifts.any():
        raise InputError(
            f"a symmetry takes the variables first, and their images second: {variables!r}"
        )
    if images is not None and as_array(images).shape != shape:
        raise InputError(f"variables of shape {shape} need images of that shape")
    read, signs, shifts = affine(variables if images is None else images)
    sources = every_pair(read, lo[read], hi[read])
    position = np.arange(len(read)).repeat(hi[read] - lo[read] + 1)
    targets = np.column_stack([own[position], signs[position] * sources[:, 1] + shifts[position]])
    if values is not None:
        targets[:, 1] = [values.get(each, each) for each in targets[:, 1].tolist()]
    if pairs is not None:
        indices = [each[0] if len(each) == 1 else each for each in np.ndindex(shape)]
        column_at = dict(zip(indices, own.tolist(), strict=True))
        mapped = [
            pairs(indices[at], value)
            for at, value in zip(position, sources[:, 1].tolist(), strict=True)
        ]
        if not all(isinstance(each, tuple) and len(each) == 2 for each in mapped):
            raise InputError("the function in pairs= must return (index, value)")
        targets = ints([(column_at.get(index, -1), value) for index, value in mapped]).reshape(
            -1, 2
        )
    symmetry = Symmetry(sources, targets, name, proposed)
    Pairs(lo, hi, [symmetry]).permutation(symmetry)
    return symmetry

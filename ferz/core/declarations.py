"""Declared variables: their bounds, and the names of their elements and slices."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ferz.core.ragged import Ints, ints

# One for all elements, or else one for each in flat order, and not all alike.
Bound = int | tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Declaration:
    """One variable, or an array of them on consecutive atoms."""

    name: str
    shape: tuple[int, ...]
    lo: Bound
    hi: Bound
    boolean: bool
    first: int
    size: int

    @property
    def hull(self) -> tuple[int, int]:
        """The least and the greatest value of any element."""
        return int(np.min(self.lo)), int(np.max(self.hi))

    @property
    def is_uniform(self) -> bool:
        return isinstance(self.lo, int) and isinstance(self.hi, int)

    def __str__(self) -> str:
        values = "Boolean" if self.boolean else "{}..{}".format(*self.hull)
        shape = f", shape {self.shape}" if self.shape else ""
        return f"{self.name}: {values}{shape}" + ", with bounds by element" * (not self.is_uniform)

    def moved(self, first: int) -> "Declaration":
        if first == self.first:
            return self
        return Declaration(self.name, self.shape, self.lo, self.hi, self.boolean, first, self.size)


def as_bound(values: Ints) -> Bound:
    """From the bound of each element."""
    flat = values.ravel()
    return tuple(flat.tolist()) if (flat != flat[:1]).any() else int(flat[:1].sum())


def bounds_of(declarations: Sequence[Declaration]) -> Ints:
    """A row of lower bounds and one of upper bounds, with a column for each variable."""
    sizes = ints([each.size for each in declarations])
    ends = ints([(each.lo, each.hi) if each.is_uniform else (0, 0) for each in declarations])
    bounds = ends.reshape(-1, 2).T.repeat(sizes, axis=1)
    for each, last in zip(declarations, sizes.cumsum().tolist(), strict=True):
        if not each.is_uniform:
            bounds[0, last - each.size : last], bounds[1, last - each.size : last] = (
                each.lo,
                each.hi,
            )
    return bounds


def _holding(declarations: Sequence[Declaration], atom: int) -> Declaration | None:
    after = bisect_right(declarations, atom, key=lambda each: each.first)
    found = declarations[after - 1] if after else None
    return found if found and atom < found.first + found.size else None


def name_among(declarations: Sequence[Declaration], atom: int) -> str | None:
    """The name of the variable on an atom, if there is one."""
    if not (found := _holding(declarations, atom)):
        return None
    index = ", ".join(map(str, np.unravel_index(atom - found.first, found.shape)))
    return f"{found.name}[{index}]" if found.shape else found.name


def slice_among(declarations: Sequence[Declaration], atoms: Ints) -> tuple[str, int] | None:
    """If several atoms are a slice of an array in its own order: its name, and its dimensions."""
    found = _holding(declarations, int(atoms[0])) if len(atoms) > 1 else None
    if not found or atoms[-1] >= found.first + found.size or (np.diff(atoms) <= 0).any():
        return None
    indices = np.array(np.unravel_index(atoms - found.first, found.shape))
    starts, stops = indices.min(axis=1), indices.max(axis=1) + 1
    if np.prod(stops - starts) != len(atoms):
        return None
    parts = [
        ":" if stop - start == side else f"{start}" if stop - start == 1 else f"{start}:{stop}"
        for start, stop, side in zip(starts, stops, found.shape, strict=True)
    ]
    index = ", ".join(parts).rstrip(":, ")
    return found.name + f"[{index}]" * bool(index), sum(":" in each for each in parts)

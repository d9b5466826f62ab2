"""Symmetries: permutations of (variable, value) pairs, and the groups that they generate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.errors import InputError, VerificationError
from ferz.core.limits import check_size
from ferz.core.ragged import Ints, Mask, owners_of, ranges
from ferz.core.statement import Statement

MAX_PAIRS = 5_000_000
MAX_ORDER = 50_000
MAX_GROUP_ENTRIES = 50_000_000


@dataclass(frozen=True, slots=True, eq=False)
class Symmetry:
    """Where a solution has `sources[i]`, its image has `targets[i]`. Both are (column, value).

    Each lists every value of the variables that it mentions, once.
    """

    sources: Ints
    targets: Ints
    name: str
    # One that a puzzle proposes is dropped if false. One that the user declared is an error.
    proposed: bool = False


def every_pair(columns: Ints, lo: Ints, hi: Ints) -> Ints:
    """Each value of each column, given the bounds of those columns."""
    check_size((hi - lo + 1).sum(dtype=float), MAX_PAIRS, "(variable, value) pairs for a symmetry")
    values = ranges(lo, hi - lo + 1)
    return np.column_stack([columns[owners_of(values.starts)], values.items])


class Pairs:
    """Numbers the values of the variables that some symmetries move."""

    def __init__(self, lo: Ints, hi: Ints, symmetries: Sequence[Symmetry]) -> None:
        """The bounds are by column."""
        self.columns = np.unique(np.concatenate([each.sources[:, 0] for each in symmetries]))
        if len(self.columns) and not 0 <= self.columns[0] <= self.columns[-1] < len(lo):
            raise InputError("a symmetry names a variable that does not exist")
        self._lo, self._hi = lo, hi
        self.pairs = every_pair(self.columns, lo[self.columns], hi[self.columns])
        self.firsts = np.searchsorted(self.pairs[:, 0], self.columns)
        self._offsets = np.zeros(len(lo), np.int64)
        self._offsets[self.columns] = self.firsts - lo[self.columns]

    @staticmethod
    def of(statement: Statement, symmetries: Sequence[Symmetry]) -> "Pairs":
        own = slice(1, statement.declared + 1)
        return Pairs(statement.lo[own], statement.hi[own], symmetries)

    def permutation(self, symmetry: Symmetry) -> Ints:
        """For each pair of the image, the pair that it comes from."""
        numbers = []
        for columns, values in (symmetry.sources.T, symmetry.targets.T):
            known = np.isin(columns, self.columns).all()
            if not known or ((values < self._lo[columns]) | (values > self._hi[columns])).any():
                raise InputError(f"{symmetry.name} leads outside the variables or their bounds")
            numbers.append(self._offsets[columns] + values)
        sources, targets = numbers
        if not np.array_equal(np.unique(sources), np.sort(targets)) or len(sources) != len(targets):
            raise InputError(f"{symmetry.name} is not a permutation of the variables and values")
        permutation = np.arange(len(self.pairs))
        permutation[targets] = sources
        return permutation

    def plain_sources(self, permutation: Ints) -> Ints | None:
        """The column that each of `columns` is copied from, if that is all that happens."""
        before = self.pairs[permutation]
        sources: Ints = before[self.firsts, 0]
        whole = (before[:, 0] == sources[np.searchsorted(self.columns, self.pairs[:, 0])]).all()
        return sources if whole and (before[:, 1] == self.pairs[:, 1]).all() else None

    def image(self, permutation: Ints, solutions: Ints) -> Ints:
        if (sources := self.plain_sources(permutation)) is not None:
            every = np.arange(solutions.shape[1])
            every[self.columns] = sources
            return solutions.take(every, axis=1)
        images = solutions.copy()
        held = solutions[:, self.columns] + self._offsets[self.columns]
        after = self.pairs[np.sort(permutation.argsort()[held], axis=1)]
        if (after[..., 0] != self.columns).any():
            raise VerificationError("a symmetry gives one variable two values")
        images[:, self.columns] = after[..., 1]
        return images

    def keeps(self, permutation: Ints, over: Ints) -> bool:
        counted = np.isin(self.pairs[:, 0], over)
        return bool((counted[permutation] == counted).all())


class Group:
    """Every product of the generators, the identity first. Solutions differ only on `over`."""

    def __init__(self, pairs: Pairs, over: Ints) -> None:
        self.pairs, self.over = pairs, over
        self.generators: list[Symmetry] = []
        self.elements = [np.arange(len(pairs.pairs))]
        self._generating: list[Ints] = []
        self._known = {self.elements[0].tobytes()}

    def __contains__(self, symmetry: Symmetry) -> bool:
        return self.pairs.permutation(symmetry).tobytes() in self._known

    def extend(self, symmetry: Symmetry, deadline: Deadline) -> None:
        """Add a generator. If the group would be too large, this raises and changes nothing."""
        generating = [*self._generating, self.pairs.permutation(symmetry)]
        elements, known = self.elements.copy(), self._known.copy()
        for element in elements:
            deadline.check()
            check_size(len(elements), MAX_ORDER, "symmetries")
            check_size(
                len(elements) * len(element), MAX_GROUP_ENTRIES, "entries for the symmetries"
            )
            for product in (element[each] for each in generating):
                if product.tobytes() not in known:
                    known.add(product.tobytes())
                    elements.append(product)
        self.generators.append(symmetry)
        self._generating, self.elements, self._known = generating, elements, known

    def orbits(self, solutions: Ints, deadline: Deadline) -> Iterator[tuple[Ints, Mask]]:
        """The classes whose least member is among the solutions, a few at a time.

        Gives the images by class and element, and marks those that differ from all before them.
        """
        step = 1 + (1 << 22) // (len(self.elements) * (1 + solutions.shape[1]))
        for first in range(0, len(solutions), step):
            part = np.ascontiguousarray(solutions[first : first + step])
            images = np.empty((len(part), len(self.elements), part.shape[1]), part.dtype)
            for at, element in enumerate(self.elements):
                deadline.check()
                images[:, at] = self.pairs.image(element, part)
            keys = _sort_keys(images.take(self.over, axis=2))
            least = (keys >= keys[:, :1]).all(axis=1)
            images, keys = images[least], keys[least]
            order = keys.argsort(axis=1, kind="stable")
            ordered, distinct = np.take_along_axis(keys, order, 1), np.ones(keys.shape, bool)
            np.put_along_axis(distinct, order[:, 1:], ordered[:, 1:] != ordered[:, :-1], 1)
            yield images, distinct


def _sort_keys(values: Ints) -> Ints:
    """Byte strings that compare as the last axis does, read from the left."""
    size = values.dtype.itemsize
    unsigned = values.astype(f"u{size}") ^ np.array(1 << 8 * size - 1, f"u{size}")
    keys: Ints = np.ascontiguousarray(unsigned, f">u{size}").view(f"S{size * values.shape[-1]}")
    return keys[..., 0]

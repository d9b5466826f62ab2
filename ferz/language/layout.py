"""The shape of an array of expressions: indexing, slicing and rearranging, which write no node.

An array is a numpy array of `cells`, each a number that stands for an element. Rearranging is done
by numpy on the cells, so it has numpy's meaning and cost.
"""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from ferz.core.errors import BadIndexError, InputError
from ferz.core.notation import few
from ferz.core.ragged import Ints, ints
from ferz.core.rows import Rows
from ferz.language.expression import Expression, method
from ferz.language.folding import constant_rows
from ferz.language.scalars import Int
from ferz.language.tape import notation_of


class _Token:
    __slots__ = ("cell",)

    def __init__(self, cell: int) -> None:
        self.cell = cell


class Layout(Expression):
    __slots__ = ("cells", "scalars")

    cells: Ints
    # The scalar made for each cell, shared by all views, so that `x[0]` is always one object.
    scalars: dict[int, Int]

    def rows(self) -> Rows:
        """The elements in flat order."""
        raise NotImplementedError

    def _view(self, cells: Ints) -> Self:
        raise NotImplementedError

    def _new_scalar(self, cell: int) -> Int:
        raise NotImplementedError

    def element(self, index: Any) -> Any:
        """Indexing where the index may hold expressions."""
        raise NotImplementedError

    def _scalar(self, cell: int) -> Int:
        scalar = self.scalars.get(cell)
        if scalar is None:
            scalar = self.scalars[cell] = self._new_scalar(cell)
        return scalar

    def unwrapped(self) -> Any:
        """The array, or its one element if it has no axes."""
        return self if self.cells.ndim else self._scalar(int(self.cells))

    def constants(self) -> Ints:
        """The values of an array that depends on no variable."""
        return constant_rows(self.rows()).reshape(self.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis of an array."""
        return self.cells.shape

    @property
    def ndim(self) -> int:
        """The number of axes of an array."""
        return self.cells.ndim

    @property
    def size(self) -> int:
        """The number of elements of an array."""
        return self.cells.size

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator[Any]:
        if self.cells.ndim == 1:
            return map(self._scalar, self.cells.tolist())
        return map(self._view, self.cells)

    @property
    def flat(self) -> Self:
        """The same as `ravel()`."""
        return self.ravel()

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not int:
            for part in index if type(index) is tuple else (index,):
                if isinstance(part, Expression):
                    return self.element(index)
        try:
            cells = self.cells[index]
        except (IndexError, TypeError, ValueError) as error:
            raise BadIndexError(f"cannot index shape {self.shape} by {index!r}: {error}") from None
        return self._view(cells) if cells.ndim else self._scalar(int(cells))

    def rearranged(self, move: Callable[[Ints], Ints]) -> Self:
        """The elements as a numpy function that only moves them leaves them, such as `np.rot90`.

        >>> x = ferz.Model().int_var("x", 0, 9, shape=3)
        >>> x.rearranged(lambda cells: np.roll(cells, 1))
        [x[2], x[0], x[1]]
        """

        def checked(cells: Ints) -> Ints:
            """The function gets tokens that it can neither compute with, order nor make up."""
            try:
                tokens = np.asarray(move(np.vectorize(_Token, [object])(cells)))
                return ints([each.cell for each in tokens.flat]).reshape(tokens.shape)
            except (TypeError, AttributeError) as error:
                raise InputError(
                    "rearranged() takes a function that only moves elements, such as np.rot90, "
                    "not one that sorts, computes or fills in"
                ) from error

        return self.moved(checked)

    def moved(self, move: Callable[[Ints], Ints]) -> Self:
        try:
            return self._view(move(self.cells))
        except ValueError as error:
            raise InputError(f"cannot rearrange shape {self.shape}: {error}") from None

    @method
    def reshape(self, *shape: Any) -> Self:
        """The same elements in another shape.

        >>> ferz.Model().int_var("x", 0, 9, shape=4).reshape(2, 2)[1]
        [x[2], x[3]]
        """
        return self.moved(lambda cells: cells.reshape(*shape))

    @method
    def transpose(self, *axes: Any) -> Self:
        """The array with its axes reversed, or in the order given.

        >>> ferz.Model().int_var("x", 0, 9, shape=(2, 2)).transpose()[0]
        [x[0, 0], x[1, 0]]
        """
        return self.moved(lambda cells: cells.transpose(*axes))

    @method
    def diagonal(self, offset: int = 0) -> Self:
        """A diagonal of a matrix, `offset` places above the main one.

        >>> ferz.Model().int_var("x", 0, 9, shape=(3, 3)).diagonal(1)
        [x[0, 1], x[1, 2]]
        """
        return self.moved(lambda cells: cells.diagonal(offset))

    @method
    def ravel(self) -> Self:
        """The elements along one axis, row by row. `ravel` and `flatten` are the same.

        >>> ferz.Model().int_var("x", 0, 9, shape=(2, 2)).ravel()
        [x[0, 0], x[0, 1], x[1, 0], x[1, 1]]
        """
        return self._view(self.cells.ravel())

    flatten = ravel

    @method
    def tolist(self) -> list[Any]:
        """The elements as nested lists.

        >>> ferz.Model().int_var("x", 0, 9, shape=(2, 2)).tolist()
        [[x[0, 0], x[0, 1]], [x[1, 0], x[1, 1]]]
        """
        return [each.tolist() if self.ndim > 1 else each for each in self]

    @property
    def T(self) -> Self:
        """The same as `transpose()`."""
        return self.transpose()

    def __repr__(self) -> str:
        notation, rows = notation_of(self.tape), self.ravel()[:9].rows()
        elements = few(notation.row(rows, at) for at in range(len(rows)))
        return f"[{elements}]" if self.ndim == 1 else f"[{elements}] of shape {self.shape}"

"""For a constraint that comes to some comparisons, all of which must hold.

One function gives them, and from it come the decompositions and the linear facts. It makes their
literals through a `Reading`, which is of the normal form or of the facts' columns.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ferz.core.errors import TooLargeError
from ferz.core.limits import PIECE, check_size
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.operations import NO_DATA, Block, Op
from ferz.core.ragged import Ints, Ragged, by_size, ints, owners_of, ranges
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.lowering.builder import FormBuilder


class Part(NamedTuple):
    """Rows that stand in a relation to zero. Each of the nodes has as many, in turn."""

    relation: Op
    nodes: Ints
    rows: Rows


class _InForm:
    def __init__(self, form: FormBuilder) -> None:
        self._form, self.recipe, self.bounds = form, form.recipe, form.bounds

    def takes(self, rows: Rows, values: Ints) -> Ints:
        """The literal for each row being each value."""
        return self._form.equals(self._form.views(rows), values)

    def are_zero(self, rows: Rows) -> Ints:
        return self._form.comparison(Op.EQ, rows)

    def earlier(self, literals: Ints) -> Rows:
        """For each entry of a matrix: above 0 if one before it in its row is true, and else 0."""
        return Rows.of_refs(self._form.any_before(literals).ravel())


class InFacts:
    """Like `_InForm`. Where the columns will not do, it raises `TooLargeError`."""

    def __init__(self, relaxation: Relaxation) -> None:
        self._relaxation, self.recipe = relaxation, relaxation.recipe

    def bounds(self, rows: Rows) -> tuple[Ints, Ints]:
        return rows.bounds(self._relaxation.lo, self._relaxation.hi)

    def takes(self, rows: Rows, values: Ints) -> Ints:
        check_size(len(rows) * len(values), self.recipe.relaxed_values_in_all, "columns")
        each = Block(Op.EQ, np.arange(len(rows)), np.arange(len(rows) + 1), rows, NO_DATA)
        self._relaxation.give_columns(each)
        varying, literals, taken = self._relaxation.by_value(each)
        if len(varying) < np.count_nonzero(rows.sizes):
            raise TooLargeError("an operand has no columns for its values")
        found = np.where(
            (rows.constants[:, None] == values) & (rows.sizes == 0)[:, None], TRUE, FALSE
        )
        listed, order = np.isin(taken, values), values.argsort()
        places = order[values[order].searchsorted(taken[listed])]
        found[varying.atoms[owners_of(literals.starts)[listed]], places] = literals.items[listed]
        return found

    def are_zero(self, rows: Rows) -> Ints:
        raise TooLargeError("a comparison has no column")

    def earlier(self, literals: Ints) -> Rows:
        check_size(literals.size * literals.shape[1], PIECE, "terms")
        places = np.indices(literals.shape)[1].ravel()
        at = ranges(np.arange(literals.size) - places, places)
        return Rows.of_sums(at.holding(literals.ravel()[at.items]))


Reading = _InForm | InFacts


def falls(block: Block) -> Iterator[tuple[Ints, Rows]]:
    """The nodes of each size, and each of their rows but the last less the next."""
    for nodes, at in by_size(block.starts):
        yield nodes, block.rows.take(at[:, :-1].ravel()) - block.rows.take(at[:, 1:].ravel())


def conjunction(parts: Callable[[Reading, Block], Iterable[Part]]) -> dict[str, Any]:
    """The fields `require`, `define`, `facts` and `ties` of an `Operation`."""

    def require(form: FormBuilder, block: Block) -> None:
        for part in parts(_InForm(form), block):
            form.hold(part.relation, part.rows)

    def define(form: FormBuilder, block: Block) -> Ints:
        literals, owners = [ints([])], [ints([])]
        for part in parts(_InForm(form), block):
            literals.append(form.comparison(part.relation, part.rows))
            owners.append(_owners(part))
        by_node = Ragged.grouped(np.concatenate(literals), np.concatenate(owners), len(block))
        return form.all_of(by_node)

    def facts(relaxation: Relaxation, block: Block) -> list[NamedRows]:
        required, found, first = relaxation.required(block), [], 0
        with suppress(TooLargeError):
            for part in parts(InFacts(relaxation), required) if len(required) else ():
                atoms, numbers = required.atoms[_owners(part)], first + np.arange(len(part.rows))
                found.append(NamedRows("part", atoms, numbers, part.rows, part.relation is Op.EQ))
                first += len(part.rows)
            relaxation.only(block, required)
            return found
        relaxation.exact = False
        return found

    return {"require": require, "define": define, "facts": facts, "ties": lambda *_: ()}


def _owners(part: Part) -> Ints:
    return part.nodes.repeat(len(part.rows) // len(part.nodes))

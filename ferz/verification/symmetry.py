"""What makes a symmetry safe to use: matching its constraints, or refuting that it fails."""

import math
from collections.abc import Collection, Hashable
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

import numpy as np

from ferz.constraints import exactly_one, lex_less_equal
from ferz.core.deadline import Deadline
from ferz.core.operations import NO_DATA, Block, RowKey
from ferz.core.ragged import Ints
from ferz.core.recipe import DEFAULT, Recipe
from ferz.core.rows import Rows, renumbered
from ferz.core.statement import Statement
from ferz.core.symmetry import Group, Pairs
from ferz.language.arrays import BoolArray, IntArray
from ferz.language.functions import groups
from ferz.language.model import Model
from ferz.language.scalars import Int
from ferz.language.tape import write_nodes

# What stands in for an atom: another atom, a sign and a shift.
Image = tuple[int, int, int]


class Matcher:
    """Gives nodes the same number only if they are the same function of the variables."""

    def __init__(self, statement: Statement, deadline: Deadline) -> None:
        self._statement, self._deadline = statement, deadline
        self._numbers: dict[Hashable, int] = {}
        self._roots = set(self._numbered([(atom, 1, 0) for atom in range(statement.declared + 1)]))

    def unmatched(self, pairs: Pairs, permutation: Ints) -> Ints | None:
        """The constraints that the image of a solution is not sure to meet.

        None if the symmetry is more than a shift or negation of whole variables.
        """
        images = [(atom, 1, 0) for atom in range(self._statement.declared + 1)]
        before, after = pairs.pairs[permutation].tolist(), pairs.pairs.tolist()
        for first, last in pairwise([*pairs.firsts.tolist(), len(after)]):
            source, sign = before[first][0], 1 if before[first] <= before[last - 1] else -1
            shift = after[first][1] - sign * before[first][1]
            if before[first:last] != [
                [source, sign * (value - shift)] for _, value in after[first:last]
            ]:
                return None
            images[after[first][0] + 1] = (source + 1, sign, shift)
        return np.flatnonzero([root not in self._roots for root in self._numbered(images)])

    def _numbered(self, images: list[Image]) -> list[RowKey]:
        """The key of each constraint, when each variable is replaced by its image."""
        for block in self._statement.blocks:
            self._deadline.check()
            rows = _keys(block.rows, images)
            nodes = [rows[first:last] for first, last in pairwise(block.starts.tolist())]
            for each in (block.operation.keys or _ordered_keys)(block, nodes):
                key = block.op, each
                number = self._numbers.setdefault(key, len(self._statement.lo) + len(self._numbers))
                images.append((number, 1, 0))
        return _keys(Rows.of_refs(self._statement.roots), images)


def _keys(rows: Rows, images: list[Image]) -> list[RowKey]:
    """Terms that cancel are kept, since they may have no value."""
    rows = rows.flipped(rows.refs & 1 == 1)
    terms, keys = list(zip((rows.refs >> 1).tolist(), rows.coefs.tolist(), strict=True)), []
    for (first, last), constant in zip(
        pairwise(rows.starts.tolist()), rows.constants.tolist(), strict=True
    ):
        total: dict[int, int] = {}
        for atom, coef in terms[first:last]:
            image, sign, shift = images[atom]
            total[image] = total.get(image, 0) + sign * coef
            constant += shift * coef
        keys.append((tuple(sorted(total.items())), constant))
    return keys


def _ordered_keys(block: Block, nodes: list[list[RowKey]]) -> list[Hashable]:
    data = block.data.shape, block.data.tobytes()
    return [(data, *rows) for rows in nodes]


def variables_of(model: Model, statement: Statement) -> IntArray:
    refs = 2 * np.arange(1, statement.declared + 1)
    return IntArray(model.tape, 0, Rows.of_refs(refs), refs.shape)


def failing(statement: Statement, pairs: Pairs, permutation: Ints, constraints: Ints) -> Model:
    """A model of the solutions that have no image, or one that breaks one of the constraints."""
    model = Model.of(replace(statement, notes=(), objective=None))
    moved = pairs.columns + 1
    refs = _with_copies(model, statement, moved)
    columns, values = pairs.pairs[permutation].T
    given = variables_of(model, statement)[columns] == values
    has_image = exactly_one(groups(given, by=pairs.pairs[:, 0])).all()
    image = IntArray(model.tape, 0, Rows.of_refs(refs[pairs.pairs[:, 0] + 1]), given.shape)
    model.add((has_image & given).implies(image == pairs.pairs[:, 1]))
    model.add(~(has_image & _met(model, statement, refs, constraints).all()))
    return model


def with_image(statement: Statement, pairs: Pairs, permutation: Ints, over: Ints) -> Model:
    """A model of the solutions whose image agrees with some solution on the columns `over`."""
    model = Model.of(replace(statement, notes=(), objective=None))
    counted, sources = np.isin(pairs.columns, over), pairs.plain_sources(permutation)
    moved, others = (
        pairs.columns[counted] + 1,
        np.setdiff1d(np.arange(statement.declared), over) + 1,
    )
    refs = _with_copies(model, statement, np.append(others, moved) if sources is None else others)
    if sources is not None:
        refs[moved] = 2 * (sources[counted] + 1)
    else:
        at = np.isin(pairs.pairs[:, 0], over)
        (columns, values), (targets, taken) = pairs.pairs[permutation[at]].T, pairs.pairs[at].T
        given = variables_of(model, statement)[columns] == values
        image = IntArray(model.tape, 0, Rows.of_refs(refs[moved]), moved.shape)
        model.add(exactly_one(groups(given, by=targets)))
        model.add(image == groups(given * taken, by=targets).sum())
    model.add(_met(model, statement, refs, np.arange(len(statement.roots))))
    return model


def _with_copies(model: Model, statement: Statement, atoms: Ints) -> Ints:
    """A reference for each atom: to a new variable like it for these, and else to itself."""
    refs, taken = 2 * np.arange(len(statement.lo)), set(model.variables)
    names = (name for at in range(2**62) if (name := f"image {at}") not in taken)
    bounds = zip(statement.lo[atoms].tolist(), statement.hi[atoms].tolist(), strict=True)
    refs[atoms] = [cast(Int, model.int_var(next(names), lo, hi)).terms[0] for lo, hi in bounds]
    return refs


def _met(model: Model, statement: Statement, refs: Ints, constraints: Ints) -> BoolArray:
    """Whether each of some constraints holds of the variables that `refs` puts in place."""
    for depth, block in enumerate(statement.blocks, 1):
        rows = block.rows.naming(renumbered(block.rows.refs, refs))
        refs[block.atoms] = write_nodes(model.tape, depth, block.op, block.starts, rows, block.data)
    roots = renumbered(statement.roots[constraints], refs)
    return BoolArray(model.tape, len(statement.blocks), roots)


def with_symmetry_broken(
    statement: Statement,
    group: Group,
    deadline: Deadline,
    recipe: Recipe = DEFAULT,
    joined: Collection[int] = (),
) -> Statement:
    """Add that a solution starts no higher than its images do. Each class keeps its least member.

    Only the first few variables are compared, which is most of the gain for little of the cost.
    The new nodes get blocks of their own, or share the `joined` ones if they are alike.
    """
    blocks = list(statement.blocks)
    for place, block in enumerate(blocks):
        # A tape's new nodes join only a block whose data is the very object NO_DATA.
        joins = place in joined and block.data.shape == NO_DATA.shape
        blocks[place] = replace(block, data=NO_DATA if joins else block.data.view())
    model, pairs = Model.of(replace(statement, blocks=tuple(blocks))), group.pairs
    x, sizes = variables_of(model, statement), np.diff(pairs.firsts, append=len(pairs.pairs))
    room = recipe.symmetry_bits_factor * math.isqrt(len(group.over))
    room = min(recipe.symmetry_bits_most, max(recipe.symmetry_bits_least, room))
    counted = np.isin(pairs.columns, group.over)
    for permutation in group.elements[1 : 1 + recipe.symmetries_broken]:
        deadline.check()
        moved = np.logical_or.reduceat(permutation != group.elements[0], pairs.firsts)
        compared = (moved & counted).nonzero()[0]
        compared = compared[np.log2(sizes[compared]).cumsum() <= room]
        images: Any
        if (sources := pairs.plain_sources(permutation)) is not None:
            images = x[sources[compared]]
        else:
            at = np.isin(pairs.pairs[:, 0], pairs.columns[compared])
            (columns, values), (targets, taken) = pairs.pairs[permutation[at]].T, pairs.pairs[at].T
            images = groups((x[columns] == values) * taken, by=targets).sum()
        model.add(lex_less_equal(x[pairs.columns[compared]], images))
    return model.statement(deadline, recipe)

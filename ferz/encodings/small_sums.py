"""Generalised totalizers for small sums, written for many rows at once whatever their numbers.

A schedule has thousands of sums that all differ, and a template for each would take longer than
the search. Each row is at most zero, or equal to it, where its guard is true, and its variables
are not fixed.
"""

from collections.abc import Callable

import numpy as np

from ferz.core.ragged import (
    Ints,
    Mask,
    by_size,
    fold,
    owners_of,
    pieces,
    places_of,
    ranges,
    starts_of,
)
from ferz.core.rows import Rows
from ferz.encodings.integers import Integers
from ferz.encodings.sink import NO, YES, Sink


def write_small_sums(
    sink: Sink,
    integers: Integers,
    guards: Ints,
    rows: Rows,
    equal: bool,
    is_grouped: Callable[[Ints], bool],
) -> Mask:
    """Encode those rows that the recipe counts as small, and return which they are."""
    recipe, spans = sink.recipe, integers.spans[rows.refs >> 1]
    highest = integers.lo + integers.spans
    room = -rows.bounds(integers.lo, highest)[0]
    widest, weights = fold(np.maximum, spans, rows.starts), np.abs(rows.coefs)
    # A long row's product is infinite, and is not read.
    with np.errstate(over="ignore"):
        choices = fold(np.multiply, spans + 1.0, rows.starts) / (widest + 1)
    short = (rows.sizes > 1) & (rows.sizes <= recipe.short_sum_terms) & (widest > 1)
    short &= (widest <= recipe.order_span) & (choices <= recipe.order_span + 1)
    uneven = fold(np.minimum, weights, rows.starts) < fold(np.maximum, weights, rows.starts)
    light = (widest == 1) & uneven & (room >= 0) & (room < recipe.light_sum_values)
    light &= (rows.sizes <= recipe.light_sum_terms) & (not equal)
    if recipe.grouped_light_terms:
        for row in (light & (rows.sizes >= recipe.grouped_light_terms)).nonzero()[0].tolist():
            light[row] = not is_grouped(rows.refs[rows.starts[row] : rows.starts[row + 1]] >> 1)
    # About how many clauses each row takes, so that no piece keeps the clock waiting.
    clauses = np.where(short, choices, rows.sizes * np.where(light, room, 0)).astype(np.int64)
    for chosen, write in ((short, _by_bounds), (light, _by_partial_sums)):
        chosen = chosen.nonzero()[0]
        for piece in pieces(starts_of(clauses[chosen]), recipe.piece):
            own, each = rows.take(chosen[piece]), guards[chosen[piece]]
            if equal:
                own, each = Rows.stacked([own, -own]), np.tile(each, 2)
            write(sink, integers, each, own, -own.bounds(integers.lo, highest)[0])
    written: Mask = short | light
    return written


def _reaches(integers: Integers, variables: Ints, coefs: Ints, steps: Ints) -> Ints:
    """The literal for each term being at least so many steps above its least value."""
    rising = coefs > 0
    literals = integers.at_least(
        variables, np.where(rising, steps, integers.spans[variables] + 1 - steps)
    )
    return np.where(rising, literals, -literals)


def _by_bounds(sink: Sink, integers: Integers, guards: Ints, rows: Rows, rooms: Ints) -> None:
    """The order encoding: for any lower bounds on the other terms, an upper bound on the widest."""
    for which, at in by_size(rows.starts):
        at = np.take_along_axis(
            at, integers.spans[rows.refs[at] >> 1].argsort(axis=1, kind="stable"), 1
        )
        variables, coefs = rows.refs[at] >> 1, rows.coefs[at]
        weights, spans = np.abs(coefs), integers.spans[variables]
        tops = weights * spans
        later = tops.sum(axis=1, keepdims=True) - tops.cumsum(axis=1)
        # For each clause so far: its row, its literals, and the room that those leave.
        row, clauses, room = np.arange(len(at)), -guards[which, None], rooms[which]
        for place in range(at.shape[1]):
            weight = weights[row, place]
            least = ((room - later[row, place]) // weight + 1).clip(min=0)
            most = np.minimum((room // weight + 1).clip(min=0), spans[row, place])
            sizes = (most - least + 1).clip(min=0)
            sink.expect(4 * sizes.sum(dtype=float))
            steps, own = ranges(least, sizes).items, np.arange(len(row)).repeat(sizes)
            row, room = row[own], room[own] - weight[own] * steps
            reached = _reaches(integers, variables[row, place], coefs[row, place], steps)
            clauses = np.column_stack([clauses[own], -reached])
        sink.matrix(clauses)


def _by_partial_sums(sink: Sink, integers: Integers, guards: Ints, rows: Rows, rooms: Ints) -> None:
    """Heaviest term first, a literal for each sum so far that may yet pass the bound."""
    owners, weights = owners_of(rows.starts), np.abs(rows.coefs)
    order = np.lexsort((-weights, owners))
    shape, at = (int(rows.sizes.max()), len(rows)), (places_of(rows.starts), owners)
    sink.expect(shape[0] * shape[1])
    terms, heavy = np.full(shape, NO), np.zeros(shape, np.int64)
    terms[at] = _reaches(integers, rows.refs >> 1, rows.coefs, np.ones_like(weights))[order]
    heavy[at] = weights[order]
    # For each sum so far: its row, its value and its literal.
    row, value, literal = (
        np.arange(len(rows)),
        np.zeros(len(rows), np.int64),
        np.full(len(rows), YES),
    )
    clauses, width = [], int(rooms.max()) + 1
    for term, weight, later in zip(
        terms, heavy, heavy.sum(axis=0) - heavy.cumsum(axis=0), strict=True
    ):
        # Each goes on as it is, and with the term added.
        causes = np.column_stack(
            [np.tile(-literal, 2), np.append(np.full(len(row), NO), -term[row])]
        )
        row, value = np.tile(row, 2), np.append(value, value + weight[row])
        over = value > rooms[row]
        clauses.append(np.column_stack([causes[over], -guards[row[over]]]))
        live = ~over & (value + later[row] > rooms[row])
        keys, key = np.unique(row[live] * width + value[live], return_inverse=True)
        row, value = np.divmod(keys, width)
        literal = np.full(len(keys), YES)
        literal[value > 0] = sink.fresh(int(np.count_nonzero(value)))
        clauses.append(np.column_stack([causes[live], literal[key]]))
    sink.matrix(np.vstack(clauses))

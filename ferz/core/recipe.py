"""Every threshold that shapes what a proof refutes, or what weights are put on.

Saved evidence holds its recipe, so `DEFAULT` may change. A new way of lowering or encoding needs a
field that switches it on, and whose value in `Recipe` leaves it off.

A file may give a field any value in its range. Each such value must keep the model's solutions, and
the ranges are narrow enough that no recipe makes a formula vastly larger or slower to build.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from msgspec import Meta, ValidationError, convert

from ferz.core.errors import InputError


@dataclass(frozen=True, slots=True)
class Recipe:
    """These values made the evidence of version 1. Neither they nor their names may change."""

    # Work is done in pieces of about this many terms, which sets the order of helpers and clauses.
    piece: Annotated[int, Meta(ge=1 << 10, le=1 << 20)] = 1 << 18

    # At 1, a Boolean that would overfill a sum with room for just 1 is false, and is left out.
    heavy_terms: Annotated[int, Meta(ge=0, le=1)] = 0
    # A factor with no more values than this is split by value, and a wider one by bit.
    factor_values: Annotated[int, Meta(ge=1, le=256)] = 64
    # An all_different goes value by value if it has no more values than this for each operand.
    values_each: Annotated[int, Meta(ge=0, le=32)] = 8
    # A resource with fixed amounts goes time by time if it has at most this many times a task.
    times_each: Annotated[int, Meta(ge=0, le=64)] = 0
    # If 1, the schedules of a block are lowered at once.
    schedules_together: Annotated[int, Meta(ge=0, le=1)] = 0
    # If 1, the CNF may count the at-most-ones that are occupied in place of their literals.
    occupancy: Annotated[int, Meta(ge=0, le=1)] = 0

    # An integer gets a literal for each value, or for each bound, only up to these spans.
    direct_span: Annotated[int, Meta(ge=0, le=4096)] = 1024
    order_span: Annotated[int, Meta(ge=0, le=16_384)] = 4096
    # At most one of so many literals is written pairwise. Of more, each group gets a commander,
    # level on level, until no more than the top are left.
    pairwise_literals: Annotated[int, Meta(ge=0, le=128)] = 32
    commander_group: Annotated[int, Meta(ge=2, le=12)] = 3
    commander_top: Annotated[int, Meta(ge=1, le=24)] = 6
    # At most k is written set by set within all three: on the literals, on how far k is from the
    # nearer end, and on the sets.
    binomial_literals: Annotated[int, Meta(ge=0, le=128)] = 32
    binomial_bound: Annotated[int, Meta(ge=0, le=8)] = 2
    binomial_clauses: Annotated[int, Meta(ge=0, le=256)] = 64
    # A table of three columns or more that allows at least one in so many tuples is direct.
    dense_table: Annotated[int, Meta(ge=0, le=12)] = 0
    # A sum gets a totalizer of up to this many clauses, and so many more a term; else an adder.
    totalizer_clauses: Annotated[int, Meta(ge=0, le=200_000)] = 50_000
    totalizer_clauses_each: Annotated[int, Meta(ge=0, le=800)] = 200
    # But first, one with at-most-one groups gets a totalizer on those, of up to so many clauses.
    grouped_clauses: Annotated[int, Meta(ge=0, le=800_000)] = 0
    # Primitives whose sums have at most this many terms are encoded at once, after the others.
    joined_sum_terms: Annotated[int, Meta(ge=0, le=8)] = 0
    # Small sums are written together: those on integers with up to this many terms, and those on
    # Booleans with up to this many, whose bound leaves no more than so many values.
    short_sum_terms: Annotated[int, Meta(ge=0, le=3)] = 0
    light_sum_terms: Annotated[int, Meta(ge=0, le=1024)] = 0
    light_sum_values: Annotated[int, Meta(ge=0, le=256)] = 64
    # But not one on so many Booleans or more, if at-most-one groups would halve its terms.
    grouped_light_terms: Annotated[int, Meta(ge=0, le=1024)] = 0

    # Symmetry is broken against this many elements of the group at most. The variables compared
    # hold a multiple of the square root of their number in bits, between the least and the most.
    symmetries_broken: Annotated[int, Meta(ge=0, le=96)] = 24
    symmetry_bits_factor: Annotated[int, Meta(ge=0, le=8)] = 2
    symmetry_bits_least: Annotated[int, Meta(ge=0, le=64)] = 16
    symmetry_bits_most: Annotated[int, Meta(ge=0, le=400)] = 100

    # The linear facts leave out an all_different with more values for a variable, or in all.
    relaxed_values_each: Annotated[int, Meta(ge=0, le=16_384)] = 4096
    relaxed_values_in_all: Annotated[int, Meta(ge=0, le=4_000_000)] = 2_000_000
    # In a derivation, a variable that is compared with constants gets a column for each value if it
    # has no more values than this for each comparison.
    values_each_test: Annotated[int, Meta(ge=0, le=64)] = 4


VERSION_1 = Recipe()
# To change a default, give its new value here.
DEFAULT = Recipe(
    heavy_terms=1,
    times_each=16,
    schedules_together=1,
    occupancy=1,
    dense_table=3,
    grouped_clauses=200_000,
    joined_sum_terms=3,
    short_sum_terms=3,
    light_sum_terms=256,
    grouped_light_terms=24,
)


def read_recipe(values: Mapping[str, Any]) -> Recipe:
    """A field that a file lacks is newer than the file, so it has the value of version 1."""
    if unknown := values.keys() - asdict(VERSION_1):
        raise InputError(f"the recipe has {min(unknown)[:40]!r}, which needs a later ferz")
    try:
        return convert(values, Recipe)
    except ValidationError as error:
        raise InputError(f"the recipe is malformed, or needs a later ferz: {error}") from None

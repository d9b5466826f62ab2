"""Counting and linear constraints: which encoding each gets, and on which literals."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import neg

import numpy as np

from ferz.core.normal_form import NormalForm
from ferz.core.operations import Op
from ferz.core.ragged import Ints, Ragged, alike, by_size, ranges, totals
from ferz.core.rows import Rows
from ferz.encodings.at_most_one import pairwise
from ferz.encodings.decision_diagram import bdd
from ferz.encodings.groups import Exclusive, Groups
from ferz.encodings.integers import DIRECT, LOG, ORDER, PLAIN, Integers
from ferz.encodings.linear import generalized_totalizer
from ferz.encodings.reference import for_at_most_one, for_cardinality, for_groups, for_linear
from ferz.encodings.registry import Encoding
from ferz.encodings.sink import YES, Sink
from ferz.encodings.small_sums import write_small_sums
from ferz.encodings.templates import stamp, write_counting
from ferz.encodings.terms import (
    Shape,
    View,
    adds_by_digit,
    check_weights,
    unary_parts,
    write_linear,
)
from ferz.encodings.textbook import COMBINATIONS, Textbook


class Comparisons:
    def __init__(self, sink: Sink, integers: Integers, form: NormalForm) -> None:
        self._sink, self._integers, self._recipe = sink, integers, sink.recipe
        self._form = form
        self.textbook = Textbook(sink, integers)
        # The encodings named for the constraint in hand, by family.
        self.chosen: Mapping[str, Encoding] = {}
        self.used: set[Encoding] = set()

    @cached_property
    def _groups(self) -> Groups:
        return Groups(self._form)

    def equals(self, variables: Ints, values: Ints) -> Ints:
        return self._integers.equals(variables, values, self.chosen.get("integer"))

    def pick(self, family: str, default: Encoding) -> Encoding:
        encoding = self.chosen.get(family, default)
        self.used.add(encoding)
        return encoding

    def named(self, family: str) -> Encoding | None:
        """The encoding named for a family, if there is one. It then counts as used."""
        return self.pick(family, self.chosen[family]) if family in self.chosen else None

    def at_most(self, literals: Ints, bound: int, guards: Ints | None = None) -> None:
        """At most `bound` literals of each row of a matrix are true."""
        count, size = literals.shape
        guards = np.full(count, YES) if guards is None else guards
        if bound >= size:
            return
        if bound < 0:
            self._sink.add(-guards)
        elif bound == 0:
            self._sink.add(-guards[:, None], -literals)
        elif bound == size - 1 and (size > 2 or "amo" not in self.chosen):
            self._sink.matrix(-np.column_stack([guards, literals]))
        else:
            if bound == 1:
                encoding = self.pick("amo", for_at_most_one(self._recipe, size))
            else:
                encoding = self.pick("cardinality", for_cardinality(self._recipe, size, bound))
            stamp(self._sink, write_counting, (encoding, bound), guards, literals)

    def count(self, literals: Ragged, most: int, exactly: bool) -> None:
        """At most, or exactly, `most` literals of each list are true."""
        for _, positions in by_size(literals.starts):
            matrix = literals.items[positions]
            if exactly and most == 1:
                self._sink.matrix(matrix)
            elif exactly:
                self.at_most(-matrix, matrix.shape[1] - most)
            self.at_most(matrix, most)

    def one_value(self, views: Ragged) -> None:
        """Exactly one literal of each direct view is true."""
        if self.chosen.get("integer") is DIRECT and "amo" not in self.chosen:
            few = views.sizes**2 <= COMBINATIONS
            named, self.chosen = self.chosen, {"amo": pairwise}
            self.count(views.take(few.nonzero()[0]), 1, exactly=True)
            views, self.chosen = views.take((~few).nonzero()[0]), named
        self.count(views, 1, exactly=True)

    def linear(self, guards: Ints, relation: Op, rows: Rows) -> None:
        """Each guard implies that its row, on distinct unfixed variables, stands so to zero."""
        if relation is Op.LE:
            self._by_shape(guards, rows, equal=False)
            return
        spans = self._integers.spans[rows.refs >> 1]
        single = rows.sizes == 1
        if single.any():
            own = rows.where(single)
            spelling = self._spelling(own.refs >> 1, own.coefs, -own.constants)
            self._sink.add(-guards[single], *([spelling] if relation is Op.EQ else -spelling))
        rest = ~single
        if relation is Op.NE:
            narrow = totals(spans > self._recipe.direct_span, rows.starts) == 0
            pairs = (rows.sizes == 2) & (narrow | (self.chosen.get("integer") in (DIRECT, ORDER)))
            if pairs.any():
                self._unequal_pairs(guards[pairs], rows.where(pairs))
            rest &= ~pairs
        if not rest.any():
            return
        guards, rows = guards[rest], rows.where(rest)
        if relation is Op.EQ:
            self._by_shape(guards, rows, equal=True)
            return
        below, above = self._sink.fresh(len(rows)), self._sink.fresh(len(rows))
        self._sink.add(-guards, below, above)
        self._by_shape(below, rows.shifted(1), equal=False)
        self._by_shape(above, (-rows).shifted(1), equal=False)

    def _spelling(self, variables: Ints, coefs: Ints, products: Ints) -> Ints:
        """The literals, along a new first axis, that spell each `coef * variable == product`."""
        steps = products // coefs - self._integers.lo[variables]
        steps = np.where(products % coefs == 0, steps, -1)
        return self._integers.spelling(self.chosen.get("integer"), variables, steps)

    def _unequal_pairs(self, guards: Ints, rows: Rows) -> None:
        """Forbid, for each value of the first variable, the one that makes the row zero."""
        integers, (first, second) = self._integers, (rows.refs >> 1).reshape(-1, 2).T
        self._sink.expect(3 * (integers.spans[first] + 1).sum())
        for same in alike(integers.spans[first]):
            span = int(integers.spans[first[same[0]]])
            for at in np.array_split(same[:, None], 1 + len(same) * span // self._recipe.piece):
                steps = np.arange(span + 1)
                needed = -rows.constants[at] - rows.coefs[2 * at] * (integers.lo[first[at]] + steps)
                partner = self._spelling(second[at], rows.coefs[2 * at + 1], needed)
                own = integers.spelling(self.chosen.get("integer"), first[at], steps)
                self._sink.add(-guards[at], *-own, *-partner)

    def _by_shape(self, guards: Ints, rows: Rows, equal: bool) -> None:
        if not self.chosen.keys() & {"linear", "integer"}:
            small = write_small_sums(
                self._sink, self._integers, guards, rows, equal, self._is_grouped
            )
            if small.any():
                self.used.add(generalized_totalizer)
                guards, rows = guards[~small], rows.where(~small)
        integers, variables = self._integers, rows.refs >> 1
        bounds = -rows.constants - totals(rows.coefs * integers.lo[variables], rows.starts)
        for chosen, positions in by_size(rows.starts):
            coefs, spans = rows.coefs[positions], integers.spans[variables[positions]]
            for same in alike(np.column_stack([coefs, spans, bounds[chosen]])):
                at, own = chosen[same], variables[positions[same]]
                self._sums(guards[at], own, coefs[same[0]].tolist(), int(bounds[at[0]]), equal)

    def _sums(
        self, guards: Ints, variables: Ints, coefs: list[int], bound: int, equal: bool
    ) -> None:
        """`sum(coef * (variable - lo))` is at most, or equal to, the bound. Spans are alike."""
        spans, factor = self._integers.spans[variables[0]].tolist(), math.gcd(*coefs)
        reachable = not (equal and bound % factor)
        coefs, bound = [coef // factor for coef in coefs], bound // factor
        tops = [coef * span for coef, span in zip(coefs, spans, strict=True)]
        slack, excess = bound - sum(t for t in tops if t < 0), sum(t for t in tops if t > 0) - bound
        if slack < 0 or not reachable or (equal and excess < 0):
            self._sink.add(-guards)
            return
        sides = [(1, slack)] * (excess > 0) + [(-1, excess)] * (equal and slack > 0)
        if max(map(abs, tops)) == 1:
            for sign, room in sides:
                self.at_most(self._integers.first_order[variables] * coefs * sign, room, guards)
            return
        view = self.chosen.get("integer")
        straight = len(coefs) <= (1 if "linear" in self.chosen else 2)
        if (
            straight
            and view
            and view is not ORDER
            and self.textbook.compare(view, guards, variables, coefs, bound, equal)
        ):
            return
        for groups, at in self._by_groups(variables).items():
            for sign, _ in sides:
                signed = tuple(coefs if sign > 0 else map(neg, coefs))
                if straight and view is ORDER:
                    # On two terms it makes no new variable: its clauses are the order encoding's.
                    encoding = generalized_totalizer
                else:
                    encoding = self.named("linear") or self.pick(
                        "linear", self._default(signed, spans, sign * bound, groups)
                    )
                read = view or (LOG if encoding.reads_bits else ORDER)
                at_once = encoding.write_equation if equal and read is LOG else None
                write, views = at_once or encoding.write, self._views(read, spans)
                check_weights(encoding, unary_parts(views, coefs, spans))
                own = groups if encoding.groups and not at_once else None
                shape = Shape(write, views, signed, tuple(spans), sign * bound, own)
                literals = self._literals(read, variables[at])
                stamp(self._sink, write_linear, shape, guards[at], literals)
                if at_once:
                    break

    def _default(
        self, coefs: Sequence[int], spans: Sequence[int], bound: int, groups: Sequence[Exclusive]
    ) -> Encoding:
        views = self._views(self.chosen.get("integer", ORDER), spans)
        if adds_by_digit(views, coefs):
            return bdd
        parts = unary_parts(views, coefs, spans)
        weights, steps = [abs(weight) for weight, _ in parts], [each for _, each in parts]
        room = bound - sum(weight * each for weight, each in parts if weight < 0)
        grouped = for_groups(self._recipe, coefs, spans, room, groups)
        return grouped or for_linear(self._recipe, weights, steps, room)

    def _literals(self, view: Encoding, variables: Ints) -> Ints:
        firsts, sizes = self._integers.view(view, variables)
        self._sink.expect(sizes.sum(dtype=float))
        literals: Ints = firsts.repeat(sizes[0], axis=1) + ranges(0 * sizes[0], sizes[0]).items
        return literals

    def _views(self, kind: Encoding, spans: Sequence[int]) -> tuple[View, ...]:
        if kind in PLAIN:
            return (kind,) * len(spans)
        return tuple(self._integers.codes.code(kind, span) for span in spans)

    def _is_grouped(self, variables: Ints) -> bool:
        """Whether a sum has at most half as many terms, with each group as one."""
        self._sink.deadline.check()
        spared = sum(len(each.places) - 1 for each in self._groups.among(variables))
        return 2 * spared >= len(variables)

    def _by_groups(self, variables: Ints) -> dict[tuple[Exclusive, ...], list[int]]:
        """The rows that have each set of groups, if the encoding may take any."""
        if "linear" in self.chosen:
            wanted = self.chosen["linear"].groups
        else:
            wanted = self._recipe.grouped_clauses > 0 and "integer" not in self.chosen
        if not wanted or np.count_nonzero(self._integers.spans[variables[0]] == 1) < 2:
            return {(): list(range(len(variables)))}
        rows: dict[tuple[Exclusive, ...], list[int]] = {}
        for at, row in enumerate(variables):
            self._sink.deadline.check()
            rows.setdefault(self._groups.among(row), []).append(at)
        return rows

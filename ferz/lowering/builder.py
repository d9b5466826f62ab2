"""Collects primitives, and puts each into the shape that the normal form promises."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.limits import MAX_TERMS, check_size
from ferz.core.normal_form import (
    AtMostOne,
    Clauses,
    Indicators,
    Linear,
    NormalForm,
    Primitive,
    decided,
)
from ferz.core.operations import Block, Op
from ferz.core.ragged import Ints, Ragged, ints, owners_of, pieces, totals
from ferz.core.recipe import DEFAULT, Recipe
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.lowering.boolean_rows import boolean_shapes

# In place of a literal that has yet to be made.
OPEN = -1


class FormBuilder:
    def __init__(self, lo: Ints, hi: Ints, deadline: Deadline, recipe: Recipe = DEFAULT) -> None:
        self.size = len(lo)
        # These two have spare room past `size`.
        self.lo, self.hi = lo.copy(), hi.copy()
        self.deadline, self.recipe = deadline, recipe
        # The encodings named for what is being added now.
        self.choice: Mapping[str, str] = {}
        self._choices: dict[int, Mapping[str, str]] = {}
        self._constraints: list[Primitive] = []
        self._ties: list[Primitive] = []
        self._tying = False
        self._indicators: dict[Op, dict[tuple[int, int], int]] = {Op.EQ: {}, Op.LE: {}}

    def finished(self, declared: int, objective: tuple[int, int] | None) -> NormalForm:
        lo, hi = self.lo[: self.size], self.hi[: self.size]
        constraints, ties = tuple(self._constraints), tuple(self._ties)
        return NormalForm(
            lo, hi, declared, constraints, ties, self._choices, objective, self.recipe
        )

    def add(self, primitive: Primitive) -> None:
        self.deadline.check()
        if self._tying:
            self._ties.append(primitive)
            return
        if self.choice:
            self._choices[len(self._constraints)] = self.choice
        self._constraints.append(primitive)

    @contextmanager
    def tying(self, on: bool = True) -> Iterator[None]:
        """What is added meanwhile only ties helpers down."""
        before, self._tying = self._tying, on
        yield
        self._tying = before

    def bounds(self, rows: Rows) -> tuple[Ints, Ints]:
        return rows.bounds(self.lo, self.hi)

    def integers(self, lo: Ints, hi: Ints) -> Ints:
        """New helper variables."""
        first, self.size = self.size, self.size + len(lo)
        check_size(self.size, MAX_TERMS, "helper variables")
        if self.size > len(self.lo):
            spare = np.zeros(self.size, np.int64)
            self.lo, self.hi = np.concatenate([self.lo, spare]), np.concatenate([self.hi, spare])
        self.lo[first : self.size], self.hi[first : self.size] = lo, hi
        return np.arange(first, self.size)

    def results(self, block: Block) -> Ints:
        """A reference to a new helper for each node of an operation that gives integers."""
        assert block.operation.bounds
        return 2 * self.integers(*block.operation.bounds(block, *self.bounds(block.rows)))

    def literals(self, count: int) -> Ints:
        """New Boolean helpers."""
        return 2 * self.integers(np.zeros(count, np.int64), np.ones(count, np.int64))

    def clauses(self, literals: Ragged) -> None:
        if (literals.items <= FALSE).any():
            satisfied = totals(literals.items == TRUE, literals.starts) > 0
            literals = literals.take((~satisfied).nonzero()[0])
            literals = literals.keep(literals.items != FALSE)
        if len(literals):
            self.add(Clauses(literals))

    def require(self, literals: Ints) -> None:
        literals = literals[literals != TRUE]
        if len(literals):
            self.clauses(Ragged.of_matrix(literals[:, None]))

    def imply_any(self, guards: Ints, literals: Ragged) -> None:
        self.clauses(literals if (guards == TRUE).all() else literals.prefixed(guards ^ 1))

    def imply_all(self, guards: Ints, literals: Ragged) -> None:
        pairs = np.column_stack([guards[owners_of(literals.starts)] ^ 1, literals.items])
        self.clauses(Ragged.of_matrix(pairs))

    def imply_comparison(self, guards: Ints, relation: Op, rows: Rows) -> None:
        rows = rows.merged(self.lo, self.hi)
        least, most = self.bounds(rows)
        if self.recipe.heavy_terms and relation is not Op.NE:
            rows, least, most = self._without_heavy_terms(guards, rows, least, most)
        always, never = decided(relation, least, most)
        self.require(guards[never] ^ 1)
        left = ~(always | never) & (guards != FALSE)
        if relation is not Op.NE:
            variables = rows.refs >> 1
            integers = (self.lo[variables] != 0) | (self.hi[variables] != 1)
            boolean = left & (totals(integers, rows.starts) == 0)
            for shape, at, literals in boolean_shapes(relation, rows, guards, least, most, boolean):
                left[at] = False
                if shape in ("all", "any"):
                    (self.imply_all if shape == "all" else self.imply_any)(guards[at], literals)
                else:
                    self.add(AtMostOne(literals, exactly=shape == "exactly one"))
        if left.any():
            self.add(Linear(relation, guards[left], rows.where(left)))

    def _without_heavy_terms(
        self, guards: Ints, rows: Rows, least: Ints, most: Ints
    ) -> tuple[Rows, Ints, Ints]:
        """Where a row has room for just 1, a Boolean that adds more is false, and is left out."""
        tight = (least == -1) & (guards == TRUE)
        if not tight.any():
            return rows, least, most
        atoms = rows.refs >> 1
        boolean = (self.lo[atoms] == 0) & (self.hi[atoms] == 1)
        heavy = tight.repeat(rows.sizes) & boolean & (rows.coefs > 1)
        if not heavy.any():
            return rows, least, most
        self.require(rows.refs[heavy] ^ 1)
        rows = rows.keep(~heavy)
        return rows, *self.bounds(rows)

    def imply_negation(self, guards: Ints, relation: Op, rows: Rows) -> None:
        if relation is Op.LE:
            self.imply_comparison(guards, Op.LE, (-rows).shifted(1))
        else:
            self.imply_comparison(guards, Op.NE if relation is Op.EQ else Op.EQ, rows)

    def hold(self, relation: Op, rows: Rows) -> None:
        self.imply_comparison(np.full(len(rows), TRUE), relation, rows)

    def any_of(self, literals: Ragged) -> Ints:
        """For each list, a literal that is true exactly when one of its literals is."""
        satisfied = totals(literals.items == TRUE, literals.starts) > 0
        literals = literals.keep(literals.items != FALSE)
        results = np.where(satisfied, TRUE, FALSE)
        single, several = ~satisfied & (literals.sizes == 1), ~satisfied & (literals.sizes > 1)
        results[single] = literals.items[literals.starts[:-1][single]]
        if several.any():
            literals = literals.take(several.nonzero()[0])
            results[several] = gates = self.literals(len(literals))
            self.imply_any(gates, literals)
            self.imply_all(gates ^ 1, literals.holding(literals.items ^ 1))
        return results

    def all_of(self, literals: Ragged) -> Ints:
        return self.any_of(literals.holding(literals.items ^ 1)) ^ 1

    def both(self, *literals: Ints) -> Ints:
        return self.all_of(Ragged.of_matrix(np.column_stack(literals)))

    def any_before(self, literals: Ints) -> Ints:
        """For each entry of a matrix, a literal for some earlier one in its row being true."""
        inputs = np.column_stack([np.full(len(literals), FALSE), literals])[:, :-1]
        results = np.where(np.logical_or.accumulate(inputs == TRUE, axis=1), TRUE, FALSE)
        is_open = np.logical_or.accumulate(inputs != FALSE, axis=1) & (results != TRUE)
        results[is_open] = gates = self.literals(int(is_open.sum()))
        either = Ragged.of_matrix(np.column_stack([np.roll(results, 1)[is_open], inputs[is_open]]))
        self.imply_any(gates, either)
        self.imply_all(gates ^ 1, either.holding(either.items ^ 1))
        return results

    def comparison(self, relation: Op, rows: Rows, converse: bool = True) -> Ints:
        """For each row, a literal that is true exactly when it stands so to zero.

        Without `converse` the literal only implies that, and the rest is a tie.
        """
        results = np.empty(len(rows), np.int64)
        for at in pieces(rows.starts, self.recipe.piece):
            part = rows.take(at)
            literals = self.known_literals(relation, part)
            new = literals == OPEN
            if new.any():
                literals[new] = self.literals(int(new.sum()))
                part = part.where(new)
                self.imply_comparison(literals[new], relation, part)
                with self.tying(not converse):
                    self.imply_negation(literals[new] ^ 1, relation, part)
            results[at] = literals
        return results

    def known_literals(self, relation: Op, rows: Rows) -> Ints:
        """The literal for each comparison on one variable or none, and OPEN for the others."""
        rows = rows.merged(self.lo, self.hi)
        always, never = decided(relation, *self.bounds(rows))
        literals = np.where(always, TRUE, np.where(never, FALSE, OPEN))
        single = (literals == OPEN) & (rows.sizes == 1)
        if single.any():
            rows = rows.where(single)
            variables, coefs, right = rows.refs >> 1, rows.coefs, -rows.constants
            if relation is Op.LE:
                # With a negative coefficient it reads x >= v, the negation of x <= v - 1.
                values = np.where(coefs > 0, right // coefs, -(-right // coefs) - 1)
                literals[single] = self.indicators(Op.LE, variables, values) ^ (coefs < 0)
            else:
                values = np.where(right % coefs == 0, right // coefs, self.lo[variables] - 1)
                literals[single] = self.indicators(Op.EQ, variables, values) ^ (relation is Op.NE)
        return literals

    def indicators(self, relation: Op, variables: Ints, values: Ints) -> Ints:
        """The literal for each `variable == value`, or `variable <= value`. They broadcast."""
        variables, values = np.broadcast_arrays(variables, values)
        check_size(values.size, MAX_TERMS, "comparisons")
        lo, hi = self.lo[variables], self.hi[variables]
        always, never = decided(relation, lo - values, hi - values)
        literals = np.where(always, TRUE, np.where(never, FALSE, OPEN))
        boolean = (literals == OPEN) & (lo == 0) & (hi == 1)
        literals[boolean] = 2 * variables[boolean] + (values[boolean] == 0)
        rest = literals == OPEN
        if rest.any():
            known, first = self._indicators[relation], self.size
            variables, values, before = variables[rest], values[rest], len(known)
            helpers = np.empty(len(values), np.int64)
            for at in pieces(np.arange(len(values) + 1), self.recipe.piece):
                self.deadline.check()
                keys = zip(variables[at].tolist(), values[at].tolist(), strict=True)
                helpers[at] = [known.setdefault(key, first + len(known) - before) for key in keys]
            literals[rest] = 2 * helpers
            if len(known) > before:
                new = self.literals(len(known) - before) >> 1
                at = np.unique(helpers, return_index=True)[1][-len(new) :]
                with self.tying(False):
                    self.add(Indicators(relation, new, variables[at], values[at]))
        return literals

    def views(self, rows: Rows) -> Rows:
        """Each row as one variable plus an offset, with a helper where it is not that already.

        A constant becomes an offset on variable 0.
        """
        rows = rows.merged(self.lo, self.hi)
        sizes = rows.sizes
        variables, offsets = np.zeros(len(rows), np.int64), rows.constants - (sizes == 0)
        plain = sizes == 1
        plain[plain] = rows.coefs[rows.starts[:-1][plain]] == 1
        variables[plain] = rows.refs[rows.starts[:-1][plain]] >> 1
        compound = ~plain & (sizes > 0)
        if compound.any():
            sums = rows.shifted(-rows.constants).where(compound)
            variables[compound] = helpers = self.integers(*self.bounds(sums))
            self.hold(Op.EQ, sums - Rows.of_refs(2 * helpers))
        return Rows.of_refs(2 * variables).shifted(offsets)

    def equals(self, views: Rows, values: Ints) -> Ints:
        """The literal for each view being each value, one row a view."""
        check_size(len(views) * len(values), MAX_TERMS, "comparisons")
        return self.indicators(Op.EQ, views.refs[:, None] >> 1, values - views.constants[:, None])

    def choose(self, conditions: Ints, if_true: Rows, if_false: Rows) -> Rows:
        """Rows with the value of one or the other."""
        if (conditions == TRUE).all():
            return if_true
        (lo, hi), (other_lo, other_hi) = self.bounds(if_true), self.bounds(if_false)
        chosen = Rows.of_refs(2 * self.integers(np.minimum(lo, other_lo), np.maximum(hi, other_hi)))
        self.imply_comparison(conditions, Op.EQ, chosen - if_true)
        self.imply_comparison(conditions ^ 1, Op.EQ, chosen - if_false)
        return chosen


def constants(value: int, count: int) -> Rows:
    return Rows.of_constants(ints([value]).repeat(count))

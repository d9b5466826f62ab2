"""The linear facts that follow from a statement's constraints, each by a named rule.

    linear   a required comparison as it stands, or a row that a required constraint implies
    clause   at least one of some literals holds
    fixed    a required literal is 1
    degree   a Hamiltonian cycle takes two edges at a node, or one out and one in
    takes    a variable takes one value
    value    a variable is the sum of its values, each times the column for taking it
    is       `x == v` is the column for x taking v
    distinct all_different takes a value at most once; exactly once if it has none to spare
    listed   a variable takes one of the values in its table
    part     one of the comparisons that a required constraint comes to

Derivations have these as well, which tie nodes to their operands:

    gate     an and, or or exclusive or, from its inputs
    case     a row is at most zero if a literal is true, and at most its greatest value anyway
    past     a maximum or an absolute value is at least each operand, and a minimum at most
    reaches  like `case`, for the operand that it equals
    one      exactly one of some alternatives holds
    envelope a product, from the bounds of its factors (McCormick)
    entry    a looked-up constant is the sum of the entries, each times the column for its index

The columns are the statement's atoms, then Booleans: for a variable taking a value, and for those
alternatives. Each operation gives its own facts. Saved evidence is checked against these rows, so
for a given recipe the facts of a released operation must never change.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.derivation import Subtour
from ferz.core.limits import MAX_TERMS, check_size
from ferz.core.operations import Block, Graph
from ferz.core.ragged import (
    Ints,
    Mask,
    Ragged,
    fold,
    ints,
    owners_of,
    pieces,
    ranges,
    starts_of,
    totals,
)
from ferz.core.recipe import DEFAULT, Recipe
from ferz.core.rows import FALSE, Rows, renumbered
from ferz.core.statement import Statement

RULES: tuple[str, ...] = (
    "linear",
    "clause",
    "fixed",
    "degree",
    "takes",
    "value",
    "is",
    "distinct",
    "listed",
)
RULES += ("gate", "case", "past", "reaches", "one", "envelope", "entry", "part")


@dataclass(frozen=True, slots=True, eq=False)
class Facts:
    """Each row is zero, or at most zero, in every solution. Rows are merged."""

    rows: Rows
    equal: Mask
    # A row's name: the number of its rule, the atom that it comes from, and which part of that.
    names: Ints
    lo: Ints
    hi: Ints
    # Whether every whole point of the rows with no subtour is a solution. It only picks engines.
    exact: bool
    # Each required cycle by its atom, with a literal for each edge.
    cycles: dict[int, tuple[Graph, Ints]]
    # Likewise each that may leave nodes out, and each tree, with a literal for visiting each node.
    loops: dict[int, tuple[Graph, Ints, Ints]]
    # For each column, the reference that stands for it in the rows.
    images: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def positions_of(self, names: Ints) -> Ints:
        """The fact with each of some names, or -1."""
        if not len(self):
            return np.full(len(names), -1)
        # Any numbers would do that tell the names apart, since what they find is compared.
        keys, wanted = (each @ ints([3**39, 5**27, 7**22]) for each in (self.names, names))
        order = keys.argsort()
        found = order[np.searchsorted(keys[order], wanted).clip(max=len(self) - 1)]
        return np.where((self.names[found] == names).all(axis=1), found, -1)

    def in_columns(self, rows: Rows) -> Rows:
        """Rows on the statement's atoms, as the facts would have them."""
        return rows.naming(renumbered(rows.refs, self.images)).merged(self.lo, self.hi)

    def subtours(self, sets: Iterable[Subtour]) -> Rows:
        """A cycle has fewer edges within a set than that has nodes, unless it has none or all.

        For a loop the nodes that count are those visited, and it may close unless it visits one
        outside too. The first node of the set stands for there being any.
        """
        rows = []
        for each in sets:
            graph, literals, *visits = self.cycles.get(each.atom) or self.loops[each.atom]
            inside = np.zeros(graph.nodes, bool)
            inside[each.nodes] = True
            edges = Ragged.of_matrix(literals[None, inside[graph.tails] & inside[graph.heads]])
            if not visits:
                rows.append(Rows.of_sums(edges).shifted(1 - inside.sum()))
                continue
            inside[each.nodes[0]] = False
            room = np.append(visits[0][inside], visits[0][each.outside] ^ 1)
            rows.append(Rows.of_sums(edges) - Rows.of_sums(Ragged.of_matrix(room[None])))
        return self.in_columns(Rows.stacked(rows))


@dataclass(frozen=True, slots=True, eq=False)
class Weights:
    """A multiplier for some facts. Their weighted sum is impossible, modulo `modulus` if not 0."""

    names: Ints
    weights: Ints
    modulus: int
    # If there is this solution, the facts are those of the statement that asks for a better one.
    best: Ints | None = None
    recipe: Recipe = DEFAULT


class NamedRows(NamedTuple):
    """Some facts of one rule. The atoms, parts and `equal` broadcast over the rows."""

    rule: str
    atoms: Ints
    parts: Ints | int
    rows: Rows
    equal: Mask | bool


def linear_facts(
    statement: Statement, deadline: Deadline = NEVER, recipe: Recipe = DEFAULT, tied: bool = False
) -> Facts:
    """With `tied`, they are the facts of a derivation."""
    relaxation = Relaxation(statement, recipe)
    found: list[NamedRows] = []
    for block in statement.blocks:
        deadline.check()
        if block.operation.facts:
            found += block.operation.facts(relaxation, block)
        if tied:
            found += relaxation.ties(block)
    found += relaxation.definitions()
    lo, hi = relaxation.lo, relaxation.hi
    images = np.append(relaxation.images, 2 * np.arange(len(statement.lo), len(lo)))
    mentioned = images != 2 * np.arange(len(lo))
    for each in found:
        mentioned[each.rows.refs >> 1] = True
    fixed = relaxation.forced.nonzero()[0]
    fixed = fixed[mentioned[fixed >> 1] | (fixed >> 1 <= statement.declared)]
    found.append(NamedRows("fixed", fixed >> 1, fixed & 1, Rows.of_refs(fixed).shifted(-1), True))
    starts = starts_of(ints([len(each.rows) for each in found])).tolist()
    names, equal = np.empty((starts[-1], 3), np.int64), np.empty(starts[-1], bool)
    for each, (first, last) in zip(found, pairwise(starts), strict=True):
        own, equal[first:last] = names[first:last], each.equal
        own[:, 0], own[:, 1], own[:, 2] = RULES.index(each.rule), each.atoms, each.parts
    rows, merged = Rows.stacked([each.rows for each in found]), []
    exact = tied and relaxation.exact
    facts = Facts(rows, equal, names, lo, hi, exact, relaxation.cycles, relaxation.loops, images)
    for piece in pieces(rows.starts):
        deadline.check()
        merged.append(facts.in_columns(rows.take(piece) if len(piece) < len(rows) else rows))
    return replace(facts, rows=Rows.stacked(merged or [rows]))


def with_better(facts: Facts, statement: Statement) -> Ints:
    """Their names, and then the name that `Statement.improving_on` would give its constraint."""
    return np.vstack([facts.names, (RULES.index("linear"), len(statement.lo), 0)])


class Relaxation:
    """What operations draw their facts from: the forced literals, and the columns so far."""

    def __init__(self, statement: Statement, recipe: Recipe) -> None:
        self._statement, self.recipe = statement, recipe
        self.forced, self.partial = statement.forced(), statement.partial
        self.lo, self.hi = statement.lo, statement.hi
        # These four become those of `Facts`.
        self.exact, self.images = True, 2 * np.arange(len(statement.lo))
        self.cycles: dict[int, tuple[Graph, Ints]] = {}
        self.loops: dict[int, tuple[Graph, Ints, Ints]] = {}
        # The atoms that may have no value in a solution.
        self._lacking = np.zeros(len(statement.lo), bool)
        # The column of each variable's least value, or 0 if it has none.
        self._first = np.zeros(len(statement.lo), np.int64)
        self._sizes, self.value_columns = statement.hi - statement.lo + 1, 0
        by_value = [
            self.required(each) for each in statement.blocks if each.operation.facts_by_value
        ]
        if by_value:
            self.give_columns(*by_value)

    def booleans(self, count: int) -> Ints:
        """The literals of new columns."""
        self.lo = np.append(self.lo, np.zeros(count, np.int64))
        self.hi = np.append(self.hi, np.ones(count, np.int64))
        return 2 * np.arange(len(self.lo) - count, len(self.lo))

    def give_columns(self, *blocks: Block) -> None:
        """One for each value of each variable that `by_value` could then take, within limits."""
        wanted = np.zeros(len(self._first), bool)
        for block in blocks:
            narrow = self._among(block, self._sizes <= self.recipe.relaxed_values_each)
            wanted[narrow.rows.refs >> 1] = True
        variables = (wanted & (self._first == 0)).nonzero()[0]
        room = self.recipe.relaxed_values_in_all - self.value_columns
        variables = variables[self._sizes[variables].cumsum() <= room]
        sizes = self._sizes[variables]
        self._first[variables] = len(self.lo) + sizes.cumsum() - sizes
        self.value_columns += len(self.booleans(int(sizes.sum())))

    def ties(self, block: Block) -> Iterable[NamedRows]:
        """An operation is given only the nodes that are sure to have a value, and operands too."""
        if self.partial:
            lacking = fold(np.logical_or, self._lacking[block.rows.refs >> 1], block.terms.starts)
            if block.operation.undefined:
                lacking |= ~self._valued[block.atoms]
            if block.operation.bounds:
                self._lacking[block.atoms] = lacking
            block = self.only(block, block.where(~lacking))
        if not block.operation.ties:
            self.exact = False
        return block.operation.ties(self, block) if block.operation.ties and len(block) else ()

    @cached_property
    def _valued(self) -> Mask:
        return self._statement.valued()

    def only(self, block: Block, tied: Block) -> Block:
        """Note that the block's other nodes go untied."""
        self.exact &= len(tied) == len(block)
        return tied

    def case(self, atoms: Ints, parts: Ints | int, guards: Ints, rows: Rows) -> NamedRows:
        """Where a guard is true, its row is at most zero."""
        most = rows.bounds(self.lo, self.hi)[1].clip(min=0)
        return NamedRows("case", atoms, parts, rows - Rows.of_refs(guards ^ 1).scaled(most), False)

    def required(self, block: Block) -> Block:
        """The nodes that are true in every solution."""
        return block.where(self.forced[2 * block.atoms])

    def _among(self, block: Block, variables: Mask) -> Block:
        """The nodes whose every row is one of the marked declared variables, scaled and shifted."""
        rows = block.rows
        good = variables[rows.refs >> 1] & (rows.refs & 1 == 0) & (rows.coefs != 0)
        good &= (rows.refs >> 1 > 0) & (rows.refs >> 1 <= self._statement.declared)
        plain = (rows.sizes == 1) & (totals(good, rows.starts) == 1)
        return block.where(fold(np.logical_and, plain, block.starts, True))

    def by_value(self, block: Block) -> tuple[Block, Ragged, Ints]:
        """The nodes whose every row is a variable with value columns, and `_spread` of the rows."""
        block = self._among(block, self._first > 0)
        return block, *self._spread(block.rows)

    def taking(self, block: Block) -> tuple[Block, Ints]:
        """The nodes whose one row has value columns, and the literal for that row's being 0."""
        block = self._among(block, self._first > 0)
        variables, (values, rests) = (
            block.rows.refs >> 1,
            divmod(-block.rows.constants, block.rows.coefs),
        )
        steps = values - self._statement.lo[variables]
        possible = (rests == 0) & (steps >= 0) & (steps < self._sizes[variables])
        return block, np.where(possible, 2 * (self._first[variables] + steps), FALSE)

    def _spread(self, rows: Rows) -> tuple[Ragged, Ints]:
        """For each row, the literal of each value of its variable, and the row's value then."""
        variables = rows.refs >> 1
        check_size(self._sizes[variables].sum(), MAX_TERMS, "terms of linear facts")
        columns = ranges(self._first[variables], self._sizes[variables])
        row = owners_of(columns.starts)
        taken = columns.items - (self._first - self._statement.lo)[variables[row]]
        return columns.holding(2 * columns.items), taken * rows.coefs[row] + rows.constants[row]

    def definitions(self) -> Iterator[NamedRows]:
        if self.value_columns:
            variables = self._first.nonzero()[0]
            own, lo = Rows.of_refs(2 * variables), self._statement.lo[variables]
            literals, values = self._spread(own.shifted(-lo))
            yield NamedRows("takes", variables, 0, Rows.of_sums(literals).shifted(-1), True)
            spelled = Rows(literals.starts, literals.items, values, lo)
            yield NamedRows("value", variables, 0, spelled - own, True)

"""From the normal form to an exact cover with side constraints.

An *option* gives one variable one value. An *item* is a set of options of which a solution has
exactly one. Each variable's values make an item, but a Boolean in an exactly-one needs no option
for being false: it is so unless its one option is chosen. Any other constraint is either a *group*
of options that conflict with one another, or a sum.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.errors import UnsupportedError
from ferz.core.normal_form import (
    AllDifferent,
    AtMostOne,
    Clauses,
    Indicators,
    Linear,
    NormalForm,
    Primitive,
    Table,
    decided,
)
from ferz.core.operations import Op
from ferz.core.ragged import Ints, Mask, Ragged, fold, ints, owners_of, ranges
from ferz.core.rows import TRUE, Rows
from ferz.lowering import expand
from ferz.solvers.engines import BACKTRACK
from ferz.solvers.projection import check_projection, mentions, uses_of

# Each option has a bit for every other, and an amount in every sum.
MAX_OPTIONS, MAX_ENTRIES = 50_000, 20_000_000
UNBOUNDED = 1 << 62


@dataclass(frozen=True, slots=True, eq=False)
class Side:
    """Unless an exemption is chosen, the chosen amounts add up to within the bounds.

    If `unequal`, the bounds are one value, and they add up to any other.
    """

    amounts: Ints
    exemptions: Ints
    least: int
    most: int
    unequal: bool


class Cover:
    def __init__(self, form: NormalForm, over: Ints, deadline: Deadline) -> None:
        """With no columns in `over`, any one solution will do."""
        form = expand(form, deadline, BACKTRACK.takes)
        if form.circuits:
            raise UnsupportedError("backtracking takes no cycle, path or tree that must hold")
        primitives = [part for each in form.constraints + form.ties for part in _sorted_out(each)]
        self.lo, self.hi, self.declared = form.lo, form.hi.copy(), form.declared
        uses = uses_of(form)
        idle = check_projection(form, over, uses, "backtracking") if len(over) else uses == 0
        self.hi[idle] = self.lo[idle]
        # An option's number is its value plus its variable's offset.
        self._firsts = self.lo + (implicit := self._implicit(primitives))
        sizes = self.hi - self._firsts + 1
        self._check(sizes.sum(dtype=float), MAX_OPTIONS, "options")
        own = ranges(self._firsts, sizes)
        self.atoms, self.values = owners_of(own.starts), own.items
        self._offsets, self.options, self._entries = (
            own.starts[:-1] - self._firsts,
            len(own.items),
            0,
        )
        self.banned: list[Ints] = [ints([])]
        self._items = [own.holding(np.arange(self.options)).take((~implicit).nonzero()[0])]
        self._groups: list[Ragged] = []
        self.sides: list[Side] = []
        for each in primitives:
            deadline.check()
            self._add(each)
        self._check(self.options, MAX_OPTIONS, "options")
        self._check(len(self.sides) * self.options, MAX_ENTRIES, "amounts in sums")
        self.items = Ragged.stacked(self._items)
        self.groups = Ragged.stacked(self._items + self._groups)
        # No solution has more options than this: each takes an equal share of its items.
        degrees = np.bincount(self.items.items, minlength=self.options)[self.items.items]
        self.depth = 1 + int((1 / fold(np.minimum, degrees, self.items.starts, 1)).sum())

    def option_of(self, atoms: Ints, values: Ints) -> Ints:
        """Or -1, where that value has none."""
        has_one = (self._firsts[atoms] <= values) & (values <= self.hi[atoms])
        return np.where(has_one, self._offsets[atoms] + values, -1)

    def _check(self, size: float, limit: int, what: str) -> None:
        if size > limit:
            raise UnsupportedError(
                f"the model is too large for backtracking, which takes {limit:,} {what}"
            )

    def _spend(self, entries: int) -> None:
        self._entries += entries
        self._check(self._entries, MAX_ENTRIES, "conflicts and amounts")

    def _implicit(self, primitives: list[Primitive]) -> Mask:
        implicit: Mask = np.zeros(len(self.lo), bool)
        explicit = [ints([0])]
        for each in primitives:
            if isinstance(each, AtMostOne):
                literals = each.literals.items
                implicit[literals >> 1] |= each.exactly
                explicit.append(literals[literals & 1 == 1] >> 1)
            elif isinstance(each, Linear) and not _is_short(each).all():
                explicit.append(each.guards >> 1)
            elif not isinstance(each, Clauses):
                explicit.append(mentions(each))
        implicit[np.concatenate(explicit)] = False
        implicit[self.lo == self.hi] = False
        return implicit

    def _options(self, atom: int) -> Ints:
        first, end = self._offsets[atom] + (self._firsts[atom], self.hi[atom] + 1)
        return np.arange(first, end)

    def _forbid(self, one: Ints, other: Ints, forbidden: Mask) -> None:
        """Some pairs of the options, which a matrix marks."""
        self._spend(forbidden.size)
        rows, columns = forbidden.nonzero()
        self._groups.append(Ragged.of_matrix(np.column_stack([one[rows], other[columns]])))

    def _add(self, primitive: Primitive) -> None:
        match primitive:
            case AtMostOne(literals=literals):
                options = self.option_of(literals.items >> 1, 1 - (literals.items & 1))
                chosen = literals.holding(options).keep(options >= 0)
                (self._items if primitive.exactly else self._groups).append(chosen)
            case Clauses(literals=literals):
                rows = (-Rows.of_sums(literals)).shifted(1).merged(self.lo, self.hi)
                self._sums(Linear(Op.LE, np.full(len(rows), TRUE), rows))
            case Linear():
                (self._short_rows if _is_short(primitive).all() else self._sums)(primitive)
            case AllDifferent():
                self._all_different(primitive)
            case Indicators():
                tests = primitive.helpers, primitive.variables, primitive.values
                for helper, variable, value in zip(*tests, strict=True):
                    one, other = self._options(helper), self._options(variable)
                    holds = decided(primitive.relation, *[self.values[other] - value] * 2)[0]
                    self._forbid(one, other, self.values[one, None] != holds)
            case Table():
                allowed = np.unique(primitive.allowed, axis=0)
                for atoms, offsets in zip(primitive.variables, primitive.offsets, strict=True):
                    self._table(atoms, allowed - offsets)

    def _all_different(self, primitive: AllDifferent) -> None:
        atoms = primitive.variables.items
        self._spend(int((self.hi - self.lo + 1)[atoms].sum()))
        for first, last in pairwise(primitive.variables.starts.tolist()):
            own = atoms[first:last]
            options = ranges(self._offsets[own] + self.lo[own], self.hi[own] - self.lo[own] + 1)
            values = self.values[options.items] + primitive.offsets[first:last].repeat(
                options.sizes
            )
            distinct, places = np.unique(values, return_inverse=True)
            # With no more values than operands, each value must be taken.
            lists = self._items if len(distinct) <= len(own) else self._groups
            lists.append(Ragged.grouped(options.items, places, len(distinct)))
            # An operand that repeats would take its value twice.
            keys, times = np.unique(places * self.options + options.items, return_counts=True)
            self.banned.append(keys[times > 1] % self.options)

    def _table(self, atoms: Ints, allowed: Ints) -> None:
        """The rows are options too, of no variable."""
        rows = np.arange(self.options, self.options + len(allowed))
        self.options += len(rows)
        self._items.append(Ragged.of_matrix(rows[None]))
        for atom, column in zip(atoms, allowed.T, strict=True):
            own = self._options(atom)
            self._forbid(rows, own, column[:, None] != self.values[own])

    def _short_rows(self, linear: Linear) -> None:
        rows = linear.rows
        for at, (first, last) in enumerate(pairwise(rows.starts.tolist())):
            options = [self._options(atom) for atom in rows.refs[first:last] >> 1]
            self._spend(len(options[0]) * len(options[-1]) ** (len(options) - 1))
            parts = [
                self.values[own] * k for own, k in zip(options, rows.coefs[first:], strict=False)
            ]
            totals = rows.constants[at] + (parts[0] if len(parts) == 1 else np.add.outer(*parts))
            broken = decided(linear.relation, totals, totals)[1]
            if len(options) == 1:
                self.banned.append(options[0][broken])
            else:
                self._forbid(options[0], options[1], broken)

    def _sums(self, linear: Linear) -> None:
        rows = linear.rows
        self._spend(len(rows) * len(self.values))
        for at, (first, last) in enumerate(pairwise(rows.starts.tolist())):
            coefs, guard = np.zeros(len(self.lo), np.int64), linear.guards[at]
            coefs[rows.refs[first:last] >> 1] = rows.coefs[first:last]
            # Each variable's amounts start from 0 where it has an option for every value.
            floors = np.minimum(coefs * self.lo, coefs * self.hi) * (self._firsts == self.lo)
            amounts = coefs[self.atoms] * self.values - floors[self.atoms]
            target = -int(rows.constants[at] + floors.sum())
            exemption = self.option_of(ints([guard >> 1]), ints([guard & 1]))
            least = -UNBOUNDED if linear.relation is Op.LE else target
            unequal = linear.relation is Op.NE
            self.sides.append(Side(amounts, exemption[exemption >= 0], least, target, unequal))


def _is_short(linear: Linear) -> Mask:
    """The rows that come down to conflicts between the options of two variables."""
    short: Mask = (linear.rows.sizes <= 2) & (linear.guards == TRUE)
    return short


def _sorted_out(primitive: Primitive) -> list[Primitive]:
    """With the short rows apart from the long, and the short clauses as what they amount to."""
    if isinstance(primitive, Linear):
        relation, short = primitive.relation, _is_short(primitive)
        masks = filter(np.any, (short, ~short))
        return [Linear(relation, primitive.guards[at], primitive.rows.where(at)) for at in masks]
    if not isinstance(primitive, Clauses):
        return [primitive]
    literals, sizes = primitive.literals, primitive.literals.sizes
    pairs = sizes == 2
    firsts = literals.starts[:-1][pairs]
    pairs[pairs] = literals.items[firsts] >> 1 != literals.items[firsts + 1] >> 1
    units, two, rest = (
        literals.take(each.nonzero()[0]) for each in (sizes < 2, pairs, (sizes > 1) & ~pairs)
    )
    return [AtMostOne(units, True), AtMostOne(two.holding(two.items ^ 1), False), Clauses(rest)]

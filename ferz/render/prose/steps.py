"""A checked certificate as a tree of steps, each with what it forces. The checker replays them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ferz.core.deadline import NEVER
from ferz.core.derivation import Case, Derivation, Lemma, Rounded, Subtour, Sum
from ferz.core.errors import VerificationError
from ferz.core.linear_relaxation import RULES, Weights, linear_facts, with_better
from ferz.core.places import origins_of
from ferz.core.ragged import Ints, Mask, ints
from ferz.core.recipe import Recipe
from ferz.core.rows import Rows
from ferz.core.statement import Statement
from ferz.render.prose.argument import Untold
from ferz.verification.bounds import Premises
from ferz.verification.derivation import Known, contradicts, with_lemmas

# A derivation with more cases or sums than these, or a larger weight, is only outlined.
MOST_CASES, MOST_SUMS, LARGEST_WEIGHT = 40, 5000, 100_000


class Rounding(NamedTuple):
    """Some equations fix the remainder of an inequality, which adds to its constant."""

    fact: int
    equations: Sum
    amount: int


@dataclass(frozen=True, slots=True)
class Step:
    """A sum of stated facts, with its lemmas taken out of it."""

    total: Sum
    closes: bool
    # The columns whose bounds it moved, to what, and which of them rose.
    columns: Ints
    bounds: Ints
    rises: Ints
    # Kept unless it is one fact alone.
    before: Known | None = None
    roundings: Sequence[Rounding] = ()
    subtour: Subtour | None = None

    @property
    def fact(self) -> int:
        return int(self.total.facts[0])


@dataclass(slots=True)
class Branch:
    """Steps, and then perhaps one fact that needs one of some Booleans, with a branch for each."""

    steps: list[Step] = field(default_factory=list)
    need: Sum | None = None
    options: list[tuple[int, "Branch"]] = field(default_factory=list)

    def sums(self) -> Iterator[Sum]:
        yield from (*(step.total for step in self.steps), *filter(None, [self.need]))
        for _, option in self.options:
            yield from option.sums()


class Reading:
    """Facts are numbered as in the certificate. An optimum's statement asks for a better one."""

    def __init__(self, statement: Statement, grounds: Weights | Derivation, recipe: Recipe) -> None:
        self.statement, self.best = statement.improving_on(grounds.best), grounds.best
        self.lemmas: list[Lemma] = []
        if isinstance(grounds, Weights):
            self.facts = facts = linear_facts(self.statement, recipe=grounds.recipe)
            premises, self.names = (
                Premises(facts.rows, facts.equal, facts.lo, facts.hi),
                facts.names,
            )
            used = grounds.weights != 0
            total = Sum(
                facts.positions_of(grounds.names[used]), grounds.weights[used], grounds.modulus
            )
            self._cases = [Case([total])]
        else:
            self.facts = facts = linear_facts(statement, recipe=recipe, tied=True)
            self.names, self.lemmas = with_better(facts, statement), grounds.lemmas
            self._cases, premises = grounds.cases, Premises.of(statement, facts, grounds.best)
            premises = with_lemmas(premises, facts, self.lemmas, NEVER)
        self._bounded = isinstance(grounds, Derivation)
        self.rows, self.start = premises.rows, Known(premises.lo, premises.hi, premises.equal)
        self.origins = origins_of(self.statement, self.names)

    @cached_property
    def _magnitudes(self) -> Ints:
        return self.rows.magnitudes(self.start.lo, self.start.hi)

    def tree(self, bans: Ints | None = None) -> Branch:
        """A fact with a weight in `bans` leaves any sum, to be a step of its own before it."""
        sums = [total for case in self._cases for total in case.sums]
        if not 0 < len(self._cases) <= MOST_CASES or len(sums) > MOST_SUMS:
            raise Untold
        if self._bounded and any(abs(s.weights).max(initial=0) > LARGEST_WEIGHT for s in sums):
            raise Untold
        alone = np.zeros(len(self.rows), np.int64)
        alone[: len(self.names)] = 0 if bans is None else bans
        return self._branch(self._cases[0].sums, self._cases[0], self.start.copy(), alone)

    def _branch(self, sums: list[Sum], case: Case, known: Known, alone: Ints) -> Branch:
        """No option is told that those before it are ruled out, so a reader need not recall it."""
        branch = Branch()
        for total in (part for each in sums for part in _parted(each, alone)):
            step = self._step(total, known)
            branch.steps += [step] * bool(step.closes or step.before or len(step.columns))
            if step.closes:
                return branch
        options: list[tuple[int, Case, int]] = []
        while (split := case.split) and not (options and case.sums):
            if split.value or len(options) > MOST_CASES or not 0 < split.low < len(self._cases) - 1:
                raise Untold
            options.append((split.column, self._cases[split.low + 1], 0))
            case = self._cases[split.low]
        if not options or not case.sums or len(case.sums[0].facts) > 1:
            raise Untold
        branch.need, columns = case.sums[0], [column for column, _, _ in options]
        row = self.weighted(branch.need).merged(known.lo, known.hi)
        last = sorted({*(row.refs >> 1).tolist()}.difference(columns))
        shape = {*row.coefs.tolist()}, int(row.constants[0]), len(row.refs), len(last)
        if shape != ({-1}, 1, len(options) + 1, 1) or (known.lo[row.refs >> 1] != 0).any():
            raise Untold
        for column, own, first in [*options, (last[0], case, 1)]:
            chosen = known.copy()
            chosen.lo[column] = 1
            branch.options.append((column, self._branch(own.sums[first:], own, chosen, alone)))
        return branch

    def is_evident(self, step: Step) -> bool:
        """Whether it says only that a constraint is true, or what a part of one comes to."""
        if step.closes or step.before:
            return False
        atom = self.names[step.fact, 1]
        return bool(atom > self.statement.declared and step.columns.tolist() == [atom])

    def weighted(self, total: Sum) -> Rows:
        return times(self.rows.take(total.facts), total.weights)

    def _step(self, total: Sum, known: Known) -> Step:
        if not len(total.facts):
            raise Untold
        columns = np.flatnonzero(np.bincount(self.rows.take(total.facts).refs >> 1))
        lo, hi, lemmas = known.lo[columns], known.hi[columns], total.facts >= len(self.names)
        several = len(total.facts) > 1 or total.modulus or lemmas.any()
        before = known.copy() if several else None
        try:
            closes = contradicts(self.rows, self._magnitudes, total, known)
        except VerificationError:
            # It rests on something that the checker knew there, and a reader is not told.
            raise Untold from None
        rises = known.lo[columns] > lo
        moved = rises | (known.hi[columns] < hi)
        bounds = np.where(rises, known.lo[columns], known.hi[columns])
        changes = columns[moved], bounds[moved], rises[moved]
        if not lemmas.any():
            return Step(total, closes, *changes, before)
        stated, roundings, subtour = self._without_lemmas(total)
        return Step(stated, closes, *changes, before, roundings, subtour)

    def _without_lemmas(self, total: Sum) -> tuple[Sum, list[Rounding], Subtour | None]:
        """A lemma that rounds only its constant is its own sum, with that constant raised."""
        given, roundings, subtour = len(self.names), [], None
        weights = np.zeros(len(self.rows), np.int64)
        np.add.at(weights, total.facts, total.weights)
        for at in weights[given:].nonzero()[0].tolist():
            lemma, weight = self.lemmas[at], int(weights[given + at])
            if isinstance(lemma, Subtour) and subtour is None:
                subtour = lemma
            elif isinstance(lemma, Rounded) and not weight % lemma.divisor:
                roundings.append(self._rounding(lemma))
                np.add.at(weights, lemma.total.facts, weight // lemma.divisor * lemma.total.weights)
            else:
                raise Untold
        used = weights[:given].nonzero()[0]
        return Sum(used, weights[used], total.modulus), roundings, subtour

    def _rounding(self, lemma: Rounded) -> Rounding:
        facts, weights = lemma.total.facts, lemma.total.weights
        if facts.max(initial=0) >= len(self.names):
            raise Untold
        loose, row = ~self.start.equal[facts], summed(self.weighted(lemma.total))
        if weights[loose].tolist() != [1] or (row.coefs % lemma.divisor).any():
            raise Untold
        equations = Sum(facts[~loose], weights[~loose], lemma.divisor)
        return Rounding(int(facts[loose][0]), equations, -row.constants[0] % lemma.divisor)

    def rows_of(self, step: Step) -> Rows:
        """The step's facts, raised by its roundings, on the columns that were not yet fixed."""
        known, amounts = step.before or self.start, {r.fact: r.amount for r in step.roundings}
        raised = ints([amounts.get(at, 0) for at in step.total.facts.tolist()])
        return self.rows.take(step.total.facts).shifted(raised).merged(known.lo, known.hi)

    def columns(self, fact: int) -> Ints:
        return np.asarray(self.rows.refs[slice(*self.rows.starts[fact : fact + 2])] >> 1)

    def is_objective(self, fact: int) -> bool:
        return self.best is not None and self.notes[fact] == len(self.statement.notes) - 1

    def label(self, fact: int) -> str | None:
        note = self.notes[fact]
        return self.statement.label_of(self.statement.notes[note].first) if note >= 0 else None

    def is_given(self, fact: int) -> bool:
        """Whether it says no more than that one literal is true."""
        return bool(self.names[fact, 0] == RULES.index("fixed"))

    @cached_property
    def notes(self) -> Ints:
        """By fact: the note of the constraint that it comes from, or from a part of, or -1."""
        statement, names = self.statement, self.names.copy()
        is_root = np.zeros(len(statement.lo) + 1, bool)
        is_root[statement.roots >> 1] = True
        holders = np.arange(len(is_root))
        for block in reversed(statement.blocks) if (self.origins.constraints < 0).any() else ():
            parts, own = block.rows.refs >> 1, holders[block.atoms].repeat(block.terms.sizes)
            new = ~is_root[holders[parts]] & (parts > statement.declared)
            holders[parts[new]] = own[new]
        names[:, 1] = holders[names[:, 1]]
        return origins_of(statement, names).notes


def _parted(total: Sum, alone: Ints) -> list[Sum]:
    """Each of its facts that has a weight in `alone`, with that weight, and then the rest."""
    rest = alone[total.facts] == 0
    if len(rest) < 2 or rest.all():
        return [total]
    parts = [Sum(ints([at]), alone[[at]]) for at in total.facts[~rest].tolist()]
    return parts + [Sum(total.facts[rest], total.weights[rest], total.modulus)] * bool(rest.any())


def times(rows: Rows, weights: Ints) -> Rows:
    """In Python's integers."""
    exact = weights.astype(object)
    return Rows(
        rows.starts, rows.refs, rows.coefs * exact.repeat(rows.sizes), rows.constants * exact
    )


def upright(rows: Rows, equal: Mask) -> tuple[Rows, Ints, Ints]:
    """Each row with its first coefficient positive, the sign that it took, and its sense then."""
    signs = np.ones(len(rows), np.int64)
    signs[rows.sizes > 0] = np.sign(rows.coefs[rows.starts[:-1][rows.sizes > 0]])
    turned = Rows(
        rows.starts, rows.refs, rows.coefs * signs.repeat(rows.sizes), rows.constants * signs
    )
    return turned, signs, np.where(equal, 0, signs)


def summed(rows: Rows) -> Rows:
    """One row, with each column once."""
    refs, at = np.unique(rows.refs, return_inverse=True)
    coefs = np.zeros(len(refs), rows.coefs.dtype)
    np.add.at(coefs, at, rows.coefs)
    whole = Rows(ints([0, len(refs)]), refs, coefs, rows.constants.sum(keepdims=True))
    return whole.keep(coefs != 0)

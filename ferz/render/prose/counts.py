"""A weighted sum of the rules at cells, as a count of one total in two ways.

Each thing *scores* the weights of the cells in whose rules it counts. The scores of a solution's
things add up to the board's weight, and tallies bound them. One sum has several *views*: as an
area, two colours, marked cells or weights. Each view's numbers are worked out afresh from the
facts, and it is offered only if its own reasoning does what the step does.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from ferz.core.ragged import Ints, Mask
from ferz.render.prose.argument import Untold
from ferz.render.prose.scene import Scene
from ferz.render.prose.steps import Step, upright
from ferz.render.prose.tallies import LARGEST, Fit, Tally, fitted, tallies_of


class Style(Enum):
    AREA = "cell"
    MARKS = "marked cell"
    COLOURS = "colour"
    WEIGHTS = "weight"


class View(NamedTuple):
    style: Style
    # By cell.
    weights: Ints


@dataclass(frozen=True, slots=True)
class Count:
    """The scores add up to at most or at least the fit's total, or else leave its remainder."""

    view: View
    scores: Ints
    sense: int
    modulus: int
    fit: Fit
    # The board's.
    total: int


class CellSum:
    def __init__(self, scene: Scene, step: Step) -> None:
        reading, total, known = scene.reading, step.total, step.before or scene.reading.start
        self.scene, self.step, self.live = scene, step, (known.lo < known.hi) & (scene.kind >= 0)
        # Whether steps before it have placed some things, and whether they have ruled some out.
        self.resumed = bool((known.lo > reading.start.lo).any())
        self.narrowed = bool((known.hi < reading.start.hi).any())
        facts, on_cell = np.flatnonzero(scene.cell >= 0), scene.cell[total.facts] >= 0
        stated = reading.rows.take(facts)
        _, signs, senses = upright(stated, known.equal[facts])
        loose, largest = {*senses[stated.sizes > 0].tolist()} - {0}, np.abs(total.weights).max()
        if len(loose) > 1 or max(largest, total.modulus) > LARGEST:
            raise Untold
        # Whether a cell takes at most, at least or exactly its number of things.
        self.sense: int = loose.pop() if loose else 0
        signs = np.where(stated.sizes > 0, signs, -np.sign(stated.constants))
        self._rows = rows = stated.merged(known.lo, known.hi).scaled(signs)
        self._cells, takes = scene.cell[facts], -rows.constants
        # By cell: that number, whether anything can still happen there, and its weight in the sum.
        self.takes, reached, self.weights = np.zeros((3, len(scene.board)), np.int64)
        is_open = takes > 0 if self.sense < 0 else (rows.sizes > 0) | (takes != 0)
        np.add.at(self.takes, self._cells, takes * is_open)
        np.add.at(reached, self._cells, is_open)
        self.open: Mask = reached > 0
        own = np.searchsorted(facts, total.facts[on_cell])
        np.add.at(self.weights, self._cells[own], total.weights[on_cell] * signs[own])
        others, weights = total.facts[~on_cell], total.weights[~on_cell]
        rows = reading.rows_of(step).where(~on_cell)
        self.tallies = tallies_of(scene, others, rows, weights, known.equal[others])

    def has_lost(self, things: Mask) -> bool:
        """Whether steps before it have ruled out any thing of the same kinds as these."""
        scene, start = self.scene, self.scene.reading.start
        lost = (self.step.before or start).hi < start.hi
        return bool(np.isin(scene.kind[lost], scene.kind[things]).any())

    def scores(self, weights: Ints) -> Ints:
        rows, scores = self._rows, np.zeros(len(self.live), np.int64)
        np.add.at(scores, rows.refs >> 1, weights[self._cells].repeat(rows.sizes) * rows.coefs)
        return scores

    def _views(self) -> Iterator[View]:
        """The plainest first."""
        weights, modulus = self.weights * self.open, self.step.total.modulus
        weights = weights % modulus if modulus else weights // max(1, np.gcd.reduce(weights))
        levels, sizes = np.unique(weights[self.open], return_counts=True)
        if not modulus and levels.min(initial=0) == -1 and levels.max(initial=0) == 1:
            yield View(Style.COLOURS, -weights)
        if len(levels) == 1:
            yield View(Style.AREA, self.open * 1)
        # A constraint that gives each cell a number has the weights that its author had in mind.
        for tally in (each for each in self.tallies if not each.counts):
            if (cells := self.scene.only_cell[tally.things]).min() >= 0:
                own = np.zeros(len(weights), np.int64)
                own[cells] = tally.coefs[tally.things]
                yield View(Style.WEIGHTS, own)
        for level in levels[sizes.argsort(kind="stable")] if len(levels) == 2 else ():
            yield View(Style.MARKS, (weights == level) * self.open * 1)
        shifted = (weights.max() - weights) * self.open
        for each in weights, -weights, shifted // max(1, np.gcd.reduce(shifted)):
            if each.min() >= 0:
                yield View(Style.WEIGHTS, each)
        yield View(Style.WEIGHTS, -weights)

    def kinds_counted(self, tally: Tally) -> list[int] | None:
        """The kinds of which it counts every thing that is left, if it does nothing else."""
        kinds = self.scene.kinds_among(tally.things)
        every = self.live & np.isin(self.scene.kind, kinds)
        return kinds if tally.counts and np.array_equal(tally.things, every) else None

    def numbered(self) -> list[Tally]:
        """The tallies that give the number of some kinds."""
        return [each for each in self.tallies if not each.sense and self.kinds_counted(each)]

    def _area(self) -> Tally | None:
        """How many there are of the things whose number is not stated, if they are of one size."""
        sizes, room, rest = self.scores(self.open * 1), self.takes.sum(), self.live.copy()
        for tally in self.numbered():
            if len(own := np.unique(sizes[tally.things])) > 1 or not rest[tally.things].all():
                return None
            room, rest = room - own[0] * tally.number, rest & ~tally.things
        own = np.unique(sizes[rest])
        if self.sense or len(own) != 1 or not own[0] or room % own[0] or room < 0:
            return None
        return Tally(rest * 1, int(room // own[0]), 0, ())

    def _ways(self, view: View, scores: Ints) -> list[tuple[int, int]]:
        """The senses and moduli in which the view might be argued."""
        if modulus := self.step.total.modulus:
            moduli = [each for each in range(2, min(modulus, 100)) if not modulus % each]
            if view.style is Style.AREA:
                untallied = self.live & ~np.any([each.things for each in self.tallies], axis=0)
                moduli = [int(np.gcd.reduce(scores[untallied]))]
            return [(0, each) for each in [*moduli, modulus] if each > 1 and not self.sense]
        if self.sense:
            return [(-self.sense, 0)] * bool(view.weights.min() >= 0)
        return [(1, 0)] if view.style is Style.COLOURS else [(1, 0), (-1, 0)]

    def counts(self) -> Iterator[Count]:
        """Those whose reasoning holds, short of its last line."""
        area = self._area()
        for view in self._views():
            scores, total = self.scores(view.weights), int(view.weights @ self.takes)
            # The words for a cell that is covered are that it is covered once.
            if not self.scene.words.mover and (self.takes[view.weights != 0] != 1).any():
                continue
            known = [[] if view.style is Style.COLOURS else self.tallies]
            if area and view.style in (Style.MARKS, Style.WEIGHTS):
                known.append([*self.tallies, area])
            if view.style is Style.AREA and (numbered := self.numbered()):
                known.append([each for each in self.tallies if each not in numbered])
            for tallies in known:
                for sense, modulus in self._ways(view, scores):
                    if fit := fitted(scores, self.live, tallies, sense, modulus):
                        yield Count(view, scores, sense, modulus, fit, total)

    def does_the_step(self, count: Count) -> bool:
        """A step that closes no case must leave nothing to spare, and so rule out the same."""
        gap, step = count.total - count.fit.total, self.step
        if step.closes:
            return bool(gap % count.modulus if count.modulus else count.sense * gap > 0)
        ruled_out = np.flatnonzero(self.live & (count.scores != count.fit.allowed))
        return not gap and not step.rises.any() and np.array_equal(ruled_out, step.columns)

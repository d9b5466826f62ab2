"""Forced steps in the puzzle's words. The things that they place are numbered in order."""

from collections.abc import Hashable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ferz.core.derivation import Sum
from ferz.render.prose import plain
from ferz.render.prose.grammar import a, both, bounded, counted, does, plural, sentence
from ferz.render.prose.regions import region_name
from ferz.render.prose.scene import Scene
from ferz.render.prose.scoring import given
from ferz.render.prose.steps import Step

# How many things that a constraint rules out are named, and how many forced ones get a clause.
NAMED, CLAUSES = 8, 3
# The source of the steps that the puzzle's one rule at every cell forces.
CELLS = "cells"
# What a sentence says of the cells that its picture points at.
POINTER = "(shown as ?)"


class Ruling(NamedTuple):
    """The things that a step has ruled out, though the board may still have room for them."""

    columns: list[int]
    # Whether it is a count with nothing to spare, which says what sort of thing is left.
    is_count: bool


def opening(when: str, among: str) -> str:
    """Such as `then, among such T4s, `. Either part may be missing."""
    return ", ".join(filter(None, [when, among])) + (", " if among else " " * bool(when))


class Chains:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._reading = scene, scene.reading
        self._one_rule = len({*self._reading.notes[scene.cell >= 0].tolist()}) == 1

    def sentences(self, steps: list[Step], things: list[int], rulings: list[Ruling]) -> list[str]:
        """Of steps of one fact each. What they place or rule out is added to the two lists."""
        scene, said = self._scene, [each for each in steps if not self._goes_without_saying(each)]
        sentences: list[str] = []
        for (closes, rises, source), run in groupby(said, self._sort):
            own, after = [*run], bool(things or sentences)
            columns = [column for step in own for column in step.columns.tolist()]
            placed = [each for step in own for each in step.columns[step.rises].tolist()]
            things += [each for each in placed if scene.kind[each] >= 0]
            among = self.among([each.fact for each in own], rulings)
            if lost := sorted({*columns} - {*placed}):
                rulings.append(Ruling(lost, False))
            is_named = all(scene.names.is_stated(each.fact) for each in own)
            if not is_named or (scene.kind[columns] < 0).any() or (rises and placed != columns):
                sentences += (plain.forced(scene.names, each) for each in own)
            elif closes:
                sentences.append(sentence(self._dead_end(own[0], after, among)))
            elif not rises:
                sentences.append(self._ruled_out(own[0], columns))
            elif source == CELLS:
                sentences += self._only_ways(own, columns, things, after, among)
            else:
                sentences.append(self._needed(own[0], columns, things))
        return sentences

    def among(self, facts: list[int], rulings: list[Ruling]) -> str:
        """The words that a sentence on the ways to meet some facts needs, if any are ruled out."""
        scene, columns = self._scene, np.concatenate([*map(self._reading.columns, facts)])
        columns = columns[scene.kind[columns] >= 0]
        if not any(np.isin(columns, each.columns).any() for each in rulings):
            return ""
        things = plural(scene.noun(scene.kinds_among(columns))).replace(" or ", " and ")
        is_such = len(rulings) == 1 and rulings[0].is_count
        return f"among such {things}" if is_such else f"among the {things} not ruled out"

    def _sort(self, step: Step) -> tuple[bool, bool, Hashable]:
        """Steps of one sort share a sentence."""
        scene, reading, fact = self._scene, self._reading, step.fact
        source: Hashable = fact
        if scene.cell[fact] >= 0 and self._one_rule and not scene.words.has_ends:
            source = CELLS
        elif self._is_bare_ban(fact):
            source = True, None
        elif reading.is_given(fact) or (reading.label(fact) and not scene.is_own[fact]):
            source = reading.is_given(fact), reading.label(fact)
        return step.closes, bool(step.rises.any()), source

    def _is_bare_ban(self, fact: int) -> bool:
        """Whether it only rules things out, and has no label to be cited by."""
        reading = self._reading
        bans = self._scene.bans[fact] and not reading.is_objective(fact)
        return bool(bans or reading.is_given(fact)) and not reading.label(fact)

    def _goes_without_saying(self, step: Step) -> bool:
        """That a thing leaves no room for another that it would overlap or attack."""
        if self._reading.is_evident(step):
            return bool(self._scene.kind[step.columns[0]] < 0)
        scene, fact = self._scene, step.fact
        # Any other rule of a tour's own, but for the number of its ends, is of the moves at an end.
        at_an_end = scene.words.has_ends and scene.is_own[fact] and not scene.counts_kinds(fact)
        return not (step.closes or step.rises.any()) and bool(at_an_end or self.spot(fact))

    def _region(self, fact: int) -> list[int]:
        """The cells of a rule of the puzzle's own about things that each stand on one."""
        scene, cells = self._scene, self._scene.only_cell[self._reading.columns(fact)]
        is_rule = scene.is_own[fact] and not (self._reading.is_given(fact) or scene.words.mover)
        return cells.tolist() if is_rule and cells.min(initial=0) >= 0 else []

    def spot(self, fact: int) -> list[int]:
        """The cells of a rule of the puzzle's own, unless it is about the whole board."""
        cell, region = int(self._scene.cell[fact]), self._region(fact)
        return [cell] if cell >= 0 else region if len(region) < len(self._scene.board) else []

    def _verb(self, fact: int) -> str:
        """What a thing does to the fact's cell, if it has one and takes one thing."""
        scene = self._scene
        return scene.kinds[0].verb if scene.cell[fact] >= 0 and not scene.words.mover else ""

    def _subject(self, fact: int) -> str:
        scene = self._scene
        if (cell := scene.cell[fact]) >= 0:
            name = str(scene.board.cells[cell])
            return name if self._one_rule else f"{name}, by {scene.names.source(fact)},"
        if words := scene.sets(fact):
            return scene.set_name(fact, words)
        if region := self._region(fact):
            return region_name(scene.board, region)
        is_total = scene.is_own[fact] and scene.counts_kinds(fact)
        return "the board" if is_total else scene.names.source(fact)

    def _noun(self, fact: int) -> str:
        scene = self._scene
        own = [] if scene.cell[fact] >= 0 else scene.kinds_among(self._reading.columns(fact))
        return scene.noun(own)

    def _need(self, fact: int, number: int, shown: str = "") -> str:
        """That a rule of the puzzle's own asks for so many things."""
        noun, subject = self._noun(fact), self._subject(fact) + shown
        things = a(noun) if number == 1 else counted(number, noun)
        words = self._scene.sets(fact)
        return f"{things} must {words.verb} {subject}" if words else f"{subject} must have {things}"

    def _better(self, step: Step) -> str:
        """What the objective asks for."""
        scene, bound = self._scene, self._bound(step.total)
        if bound and scene.counts_kinds(step.fact):
            return f"a better solution would have {bounded(*bound, self._noun(step.fact))}"
        return f"a better solution would have {scene.names.fact(step.fact)}"

    def _bound(self, total: Sum) -> tuple[int, int] | None:
        """If a fact counts things: whether at most (1) or at least (-1), and how many."""
        row = self._reading.weighted(total)
        signs = {*row.coefs.tolist()} or {-1}
        return (sign := signs.pop(), -sign * row.constants[0]) if signs in ({1}, {-1}) else None

    def named(self, column: int, things: list[int]) -> str:
        kind = self._scene.kind_of(column)
        if kind.general == kind.noun:
            return self._scene.name(column)
        return f"{kind.general} {things.index(column) + 1}"

    def task(self, fact: int) -> str:
        """What a choice of one thing does for a fact, such as `cover a1`."""
        if verb := self._verb(fact):
            return f"{verb} {self._subject(fact)}"
        if words := self._scene.sets(fact):
            return f"{words.verb} {self._subject(fact)}"
        if not self._scene.is_own[fact]:
            return f"satisfy {self._subject(fact)}"
        first, noun = self._reading.rows.constants[fact] in (1, -1), self._noun(fact)
        return f"give {self._subject(fact)} {a(noun) if first else f'one more {noun}'}"

    def _ruled_out(self, step: Step, columns: list[int]) -> str:
        scene, fact, bound = self._scene, step.fact, self._bound(step.total)
        names = both(map(scene.name, columns), NAMED)
        if self._is_bare_ban(fact):
            return f"The model rules out {names}."
        if bound and scene.counts_kinds(fact):
            full = ", so no more can be added" * bool(bound[1])
            return f"There can be {bounded(*bound, self._noun(fact))}{scene.because(fact)}{full}."
        if self._reading.is_objective(fact):
            return sentence(f"{self._better(step)}, which rules out {names}")
        return sentence(f"{scene.names.source(fact)} rules out {names}")

    def _only_ways(
        self, steps: list[Step], columns: list[int], things: list[int], after: bool, among: str
    ) -> Iterator[str]:
        cells = [self._subject(each.fact) for each in steps]
        kinds = [*map(self._scene.kind_of, columns)]
        names, verb = [self.named(each, things) for each in columns], self._verb(steps[0].fact)
        then = opening("then" * after, among)
        if not verb:
            have = f"in turn {both(cells)} each have" if len(cells) > 1 else f"{cells[0]} has"
            yield sentence(f"{then}{have} just 2 possible moves")
            yield f"That forces {both(name.rpartition(' ')[2] for name in names)}."
        elif len(steps) <= CLAUSES or any(each.is_on_one_cell for each in kinds):
            ways = (
                f"{at} must be {a(kind.noun)}"
                if kind.verb != verb
                else f"only {name} can {verb} {at}"
                for name, at, kind in zip(names, cells, kinds, strict=True)
            )
            yield sentence(then + ", and then ".join(ways))
        else:
            general, first = self._scene.kind_of(columns[0]).general, len(things) - len(columns) + 1
            each = f"{then}there is just one way to {verb} each of {both(cells)} in turn"
            yield sentence(f"{each}: {plural(general)} {first} to {len(things)}")

    def _needed(self, step: Step, columns: list[int], things: list[int]) -> str:
        names, fact = both(self.named(each, things) for each in columns), step.fact
        if self._reading.is_given(fact):
            return given(self._scene, fact, names)
        bound = self._bound(step.total)
        if self._reading.is_objective(fact):
            how = "and so must take all that are left:" if bound else "which forces"
            return sentence(f"{self._better(step)}, {how} {names}")
        if not self._scene.is_own[fact] or not bound:
            return sentence(f"{self._subject(fact)} forces {names}")
        return sentence(f"{self._need(fact, bound[1])}, which forces {names}")

    def _dead_end(self, step: Step, after: bool, among: str) -> str:
        scene, fact, bound = self._scene, step.fact, self._bound(step.total)
        subject, but, now = self._subject(fact), "but " * after, "now " * after
        still = opening(now.strip(), among)
        if self._reading.is_objective(fact):
            few = bound and bound[0] < 0
            why = f"{still}there are not so many places" if few else f"{now}that cannot hold"
            return f"{but}{self._better(step)}, and {why}"
        counts = scene.cell[fact] >= 0 or scene.sets(fact) or len(self._reading.columns(fact))
        if not (bound and counts and scene.is_own[fact]) or self._reading.is_given(fact):
            return f"{but}{now}{subject} cannot hold"
        (sense, number), shown = bound, f" {POINTER}" * bool(self.spot(fact))
        if sense > 0:
            return f"that gives {subject} more than {counted(number, self._noun(fact))}: too many"
        if verb := self._verb(fact):
            noun = "one" if among else a(self._noun(fact))
            return f"{still}there is no room for {noun} that {does(verb)} {subject}{shown}"
        return f"{but}{self._need(fact, number, shown)}, and {still}there is no room for that"

"""The premises of a count in words: what each sort of thing scores, and how many there are."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from operator import add

import numpy as np

from ferz.boards.picture import Picture
from ferz.core.notation import either
from ferz.core.ragged import Mask, ints
from ferz.render.prose.argument import Untold
from ferz.render.prose.counts import CellSum, Count, Style
from ferz.render.prose.grammar import (
    BOUNDS,
    a,
    amount,
    both,
    bounded,
    counted,
    does,
    plural,
    remainder,
    sentence,
    there_are,
    values,
)
from ferz.render.prose.scene import Scene
from ferz.render.prose.tallies import Tally

# Up to so many kinds are named one by one, and up to so many more are drawn beside the board.
NAMED, DRAWN = 3, 16


class Premises:
    """The tally `unknown` is the one whose number is to be found, and so is not stated."""

    def __init__(self, whole: CellSum, count: Count, unknown: Tally | None = None) -> None:
        self._whole, self._count, self._scene = whole, count, whole.scene
        self._more = "more " * whole.resumed
        self.sentences, self.pieces = list[str](), list[Picture]()
        self._drawn: set[int] = set()
        self._subjects: list[tuple[Mask, str]] = []
        # Each tally that is told, with its share.
        self.terms = dict(count.fit.shares)
        waiting, self._seen = [each for each in self.terms if each is not unknown], set[int]()
        for things, picking in self._sorts():
            kinds = self._scene.kinds_among(things)
            subject = self._subject(kinds, picking)
            self._subjects.append((things, subject))
            self.sentences += self._scoring(things, subject, bool(picking))
            own = [t for t in waiting if t.facts and not t.sense and things[t.things].all()]
            if len(own) > NAMED and np.array_equal((every := reduce(add, own)).coefs, things):
                once = {*every.parts} == {1} and len(own) == len(kinds) and not whole.resumed
                self.sentences.append(
                    f"Each of those {len(own):,} pieces is used once."
                    if once
                    else f"There must be {every.number:,} {self._more}of those in all."
                )
                self.terms[every] = max(map(self.terms.pop, own))
                waiting = [each for each in waiting if each not in own]
        if any(not each.facts for each in waiting):
            waiting += [each for each in whole.numbered() if each not in count.fit.shares]
        for tally in sorted(waiting, key=lambda each: not each.facts):
            self.sentences += [self._tally(tally), *self._difference(tally)]

    def when_tight(self) -> list[str]:
        """What is ruled out if the count has nothing to spare."""
        count, clauses = self._count, []
        for things, subject in self._subjects:
            if not (lost := things & (count.scores != count.fit.allowed)).any():
                continue
            number, style = int(count.fit.allowed[lost.argmax()]), count.view.style
            exactly = bounded(0, number, style.value)
            if style is Style.WEIGHTS:
                exactly = f"a total weight that is exactly {number:,}"
            verb = does(self._scene.kind_of(int(lost.argmax())).verb)
            clauses.append(f"{re.sub('^an? ', 'every ', subject)} {verb} {exactly}")
        return [f"So {both(clauses)}: any that does not is ruled out."] if clauses else []

    def _sorts(self) -> list[tuple[Mask, list[Tally]]]:
        """The things that are allowed the same, with any tally that picks them from their kinds."""
        scene, count, live, picking = self._scene, self._count, self._whole.live.copy(), []
        for tally, share in count.fit.shares.items():
            if not tally.counts:
                own = live & np.isin(scene.kind, scene.kinds_among(tally.things))
                if (
                    share != 1
                    or count.view.style is not Style.WEIGHTS
                    or (count.scores != tally.coefs)[own].any()
                ):
                    raise Untold
                live &= ~own
            elif not self._whole.kinds_counted(tally):
                picking.append(tally)
        if len(picking) > 1:
            raise Untold
        words = [each.general for each in scene.kinds]
        allowed = count.fit.allowed % count.modulus if count.modulus else count.fit.allowed
        keys = [
            ints([*map(words.index, words), 0])[scene.kind],
            allowed,
            *(t.coefs for t in picking),
        ]
        sorts = []
        while live.any():
            first = live.argmax()
            own = live & np.all([each == each[first] for each in keys], axis=0)
            sorts.append((own, [each for each in picking if each.coefs[first]]))
            live &= ~own
        return sorted(sorts, key=lambda each: (not each[1], len(scene.kinds_among(each[0]))))

    def _subject(self, kinds: list[int], picking: list[Tally]) -> str:
        scene, again, seen = self._scene, not self._seen.isdisjoint(kinds), self._seen
        seen.update(kinds)
        noun, general = scene.noun(kinds), scene.kinds[kinds[0]].general
        if picking and scene.reading.is_given(picking[0].facts[0]) and picking[0].number:
            return either(map(scene.name, picking[0].things.nonzero()[0].tolist()))
        self._draw_strangers(kinds)
        if picking:
            return f"{a(noun)} that {self._membership(picking[0])}"
        if len(kinds) > NAMED and not scene.general(kinds):
            if all(at in seen or each.general != general for at, each in enumerate(scene.kinds)):
                return f"any other {general}"
            if not self.pieces and not again and len(kinds) <= DRAWN:
                self.pieces = [draw() for each in kinds if (draw := scene.kinds[each].draw)]
                return f"any of the {len(kinds)} pieces drawn"
        return f"any other {noun}" if again else a(noun)

    def _draw_strangers(self, kinds: list[int]) -> None:
        """Pieces that are named one by one, and whose names do not give their shapes."""
        scene = self._scene
        if len(kinds) <= NAMED and (len(kinds) == 1 or not scene.general(kinds)):
            own = (scene.kinds[each] for each in kinds if each not in self._drawn)
            self.pieces += [each.draw() for each in own if each.draw and not each.is_known]
            self._drawn.update(kinds)

    def _membership(self, tally: Tally) -> str:
        if not (words := self._scene.sets(tally.facts[0])):
            if self._scene.reading.is_objective(tally.facts[0]):
                return "counts in the objective"
            return f"counts in {self._scene.names.source(tally.facts[0])}"
        if len(tally.facts) == 1:
            return f"{does(words.verb)} {self._scene.set_name(tally.facts[0], words)}"
        return f"{does(words.verb)} such {a(words.noun)}"

    def _scoring(self, things: Mask, subject: str, picked: bool) -> Iterator[str]:
        count, kind = self._count, self._scene.kind_of(int(things.argmax()))
        style, scores = count.view.style, np.unique(count.scores[things]).tolist()
        sense, extreme = count.sense * (len(scores) > 1), scores[-1 if count.sense > 0 else 0]
        kind_of_number = remainder(extreme, count.modulus) if count.modulus else ""
        if style is Style.WEIGHTS:
            number = f"{BOUNDS[sense]} {extreme:,}" if sense else values(scores)
            if count.modulus and len(scores) > NAMED:
                number, kind_of_number = kind_of_number, ""
            phrase = f"{does(kind.verb)} a total weight that is {number}"
        elif count.modulus and len(scores) > 1:
            phrase = f"{does(kind.verb)} {values(scores)} {plural(style.value)}"
        elif (sense < 0 and not extreme) or (
            style is Style.AREA and kind.is_on_one_cell and scores == [1]
        ):
            return
        else:
            wording = amount if style is Style.AREA else bounded
            phrase = f"{does(kind.verb)} {wording(sense, extreme, style.value)}"
        if kind_of_number and scores not in ([extreme % count.modulus], [count.modulus]):
            phrase += f", {kind_of_number}"
        if (
            picked
            or style is Style.AREA
            or subject.startswith("any o")
            or kind.general != self._scene.kinds[0].general
        ):
            # The tiles of one piece all have the same area.
            varies = style is not Style.AREA or kind.is_on_one_cell
            still = ", wherever it can still go," * (varies and self._whole.has_lost(things))
            yield sentence(f"{subject}{still} {phrase}")
        else:
            yield f"{wherever(self._whole, subject, things)}, it {phrase}."

    def _difference(self, tally: Tally) -> list[str]:
        """Where a broader tally counts its things too, its share is added to that one's."""
        fit = self._count.fit
        share, allowed = fit.shares.get(tally, 0), np.unique(fit.allowed[tally.things])
        broader = (each for each in fit.shares if each.things.sum() > tally.things.sum())
        is_within = any((each.things & tally.things).any() for each in broader)
        if not (share and is_within and tally.counts and len(allowed) == 1):
            return []
        added = f"{'plus' if share > 0 else 'less'} {abs(share):,}"
        return [f"Count any such as {allowed[0] - share:,}, like the others, {added}."]

    def _area(self, tally: Tally, noun: str) -> str:
        whole, mover = self._whole, self._scene.words.mover
        room, unit = int(whole.takes.sum()), "touch" if mover else "cell"
        has = f"The {'rest of the ' * whole.resumed}board has {counted(room, unit)}"
        if mover:
            has = f"The cells {'still ' * whole.resumed}need {counted(room, unit)}"
        own = tally.number * int(whole.scores(whole.open * 1)[tally.things.argmax()])
        others = (
            f"the {counted(each.number, self._noun(each)).removeprefix('1 ')}"
            for each in whole.numbered()
            if each.number
        )
        rest = f", or {own:,} without {both(others)}" if own < room else ""
        return f"{has}{rest}, so {there_are(0, tally.number, noun)}."

    def _noun(self, tally: Tally) -> str:
        return self._scene.noun(self._scene.kinds_among(tally.things))

    def _tally(self, tally: Tally) -> str:
        scene, number, sense, noun = self._scene, tally.number, tally.sense, self._noun(tally)
        things = amount(sense, number, self._more + noun)
        if not tally.facts:
            return self._area(tally, self._more + noun)
        fact, source = tally.facts[0], scene.names.source(tally.facts[0])
        if not tally.counts:
            total = f"{BOUNDS[sense]} " * bool(sense) + f"{number:,}"
            who = "In a better solution" if scene.reading.is_objective(fact) else f"By {source}"
            which = "other " * self._whole.resumed + plural(noun)
            return f"{who}, the weights of the {which} add up to {total}."
        if scene.reading.is_given(fact) and number:
            return given(scene, fact, both(map(scene.name, tally.things.nonzero()[0].tolist())))
        words = scene.sets(fact)
        if len(tally.facts) > 1:
            sets = counted(len(tally.facts), words.noun if words else "constraint")
            does_two = (
                f"{does(words.verb)} two of the {sets}"
                if words
                else f"counts in two of {sets} of {source}"
            )
            parts = sorted(Counter(tally.parts).items(), reverse=True)
            terms = " + ".join(f"{times:,} x {each:,}" for each, times in parts)
            still = " that is still possible" * self._whole.has_lost(tally.things)
            return f"No {noun}{still} {does_two}, so together those take {things} ({terms})."
        if not self._whole.kinds_counted(tally):
            things += " of that sort"
        return required(scene, fact, things)


def required(scene: Scene, fact: int, things: str) -> str:
    """That one fact asks for so many things."""
    if scene.reading.is_objective(fact):
        return f"A better solution would have {things}."
    must = "can" if things.startswith("at most") else "must"
    return f"There {must} be {things}{scene.because(fact)}."


def given(scene: Scene, fact: int, things: str) -> str:
    return f"We are given {things}{scene.because(fact) if scene.reading.label(fact) else ''}."


def wherever(whole: CellSum, subject: str, things: Mask) -> str:
    return f"Wherever {subject} {'can still go' if whole.has_lost(things) else 'goes'}"

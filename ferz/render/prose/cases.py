"""A whole derivation in the puzzle's words, with a picture for each step and each case."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ferz.boards.picture import Picture
from ferz.core.ragged import Ints
from ferz.render.prose.argument import Passage, Untold
from ferz.render.prose.chains import POINTER, Chains, Ruling, opening
from ferz.render.prose.colourings import colouring_passage
from ferz.render.prose.grammar import counted, plural, sentence
from ferz.render.prose.lines import lines_passage
from ferz.render.prose.pigeonholes import Pigeonholes
from ferz.render.prose.plain import PlainSum
from ferz.render.prose.roundings import rounding_passage
from ferz.render.prose.scene import Scene
from ferz.render.prose.steps import Branch, Step


class Telling(NamedTuple):
    """A case so far: its name, the things placed in order, and sentences that await a picture."""

    name: str
    things: list[int]
    sentences: list[str]
    rulings: list[Ruling]
    # The colourings that have left nothing to spare, on which later steps rest.
    colourings: list[Picture]


class Cases:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._chains = scene, Chains(scene)
        # Whether square brackets have been explained, and the picture of the sum before this one.
        self._explained = False
        self._last: Picture | None = None

    def passages(self, branch: Branch, case: Telling | None = None) -> Iterator[Passage]:
        case = case or Telling("", [], [], [], [])
        for several, run in groupby(branch.steps, lambda step: step.before is not None):
            if not several:
                case.sentences.extend(self._chains.sentences([*run], case.things, case.rulings))
                continue
            if case.sentences:
                yield self._drawn(case, [])
            for step in run:
                yield from (told := self._sum(step))
                self._last = next(iter(told[-1].pictures), None)
                is_count = told[-1].weights is not None
                case.rulings.append(Ruling(step.columns[~step.rises].tolist(), is_count))
                if is_count and self._last and {*self._last.marks.values()} - {".", "#"}:
                    case.colourings.append(self._last)
        if branch.need is not None:
            yield from self._split(branch, int(branch.need.facts[0]), case)
        elif case.sentences:
            yield self._drawn(case, self._chains.spot(branch.steps[-1].fact))

    def _split(self, branch: Branch, fact: int, case: Telling) -> Iterator[Passage]:
        """An option that is the image of an earlier one is left out."""
        told, reflected = list[tuple[int, Branch]](), set[bool]()
        for column, option in branch.options:
            reflects = self._image_of(column, [each for each, _ in told], case.things)
            if reflects is None:
                told.append((column, option))
            else:
                reflected.add(reflects)
        ways, now = counted(len(branch.options), "way"), "now " * bool(case.things)
        among = opening("", self._chains.among([fact], case.rulings))
        case.sentences.append(
            sentence(f"{among}there are {now}{ways} to {self._chains.task(fact)}")
        )
        alike = "mirror images" if reflected == {True} else "turns or mirror images"
        if len(told) == 1:
            ((column, option),) = told
            case.things.append(column)
            name = self._chains.named(column, case.things)
            case.sentences.append(f"They are {alike} of each other, so take {name}.")
            yield from self.passages(option, case)
            return
        if reflected:
            case.sentences.append(f"Some are {alike} of others, which leaves {len(told)} cases.")
        yield self._drawn(case, [])
        for at, (column, option) in enumerate(told, 1):
            name, things = (
                f"{case.name}.{at}" if case.name else f"case {at}",
                [*case.things, column],
            )
            first = [f"In {name}, take {self._chains.named(column, things)}."]
            own = Telling(name, things, first, case.rulings.copy(), case.colourings.copy())
            yield from self.passages(option, own)

    @cached_property
    def _symmetries(self) -> list[tuple[Ints, bool]]:
        return sorted(self._scene.symmetries(), key=lambda each: not each[1])

    def _image_of(self, column: int, others: list[int], things: list[int]) -> bool | None:
        """If a symmetry keeps the things and takes another to this one, whether it reflects."""
        for images, reflects in self._symmetries if others else ():
            if column in images[others] and {*images[things].tolist()} == {*things}:
                return bool(reflects)
        return None

    def _drawn(self, case: Telling, spot: list[int]) -> Passage:
        """The waiting sentences, under a picture of the things and the cells that they point at."""
        scene, sentences = self._scene, case.sentences.copy()
        case.sentences.clear()
        cells = [*map(scene.cells_of, case.things)]
        asked = dict.fromkeys(spot if POINTER in sentences[-1] else (), "?")
        if not cells and not asked:
            return Passage(sentences)
        if not scene.words.mover or not cells:
            numbers: dict[int, list[int]] = defaultdict(list)
            for at, own in enumerate(cells, 1):
                for cell in own:
                    numbers[cell].append(at)
            marks = {cell: "+".join(map(str, own)) for cell, own in numbers.items()}
            shades = {cell: own[0] for cell, own in numbers.items()}
            picture = scene.picture(asked | marks, shades, case.name)
            return Passage(sentences, _with_colourings(picture, case.colourings))
        moves = Counter(cell for own in cells for cell in own)
        picture = scene.picture({**moves, **asked}, moves, case.name)
        links = [[scene.board.cells[cell] for cell in own] for own in cells if own[1:]]
        legend = (
            f"The digits count the {plural(scene.noun([]))} so far. A cell with 2 takes no more."
        )
        pictures = _with_colourings(replace(picture, links=links), case.colourings)
        return Passage([*sentences, legend], pictures)

    def _sum(self, step: Step) -> list[Passage]:
        """A step of several facts."""
        scene, total = self._scene, step.total
        cells, on_cell = scene.cell[total.facts], scene.cell[total.facts] >= 0
        with suppress(Untold):
            if step.subtour:
                return [self._cut(step)]
            first = [rounding_passage(scene, step)] if step.roundings else []
            things = scene.reading.rows.take(total.facts).refs >> 1
            if on_cell.any() or (scene.only_cell[things] < 0).any():
                return [*first, colouring_passage(scene, step)]
            if total.modulus:
                return [*first, lines_passage(scene, step)]
            return [*first, Pigeonholes(scene, step).passage()]
        drawn = np.array_equal(on_cell, scene.reading.origins.placed[total.facts])
        drawn &= not step.subtour and 0 < len(np.unique(cells[on_cell])) == int(on_cell.sum())
        plain, weights = PlainSum(scene.names, step, drawn), np.zeros(len(scene.board), np.int64)
        weights[cells[on_cell]] = plain.factors[on_cell]
        sentences = plain.sentences()
        legend = ["A thing in square brackets is 1 if it is there, and else 0."]
        named = not self._explained and any("[a" in each or "[the " in each for each in sentences)
        self._explained |= named
        return [Passage(legend * named + sentences, [scene.numbers(weights)] * drawn)]

    def _cut(self, step: Step) -> Passage:
        """If two colours have just left only the moves between them, they are drawn again."""
        assert step.subtour is not None and step.before is not None
        scene, mover, cells = self._scene, self._scene.words.mover, self._scene.board.cells
        if not (mover and step.closes and scene.is_own[step.total.facts].all()):
            raise Untold
        marked = np.isin(np.arange(len(cells)), step.subtour.nodes)
        ends, usable = (
            scene.kinds[0].cells.items.reshape(-1, 2),
            step.before.hi[scene.columns[0]] > 0,
        )
        across = marked[ends[:, 0]] != marked[ends[:, 1]]
        if across[usable].any() or marked.all() or not marked.any():
            raise Untold
        moves = "move that is still possible" if across.any() else f"{mover}'s move"
        earlier = np.array([self._last.marks.get(each, "") if self._last else "" for each in cells])
        if {*earlier} == {"X", "o"} and np.array_equal(
            earlier[ends[:, 0]] != earlier[ends[:, 1]], usable
        ):
            moves = "move between an X cell and an o cell"
        else:
            earlier[:] = ""
        marks = {
            at: f"{text}*" if marked[at] else text or "."
            for at, text in enumerate(earlier.tolist())
        }
        sentences = [
            f"Star the {counted(int(marked.sum()), 'cell')} shown with *.",
            f"No {moves} joins a starred cell to one with no star, so no tour can visit both.",
        ]
        return Passage(
            sentences, [scene.picture(marks, dict.fromkeys(marked.nonzero()[0].tolist(), 1))]
        )


def _with_colourings(picture: Picture, colourings: list[Picture]) -> list[Picture]:
    """The letters of one colouring go after the picture's own marks. Any more stand beside it."""
    if len(colourings) != 1 or not {*colourings[0].marks.values()} <= {*"Xo.#"}:
        return [picture, *(replace(each, caption="as above") for each in colourings)]
    letters = {cell: mark for cell, mark in colourings[0].marks.items() if mark in "Xo"}
    kept = {cell: picture.marks.get(cell, "") + mark for cell, mark in letters.items()}
    return [replace(picture, marks={**picture.marks, **kept})]

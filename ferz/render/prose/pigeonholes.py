"""Some regions with no cell in common need as many things as others that cover them can hold."""

from dataclasses import replace

from ferz.render.prose.argument import Passage, Untold
from ferz.render.prose.grammar import a, amount, bounded, counted, sentence, there_are
from ferz.render.prose.regions import LINES, Region, Regions, common_shape, region_name
from ferz.render.prose.scene import Scene
from ferz.render.prose.scoring import required
from ferz.render.prose.steps import Step


class Pigeonholes:
    def __init__(self, scene: Scene, step: Step) -> None:
        regions, noun, self._live, resumed = Regions.of(scene, step)
        self._scene, self._closes, self._noun = scene, step.closes, "more " * resumed + noun
        self._needs = [each for each in regions if each.weight < 0]
        self._holds = [each for each in regions if each.weight > 0]
        needed = [cell for each in self._needs for cell in each.cells]
        # A cell that nothing else holds can take one thing.
        self._single, self._parts = set(needed), list[Region]()
        if len(self._single) < len(needed) or not needed or (len(step.columns) and not step.closes):
            raise Untold
        for each in sorted(self._holds, key=lambda each: -len(each.cells)):
            if cells := sorted(self._single.intersection(each.cells)):
                self._parts.append(each._replace(cells=cells))
                self._single.difference_update(cells)
            elif step.closes:
                self._holds.remove(each)
        self._parts.sort(key=lambda each: each.cells)
        self._room = sum(each.number for each in self._parts) + len(self._single)
        self._need, self._everywhere = (
            sum(r.number for r in self._needs),
            len(needed) == len(self._live),
        )
        spare = self._room - self._need
        if (
            spare >= 0
            if step.closes
            else spare or len(self._parts) < len(self._holds) or self._single
        ):
            raise Untold

    def passage(self) -> Passage:
        sides = [self._holding(), self._needing()]
        if not self._closes or self._is_total(self._holds):
            sides.reverse()
        first, second = (each.sentences for each in sides)
        pictures = [picture for each in sides for picture in each.pictures]
        for at, side in enumerate([first, second] if len(pictures) == 2 else ()):
            side[0] = side[0].replace("The numbers", f"The numbers in picture {at + 1}")
            pictures[at] = replace(pictures[at], caption=f"picture {at + 1}")
        if self._closes:
            but = [f"But {second[0][0].lower()}{second[0][1:]}", *second[1:]]
            return Passage([*first, *but], pictures)
        loose = [each for each in self._needs + self._holds if each.sense]
        numbers, shape = {each.number for each in loose}, common_shape(self._scene.board, loose)
        held = bounded(0, numbers.pop(), self._noun) if len(numbers) == 1 else "exactly so many"
        if len(second) > 1:
            second = second[:-1]
        return Passage(
            [*first, *second, f"That is just enough, so each {shape} holds {held}."], pictures
        )

    def _is_total(self, regions: list[Region]) -> bool:
        return len(regions) == 1 and len(regions[0].cells) == len(self._live)

    def _total(self, region: Region) -> Passage:
        things = amount(region.sense, region.number, self._noun)
        return Passage([required(self._scene, region.fact, things)])

    def _needing(self) -> Passage:
        needs, scene = self._needs, self._scene
        if self._is_total(needs):
            return self._total(needs[0])
        if len(needs) == 1 and not self._is_total(self._holds) and self._parts:
            things = amount(needs[0].sense, needs[0].number, self._noun)
            where = (
                "on those cells"
                if self._closes
                else f"on {region_name(scene.board, needs[0].cells)}"
            )
            return Passage([required(scene, needs[0].fact, f"{things} {where}")])
        return self._groups(needs, needs, -1, self._need)

    def _holding(self) -> Passage:
        if self._is_total(self._holds):
            return self._total(self._holds[0])
        return self._groups(self._holds, self._parts, 1, self._room)

    def _groups(
        self, regions: list[Region], parts: list[Region], sense: int, total: int
    ) -> Passage:
        """`parts` are the regions, cut down to have no cell in common."""
        scene, board, noun = self._scene, self._scene.board, self._noun
        single = sorted(self._single) if sense > 0 else []
        numbers = {each.number for each in regions}
        reasons = [*dict.fromkeys(scene.because(each.fact) for each in regions)]
        if len(numbers) > 1 or len(reasons) > 2:
            raise Untold
        # The puzzle's reason why a region needs one is not true of a part of it.
        cut = (r.fact for r in regions if len(r.cells) < len(scene.reading.columns(r.fact)))
        if sense < 0 and any(scene.is_own[fact] and scene.because(fact) for fact in cut):
            raise Untold
        shape, exact = common_shape(board, regions), not any(each.sense for each in regions)
        whole = sum(len(each.cells) for each in regions) == sum(len(each.cells) for each in parts)
        holding = bounded(
            sense * (not exact or not whole), min(numbers, default=1), noun
        ) + ", or".join(reasons).replace(", or,", ", or")
        where = " on those cells" * (not self._everywhere and not self._is_total(self._holds))
        is_all = exact and whole and self._everywhere and not single
        ending = f"So {there_are(sense * (not is_all), total, noun)}{where}."
        if shape in LINES and whole and self._everywhere and not single and not self._closes:
            wrapping = ", which wrap round the board," * (all(board.surface.wraps) and " " in shape)
            return Passage(
                [f"Each of the {counted(len(parts), shape)}{wrapping} holds {holding}.", ending]
            )
        number = {cell: at for at, each in enumerate(parts, 1) for cell in each.cells}
        picture = scene.picture(
            number | dict.fromkeys(single, "X"), number | dict.fromkeys(single, -1)
        )
        groups = counted(len(parts), shape if whole else "group")
        groups += f", each within {a(shape)}" * (not whole and shape != "group")
        what = "divide the board into" if len(number) == len(board) else "mark out"
        each = "Each" if len(parts) > 1 else "It"
        sentences = [f"The numbers {what} {groups}.", f"{each} holds {holding}."] * bool(parts)
        if single:
            cells = counted(len(single), "cell").removeprefix("1 ")
            sentences.append(
                sentence(f"there is {'also ' * bool(parts)}room on the {cells} shown as X")
            )
        if sense > 0 and self._everywhere and len(self._live) < len(board):
            sentences.append("No other cell can take one.")
        return Passage([*sentences, ending], [picture])

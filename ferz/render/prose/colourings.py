"""A weighted sum of the rules at cells, told as a colouring of the board."""

import re
from contextlib import suppress

import numpy as np

from ferz.boards.picture import Picture
from ferz.render.prose.argument import Passage, Untold
from ferz.render.prose.counts import CellSum, Count, Style
from ferz.render.prose.grammar import (
    BOUNDS,
    a,
    amount,
    both,
    counted,
    plural,
    remainder,
    sentence,
    there_are,
)
from ferz.render.prose.scene import Scene
from ferz.render.prose.scoring import Premises, wherever
from ferz.render.prose.steps import Step

SYMBOLS = {Style.AREA: {}, Style.MARKS: {1: "X"}, Style.COLOURS: {1: "X", -1: "o"}}


def colouring_passage(scene: Scene, step: Step) -> Passage:
    whole = CellSum(scene, step)
    for count in filter(whole.does_the_step, whole.counts()):
        with suppress(Untold):
            return _told(whole, count)
    raise Untold


def _told(whole: CellSum, count: Count) -> Passage:
    if count.view.style is Style.COLOURS:
        sentences, pieces = _two_colours(whole, count), list[Picture]()
    else:
        premises = Premises(whole, count)
        sentences, pieces = (
            premises.sentences + _conclusion(whole, count, premises),
            premises.pieces,
        )
    # A bare board says nothing after a picture of the same.
    drawn = count.view.style is not Style.AREA or not whole.step.roundings
    own = whole.weights if count.modulus or whole.sense > 0 else -whole.weights
    weights = dict(zip(whole.scene.board.cells, own.tolist(), strict=True))
    pictures = [picture(whole, count), *pieces] if drawn else pieces
    return Passage([*opening(whole, count), *sentences], pictures, weights)


def picture(whole: CellSum, count: Count) -> Picture:
    cells, symbols = whole.open.nonzero()[0].tolist(), SYMBOLS.get(count.view.style)
    shades = dict(zip(cells, count.view.weights[cells].tolist(), strict=True))
    marks = (
        {at: symbols.get(each, ".") for at, each in shades.items()}
        if symbols is not None
        else shades
    )
    done = dict.fromkeys((~whole.open).nonzero()[0].tolist(), "#" if whole.resumed else ".")
    return whole.scene.picture({**marks, **done}, shades)


def opening(whole: CellSum, count: Count) -> list[str]:
    marked = counted(int(np.count_nonzero(count.view.weights)), "cell").removeprefix("1 ")
    how = {
        Style.MARKS: f"Mark the {marked} shown as X.",
        Style.COLOURS: "Use the two colours shown, X and o.",
        Style.WEIGHTS: "Give each cell the weight shown.",
    }
    done = "Leave out the cells shown as #, which are settled." * (
        whole.resumed and not whole.open.all()
    )
    return [*filter(None, [done, how.get(count.view.style)])]


def _two_colours(whole: CellSum, count: Count) -> list[str]:
    scene, weights, takes = whole.scene, count.view.weights, whole.takes[whole.open]
    crowd, room = (
        counted(int((weights == w).sum()), f"{c} cell") for w, c in ((1, "X"), (-1, "o"))
    )
    if takes.min() < takes.max() or (scene.words.mover and (whole.resumed or scene.words.has_ends)):
        raise Untold
    if mover := scene.words.mover:
        first = [
            sentence(
                f"{a(mover)} on an X cell can {'now ' * whole.narrowed}move only to an o cell"
            ),
            "A tour enters and leaves each cell once, so it needs an o cell for each X cell.",
        ]
        tight = "so none is to spare: every move of the tour joins an X cell to an o cell"
    else:
        noun = scene.noun(scene.kinds_among(whole.live))
        how = "at least" if count.scores[whole.live].any() else "exactly"
        first = [
            f"{wherever(whole, a(noun), whole.live)}, it covers {how} as many o cells as X cells."
        ]
        tight = f"so every {noun} must cover exactly as many of one as of the other"
    if whole.step.closes:
        return [
            *first,
            f"But {'the rest of ' * whole.resumed}the board has {crowd} and only {room}.",
        ]
    return [*first, f"The board has {crowd} and just {room}, {tight}."]


def _conclusion(whole: CellSum, count: Count, premises: Premises) -> list[str]:
    scene, modulus = whole.scene, count.modulus
    kinds = [scene.kinds[each] for each in scene.kinds_among(whole.live)] or scene.kinds[:1]
    nouns = dict.fromkeys(plural(each.general) for each in kinds)
    things = f"the {'other ' * whole.resumed}{both(nouns)}"
    verb = kinds[0].verb if len({each.verb for each in kinds}) == 1 else "take up"
    reach, has = _totals(whole, count)
    reach = f"So {things} {verb} {reach}"
    if 1 < len(premises.terms) <= 4:
        terms = (f"{tally.number:,} x {share:,}" for tally, share in premises.terms.items())
        added = re.sub(r"\+ ([\d,]+ x )-", r"- \1", " + ".join(terms))
        reach += f" (as {added} = {count.fit.total:,})"
    has += f", {remainder(count.total, modulus)}" if modulus else ""
    if whole.sense:
        every = f"{verb} every {'other ' * whole.resumed}cell"
        has += f", and {things} must {every if whole.sense < 0 else 'not overlap'}"
    if whole.step.closes:
        return [f"{reach}.", f"But {has}."]
    unit = "cell that has a weight" if count.view.style is Style.WEIGHTS else count.view.style.value
    once = f", and {things} {verb} each {unit} just once" * bool(whole.sense)
    spare = f"That leaves nothing to spare: each of those bounds is met exactly{once}."
    return [f"{reach}.", sentence(has), spare, *premises.when_tight()]


def _totals(whole: CellSum, count: Count) -> tuple[str, str]:
    """What the things come to, and a clause for what the board does."""
    style, modulus, reached, total = count.view.style, count.modulus, count.fit.total, count.total
    bound = remainder(reached, modulus) if modulus else f"{BOUNDS[count.sense]} {reached:,}"
    cells, is_weight = plural(style.value), style is Style.WEIGHTS
    if whole.scene.words.mover:
        reach = f"a total weight that is {bound}" if is_weight else f"{cells} {bound} times"
        reach = f"{cells} a number of times that is {bound}" if modulus and not is_weight else reach
        need = (
            f"a total of {total:,}"
            if is_weight
            else counted(total, "more " * whole.resumed + "touch")
        )
        return reach, f"the {cells.replace('weights', 'cells')} need exactly {need}"
    if is_weight:
        return f"a total weight that is {bound}", f"the weights on the board add up to {total:,}"
    reach = amount(count.sense, reached, style.value)
    if modulus == 2:
        reach = f"{bound} of {cells}"
    elif modulus:
        reach = f"a number of {cells} that is {bound}"
    if style is Style.AREA and not whole.resumed:
        return reach, f"the board has {counted(total, 'cell')}"
    return reach, there_are(0, total, style.value) + " left" * (style is Style.AREA)

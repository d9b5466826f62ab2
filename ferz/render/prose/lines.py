"""Lines that each hold exactly one thing, with weights whose remainders cannot add up."""

from collections import Counter
from itertools import groupby, product

import numpy as np

from ferz.boards.board import Board
from ferz.core.ragged import Ints
from ferz.render.prose.argument import Passage, Untold
from ferz.render.prose.grammar import both, plural, remainder
from ferz.render.prose.regions import LINES, Regions, shape_of
from ferz.render.prose.scene import Scene
from ferz.render.prose.steps import Step

# How each direction's number is written, from rank r and file f.
FORMS = dict(zip(LINES, ("r", "f", "(r - f)", "(r + f)"), strict=True))
# No formula is looked for with a larger modulus.
LARGEST = 1000


def lines_passage(scene: Scene, step: Step) -> Passage:
    (regions, noun, live, resumed), board = Regions.of(scene, step), scene.board
    modulus, shapes = step.total.modulus, [shape_of(board, each.cells) for each in regions]
    if resumed or not {*shapes} <= {*LINES} or {each.number for each in regions} != {1}:
        raise Untold
    pictures, formulas, totals, scores = [], {}, [], np.zeros(len(board), np.int64)
    whole = Counter[str]()
    ordered = sorted(zip(shapes, regions, strict=True), key=lambda each: [*LINES].index(each[0]))
    for shape, run in groupby(ordered, key=lambda each: each[0]):
        weights, own = np.zeros(len(board), np.int64), [each for _, each in run]
        for each in own:
            weights[each.cells] += each.weight % modulus
        scores += weights
        totals.append(sum(each.weight % modulus for each in own))
        formulas[shape], own_terms = _formula(board, weights, shape, modulus)
        whole.update(own_terms)
        pictures.append(scene.numbers(weights, f"each {shape} once: {totals[-1]:,}"))
    multiple, total = remainder(0, modulus), sum(totals)
    left, terms = " that is left" * (len(live) < len(board)), " + ".join(f"{n:,}" for n in totals)
    sentences = ["Give each line the weight shown on its cells."]
    if all(formulas.values()):
        sentences.append(
            f"With rank r and file f counted from 0 at a1, these are the remainders of "
            f"{both(formulas.values())} on division by {modulus:,}."
        )
    why = (
        f", since the formulas add up to {_polynomial(whole)}" * all(formulas.values()) * (not left)
    )
    sentences += [
        f"At each cell{left}, the weights add up to {multiple}{why}.",
        f"So the weights at all the {plural(noun)} add up to {multiple} too.",
        f"But each {both(formulas)} holds exactly one {noun}.",
        f"So that sum has each line's weight once, and is {terms} = {total:,}, "
        f"{remainder(total, modulus)}.",
    ]
    return Passage(sentences, pictures)


def _formula(board: Board, weights: Ints, shape: str, modulus: int) -> tuple[str, dict[str, int]]:
    """A multiple of the line's number or of its square, if the weights are that, and its terms."""
    along, form = board.places @ LINES[shape], FORMS[shape]
    factors = sorted(range(-modulus // 2, modulus // 2 + 1), key=lambda k: (abs(k), -k))
    for power, factor in product((1, 2), factors if modulus <= LARGEST else ()):
        if not ((factor * along**power - weights) % modulus).any():
            text = f"{ {1: '', -1: '-'}.get(factor, factor) }{form}{'^2' * (power == 2)}"
            a, b = map(int, LINES[shape])
            terms = (
                {"r": a, "f": b} if power == 1 else {"r^2": a * a, "rf": 2 * a * b, "f^2": b * b}
            )
            scaled = {name: factor * each for name, each in terms.items()}
            return text.strip("()") if text == form else text, scaled
    return "", {}


def _polynomial(terms: dict[str, int]) -> str:
    texts = (f"{ {1: '', -1: '-'}.get(each, each) }{name}" for name, each in terms.items() if each)
    return " + ".join(texts).replace("+ -", "- ") or "0"

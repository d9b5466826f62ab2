"""From checked grounds to their argument, in the best words that there are for it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ferz.core.claim import Refutation
from ferz.core.derivation import Derivation
from ferz.core.parity import Rank
from ferz.core.recipe import Recipe
from ferz.core.statement import Statement
from ferz.models import Puzzle
from ferz.render.prose import outlines, plain
from ferz.render.prose.argument import Argument, Passage, Untold
from ferz.render.prose.cases import Cases
from ferz.render.prose.grammar import counted
from ferz.render.prose.names import Names
from ferz.render.prose.scene import Scene
from ferz.render.prose.steps import Branch, Reading
from ferz.verification.evidence import Grounds


def argument_for(
    statement: Statement, grounds: Grounds, puzzle: Puzzle | None, recipe: Recipe
) -> Argument:
    if isinstance(grounds, Rank):
        return Argument([Passage(outlines.odd_sum(statement, grounds))])
    if isinstance(grounds, Refutation):
        return Argument([Passage(outlines.search(grounds))])
    reading, words = Reading(statement, grounds, recipe), puzzle.vocabulary() if puzzle else None
    scene, passages, modulus = None, None, 0
    with suppress(Untold):
        scene = Scene(reading, puzzle, words) if puzzle and words else None
    with suppress(Untold):
        tree = reading.tree()
        modulus = tree.steps[-1].total.modulus if tree.steps else 0
        passages = _in_its_words(scene, tree) or [plain.passage(Names(reading), tree)]
    if not passages:
        assert isinstance(grounds, Derivation)
        passages = [Passage(outlines.derivation(statement, reading.facts, grounds))]
    first = replace(passages[0], sentences=_best(reading, scene) + passages[0].sentences)
    return Argument([first, *passages[1:]], modulus)


def _in_its_words(scene: Scene | None, tree: Branch) -> list[Passage] | None:
    """The vocabulary's definition comes before the first passage that has its verb."""
    if scene is None:
        return None
    with suppress(Untold):
        tree = scene.reading.tree(scene.bans) if scene.bans.any() else tree
    try:
        passages = [*_joined(Cases(scene).passages(tree))]
    except Untold:
        return None
    verb = re.compile(rf"\b{scene.kinds[0].verb}")
    for at, each in enumerate(passages) if scene.words.definition else ():
        if any(map(verb.search, each.sentences)):
            passages[at] = replace(each, sentences=[scene.words.definition, *each.sentences])
            break
    return passages


def _joined(passages: Iterable[Passage]) -> Iterator[Passage]:
    """A passage with no picture takes in the next such one, less the opening that they share."""
    held = None
    for each in passages:
        if held and not held.pictures and not each.pictures:
            shared = next(
                (
                    at
                    for at, (a, b) in enumerate(zip(held.sentences, each.sentences, strict=False))
                    if a != b
                ),
                0,
            )
            held = Passage(held.sentences + each.sentences[shared:])
            continue
        yield from filter(None, [held])
        held = each
    yield from filter(None, [held])


def _best(reading: Reading, scene: Scene | None) -> list[str]:
    """For an optimum, what the best solution reaches."""
    objective = reading.statement.objective
    if objective is None or reading.best is None:
        return []
    value, cost = objective.value(reading.statement.cost(reading.best)), objective.cost
    reached = f"A solution reaches {value:,}"
    if scene and not cost.constants[0] and (cost.coefs == objective.value(1)).all():
        things = np.sort(np.concatenate(scene.columns))
        if np.array_equal(np.sort(cost.refs), 2 * things):
            reached = f"There is a solution with {counted(value, scene.noun([]))}"
    return [f"{reached}, and here is why none is better."]

"""Which cells a tiling can leave free, with a tiling for each and colourings against the rest."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ferz.api import calls
from ferz.api.certificate import Certificate
from ferz.api.probes import Probes
from ferz.api.result import Result
from ferz.api.series import Series
from ferz.api.solution import Solution
from ferz.boards.cells import Cell
from ferz.core.errors import InputError, VerificationError
from ferz.core.linear_relaxation import Weights
from ferz.core.places import origins_of
from ferz.core.ragged import Mask, fold
from ferz.language.reader import Reader
from ferz.models.tilings import COVERED, Tiling
from ferz.render.prose.argument import Argument
from ferz.render.prose.exclusions import free_cell_argument
from ferz.search.options import Keywords

# The seconds after which a search for a tiling is taken to be a refutation. Once there is one, it
# is `QUICKER` more than twice what the last took, if that is less.
QUICK, QUICKER = 1.0, 0.02
# Tiles are laid anew up to this many cells further from a free cell than a piece reaches.
MARGIN = 1


@dataclass(frozen=True, slots=True)
class FreeCells:
    tilings: dict[Cell, Solution]
    # Each argument, with the cells that it is the first to exclude.
    colourings: list[tuple[Argument, list[Cell]]]
    # The excluded cells against which no colouring was found.
    searched: list[Cell]
    # The search that ruled out every other cell.
    result: Result


def where_free(puzzle: Tiling, **options: Unpack[Keywords]) -> FreeCells:
    """The cells that a tiling can leave free, a tiling for each, and why no other can be.

    In the answer, `tilings` maps each such cell to a solution. `colourings` pairs each argument
    with the cells that it excludes, and `searched` lists those that only a search excludes.

    >>> cells = ferz.where_free(ferz.models.tiling(5, pieces="I3", free=1))
    >>> [str(cell) for cell in cells.tilings]
    ['c3']
    """
    if not isinstance(puzzle, Tiling) or not puzzle.free:
        raise InputError("free cells need a tiling that leaves some, such as with --free 1")
    series, board = Series(options), puzzle.board
    tilings: dict[Cell, Solution] = {}
    left, asked, patience = np.ones(len(board), bool), puzzle, QUICK
    with closing(Probes(puzzle, series)) as probes:
        while (result := series.decide(asked, patience)).solution is not None:
            for tiling in _spread(puzzle, probes, result.solution, left):
                tilings = dict.fromkeys(tiling.answer.free, tiling) | tilings
            # As one clause, this is a fact that weights can use.
            asked = puzzle.copy()
            asked.add(puzzle.uncovered[left].any(), label="another cell is free")
            patience = min(QUICK, QUICKER + 2 * result.stats["seconds"])
    tilings = dict(sorted(tilings.items()))
    colourings, searched = [], []
    # With no tiling at all, one argument does for every cell.
    if not tilings and (whole := _certificate(series, puzzle)) and whole.argument.picture:
        return FreeCells(tilings, [(whole.argument, board.cells)], [], result)
    for at in range(len(board)):
        if not left[at]:
            continue
        asked = puzzle.copy()
        asked.add(puzzle.uncovered[at])
        found = _excluding(series, asked)
        if not found or not found[1][at]:
            searched.append(board.cells[at])
            continue
        argument, excluded = found
        colourings.append(
            (argument, [board.cells[each] for each in (excluded & left).nonzero()[0]])
        )
        left &= ~excluded
    done = {cell for _, cells in colourings for cell in cells}
    return FreeCells(tilings, colourings, [cell for cell in searched if cell not in done], result)


def _spread(puzzle: Tiling, probes: Probes, first: Solution, left: Mask) -> Iterator[Solution]:
    """A tiling, and others got by moving the board or by laying the tiles round a free cell anew.

    Each frees some cell that is `left`, and takes its free cells out of that.
    """
    reader, board = Reader(puzzle), puzzle.board
    placed, uncovered = reader.columns(puzzle.placed), reader.columns(puzzle.uncovered)
    moves = [
        (reader.plan(move.variables).columns, reader.plan(move.images).columns)
        for motion in board.motions(False)
        if (cells := board.transformed(motion)) is not None and (move := puzzle.moved(cells))
    ]

    def with_images(tiling: Solution) -> list[Solution]:
        orbit = [tiling]
        left[tiling[puzzle.uncovered]] = False
        for each in orbit:
            for variables, images in moves:
                image = each.values.copy()
                image[variables] = each.values[images]
                if left[freed := image[uncovered] == 1].any():
                    # A constraint that was added to the puzzle need not be symmetric.
                    with suppress(VerificationError):
                        orbit.append(probes.checked(image))
                        left[freed] = False
        return orbit

    yield from with_images(first)
    tiles, waiting = puzzle.placements, [first]
    reach = MARGIN + max(np.max(piece.shape) for piece in puzzle.pieces)
    while waiting and left.any():
        tiling = waiting[-1]
        window = np.zeros(board.numbers.shape, bool)
        for place in board.places[tiling[puzzle.uncovered]].tolist():
            window[*(slice(max(0, at - reach), at + reach + 1) for at in place)] = True
        near = fold(np.logical_or, window[tuple(board.places.T)][tiles.items], tiles.starts)
        probes.require_any(uncovered[left])
        found = probes.probe((at, 1) for at in placed[tiling[puzzle.placed] & ~near].tolist())
        if isinstance(found, Solution) and left[found[puzzle.uncovered]].any():
            waiting.append(found)
            yield from with_images(found)
        else:
            waiting.pop()


def _certificate(series: Series, puzzle: Tiling) -> Certificate | None:
    own = {"backend": "auto", "solver": None, "encodings": None, "confirm": True}
    return series.ask(puzzle, calls.prove, **own).certificate


def _excluding(series: Series, asked: Tiling) -> tuple[Argument, Mask] | None:
    """The colouring in a certificate against the tiling, and all the cells that it excludes."""
    certificate = _certificate(series, asked)
    if not certificate or not isinstance(grounds := certificate.grounds, Weights):
        return None
    statement, weights = certificate.question.statement, np.zeros(len(asked.board), np.int64)
    origins, labels = origins_of(statement, grounds.names), [note.label for note in statement.notes]
    own = origins.placed & (origins.notes == labels.index(COVERED))
    if grounds.modulus or not own.any():
        return None
    weights[origins.constraints[own] - statement.notes[labels.index(COVERED)].first] = (
        grounds.weights[own]
    )
    return free_cell_argument(asked, -weights)

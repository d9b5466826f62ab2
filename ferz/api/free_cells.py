"""Which cells a tiling can leave free, with a tiling for each and colourings against the rest."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from ferz.api import calls
from ferz.api.certificate import Certificate
from ferz.api.document import Document
from ferz.api.probes import Probes
from ferz.api.result import Result
from ferz.api.series import Series
from ferz.api.solution import Solution
from ferz.boards.cells import Cell
from ferz.boards.picture import Picture
from ferz.core.claim import Refutation
from ferz.core.errors import InputError, VerificationError
from ferz.core.linear_relaxation import Weights
from ferz.core.notation import either, listed
from ferz.core.places import origins_of
from ferz.core.ragged import Mask, fold
from ferz.formats.files import PathLike, suffix_of
from ferz.language.reader import Reader
from ferz.models.tilings import COVERED, Tiling
from ferz.render import documents
from ferz.render.files import save_pictures, svg_of
from ferz.render.prose.argument import Argument, Passage
from ferz.render.prose.exclusions import free_cell_argument
from ferz.render.prose.grammar import both, counted
from ferz.search.options import Keywords

# The seconds after which a search for a tiling is taken to be a refutation. Once there is one, it
# is `QUICKER` more than twice what the last took, if that is less.
QUICK, QUICKER = 1.0, 0.02
# Tiles are laid anew up to this many cells further from a free cell than a piece reaches.
MARGIN = 1
# A figure of a document has at most so many tilings, and so many cells if it has several.
TILINGS, CELLS = 6, 600


@dataclass(frozen=True)
class FreeCells(Document):
    tilings: dict[Cell, Solution]
    # Each argument, with the cells that it is the first to exclude.
    colourings: list[tuple[Argument, list[Cell]]]
    # The excluded cells against which no colouring was found.
    searched: list[Cell]
    # The search that ruled out every other cell.
    result: Result
    _puzzle: Tiling = field(repr=False)

    @property
    def claim(self) -> str:
        """What it shows, in a line."""
        added = listed(self._puzzle.additions())
        subject = self._puzzle.title + f", with {added}" * bool(added)
        if len(self.tilings) in (0, len(self._puzzle.board)):
            return f"{subject}: {'any' if self.tilings else 'no'} cell can be left free"
        return f"{subject}: only {both(self.tilings, 12)} can be left free"

    @cached_property
    def argument(self) -> Argument:
        """The tilings, and then why no other cell can be free."""
        cells, size = [*self.tilings], max(1, min(TILINGS, CELLS // (len(self._puzzle.board) or 1)))
        can = f"A tiling can leave {either(map(str, cells))} free, as drawn." if cells else ""
        passages = [Passage([can or "No tiling exists."])]
        for at in range(0, len(cells), size):
            passages.append(Passage([], [*map(self._tiling, cells[at : at + size])]))
        for at, (argument, own) in enumerate(self.colourings):
            excludes = f"This {excluding(own, at)}: {both(own, len(own))}."
            passages += [*argument.passages, Passage([excludes])]
        if self.searched:
            rest = both(self.searched, len(self.searched))
            passages.append(Passage([f"A search excludes {rest}, with no argument to read."]))
        return Argument(passages)

    def _tiling(self, cell: Cell) -> Picture:
        return replace(self.tilings[cell].picture, caption=f"{cell} free")

    @property
    def pictures(self) -> list[Picture]:
        """The tilings, and then the pictures of each argument."""
        pictures = [*map(self._tiling, self.tilings)]
        for at, (argument, cells) in enumerate(self.colourings):
            first, *rest = argument.pictures
            pictures += [replace(first, caption=excluding(cells, at)), *rest]
        return pictures

    def _told(self) -> tuple[str, Argument]:
        return self.claim, self.argument

    def save(self, path: PathLike) -> None:
        """Write the argument as .md or .tex, or as .zip the evidence that no other cell is free.

        >>> ferz.where_free(ferz.models.tiling(5, pieces="I3", free=1)).save("centre.zip")
        >>> print(ferz.verify("centre.zip"))
        tiling of 5x5 by I3, 1 free, with 1 more constraint: no solution exists
        """
        if suffix_of(path) != ".zip":
            documents.save_document(*self._told(), path)
        elif self.result.certificate:
            self.result.certificate.save(path)
        else:
            raise InputError(
                "the search left no certificate to save as .zip; ask again with confirmation "
                "required and the default backend, or save the argument as .md or .tex"
            )

    def save_picture(self, path: PathLike) -> None:
        """Draw all the pictures as SVG, PNG, PDF or TikZ, by the file's suffix.

        >>> from pathlib import Path
        >>> ferz.where_free(ferz.models.tiling(5, pieces="I3", free=1)).save_picture("centre.tex")
        >>> "c3 free" in Path("centre.tex").read_text()
        True
        """
        if not self.pictures:
            raise InputError("this answer has no picture")
        save_pictures(self.pictures, path)

    def _repr_svg_(self) -> str | None:
        return svg_of(self.pictures) if self.pictures else None


def excluding(cells: list[Cell], earlier_arguments: int) -> str:
    return f"excludes {counted(len(cells), 'more cell' if earlier_arguments else 'cell')}"


def where_free(puzzle: Tiling, **options: Unpack[Keywords]) -> FreeCells:
    """The cells that a tiling can leave free, a tiling for each, and why no other can be.

    In the answer, `tilings` maps each such cell to a solution. `colourings` pairs each argument
    with the cells that it excludes, and `searched` lists those that only a search excludes. Like a
    certificate, it has a `claim`, an `argument`, `markdown`, `latex`, `save` and `save_picture`.

    >>> cells = ferz.where_free(ferz.models.tiling(5, pieces="I3", free=1))
    >>> [str(cell) for cell in cells.tilings]
    ['c3']
    >>> cells.claim
    'tiling of 5x5 by I3, 1 free: only c3 can be left free'
    """
    if not isinstance(puzzle, Tiling) or not puzzle.free:
        raise InputError("free cells need a tiling that leaves some, such as with --free 1")
    if (path := options.pop("save", None)) is not None:
        documents.check_name(path)
    found = _free_cells(puzzle.copy(), Series(options))
    if path is not None:
        found.save(path)
    return found


def _free_cells(puzzle: Tiling, series: Series) -> FreeCells:
    board = puzzle.board
    tilings: dict[Cell, Solution] = {}
    left, asked, patience = np.ones(len(board), bool), puzzle, QUICK
    with closing(Probes(puzzle, series)) as probes:
        while (result := series.decide(asked, patience)).solution is not None:
            for tiling in _spread(puzzle, probes, result.solution, left):
                tilings = dict.fromkeys(tiling.answer.free, tiling) | tilings
            # As one clause, this is a fact that weights can use.
            label = f"a cell other than {listed(map(str, sorted(tilings)))} is free"
            asked = _with(puzzle, puzzle.uncovered[left].any(), label)
            patience = min(QUICK, QUICKER + 2 * result.stats["seconds"])
    tilings = dict(sorted(tilings.items()))
    # With no tiling at all, one argument does for every cell.
    if not tilings and (whole := _certificate(series, puzzle)) and whole.argument.picture:
        return FreeCells(tilings, [(whole.argument, board.cells)], [], result, puzzle)
    colourings = []
    for argument, excluded in _exclusions(puzzle, series, left):
        colourings.append((argument, _cells(puzzle, excluded & left)))
        left &= ~excluded
    return FreeCells(tilings, colourings, _cells(puzzle, left), result, puzzle)


def _cells(puzzle: Tiling, chosen: Mask) -> list[Cell]:
    return [puzzle.board.cells[each] for each in chosen.nonzero()[0]]


def _with(puzzle: Tiling, constraint: Any, label: str) -> Tiling:
    asked = puzzle.copy()
    asked.add(constraint, label=label)
    return asked


def _exclusions(puzzle: Tiling, series: Series, left: Mask) -> Iterator[tuple[Argument, Mask]]:
    """Arguments against the cells that are `left`, from which the caller takes those excluded.

    Weights come first, then one argument for all the rest, and failing that one for each cell.
    """
    cells, alone = puzzle.board.cells, {}
    for at in (each for each in range(len(left)) if left[each]):
        asked = _with(puzzle, puzzle.uncovered[at], f"{cells[at]} is free")
        certificate = _certificate(series, asked)
        if certificate and (found := _excluding(asked, certificate)) and found[1][at]:
            yield found
        elif certificate and not isinstance(certificate.grounds, Refutation):
            alone[at] = certificate

    def supposing(chosen: Mask, certificate: Certificate | None) -> Iterator[tuple[Argument, Mask]]:
        if certificate and certificate.argument.picture:
            opening = Passage([f"Suppose that {either(map(str, _cells(puzzle, chosen)))} is free."])
            yield Argument([opening, *certificate.argument.passages]), chosen

    if (rest := left & np.isin(np.arange(len(left)), [*alone])).sum() > 1:
        asked = (
            _with(puzzle, puzzle.uncovered[~rest] == 0, "no other cell is free")
            if puzzle.free == 1
            else _with(puzzle, puzzle.uncovered[rest].any(), "one of those cells is free")
        )
        yield from supposing(rest, _certificate(series, asked))
    for at in (each for each in alone if left[each]):
        series.deadline.check()
        yield from supposing(np.arange(len(left)) == at, alone[at])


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


def _excluding(asked: Tiling, certificate: Certificate) -> tuple[Argument, Mask] | None:
    """The colouring in a certificate against the tiling, and all the cells that it excludes."""
    if not isinstance(grounds := certificate.grounds, Weights):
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

"""Which rectangles some pieces tile, for every size at once."""

from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ferz.api.document import Document
from ferz.api.scope import Scope
from ferz.api.solution import Solution
from ferz.boards.board import Board
from ferz.boards.picture import Picture, SizeChart
from ferz.boards.pieces import Piece, as_piece, as_pieces, is_name
from ferz.core.deadline import NEVER, Allowance
from ferz.core.errors import InputError, expect
from ferz.core.limits import whole_number
from ferz.core.sizes import Size
from ferz.formats.files import PathLike, suffix_of
from ferz.models.laying import drawn_pieces, piece_picture, sketch
from ferz.models.tilings import Tiling
from ferz.render import documents
from ferz.render.files import save_pictures, svg_of
from ferz.render.progress import ProgressBar
from ferz.render.prose.argument import Argument, Passage
from ferz.render.terminal import side_by_side
from ferz.search.memory import memory_budget
from ferz.search.options import Options
from ferz.theorems import wording
from ferz.theorems.assembly import laid_out
from ferz.theorems.classification import classified
from ferz.theorems.conditions import smallest
from ferz.verification.evidence import Evidence
from ferz.verification.ledger import Question, checked
from ferz.verification.members import Members
from ferz.verification.theorem import Findings
from ferz.verification.theorem.saved import SavedPiece, replay_theorem, write_theorem
from ferz.verification.theorem.shapes import images

# Some pieces would never be settled.
DEFAULT_SECONDS = 60
# The sides of a pictured table, and of the one whose share that is settled shows the progress.
LEAST_SHOWN, MOST_SHOWN = 16, 100
TITLE = "Which rectangles can be tiled"


@dataclass(frozen=True, eq=False, repr=False)
class Theorem(Document):
    """Which rectangles some pieces tile. Printing it gives the statement, primes and reasons.

    >>> theorem = ferz.classify("domino")
    >>> theorem.statement
    'Domino tiles m x n exactly when 2 divides mn.'
    >>> theorem.complete, theorem.status, theorem.primes, theorem.possible_primes
    (True, 'complete', [(1, 2)], [])
    >>> theorem.markdown.splitlines()[0], "tikzpicture" in theorem.latex
    ('# Which rectangles can be tiled', True)
    >>> theorem.reasons
    ['Area mod 2. The number of cells in every piece is a multiple of 2. So 2 divides mn.']
    """

    pieces: list[Piece]
    no_flip: bool
    no_turn: bool
    _findings: Findings
    evidence = Evidence.CERTIFICATE

    def tiles(self, rows: int, columns: int) -> bool | None:
        """Whether the pieces tile a rectangle of any size. None if that is open.

        >>> theorem = ferz.classify("I3")
        >>> theorem.tiles(10**9, 3), theorem.tiles(10**9, 4)
        (True, False)
        """
        size = (
            whole_number(rows, "the number of rows", 1),
            whole_number(columns, "the number of columns", 1),
        )
        return None if size in self._findings.open else size in self._findings.tileable

    @property
    def complete(self) -> bool:
        """Whether no size is open."""
        return not self._findings.open

    @property
    def status(self) -> str:
        """`"complete"`, or `"incomplete"` if some size is open."""
        return "complete" if self.complete else "incomplete"

    @property
    def primes(self) -> list[Size]:
        """The tileable sizes that are proved to have no cut into two tileable rectangles."""
        return [*self._findings.primes]

    @property
    def possible_primes(self) -> list[Size]:
        """Sizes that are tiled, and are prime unless an open size is tileable."""
        return [each.size for each in self._findings.rectangles if each.size not in self.primes]

    def open_sizes(self, most: int = 20) -> list[Size]:
        """The smallest sizes, by area, that were not settled in the time.

        >>> ferz.classify("domino").open_sizes()
        []
        """
        return smallest(self._findings.open, whole_number(most, "most", 0), not self.no_turn)

    def tiling(self, rows: int, columns: int) -> Solution:
        """A checked tiling, glued from the primes.

        >>> len(ferz.classify("domino").tiling(3, 4).answer.tiles)
        6
        """
        if not (verdict := self.tiles(rows, columns)):
            why = "is open" if verdict is None else "cannot be tiled"
            raise InputError(f"{rows}x{columns} {why}, so the theorem has no tiling of it")
        puzzle = Tiling(
            rows, columns, pieces=self.pieces, no_flip=self.no_flip, no_turn=self.no_turn
        )
        values = puzzle.placing(laid_out(self._findings, puzzle.board.rows, puzzle.board.columns))
        scope = Scope.of(puzzle, False, None)
        question = Question(puzzle.statement(), scope.columns, scope.rules)
        return Solution(scope.view, checked(question, values[None])[0])

    @cached_property
    def statement(self) -> str:
        """The theorem in words."""
        names = [each.name for each in self.pieces if each.is_named]
        if drawn := len(self.pieces) - len(names):
            names.append("the drawn piece" if drawn == 1 else f"the {drawn} drawn pieces")
        *others, last = names
        subject = f"{', '.join(others)} and {last}" if others else last
        if limits := ["unturned"] * self.no_turn + ["unflipped"] * self.no_flip:
            subject += f", {' and '.join(limits)},"
        text = wording.statement(subject, len(self.pieces) > 1, self._findings)
        return text[0].upper() + text[1:]

    @cached_property
    def reasons(self) -> list[str]:
        """Why the sizes that are excluded cannot be tiled, a paragraph for each argument."""
        return [*wording.reasons(self._findings)]

    def _listed(self) -> dict[str, list[Size]]:
        lists = {"Primes": self.primes, "Tiled, and perhaps prime": self.possible_primes}
        return {name: own for name, own in lists.items() if own}

    def __str__(self) -> str:
        primes = (f"{name}: {wording.sizes_text(own)}." for name, own in self._listed().items())
        gluing = [wording.gluing(self._findings)] * bool(self._listed())
        paragraphs = map(wording.wrapped, [self.statement, *primes, *gluing, *self.reasons])
        drawn = side_by_side(drawn_pieces(self.pieces))
        return "\n\n".join(filter(None, [drawn, *paragraphs]))

    def __repr__(self) -> str:
        return f"<Theorem: {self.statement}>"

    def save(self, path: PathLike) -> None:
        """Write a zip file that `ferz.verify` checks, or the theorem and its proof as .md or .tex.

        >>> ferz.classify("I3").save("bars.zip")
        >>> print(ferz.verify("bars.zip"))
        I3 tiles m x n exactly when 3 divides mn.
        """
        if suffix_of(path) != ".zip":
            documents.save_document(*self._told(), path)
            return
        pieces = [SavedPiece(each.name, each.shape) for each in self.pieces]
        write_theorem(path, pieces, self.no_flip, self._findings)

    def save_picture(self, path: PathLike) -> None:
        """Draw the table of sizes, coloured by reason, and the primes, as SVG, PNG, PDF or TikZ.

        >>> from pathlib import Path
        >>> ferz.classify("domino").save_picture("sizes.tex")
        >>> "tikzpicture" in Path("sizes.tex").read_text()
        True
        """
        save_pictures(self._chart(), path)

    def _repr_svg_(self) -> str:
        return svg_of(self._chart())

    def _told(self) -> tuple[str, Argument]:
        passages = [Passage([self.statement]), Passage([], [*map(sketch, self.pieces)])]
        for name, own in self._tiled().items():
            passages.append(Passage([f"{name}: {wording.sizes_text(self._listed()[name])}."]))
            passages += (Passage([], [each]) for each in own)
        passages.append(Passage([wording.gluing(self._findings)] * bool(self._listed())))
        for prose, *table in map(str.splitlines, self.reasons):
            passages += [Passage([prose]), Passage([], [_weights(table)] if table else [])]
        return TITLE, Argument(passages)

    def _tiled(self) -> dict[str, list[Picture]]:
        """A tiling of each size that is listed."""
        rectangles = {}
        for each in self._findings.rectangles:
            board = Board(*each.size)
            tiles = {board.cells[cell]: at for at, tile in enumerate(each.tiles) for cell in tile}
            rectangles[each.size] = Picture(board, tiles=tiles, caption=str(board))
        return {name: [rectangles[at] for at in own] for name, own in self._listed().items()}

    def _chart(self) -> SizeChart:
        findings = self._findings
        pictures = {"Pieces": [*map(piece_picture, self.pieces)]} | self._tiled()
        longest = max(map(max, findings.seeds), default=0)
        side = min(max(LEAST_SHOWN, longest + 3), MOST_SHOWN)
        excluded: dict[str, Any] = {}
        for reason in findings.reasons:
            name = wording.title(reason.argument, findings.turn)
            own = findings.both_ways(reason.excluded).up_to(side, side)
            excluded[name] = excluded.get(name, False) | own
        tileable = findings.tileable.up_to(side, side)
        primes = [*self.primes, *(size[::-1] for size in self.primes if findings.turn)]
        return SizeChart(wording.wrapped(self.statement), tileable, excluded, primes, pictures)


def _weights(table: list[str]) -> Picture:
    """From the lines under a reason, which run from the top row down."""
    weights = np.array([line.split() for line in reversed(table)], int)
    board = Board(*weights.shape)
    shades = dict(zip(board.cells, weights.ravel().tolist(), strict=True))
    return Picture(board, {cell: str(each) for cell, each in shades.items()}, shades=shades)


def classify(
    pieces: Any,
    *,
    no_flip: bool = False,
    no_turn: bool = False,
    time_limit: float | None = None,
    memory_limit: int | str | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Theorem:
    """Decide which m x n rectangles the pieces tile, in any numbers.

    The pieces, `no_flip` and `no_turn` are those of `ferz.models.tiling`. After `time_limit`, which
    is 60 s by default, it returns with the unsettled sizes open. docs/theorems.md has the rest.

    >>> print(ferz.classify(["O4"]).statement)
    O4 tiles m x n exactly when 2 divides both sides.
    """
    options = Options(
        time_limit=DEFAULT_SECONDS if time_limit is None else time_limit,
        memory_limit=memory_limit,
        workers=workers,
        executor=executor,
    )
    turn, flip = not no_turn, not no_flip
    listed = as_pieces(pieces, turn, flip)
    if counted := [str(each) for each in listed if each.copies is not None]:
        raise InputError(
            f"with a number of copies ({counted[0]}; pentominoes means one of each), two tilings "
            "do not glue into a third. Name each piece alone, to allow any number of it"
        )
    shapes = images((each.shape for each in listed), turn, flip)
    with closing(ProgressBar(progress)) as bar:

        def report(findings: Findings) -> None:
            done = 1 - np.mean(findings.open.up_to(MOST_SHOWN, MOST_SHOWN))
            bar.update(float(done), f"of the sizes, from {len(findings.rectangles)} rectangles")

        return Theorem(listed, not flip, not turn, classified(shapes, turn, options, report))


def verified_theorem(members: Members) -> Theorem:
    saved, findings = replay_theorem(members, Allowance(NEVER, memory_budget(None)))
    pieces = []
    for each in saved.pieces:
        piece = as_piece(each.cells)
        if is_name(each.name):
            expect((named := as_piece(each.name)).shape == piece.shape, f"{named} has other cells")
            piece = replace(piece, name=named.name)
        pieces.append(piece)
    return Theorem(pieces, saved.no_flip, saved.no_turn, findings)

"""Place n queens on an n x n board so that no two attack each other."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import add, sub
from typing import Any, Self

import numpy as np

from ferz.boards.board import Board
from ferz.boards.cells import Cell, as_cells, file_name
from ferz.boards.chessmen import CHESSMEN
from ferz.boards.paths import WORD
from ferz.boards.picture import Picture
from ferz.constraints import at_most_one, exactly_one
from ferz.core.errors import InputError
from ferz.core.ragged import Ints, Mask, owners_of
from ferz.language.functions import groups
from ferz.models.puzzle import PLACE, SURFACE, Move, Puzzle, Read, placed_text
from ferz.models.vocabulary import Kind, Vocabulary

RANK, FILE = "one queen on each rank", "one queen on each file"
LINE, DIAGONAL = "no two on a line", "no two on a diagonal"
QUEEN = CHESSMEN["queen"]


class Queens(Puzzle):
    """Place n queens on an n x n board, so that none attacks another.

    Some already stand on the cells in `place`. `queens[row, column]` says whether a queen stands
    there. An answer is the rank of the queen on each file, from the left.

    >>> ferz.count(ferz.models.queens(6)).count
    4
    >>> print(ferz.solve(ferz.models.queens(4, place="a2")).solution)
    4 . Q . .
    3 . . . Q
    2 Q . . .
    1 . . Q .
      a b c d
    """

    name = "queens"
    parameters = (PLACE, SURFACE)

    def __init__(
        self, n: int, *, place: str | Iterable[Any] = (), surface: str | None = None
    ) -> None:
        super().__init__(Board.of(n, n, (), surface))
        board, self.placed = self.board, self.board.cells_named(place)
        del self.arguments["rows"], self.arguments["columns"]
        self.arguments |= {"n": board.rows} | ({"place": self.placed} if self.placed else {})
        self.title = f"{n} queens{f' on a {board.surface}' * board.surface.is_glued}"
        self.title += placed_text(self.placed)
        self.queens = queens = self.bool_var("queens", shape=(n, n))
        self.decisions = [queens]
        rank, file = np.indices((n, n))

        self.add(exactly_one(queens, axis=1), label=RANK)
        self.add(exactly_one(queens, axis=0), label=FILE)
        if board.surface.is_glued:
            lines = QUEEN.lines(board)
            on_lines = groups(queens.ravel()[lines.items], by=owners_of(lines.starts))
            self.add(at_most_one(on_lines), label=LINE)
        else:
            for diagonal in (rank + file, rank - file):
                self.add(at_most_one(groups(queens, by=diagonal)), label=DIAGONAL)
        if self.placed:
            self.add([queens[cell] for cell in self.placed], label="the placed queens")
        self._end_rules()

    @classmethod
    def from_text(cls, size: str, **parameters: Any) -> Self:
        if (board := Board(size)).name or board.sides != (board.rows,) * 2:
            raise InputError(f"queens needs a square board, not {size}")
        return cls(board.rows, **parameters)

    def moved(self, cells: Ints) -> Move:
        return Move(self.queens.ravel()[cells], self.queens.ravel())

    def vocabulary(self) -> Vocabulary:
        kind = Kind.on_each_cell("queens", np.arange(len(self.board)), "queen")
        return Vocabulary([kind], dict.fromkeys((RANK, FILE, LINE, DIAGONAL), ""))

    def _ranks(self, read: Read) -> Ints:
        """A row for each file, with 0 where it has not just one queen."""
        boards, n = read(self.queens).transpose(1, 2, 0), self.board.rows
        kind = np.min_scalar_type(-n - 1)
        ranks, queens = np.zeros((2, *boards.shape[1:]), kind)
        for rank, held in enumerate(boards, 1):
            queens += held
            np.maximum(ranks, held * kind.type(rank), out=ranks)
        found: Ints = ranks * (queens == 1)
        return found

    def decode(self, read: Read) -> list[tuple[int, ...]]:
        return list(map(tuple, self._ranks(read).T.tolist()))

    def plainly_right(self, read: Read) -> Mask | None:
        if self.placed or self.board.surface.is_glued:
            return None
        ranks = self._ranks(read)
        right = np.asarray(ranks.all(axis=0))
        for apart in range(1, len(ranks)):
            rises = np.abs(ranks[apart:] - ranks[:-apart])
            right &= ((rises != 0) & (rises != apart)).all(axis=0)
        return right

    def parse(self, text: str) -> list[int]:
        """The ranks, or the cells in any order. A file without just one queen gets rank 0."""
        words, n = WORD.findall(text), self.board.rows
        if all(word.isdecimal() and len(word) < 100 for word in words):
            return list(map(int, "".join(words) if n < 10 and len(words) < n else words))
        cells = list(map(self.board.cell, as_cells(words)))
        files, ranks = Counter(cell.column for cell in cells), {c: r + 1 for r, c in cells}
        return [ranks[file] if files[file] == 1 else 0 for file in range(n)]

    def broken_rule(self, answer: Sequence[int]) -> str | None:
        n = self.board.rows
        if len(answer) != n:
            return f"there are {len(answer)} ranks, and each of {n} files needs exactly one queen"
        if min(answer) < 1 or max(answer) > n:
            file = next(at for at, rank in enumerate(answer) if not 1 <= rank <= n)
            return f"file {file_name(file)} does not hold exactly one queen"
        for line, keys in (
            ("rank", answer),
            ("diagonal", list(map(sub, answer, range(n)))),
            ("diagonal", list(map(add, answer, range(n)))),
        ):
            if len(set(keys)) < n:
                cells, shared = _cells(answer), Counter(keys).most_common(1)[0][0]
                one, other, *_ = (cells[at] for at in range(n) if keys[at] == shared)
                return f"two queens share a {line}: {one} and {other}"
        for cell in (cells := _cells(answer) if self.board.surface.is_glued else []):
            if attacked := QUEEN.attacks(self.board, cell).intersection(cells):
                return f"two queens share a line across a seam: {cell} and {min(attacked)}"
        missing = (cell for cell in self.placed if answer[cell.column] != cell.row + 1)
        return next((f"no queen stands on {cell}" for cell in missing), None)

    def notation(self, answer: Sequence[int]) -> str:
        return ("" if len(answer) < 10 else " ").join(map(str, answer))

    def picture(self, answer: Sequence[int]) -> Picture:
        return Picture(self.board, dict.fromkeys(_cells(answer), QUEEN.mark), chessmen=True)


def _cells(answer: Sequence[int]) -> list[Cell]:
    return [Cell(rank - 1, file) for file, rank in enumerate(answer)]

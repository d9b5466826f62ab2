"""A puzzle's vocabulary, applied to the columns and facts of a certificate."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from ferz.boards.picture import Picture
from ferz.core.linear_relaxation import RULES
from ferz.core.notation import either
from ferz.core.ragged import Ints, Mask, totals
from ferz.models import Puzzle
from ferz.models.vocabulary import Kind, Sets, Vocabulary
from ferz.render.prose.argument import Untold
from ferz.render.prose.grammar import a
from ferz.render.prose.names import Names
from ferz.render.prose.pieces import in_english
from ferz.render.prose.steps import Reading, upright


class Scene:
    """A *thing* is a column that one of the vocabulary's kinds has. A *cell fact* is a rule of the
    puzzle's own at one cell."""

    def __init__(self, reading: Reading, puzzle: Puzzle, vocabulary: Vocabulary) -> None:
        self.reading, self.board, self.words = reading, puzzle.board, vocabulary
        self.names, self.kinds = Names(reading, self._symbol), in_english(vocabulary.kinds)
        board, notes, origins = puzzle.board, reading.statement.notes, reading.origins
        first = {each.name: each.first for each in reading.statement.declarations}
        self.columns = [first[each.variable] + each.positions for each in self.kinds]
        # By note, and last for none.
        own, by_cell = np.zeros((2, len(notes) + 1), bool)
        for at, note in enumerate(notes):
            own[at] = note.last <= puzzle.own_constraints and note.label in vocabulary.rules
            by_cell[at] = note.places is not None and np.array_equal(note.places, board.places)
        self.is_own = own[reading.notes]
        placed = self.is_own & origins.placed & by_cell[reading.notes]
        # By fact: its cell's number, or -1.
        self.cell = np.full(len(placed), -1)
        self.cell[placed] = board.numbers[tuple(origins.places[placed].T)[: len(board.sides)]]
        if vocabulary.has_ends:
            self._add_ends()
        # By column: its kind or -1, and its place among that kind.
        self.kind, self._place = np.full((2, len(reading.start.lo)), -1)
        for at, columns in enumerate(self.columns):
            self.kind[columns], self._place[columns] = at, np.arange(len(columns))

    def _add_ends(self) -> None:
        """A path is a cycle through one more node. A cell's edge to it is no declared variable."""
        reading, (rules, _, nodes) = self.reading, self.reading.names.T
        is_cell = self.is_own & (rules == RULES.index("degree")) & (nodes < len(self.board))
        self.cell = np.where(is_cell, nodes, -1)
        rows = reading.rows.take(is_cell.nonzero()[0])
        is_end = rows.refs >> 1 > reading.statement.declared
        cells, columns = nodes[is_cell].repeat(rows.sizes)[is_end], rows.refs[is_end] >> 1
        # Two cells whose only move joins them share one expression for being an end.
        if len(np.unique(columns)) < len(columns):
            raise Untold
        self.kinds.append(Kind.on_each_cell("", cells, "end", self.kinds[0].verb))
        self.columns.append(columns)

    def kind_of(self, column: int) -> Kind:
        if self.kind[column] < 0:
            raise Untold
        return self.kinds[int(self.kind[column])]

    def cells_of(self, column: int) -> list[int]:
        return list(self.kind_of(column).cells[int(self._place[column])])

    @cached_property
    def only_cell(self) -> Ints:
        """By column: the cell of a thing that is known by its cell, or -1."""
        cells = np.full(len(self.kind), -1)
        for kind, columns in zip(self.kinds, self.columns, strict=True):
            if kind.is_on_one_cell:
                cells[columns] = kind.cells.items
        return cells

    def name(self, column: int) -> str:
        """Such as `a queen on c3`."""
        cells = [str(self.board.cells[each]) for each in self.cells_of(column)]
        noun = self.kind_of(column).noun
        if self.words.mover and len(cells) > 1:
            return f"the {noun} {'-'.join(cells)}"
        return f"{a(noun)} on {'+'.join(cells)}"

    def _symbol(self, column: int) -> str | None:
        """For a formula, such as `[a queen on c3]`."""
        return (
            f"[{self.name(column)}]" if column < len(self.kind) and self.kind[column] >= 0 else None
        )

    def kinds_among(self, things: Mask | Ints) -> list[int]:
        """Raises `Untold` unless all are things."""
        kinds = np.flatnonzero(np.bincount(self.kind[things] + 1)).tolist()
        if 0 in kinds:
            raise Untold
        return [each - 1 for each in kinds]

    def general(self, kinds: list[int]) -> str | None:
        """The word for just those kinds, if they are all that share it."""
        word = self.kinds[kinds[0]].general
        alike = [at for at, each in enumerate(self.kinds) if each.general == word]
        return word if set(alike) == set(kinds) else None

    def noun(self, kinds: list[int]) -> str:
        """Such as `T4`, `tile` or `T4 or O4`. No kind at all is any."""
        kinds = kinds or [*range(len(self.kinds))]
        own = [self.kinds[each] for each in kinds]
        if len(own) == len(self.kinds) > 1:
            return either(dict.fromkeys(each.general for each in own))
        return (len(own) > 1 and self.general(kinds)) or either(each.noun for each in own)

    def because(self, fact: int) -> str:
        """The end of a sentence that states the fact."""
        if self.reading.is_objective(fact):
            return " in a better solution"
        if not self.is_own[fact]:
            return f", by {self.names.source(fact)}"
        reason = self.words.rules.get(self.reading.label(fact) or "")
        return f", {reason}" if reason else ""

    def sets(self, fact: int) -> Sets | None:
        """The puzzle's words for the set of things that the fact is about, if it has any."""
        return self.words.sets.get(self.reading.label(fact) or "") if self.is_own[fact] else None

    def set_name(self, fact: int, words: Sets) -> str:
        """Such as `the cut between a1 and a2`."""
        reading = self.reading
        number = (
            reading.origins.constraints[fact] - reading.statement.notes[reading.notes[fact]].first
        )
        return f"the {words.noun} {words.where(int(number))}"

    def counts_kinds(self, fact: int) -> bool:
        """Whether it has every thing of some kinds, and nothing else."""
        own = self.reading.columns(fact)
        every = np.flatnonzero(np.isin(self.kind, self.kind[own]) & (self.kind >= 0))
        return bool(len(own)) and np.array_equal(own, every)

    @cached_property
    def bans(self) -> Ints:
        """By fact: the weight with which an added constraint just rules things out, or else 0."""
        reading, count = self.reading, len(self.is_own)
        rows, signs, senses = upright(
            reading.rows.take(np.arange(count)), reading.start.equal[:count]
        )
        columns = rows.refs >> 1
        odd = (rows.coefs < 0) | (self.kind[columns] < 0) | (reading.start.lo[columns] != 0)
        bans = (rows.sizes > 0) & (totals(odd * 1, rows.starts) == 0) & (rows.constants == 0)
        return np.asarray(signs * (bans & (senses >= 0) & ~self.is_own))

    def picture(
        self, marks: Mapping[int, object], shades: Mapping[int, int], caption: str = ""
    ) -> Picture:
        """From the numbers of cells."""
        cells = self.board.cells
        texts = {cells[at]: str(mark) for at, mark in marks.items()}
        colours = np.zeros(len(cells), np.int64)
        colours[[*shades]] = [*shades.values()]
        every = dict(zip(cells, colours.tolist(), strict=True))
        return Picture(self.board, texts, shades=every, caption=caption)

    def numbers(self, weights: Ints, caption: str = "") -> Picture:
        shown = dict(enumerate(weights.tolist()))
        return self.picture(shown, shown, caption)

    def symmetries(self) -> Iterator[tuple[Ints, bool]]:
        """Where the board's motions take each column, if they keep the facts, and which reflect.

        Facts are compared by random sums. That decides only how a case is told, for the checker
        has seen every case in full.
        """
        reading, still = self.reading, np.arange(len(self.kind))
        rows = reading.rows.take(np.arange(len(reading.names)))
        marks = np.random.default_rng(0).integers(1 << 62, size=len(self.kind) + 2)
        rest = rows.constants * marks[-1] + reading.start.equal[: len(rows)] * marks[-2]

        def digests(images: Ints) -> Ints:
            return np.sort(rest + totals(rows.coefs * marks[images[rows.refs >> 1]], rows.starts))

        for motion in self.board.motions(False):
            if (cells := self.board.transformed(motion)) is None:
                continue
            images = still.copy()
            for kind, columns in zip(self.kinds, self.columns, strict=True):
                moved = kind.cells.positions_of(kind.cells.holding(cells[kind.cells.items]))
                images[columns] = np.append(columns, 0)[moved]
            if np.bincount(images).max() == 1 and np.array_equal(digests(images), digests(still)):
                yield images, motion[1]

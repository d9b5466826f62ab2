"""Why a model has no solution: a minimal set of its constraints that conflict."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from ferz.api.result import Result, Status
from ferz.api.rotation import shown_needed
from ferz.api.scope import as_model
from ferz.api.series import Series
from ferz.boards.cells import Cell, cell_at
from ferz.boards.picture import Picture
from ferz.core.errors import InputError, VerificationError
from ferz.core.linear_relaxation import Weights
from ferz.core.notation import few
from ferz.core.places import origins_of
from ferz.core.ragged import Ints, Mask
from ferz.core.statement import Statement
from ferz.language.labels import by_label, summary
from ferz.language.model import Model
from ferz.models import Puzzle
from ferz.render.terminal import draw_part
from ferz.search.options import Keywords
from ferz.verification.evidence import Evidence

# Where weights refute the whole model, the seconds for `Series.decide` on each part of it.
PATIENCE, PROVING = 0.1, 5.0


@dataclass(frozen=True, slots=True, repr=False)
class Selection:
    """Some of a model's constraints, as a person is shown them."""

    # Their positions among the model's constraints, where an array counts element by element.
    positions: list[int]
    labels: list[str | None]
    constraints: list[str]
    # For a puzzle, the cell of each position that has one, and those cells drawn.
    cells: dict[int, Cell]
    picture: Picture | None
    # The search that the claim about them rests on.
    result: Result

    @staticmethod
    def fields_of(
        model: Model, statement: Statement, positions: list[int]
    ) -> tuple[list[int], list[str | None], list[str], dict[int, Cell], Picture | None]:
        labels, texts = [*map(statement.label_of, positions)], [*map(statement.describe, positions)]
        picture, cells = None, {}
        if isinstance(model, Puzzle) and (cells := _cells(model, statement, positions)):
            shades = dict.fromkeys(model.board.cells, 0) | dict.fromkeys(cells.values(), 1)
            picture = Picture(model.board, dict.fromkeys(cells.values(), "X"), shades=shades)
        return positions, labels, texts, cells, picture

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.positions):,}: {few(self.constraints, '; ')}>"

    @property
    def evidence(self) -> Evidence | None:
        return self.result.evidence

    def __str__(self) -> str:
        listed = list(zip(self.positions, self.labels, self.constraints, strict=True))
        rest = [(label, text) for at, label, text in listed if at not in self.cells]
        texts = [text.removeprefix(f"{label}: ") if label else text for label, text in rest]
        shared = by_label(label for label, _ in rest)
        lines = [summary(rest[own[0]][0], own, texts.__getitem__) for own in shared]
        if self.picture is None:
            return "\n".join(lines)
        drawn = Counter(label for at, label, _ in listed if at in self.cells)
        counts = (f"{label} ({number}), at the cells marked X" for label, number in drawn.items())
        return "\n".join([draw_part(self.picture), "", *counts, *lines])


class Conflict(Selection):
    """Constraints that have no solution together, but have one once any of them is dropped."""

    __slots__ = ()


def explain(model: Model, **options: Unpack[Keywords]) -> Conflict:
    """A set of constraints that conflict, of which none can be dropped.

    The answer prints as a list with a line for each label, or for a puzzle as a drawing. It has
    `constraints`, `labels`, `positions` and `evidence`. A model with a solution raises
    `InputError`. See `ferz.solve` for the options.

    >>> m = ferz.Model()
    >>> x, y = m.int_var("x", 0, 9), m.int_var("y", 0, 9)
    >>> m.add(x > 5, y != 7, x < y, y < 4)
    >>> print(ferz.explain(m))
    x > 5
    x < y
    y < 4
    """
    series, statement = Series(options), as_model(model).statement()
    whole = series.ask(model)
    if whole.status is not Status.INFEASIBLE:
        raise InputError("the model has a solution, so there is no conflict to explain")

    def decide(kept: Mask, **own: bool) -> Result:
        part = Model.of(restricted(statement, kept.nonzero()[0]))
        if weighted is None:
            return series.ask(part, **own)
        return series.decide(part, PATIENCE, PROVING, **own)

    # The kept constraints conflict. Runs of them are dropped from the end: a longer one after each
    # that leaves a conflict, and a shorter one after each that does not.
    kept, needed = np.ones(len(statement.roots), bool), np.zeros(len(statement.roots), bool)
    weighted, run = _weighted(statement, whole), len(kept) // 2
    if weighted is not None and (
        weighted.all() or decide(weighted, confirm=False).solution is None
    ):
        kept, run = weighted, 1
    while (doubtful := (kept & ~needed).nonzero()[0]).size:
        run = max(1, min(run, len(doubtful) // 2))
        rest = kept.copy()
        rest[doubtful[-run:]] = False
        if (solution := decide(rest, confirm=False).solution) is None:
            kept, run = rest, 2 * run
            continue
        needed = shown_needed(statement, kept, needed, solution.values, series.deadline)
        if run == 1 and not needed[doubtful[-1]]:
            raise VerificationError("constraints that were found to conflict have a solution")
        run //= 2
    if (result := decide(kept)).status is not Status.INFEASIBLE:
        raise VerificationError("constraints that were found to conflict have a solution")
    return Conflict(*Selection.fields_of(model, statement, kept.nonzero()[0].tolist()), result)


def _weighted(statement: Statement, refuted: Result) -> Mask | None:
    """The constraints that have a weight, if weights refuted the statement."""
    if not refuted.certificate or not isinstance(weights := refuted.certificate.grounds, Weights):
        return None
    return np.isin(
        np.arange(len(statement.roots)), origins_of(statement, weights.names).constraints
    )


def _cells(model: Puzzle, statement: Statement, positions: list[int]) -> dict[int, Cell]:
    """The cell of each of those constraints that is one of a puzzle's rules for every cell."""
    cells: dict[int, Cell] = {}
    for note in statement.notes:
        own = range(note.first, note.last)
        is_rule = note.last <= model.own_constraints
        if is_rule and note.places is not None and len(note.places) == len(own):
            places = note.places.tolist()
            cells |= {at: cell_at(places[at - note.first]) for at in positions if at in own}
    return cells


def restricted(statement: Statement, chosen: Ints) -> Statement:
    """With only some constraints, given in order, which keep their notes and places."""
    notes = []
    for note in statement.notes:
        first, last = np.searchsorted(chosen, [note.first, note.last]).tolist()
        places = note.places
        if places is not None and len(places) == note.last - note.first:
            places = places[chosen[first:last] - note.first]
        if first < last:
            notes.append(replace(note, first=first, last=last, places=places))
    return replace(statement, roots=statement.roots[chosen], notes=tuple(notes), objective=None)

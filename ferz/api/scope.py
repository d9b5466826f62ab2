"""What a call is about: a model as it stands, the variables that count, and a puzzle's rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Union

import numpy as np

from ferz.api.solution import View
from ferz.core.errors import InputError
from ferz.core.ragged import Ints, ints
from ferz.language.expression import Expression
from ferz.language.model import Model
from ferz.language.reader import Reader
from ferz.models.puzzle import Puzzle
from ferz.verification.ledger import RuleCheck

# Variables or their names, or lists of these.
Over = Union[Expression, str, Iterable["Over"], None]  # noqa: UP007


def as_model(model: Any) -> Model:
    if not isinstance(model, Model):
        raise InputError(f"expected a ferz.Model or a puzzle, not {model!r}")
    return model


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    model: Model
    puzzle: Puzzle | None
    columns: Ints
    view: View
    rules: RuleCheck | None

    @staticmethod
    def of(model: Model, counting: bool, over: Any) -> "Scope":
        """Unless it is for counting, it has no columns, and its solutions are shown whole."""
        model = as_model(model).copy()
        reader, columns, shown = Reader(model), ints([]), None
        puzzle = model if isinstance(model, Puzzle) else None
        if counting:
            if model.uncountable:
                raise InputError(
                    f"this model can be solved, but not counted or listed: {model.uncountable}"
                )
            if model.weighting:
                raise InputError(
                    "this model has weights, which only count honours; to go without them, "
                    "set model.weighting = None or delete the file's weights and factor"
                )
            if model.has_objective:
                way = f", or {puzzle.to_be_counted}" if puzzle and puzzle.to_be_counted else ""
                raise InputError(
                    f"a model with an objective cannot be counted or listed whole; solve it, "
                    f"take model.without_objective() for all solutions, "
                    f"pass optimal=True (--optimal) for the best solutions{way}"
                )
            over = model.decisions if over is None else over
            columns = np.arange(reader.declared) if over is None else reader.columns(over)
            if len(columns) < reader.declared:
                shown = np.isin(np.arange(reader.declared), columns)
        decodable = puzzle and (shown is None or shown[reader.columns(puzzle.decisions)].all())
        rules = partial(_broken_rule, puzzle, View(reader, None, puzzle)) if puzzle else None
        return Scope(
            model, puzzle, columns, View(reader, shown, puzzle if decodable else None), rules
        )


def _broken_rule(puzzle: Puzzle, whole: View, solutions: Ints) -> str | None:
    right = puzzle.plainly_right(lambda wanted: whole.reader.plan(wanted).read(solutions))
    doubtful = solutions if right is None else solutions[~right]
    return next(filter(None, map(puzzle.broken_rule, whole.decode(doubtful))), None)

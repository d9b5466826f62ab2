"""Model JSON as a format. It is apart from `model_json`, which checkers trust."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from ferz.core.errors import TooLargeError
from ferz.core.notation import in_decimal
from ferz.core.ragged import ints
from ferz.core.rows import TRUE
from ferz.core.statement import Statement
from ferz.formats.format import Export, Format, Holds
from ferz.formats.model_json import Soft, Weights, read_file, write_model
from ferz.language.model import VALUED, Model
from ferz.language.objectives import Aim
from ferz.language.soft import Preference, joined
from ferz.language.weighting import FACTOR_DIGITS, Weighting, exact


def read_json(text: str) -> Model:
    statement, over, symmetries, uncountable, weights, soft = read_file(text)
    build = partial(Model.of, over=over, symmetries=symmetries)
    model = _unvalued(statement, build)
    model = build(statement) if model is None else model
    model.uncountable = uncountable
    model.preferences = [
        Preference(ints(each.constraints), ints(each.weights), each.label, len(statement.blocks))
        for each in soft
    ]
    if soft:
        # This refuses a total weight that could overflow.
        model.statement()
    if weights:
        pairs = {column + 1: (exact(no), exact(yes)) for column, no, yes in weights.pairs}
        unshown = frozenset(column + 1 for column in weights.unshown)
        model.weighting = Weighting(pairs, exact(weights.factor, FACTOR_DIGITS), unshown)
    return model


def _unvalued(statement: Statement, build: Callable[..., Model]) -> Model | None:
    """If the last constraint is that a nested objective has a value, it goes with the objective."""
    objective, last = statement.objective, len(statement.roots) - 1
    is_nested = objective and (objective.costs.refs >> 1 > statement.declared).any()
    ending = [(each.first, each.last, each.label) for each in statement.notes[-1:]]
    if not is_nested or ending != [(last, last + 1, VALUED)]:
        return None
    rest = replace(statement, roots=statement.roots[:-1], notes=statement.notes[:-1])
    model = build(rest, defined=int(statement.roots[-1]))
    assert model.aim
    # If this objective always has a value, the constraint is left from an earlier one, and stays.
    return model if Aim.of(model.aim.values, False, model.tape).defined != TRUE else None


def write_json(export: Export) -> Iterator[str]:
    model = export.model
    try:
        symmetries = model.symmetries(every=True)
    except TooLargeError:
        symmetries = model.symmetries()
    weights = None
    if weighting := model.weighting:
        pairs = weighting.by_column(model.declarations, None).items()
        texts = [(column, in_decimal(no), in_decimal(yes)) for column, (no, yes) in pairs]
        unshown = weighting.unshown_columns(model.declarations).tolist()
        weights = Weights(in_decimal(weighting.factor), texts, unshown)
    statement, soft = _apart(model) if model.preferences else (export.statement, [])
    yield write_model(statement, export.over, symmetries, model.uncountable, weights, soft).decode()


def _apart(model: Model) -> tuple[Statement, list[Soft]]:
    """A statement that has the nodes of the soft constraints, but does not count them."""
    twin = model.copy()
    twin.preferences = []
    twin.add(joined(model.tape, model.preferences)[0])
    statement, first, last = twin.statement(), len(model.roots), len(twin.roots)
    literals = iter(statement.roots[first:last].tolist())
    soft = [
        Soft([*islice(literals, len(each.literals))], each.weights.tolist(), each.label)
        for each in model.preferences
    ]
    # Only the constraint that the objective has a value can come after them.
    notes = (
        replace(each, first=first, last=first + 1) if each.first == last else each
        for each in statement.notes
    )
    hard = np.delete(statement.roots, slice(first, last))
    return replace(statement, roots=hard, notes=tuple(notes)), soft


FORMAT = Format("json", "JSON", (".json",), ~Holds.ENCODINGS, read_json, write_json)

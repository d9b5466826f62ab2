"""The fewest constraints to give up, so that a model has a solution."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from ferz.api import calls
from ferz.api.conflict import Selection, restricted
from ferz.api.result import Result, Status
from ferz.api.scope import Scope, as_model
from ferz.api.series import Series
from ferz.api.solution import STOP, Solution
from ferz.constraints import any as any_of
from ferz.core.errors import InputError, unknown_name
from ferz.core.notation import printable
from ferz.core.operations import Op
from ferz.core.ragged import Ints
from ferz.core.statement import Statement
from ferz.language.arrays import BoolArray
from ferz.language.declaring import values_label
from ferz.language.functions import groups
from ferz.language.model import Model
from ferz.search.options import Keywords


@dataclass(frozen=True, slots=True, repr=False)
class Repair(Selection):
    """Constraints without which there is a solution. No fewer would do."""

    # It meets all the others.
    solution: Solution


def repair(
    model: Model, *, among: Iterable[str] | None = None, **options: Unpack[Keywords]
) -> Repair:
    """The fewest constraints whose removal lets a solution exist.

    The answer is like that of `ferz.explain`, with a `solution` that meets all the others. A
    variable keeps to its listed values, and an objective must still have a value. Where one
    constraint is enough, the evidence is the model's refutation, the last of `result.stages`.

    `among` lists the labels that may be given up. Each then counts as one rule: the answer breaks
    the fewest of them, and of such answers the fewest constraints.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 9)
    >>> m.add(x > 5, x < 3, x == 6)
    >>> fix = ferz.repair(m)
    >>> fix.constraints, fix.solution[x]
    (['x < 3'], 6)
    >>> m = ferz.Model()
    >>> teaches = m.bool_var("teaches", shape=4)
    >>> m.add(teaches.sum() == 3, label="three lessons")
    >>> m.add(~teaches[:3], label="away on Monday")
    >>> m.add(~teaches[3], label="away on Tuesday")
    >>> print(ferz.repair(m, among=["away on Monday", "away on Tuesday"]))
    away on Monday (3 constraints): ~teaches[0]; ~teaches[1]; ~teaches[2]
    """
    series, whole = Series(options), replace(as_model(model).statement(), objective=None)
    declaring, kept = {values_label(name) for name in model}, np.zeros(len(whole.roots), bool)
    tables = [each.atoms for each in whole.blocks if each.op == Op.TABLE]
    for note in whole.notes:
        kept[note.first : note.last] = note.label in declaring
    kept &= np.isin(whole.roots, 2 * np.concatenate([[-1], *tables]))
    kept[len(model.roots) :] = True
    rules = None if among is None else _rules(whole, among)
    if rules is not None:
        kept |= rules < 0
    relaxed = Model.of(restricted(whole, kept.nonzero()[0]))
    wished = BoolArray(relaxed.tape, len(whole.blocks), whole.roots[~kept])
    if rules is None:
        relaxed.prefer(wished)
    elif wished.size:
        relaxed.minimize([any_of(groups(~wished, by=rules[~kept])).sum(), (~wished).sum()])
    result = series.ask(model)
    if result.solution is None:
        result = _fewest(series, relaxed, result)
    if result.solution is None and among is not None:
        raise InputError(
            "there is no solution even if all those labels are given up; name more in among="
        )
    if result.solution is None:
        raise InputError("the objective can have no value, whichever constraints are given up")
    values = result.solution.values
    broken = whole.judge(values[None].astype(np.int64))[0][:, 0].nonzero()[0].tolist()
    # It need not keep a puzzle's rules, so it is shown by its variables.
    view = replace(Scope.of(model, False, None).view, puzzle=None)
    return Repair(*Selection.fields_of(model, whole, broken), result, Solution(view, values))


def _fewest(series: Series, relaxed: Model, refuted: Result) -> Result:
    """The optimum. If that is one constraint, the refutation of the whole model shows it."""
    best = series.ask(
        relaxed, calls.solve, on_solution=lambda each: each.objective in (1, (1, 1)) and STOP
    )
    if best.status is not Status.SATISFIABLE:
        return best
    return replace(
        best,
        status=Status.OPTIMAL,
        bound=best.objective,
        evidence=refuted.evidence,
        confirmed_by=refuted.confirmed_by,
        stages=(*best.stages, refuted),
        stats=best.stats | {"seconds": best.stats["seconds"] + refuted.stats["seconds"]},
    )


def _rules(statement: Statement, among: Iterable[str]) -> Ints:
    """For each constraint, a number for its label if that is among these, and else -1."""
    if isinstance(among, str) or not np.iterable(among):
        raise InputError(f"among takes a list of labels, not {among!r}")
    numbers = {printable(str(label)): at for at, label in enumerate(among)}
    notes = [(printable(note.label), note) for note in statement.notes if note.label]
    known, rules = dict(notes), np.full(len(statement.roots), -1)
    for label in numbers:
        if label not in known:
            raise unknown_name("label", label, known)
    for label, note in notes:
        rules[note.first : note.last] = numbers.get(label, -1)
    return rules

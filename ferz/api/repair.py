"""The fewest constraints to give up, so that a model has a solution."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from ferz.api import calls
from ferz.api.conflict import Selection, restricted
from ferz.api.scope import Scope, as_model
from ferz.api.series import Series
from ferz.api.solution import Solution
from ferz.core.errors import InputError
from ferz.core.operations import Op
from ferz.language.arrays import BoolArray
from ferz.language.declaring import values_label
from ferz.language.model import Model
from ferz.search.options import Keywords


@dataclass(frozen=True, slots=True, repr=False)
class Repair(Selection):
    """Constraints without which there is a solution. No fewer would do."""

    # It meets all the others.
    solution: Solution


def repair(model: Model, **options: Unpack[Keywords]) -> Repair:
    """The fewest constraints whose removal lets a solution exist.

    The answer is like that of `ferz.explain`, with a `solution` that meets all the others. A
    variable keeps to its listed values, and an objective must still have a value.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 9)
    >>> m.add(x > 5, x < 3, x == 6)
    >>> fix = ferz.repair(m)
    >>> fix.constraints, fix.solution[x]
    (['x < 3'], 6)
    """
    series, whole = Series(options), replace(as_model(model).statement(), objective=None)
    declaring, kept = {values_label(name) for name in model}, np.zeros(len(whole.roots), bool)
    tables = [each.atoms for each in whole.blocks if each.op == Op.TABLE]
    for note in whole.notes:
        kept[note.first : note.last] = note.label in declaring
    kept &= np.isin(whole.roots, 2 * np.concatenate([[-1], *tables]))
    kept[len(model.roots) :] = True
    relaxed = Model.of(restricted(whole, kept.nonzero()[0]))
    relaxed.prefer(BoolArray(relaxed.tape, len(whole.blocks), whole.roots[~kept]))
    result = series.ask(model)
    if result.solution is None:
        result = series.ask(relaxed, calls.solve)
    if result.solution is None:
        raise InputError("the objective can have no value, whichever constraints are given up")
    values = result.solution.values
    broken = whole.judge(values[None].astype(np.int64))[0][:, 0].nonzero()[0].tolist()
    # It need not keep a puzzle's rules, so it is shown by its variables.
    view = replace(Scope.of(model, False, None).view, puzzle=None)
    return Repair(*Selection.fields_of(model, whole, broken), result, Solution(view, values))

"""Values for a search to try first."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ferz.api.solution import Solution
from ferz.core.declarations import bounds_of
from ferz.core.errors import InputError
from ferz.core.ragged import ints
from ferz.language.functions import whole_numbers
from ferz.language.reader import Reader
from ferz.solvers.protocol import Hint


def hint_of(given: Any, reader: Reader) -> Hint:
    """From values by name, among which None means no hint, or from a solution of a like model."""
    if isinstance(given, Solution):
        given = {name: each for name, each in given.to_dict().items() if name in reader.variables}
    if not isinstance(given, Mapping):
        raise InputError(f'a hint is a solution, or a dict such as {{"x": [1, 2]}}, not {given!r}')
    (lo, hi), columns, values = bounds_of(reader.declarations), [ints([])], [ints([])]
    for name, each in given.items():
        plan = reader.plan(str(name))
        try:
            spread = np.broadcast_to(np.array(each, object), plan.shape).ravel()
        except ValueError:
            raise InputError(f"the hint for {name!r} does not fit its shape {plan.shape}") from None
        is_given = np.array([value is not None for value in spread], bool)
        columns.append(own := plan.columns[is_given])
        values.append(numbers := whole_numbers(spread[is_given], f"the hint for {name!r}"))
        for value in numbers[(numbers < lo[own]) | (numbers > hi[own])][:1]:
            raise InputError(f"the hint for {name!r} has {value}, which is outside its bounds")
    order = (hinted := np.concatenate(columns)).argsort()
    return Hint(hinted[order], np.concatenate(values)[order])

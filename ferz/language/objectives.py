"""What a model is to make least or greatest."""

from dataclasses import dataclass, replace
from typing import Any

from ferz.core.errors import InputError
from ferz.core.rows import TRUE, Rows
from ferz.core.statement import Objective
from ferz.language.arrays import as_array
from ferz.language.scalars import Int, total
from ferz.language.tape import Tape, foreign


@dataclass(frozen=True, slots=True, eq=False)
class Aim:
    # To be minimised in turn: the user's expressions, or their negations if those are maximised.
    costs: tuple[Int, ...]
    maximize: bool
    is_list: bool
    # A literal for all of them having a value.
    defined: int = TRUE

    @staticmethod
    def of(objective: Any, maximize: bool, tape: Tape) -> "Aim":
        is_list = isinstance(objective, list | tuple)
        values = [as_array(each).unwrapped() for each in (objective if is_list else [objective])]
        if not values:
            raise InputError("a list of objectives needs at least one")
        for value in values:
            if not isinstance(value, Int):
                raise InputError(f"an objective must be a single expression, not {value!r}; sum it")
            if value.tape is not tape and value.tape is not None:
                raise foreign(repr(value))
        nested = [0 * value for value in values if value.depth]
        defined = (total(nested) == 0).literal if nested else TRUE  # type: ignore[attr-defined]
        return Aim(
            tuple(-each if maximize else each for each in values), maximize, is_list, defined
        )

    @property
    def values(self) -> list[Int]:
        """As the user wrote them."""
        return [-each if self.maximize else each for each in self.costs]

    def penalised(self, penalty: Int) -> "Aim":
        return replace(self, costs=(self.costs[0] + penalty, *self.costs[1:]))

    def stated(self) -> Objective:
        costs = Rows.stacked([each.rows() for each in self.costs])
        return Objective.of(costs, self.maximize, self.is_list)

    def __str__(self) -> str:
        shown = self.values if self.is_list else self.values[0]
        return f"{'maximize' if self.maximize else 'minimize'} {shown!r}"

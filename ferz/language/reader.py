"""Reading the values of expressions out of solutions."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ferz.core.declarations import Declaration, as_bound, bounds_of
from ferz.core.errors import InputError, TooLargeError, unknown_name
from ferz.core.evaluate import row_values, undefined_rows
from ferz.core.limits import MAX_MAGNITUDE, overflow
from ferz.core.ragged import Ints, ints
from ferz.core.rows import Rows
from ferz.core.statement import Statement
from ferz.language.arrays import BoolArray, as_array
from ferz.language.excerpts import Excerpt, Index
from ferz.language.expression import Expression
from ferz.language.model import Model
from ferz.language.tape import declared_atoms, foreign, freeze

# How many expressions' plans are remembered. A callback asks for the same few again and again.
REMEMBERED = 4096


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    """How to read one expression."""

    # Kept so that its id is not reused while the plan is remembered.
    wanted: Any
    shape: tuple[int, ...]
    dtype: type
    # The columns that it depends on. With no `computation`, it is just these, in order.
    # A computation has these alone as its variables.
    columns: Ints
    computation: tuple[Statement, Rows] | None

    def read(self, solutions: Ints) -> Ints:
        """The value in each solution, along a new first axis."""
        values = solutions[:, self.columns]
        if self.computation is not None:
            statement, rows = self.computation
            atoms, undefined = statement.evaluate(values)
            if undefined is not None and undefined_rows(rows, undefined).any():
                raise InputError(f"{self.wanted!r} divides by zero or indexes out of range here")
            values = row_values(rows, atoms.astype(np.int64)).T
        return values.astype(self.dtype).reshape(len(solutions), *self.shape)


class Reader:
    """Knows the variables that a model had when it was solved."""

    def __init__(self, model: Model) -> None:
        self._tape = model.tape
        self.declarations = tuple(model.declarations)
        self.variables = dict(model.variables)
        self._atoms = declared_atoms(self.declarations)
        self.declared = len(self._atoms)
        self._plans: dict[int, Plan] = {}
        # By its excerpt and the bounds of its variables, so expressions of one form share it.
        self._computed: dict[Hashable, tuple[Statement, Rows]] = {}
        self._index = self._new_index()

    def _new_index(self) -> Index:
        return Index(self._tape, 1 + int(self._atoms.max(initial=0)))

    @cached_property
    def _bounds(self) -> Ints:
        return bounds_of(self.declarations)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_plans": {}, "_computed": {}, "_index": self._new_index()}

    def plan(self, wanted: Any) -> Plan:
        """How to read a variable's name, an expression, or lists of expressions."""
        if isinstance(wanted, str):
            if wanted not in self.variables:
                raise unknown_name("variable", wanted, self.variables)
            wanted = self.variables[wanted]
        plan = self._plans.get(id(wanted))
        if plan is None:
            plan = self._new_plan(wanted)
            if len(self._plans) >= REMEMBERED:
                self._plans.clear()
            if isinstance(wanted, Expression):
                self._plans[id(wanted)] = plan
        return plan

    def columns(self, over: Any) -> Ints:
        """The columns of some variables, given as for `over=`."""
        if not isinstance(over, str | Expression) and np.iterable(over):
            return np.unique(np.concatenate([ints([]), *map(self.columns, over)]))
        plan = self.plan(over)
        if plan.computation is not None:
            raise InputError(f"over= takes variables or their names, and {over!r} is not one")
        return np.unique(plan.columns)

    def _new_plan(self, wanted: Any) -> Plan:
        array = as_array(wanted)
        if array.tape is not None and array.tape is not self._tape:
            raise foreign(repr(wanted))
        rows, dtype = array.rows(), bool if isinstance(array, BoolArray) else np.int64
        atoms = rows.refs >> 1
        columns = np.searchsorted(self._atoms, atoms)
        if (
            (rows.sizes == 1).all()
            and not (rows.constants.any() or (rows.refs & 1).any() or (rows.coefs != 1).any())
            and (columns < len(self._atoms)).all()
            and (self._atoms[columns] == atoms).all()
        ):
            return Plan(wanted, array.shape, dtype, columns, None)
        atoms, excerpt = self._index.alone(rows)
        columns = np.searchsorted(self._atoms, atoms)
        for atom in atoms[self._atoms[columns] != atoms][:1].tolist():
            raise foreign(self._tape.name_of(atom))
        bounds = self._bounds[:, columns]
        if (computed := self._computed.get(key := (excerpt.key(), bounds.tobytes()))) is None:
            if len(self._computed) >= REMEMBERED:
                self._computed.clear()
            computed = self._computed[key] = self._computation(excerpt, bounds, wanted)
        return Plan(wanted, array.shape, dtype, columns, computed)

    def _computation(self, excerpt: Excerpt, bounds: Ints, wanted: Any) -> tuple[Statement, Rows]:
        (lo, hi), size = map(as_bound, bounds), bounds.shape[1]
        variables = Declaration("", (size,), lo, hi, False, 1, size)
        try:
            statement = freeze(excerpt.tape(self._tape), [variables], excerpt.rows.refs)
        except TooLargeError:
            raise overflow(repr(wanted)) from None
        rows = excerpt.rows.naming(statement.roots)
        if rows.magnitudes(statement.lo, statement.hi).max(initial=0) >= MAX_MAGNITUDE:
            raise overflow(repr(wanted))
        return statement, rows

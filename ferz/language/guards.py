"""Booleans that switch conditions on, for solvers that take them as assumptions."""

from ferz.core.deadline import Deadline
from ferz.core.ragged import Ints
from ferz.core.statement import Statement
from ferz.language.arrays import BoolArray
from ferz.language.model import Model


def guarded(statement: Statement, literals: Ints, deadline: Deadline) -> Statement:
    """With one more variable for each of some literals, which implies it."""
    model = Model.of(statement)
    guards = model.bool_var(max(model, key=len, default="") + " guards", len(literals))
    model.add(guards.implies(BoolArray(model.tape, len(statement.blocks), literals)))
    return model.statement(deadline)

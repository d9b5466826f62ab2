"""Which projections an engine that counts whole assignments can take.

A variable left out of `over` must either be free of all constraints or follow from the others.
"""

import numpy as np

from ferz.constraints.cycle import Loop
from ferz.core.errors import UnsupportedError
from ferz.core.normal_form import (
    AllDifferent,
    AtMostOne,
    Circuit,
    Clauses,
    Indicators,
    Linear,
    NormalForm,
    Primitive,
    Table,
)
from ferz.core.operations import Op
from ferz.core.ragged import Ints, Ragged, ints, owners_of, totals
from ferz.core.rows import TRUE

# How long a chain of equations is followed.
ROUNDS = 64


def mentions(primitive: Primitive) -> Ints:
    """The atoms that it reads, each as often as it does."""
    match primitive:
        case Clauses() | AtMostOne():
            return primitive.literals.items >> 1
        case Linear():
            return ints(np.append(primitive.rows.refs, primitive.guards) >> 1)
        case Indicators():
            return np.append(primitive.helpers, primitive.variables)
        case AllDifferent():
            return primitive.variables.items
        case Table():
            return primitive.variables.ravel()
        case Circuit() | Loop():
            return primitive.literals >> 1
    raise UnsupportedError(f"a {type(primitive).__name__} constraint must be decomposed first")


def uses_of(form: NormalForm) -> Ints:
    """How often each atom is read, in a form with no compound."""
    atoms = np.concatenate([ints([0]), *map(mentions, form.constraints + form.ties)])
    return np.bincount(atoms, minlength=len(form.lo))


def check_projection(form: NormalForm, over: Ints, uses: Ints, engine: str) -> Ints:
    """Refuse, or return the variables left out that nothing mentions, which may be fixed."""
    known = form.lo == form.hi
    known[over + 1] = True
    costed = form.objective[0] if form.objective else 0
    declared = np.arange(1, form.declared + 1)
    idle: Ints = declared[~known[declared] & (uses[declared] == 0) & (declared != costed)]
    known[idle] = True
    for _ in range(ROUNDS):
        before = known.sum()
        if known[declared].all():
            return idle
        for each in form.constraints + form.ties:
            if isinstance(each, Indicators):
                known[each.helpers] |= known[each.variables]
            elif isinstance(each, AtMostOne) and each.exactly:
                _solve(each.literals, known)
            elif isinstance(each, Linear) and each.relation is Op.EQ:
                _solve(each.rows.where(each.guards == TRUE).terms, known)
        if known.sum() == before:
            break
    raise UnsupportedError(
        f"{engine} cannot count this projection: it leaves out {(~known[declared]).sum():,} "
        "constrained variables that no equation ties to the rest"
    )


def _solve(equations: Ragged, known: Ints) -> None:
    """Mark each variable that is the one unknown of an equation."""
    atoms = equations.items >> 1
    unknowns = totals(~known[atoms], equations.starts)
    known[atoms[unknowns[owners_of(equations.starts)] == 1]] = True

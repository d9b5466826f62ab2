"""A model that grows, kept in one SAT solver. Each solution is checked against it as stated."""

import operator
import weakref
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ferz.api.scope import Scope
from ferz.api.solution import Solution
from ferz.core.deadline import Deadline
from ferz.core.errors import VerificationError
from ferz.core.operations import Op
from ferz.core.ragged import Ints, ints
from ferz.core.rows import Rows
from ferz.core.statement import Statement
from ferz.encodings.sink import NO, YES
from ferz.language.excerpts import Index
from ferz.language.guards import guarded
from ferz.language.model import Model
from ferz.language.tape import declared_atoms, freeze
from ferz.lowering import lower
from ferz.processes.loading import load
from ferz.search.options import Options
from ferz.solvers.protocol import Task
from ferz.verification.ledger import check_rules
from ferz.verification.witness import check_solutions

RELATIONS = {Op.LE: operator.le, Op.EQ: operator.eq, Op.NE: operator.ne}
# Of one term with zero: the relation, the atom, its factor, and the constant.
Test = tuple[str, int, int, int]


class Assumed(NamedTuple):
    # In the solver, it implies the assumption.
    literal: int
    # Whether the assumption holds in a solution.
    holds: Callable[[Ints], object]


class Live:
    """After an error or an interrupt it can only be closed."""

    def __init__(self, model: Model, options: Options, deadline: Deadline) -> None:
        whole = replace(model.statement(deadline), objective=None)
        task = Task(
            lower(whole, deadline),
            ints([]),
            solver=options.solver,
            encodings=options.encodings,
            deadline=deadline,
        )
        self._declare(model)
        # Between them these have all the constraints so far, each far more than the next.
        self._stated = [(0, whole)]
        self._loaded = len(model.roots)
        # By a literal of the tape, and by what one means.
        self._assumed: dict[Hashable, Assumed] = {}
        self._solver = load("ferz.solvers.sat_live", deadline).LiveSolver(task)
        # It may have a child process, which must end even if nobody closes this.
        self.close = weakref.finalize(self, self._solver.close)

    def _declare(self, model: Model) -> None:
        self._scope = Scope.of(model, False, None)
        atoms = declared_atoms(model.declarations).tolist()
        self._columns = dict(zip(atoms, range(len(atoms)), strict=True))
        self._index = Index(model.tape, 1 + max(atoms, default=0))

    def _excerpt(self, model: Model, literals: Ints, first: int | None = None) -> Statement:
        """Of these constraints alone. If they are the model's from `first` on, with their notes."""
        excerpt, notes = self._index.excerpt(Rows.of_refs(literals)), []
        if first is not None:
            notes = [
                replace(e, first=e.first - first, last=e.last - first)
                for e in model.notes_from(first)
            ]
        return freeze(excerpt.tape(model.tape), model.declarations, excerpt.rows.refs, notes)

    def catch_up(self, model: Model, deadline: Deadline) -> None:
        """Take in what has been added to the model."""
        first, stated = self._loaded, self._stated
        if len(model.declarations) > len(self._scope.model.declarations):
            self._declare(model)
        elif first == len(model.roots):
            return
        added = self._excerpt(model, ints(model.roots[first:]), first)
        self._solver.extend(lower(added, deadline), added.declared, deadline)
        self._loaded = len(model.roots)
        while len(stated) > 1 and len(stated[-1][1].roots) <= 2 * (self._loaded - first):
            first = stated.pop()[0]
        if len(added.roots) < self._loaded - first:
            added = self._excerpt(model, ints(model.roots[first:]), first)
        stated.append((first, added))

    def assumed(self, model: Model, literals: list[int], deadline: Deadline) -> list[Assumed]:
        """For some literals of the model's tape."""
        known, keys, hard = self._assumed, {}, {}
        new = [each for each in literals if each not in known]
        nodes = self._index.comparisons(
            {e >> 1 for e in new if e > 1 and e >> 1 not in self._columns}
        )
        for literal in new:
            test = nodes.get(literal >> 1, (Op.EQ, literal >> 1, 1, -1))
            key: Hashable = test, literal & 1
            if key not in known and (plain := self._plain(test, literal & 1)):
                known[key] = plain
            elif key not in known and literal >> 1 not in nodes:
                key = self._index.excerpt(Rows.of_refs(ints([literal]))).key()
            keys[literal] = key
            if key not in known:
                hard[key] = literal
        if hard:
            known.update(zip(hard, self._guarded(model, [*hard.values()], deadline), strict=True))
        known.update({literal: known[key] for literal, key in keys.items()})
        return [known[each] for each in literals]

    def _plain(self, test: Test, negated: int) -> Assumed | None:
        """If the solver has a literal for it already."""
        op, atom, factor, constant = test
        if atom == 0 == constant + factor and op == Op.EQ:
            return Assumed(NO if negated else YES, lambda values: not negated)
        if atom not in self._columns or abs(factor) != 1:
            return None
        column, value = self._columns[atom], -constant * factor
        if op == Op.LE:
            # With a negative factor it reads x >= v, the negation of x <= v - 1.
            literal = self._solver.literal(Op.LE, column + 1, value - (factor < 0))
        else:
            literal = self._solver.literal(Op.EQ, column + 1, value)
        flipped = negated ^ (op == Op.NE) ^ (op == Op.LE and factor < 0)
        relation = RELATIONS[Op(op)]

        def holds(values: Ints) -> object:
            return relation(factor * values.item(column) + constant, 0) != negated

        return None if literal is None else Assumed(-literal if flipped else literal, holds)

    def _guarded(self, model: Model, literals: list[int], deadline: Deadline) -> list[Assumed]:
        """Each gets a new Boolean that implies it."""
        statement = self._excerpt(model, ints(literals))
        form = lower(
            guarded(replace(statement, roots=ints([])), statement.roots, deadline), deadline
        )
        guards = self._solver.extend(form, statement.declared, deadline)
        return [Assumed(each, partial(_holds, statement, at)) for at, each in enumerate(guards)]

    def solve(
        self, assumed: list[Assumed], deadline: Deadline
    ) -> Iterator[Solution | list[int] | None]:
        """None while it is busy. Then a solution, or the positions of some that conflict."""
        for reply in self._solver.solve([each.literal for each in assumed], deadline):
            if isinstance(reply, np.ndarray):
                yield self._checked(ints(reply), assumed)
            elif reply is not None:
                yield [at for at, each in enumerate(assumed) if each.literal in reply]
            yield None

    def _checked(self, values: Ints, assumed: list[Assumed]) -> Solution:
        for _, statement in self._stated:
            check_solutions(statement, values[None, : statement.declared])
        if not all(each.holds(values) for each in assumed):
            raise VerificationError("a solution breaks an assumption")
        check_rules(self._scope.rules, values[None])
        return Solution(self._scope.view, values)


def _holds(statement: Statement, at: int, values: Ints) -> object:
    return not statement.judge(values[None, : statement.declared])[0][at, 0]

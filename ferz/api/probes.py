"""Cheap tries for more solutions of one model, between the searches of a series.

Each solution is checked. A try that fails proves nothing: only a search rules anything out.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ferz.api.scope import Scope
from ferz.api.series import Series
from ferz.api.solution import Solution
from ferz.core.errors import TooLargeError
from ferz.core.ragged import Ints, ints
from ferz.core.statement import Statement
from ferz.language.model import Model
from ferz.lowering import lower
from ferz.processes.loading import load
from ferz.solvers.engines import SAT
from ferz.solvers.protocol import Task
from ferz.solvers.sat_solvers import sat_solver
from ferz.verification.ledger import Question, checked

if TYPE_CHECKING:
    from ferz.solvers.sat_probes import SatProbes


class Probes:
    def __init__(self, model: Model, series: Series) -> None:
        self._scope, self._series = Scope.of(model, False, None), series

    @cached_property
    def statement(self) -> Statement:
        return replace(self._scope.model.statement(self._series.deadline), objective=None)

    @cached_property
    def _solver(self) -> "SatProbes | None":
        """None if the options rule out an incremental SAT solver, or the model is too large."""
        options, deadline = self._series.options, self._series.deadline
        if options.engine in (None, SAT) and sat_solver(options.solver).incremental:
            with suppress(TooLargeError):
                task = Task(
                    lower(self.statement, deadline),
                    np.arange(self.statement.declared),
                    solver=options.solver,
                    encodings=options.encodings,
                    seed=options.seed,
                    impatient=True,
                    deadline=deadline,
                )
                solver: SatProbes = load("ferz.solvers.sat_probes", deadline).SatProbes(task)
                return solver
        return None

    def checked(self, values: Ints) -> Solution:
        """Raises `VerificationError` unless the values are a solution."""
        rows = checked(Question(self.statement, ints([]), self._scope.rules), ints(values)[None])
        return Solution(self._scope.view, rows[0])

    def require_any(self, booleans: Ints) -> None:
        """From now on, only a solution with one of these columns true is of interest."""
        if self._solver:
            self._solver.require_any(booleans.tolist())

    def probe(self, pairs: Iterable[tuple[int, int]]) -> Solution | bool | None:
        """A solution with these (column, value) pairs. False if there seems to be none, and None
        if that is not quickly told."""
        reply = self._solver.probe(pairs) if self._solver else None
        return self.checked(reply) if isinstance(reply, np.ndarray) else reply

    def close(self) -> None:
        if solver := vars(self).get("_solver"):
            solver.close()

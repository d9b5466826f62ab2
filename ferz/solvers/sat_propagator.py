"""Unit propagation alone, in time that is linear in the formula, by MiniSat."""

from collections import deque

import numpy as np
from pysat.solvers import Minisat22

from ferz.encodings.cnf import Cnf
from ferz.processes.interrupts import holding_interrupts


class SatPropagator:
    def __init__(self, cnf: Cnf) -> None:
        # PySAT leaves out what follows with no assumption, so every clause waits for this one.
        self._switch = cnf.variables + 1
        self._solver = Minisat22()
        for matrix in cnf.clauses.pieces():
            switched = np.column_stack([matrix, np.full(len(matrix), -self._switch)])
            deque(map(self._solver.add_clause, switched.tolist()), 0)

    def implied(self, literals: list[int]) -> set[int] | None:
        """These literals and all that they propagate, or None if that ends in a conflict."""
        holds, true = self._solver.propagate([self._switch, *dict.fromkeys(literals)])
        return set(true) - {self._switch} if holds else None

    @holding_interrupts()
    def close(self) -> None:
        self._solver.delete()

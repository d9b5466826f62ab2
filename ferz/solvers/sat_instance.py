"""One PySAT solver, driven so that none of its hazards can show.

Loading and solving call the `pysolvers` extension directly. Its wrapper costs more than the solver
does on loading, and when solving it swaps in a SIGINT handler that jumps out of the solver's
allocator and leaves the signal blocked.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import pysolvers
from pysat.solvers import Solver

from ferz.core.ragged import Ints
from ferz.processes.interrupts import holding_interrupts
from ferz.solvers.proof_file import ProofFile
from ferz.solvers.protocol import Stats
from ferz.solvers.sat_solvers import SatSolver

# The true literal of each variable in turn; False if there is none; None if the budget ran out.
Reply = list[int] | bool | None


class SatInstance:
    def __init__(self, kind: SatSolver, variables: int, with_proof: bool) -> None:
        self._kind, self.variables, self._with_proof = kind, variables, with_proof
        self._assumed: Sequence[int] = ()
        self._history: list[Sequence[int]] = []
        self._start()

    def __reduce__(self) -> tuple[Any, ...]:
        """Only a solver that is not incremental keeps its clauses, so only that one pickles."""
        assert not self._kind.incremental
        return SatInstance, (self._kind, self.variables, False), {"_history": self._history}

    def _start(self) -> None:
        kind = self._kind
        # The outer object frees the solver when it is collected, so it must be kept.
        self._owner: Any = Solver(name=kind.name)
        self._wrapper = self._owner.solver
        handle = getattr(self._wrapper, kind.handle)
        self._proof = None
        if self._with_proof:
            self._proof = ProofFile(partial(getattr(pysolvers, f"{kind.prefix}_tracepr"), handle))
        self._add, self._solve, self._model = (
            partial(getattr(pysolvers, f"{kind.prefix}_{call}"), handle)
            for call in ("add_cl", "solve_lim", "model")
        )
        # No SIGINT handler, and where it is asked, no interrupt from another thread.
        self._flags = (0,) if kind.handle in ("cadical", "kissat") else (0, 0)
        self._used = False
        if kind.handle == "maplesat":
            # It crashes if it has seen no variable.
            self._add((1, -1))

    def configure(self, options: dict[str, int]) -> None:
        self._wrapper.configure(options)

    def load(self, matrix: Ints) -> None:
        count, width = matrix.shape
        if width:
            literals = iter(matrix.ravel().tolist())
            self.add(zip(*[literals] * width, strict=True))
        else:
            self.add([()] * count)

    def add(self, clauses: Iterable[Sequence[int]]) -> None:
        if self._kind.incremental:
            deque(map(self._add, clauses), 0)
        else:
            self._history += clauses

    def solve(self, conflicts: int, assumptions: Sequence[int] = ()) -> Reply:
        if self._kind.incremental:
            self._wrapper.conf_budget(conflicts)
            self._assumed = assumptions
            status = self._solve(assumptions, *self._flags)
        else:
            if self._used:
                self.close()
                self._start()
            deque(map(self._add, self._history), 0)
            self._used = True
            status = self._solve(*self._flags)
        # CaDiCaL and Kissat answer 1, -1 or 0, and the others True, False or None.
        if status is False or status == -1:
            return False
        if not status:
            return None
        # Read now, since CaDiCaL aborts if asked after the next clause. The model stops at the
        # highest variable that the solver has seen.
        model: list[int] = self._model() or []
        if len(model) != self.variables:
            model = [*model, *range(-len(model) - 1, -self.variables - 1, -1)][: self.variables]
        return model

    def core(self) -> list[int]:
        """After a solve that failed: some of its assumptions, which are enough for that."""
        if not self._assumed:
            return []
        read = getattr(pysolvers, f"{self._kind.prefix}_core")
        again = [self._assumed] if self._kind.handle == "cadical" else []
        return read(getattr(self._wrapper, self._kind.handle), *again) or []

    def stats(self) -> Stats:
        return dict(self._wrapper.accum_stats()) if self._kind.incremental else {}

    def flush(self) -> None:
        if self._proof:
            self._proof.flush()

    def proof(self) -> memoryview:
        assert self._proof is not None
        return self._proof.read()

    @holding_interrupts()
    def close(self) -> None:
        """Ctrl-C in `delete` has PySAT free the solver twice, and one in a finaliser is lost."""
        if self._owner is not None:
            self._owner.delete()
            del self._wrapper, self._add, self._solve, self._model
        self._owner = None
        proof, self._proof = self._proof, None
        if proof:
            proof.close()

"""A SAT solver that a time limit or Ctrl-C can always stop.

CaDiCaL holds the GIL and cannot be interrupted, and cutting a long search into short slices weakens
it. So a call gets one slice in this process, sized to take a fraction of a second. If that is not
enough, the process forks: the child carries on with all that the solver has learnt, and the parent
only waits, and kills it when it must. While no fork is possible, the slices go on.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ferz.core.errors import FerzError, SolverError
from ferz.core.ragged import Ints
from ferz.processes.children import Child, can_fork, forked, started
from ferz.solvers.protocol import Stats, Task, waits
from ferz.solvers.sat_instance import Reply, SatInstance
from ferz.solvers.sat_solvers import SatSolver

# A conflict costs at most about one visit to each literal, so a slice is this over their number.
SLICE_WORK = 30_000_000
LONGEST_SLICE, IMPATIENT_SLICE = 10_000, 500


class SatSession:
    def __init__(self, kind: SatSolver, variables: int, with_proof: bool, task: Task) -> None:
        self._instance = SatInstance(kind, variables, with_proof)
        self._kind, self.deadline, self._waits = kind, task.deadline, waits(task.poll)
        # A brief search stays here, where its conflicts can be counted.
        self._undisturbed, self._brief = task.under_test, task.brief
        self._longest = IMPATIENT_SLICE if task.impatient else LONGEST_SLICE
        self._literals, self._paused = 1, False
        self._unsent: list[list[int]] = []
        self._child: Child | None = None
        self._child_state = "loading"
        self._child_stats: Stats = {}
        self._child_core: list[int] = []

    @property
    def _slice(self) -> int:
        # To the solvers, a budget of 0 is none.
        if self._undisturbed:
            return 0
        return max(1, min(self._longest, SLICE_WORK // self._literals))

    @property
    def _can_run_here(self) -> bool:
        overshoot = self._kind.overshoot
        return self._undisturbed or (
            self._child is None and overshoot is not None and overshoot <= self._slice
        )

    def configure(self, options: dict[str, int]) -> None:
        self._instance.configure(options)

    def load(self, matrices: Iterable[Ints], literals: int) -> None:
        """Load the formula. A large one is loaded by the child alone, so a kill frees it too."""
        self._literals += literals
        if not self._can_run_here and self._has_child(matrices):
            return
        for matrix in matrices:
            self.deadline.check()
            self._instance.load(matrix)

    def add(self, clause: list[int]) -> None:
        self._literals += len(clause)
        self._unsent.append(clause)

    def grow(self, variables: int) -> None:
        self._instance.variables = variables

    def advance(self, assumptions: Sequence[int] = ()) -> Reply:
        """Solve for a moment. None means that it is not done, and this should be called again."""
        self.deadline.check()
        if (self._paused or not self._can_run_here) and self._has_child():
            return self._exchange(None, assumptions)[1]
        reply = self._run_slice(assumptions)
        self._paused = reply is None and not self._brief
        return reply

    def probe(self, assumptions: Sequence[int]) -> Reply:
        """Solve under assumptions within a small budget; None if that runs out."""
        self.deadline.check()
        if not self._kind.incremental:
            return None
        if self._can_run_here or not self._has_child():
            return self._run_slice(assumptions)
        while not (answer := self._exchange(LONGEST_SLICE, assumptions))[0]:
            self.deadline.check()
        return answer[1]

    def _run_slice(self, assumptions: Sequence[int]) -> Reply:
        self._instance.add(self._unsent)
        self._unsent.clear()
        return self._instance.solve(self._slice, assumptions)

    def _exchange(self, conflicts: int | None, assumptions: Sequence[int]) -> tuple[bool, Reply]:
        """Ask the child if it is idle, and wait a moment. Returns whether it answered, and what."""
        assert self._child is not None
        pipe = self._child.pipe
        try:
            if self._child_state == "idle":
                pipe.send((self._instance.variables, self._unsent, conflicts, assumptions))
                self._unsent.clear()
                self._child_state = "solving"
            if not pipe.poll(next(self._waits)):
                return False, None
            reply, self._child_core, self._child_stats = pipe.recv()
        except (EOFError, ConnectionError):
            raise self._died() from None
        if isinstance(reply, FerzError):
            raise reply
        # It speaks first when it has loaded. A large message before that would block.
        answered, self._child_state = self._child_state == "solving", "idle"
        return answered, reply

    def _died(self) -> SolverError:
        return SolverError(f"the {self._kind.name} process died; it may have run out of memory")

    def _has_child(self, matrices: Iterable[Ints] = ()) -> bool:
        """Start one if that can be done. A solver that takes no budget has nothing to inherit."""
        if self._child is None and can_fork():
            self._instance.flush()
            if self._kind.incremental:
                self._child = forked(partial(_serve, self._instance, matrices))
            else:
                self._child = started(partial(_serve, self._instance, list(matrices)))
        return self._child is not None

    def core(self) -> list[int]:
        """Once there is no solution under some assumptions: those that are enough for that."""
        return self._instance.core() if self._child is None else self._child_core

    def stats(self) -> Stats:
        return self._child_stats or self._instance.stats()

    def proof(self) -> tuple[memoryview, bool]:
        """The proof, and whether it is binary."""
        return self._instance.proof(), self._kind.proofs == "binary"

    def close(self) -> None:
        if self._child is not None:
            self._child.kill()
        self._instance.close()


def _serve(instance: SatInstance, matrices: Iterable[Ints], pipe: Any) -> None:
    """The child: add the clauses that arrive, solve, and answer, until it is killed."""
    for matrix in matrices:
        instance.load(matrix)
    pipe.send((None, [], {}))
    while True:
        instance.variables, clauses, conflicts, assumptions = pipe.recv()
        instance.add(clauses)
        reply: Reply | FerzError = instance.solve(conflicts or 0, assumptions)
        try:
            instance.flush()
        except FerzError as error:
            reply = error
        pipe.send((reply, instance.core() if reply is False else [], instance.stats()))

"""One run of CP-SAT, which leaves the caller free to watch the clock and to take Ctrl-C.

It runs in a thread, whose callback queues the solutions. On a large model it may not heed a request
to stop for minutes, so there the thread is in a child, which can be killed.
"""

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, Full, Queue
from typing import Any, NamedTuple

from ortools.sat.python import cp_model_helper as native

from ferz.core.deadline import NEVER, POLL
from ferz.processes.children import Child, forked
from ferz.processes.threads import in_background

QUEUED = 1024
# How long solutions are left to gather, so that they are checked in batches.
GATHER = 0.02

# Solutions, and None after the last.
Taken = list[list[int] | None]


class Response(NamedTuple):
    status: Any
    solution: list[int]
    bound: int
    conflicts: int
    decisions: int
    reason: str


def start(proto: Any, parameters: Any, anytime: bool, large: bool) -> "Solve | Apart":
    """With `anytime`, each solution and bound of an optimum is handed over at once."""
    solve = partial(Solve, proto, parameters, anytime)
    child = forked(partial(_serve, solve)) if large else None
    return Apart(child) if child else solve(print)


class Solve(native.SolutionCallback):  # type: ignore[misc]
    """A run in a thread. It waits whenever the queue of solutions is full."""

    def __init__(
        self, proto: Any, parameters: Any, anytime: bool, log: Callable[[str], object]
    ) -> None:
        super().__init__()
        self.response: Response | None = None
        # CP-SAT's lower bound at the last solution.
        self.bound: int | None = None
        self._solutions: Queue[list[int] | None] = Queue(QUEUED)
        self._done, self._stopped = threading.Event(), False
        self._solver = native.SolveWrapper()
        self._solver.set_parameters(parameters)
        self._proto, self._optimising = proto, proto.has_objective()
        self._streaming = parameters.enumerate_all_solutions or self._optimising
        self._anytime = anytime and self._optimising
        if self._anytime:
            # Each call takes the GIL, which is too dear while another engine works in Python.
            self._solver.add_best_bound_callback(self._on_bound)
        if parameters.log_search_progress and not parameters.log_to_stdout:
            self._solver.add_log_callback(log)
        try:
            in_background(self._run, self.stop)
        except BaseException:
            self.stop()
            raise

    def _run(self) -> None:
        try:
            if self._streaming:
                self._solver.add_solution_callback(self)
            own = self._solver.solve(self._proto)
            self.response = Response(
                own.status,
                list(own.solution),
                own.inner_objective_lower_bound,
                own.num_conflicts,
                own.num_branches,
                own.solution_info,
            )
            if not self._streaming and own.status == native.OPTIMAL:
                self._put(self.response.solution)
        finally:
            self._done.set()
            self._put(None)

    def OnSolutionCallback(self) -> None:
        response = self.Response()
        if self._optimising:
            self.bound = response.inner_objective_lower_bound
        self._put(list(response.solution))

    def _on_bound(self, bound: float) -> None:
        """It comes as a float that presolve has scaled, so it is rounded well to the safe side."""
        if math.isfinite(bound):
            self.bound = math.ceil(bound - 0.5 - abs(bound) * 2**-40)

    def _put(self, solution: list[int] | None) -> None:
        while not self._stopped:
            with suppress(Full):
                return self._solutions.put(solution, timeout=POLL)

    def drain(self, patience: float) -> Taken:
        taken = []
        with suppress(Empty):
            taken.append(self._solutions.get(timeout=patience))
            if not self._anytime:
                self._done.wait(patience if self._optimising else GATHER)
            taken += [self._solutions.get_nowait() for _ in range(self._solutions.qsize())]
        return taken

    def stop(self, patience: float | None = 0) -> None:
        """If it takes longer than that, it winds down in the background."""
        self._stopped = True
        self._solver.stop_search()
        self._done.wait(patience)


class Apart:
    """A run in a child, which sends what it drains until it ends or is told to stop."""

    def __init__(self, child: Child) -> None:
        self.response: Response | None = None
        self.bound: int | None = None
        self._child, self._ended = child, False

    def drain(self, patience: float) -> Taken:
        taken: Taken = []
        try:
            if self._child.pipe.poll(patience):
                taken, lines, self.bound, self.response = self._child.pipe.recv()
                for line in lines:
                    print(line)
        except (EOFError, OSError):
            # Whatever it had said of its end, some solutions may have died with it.
            taken, self.response = [None], None
        self._ended = taken[-1:] == [None]
        return taken

    def stop(self, patience: float) -> None:
        try:
            deadline = NEVER.within(patience)
            if not self._ended:
                with suppress(OSError):
                    self._child.pipe.send(None)
            while not self._ended and deadline.remaining > 0:
                self.drain(max(0, deadline.remaining))
        finally:
            self._child.kill()


def _serve(solve: Callable[[Callable[[str], object]], Solve], pipe: Any) -> None:
    lines: list[str] = []
    run, taken, told = solve(lines.append), Taken(), None
    while taken[-1:] != [None]:
        taken = run.drain(GATHER)
        if pipe.poll():
            run.stop(None)
            taken = [None]
        said = [lines.pop(0) for _ in range(len(lines))]
        if taken or said or run.bound != told:
            pipe.send((taken, said, told := run.bound, run.response))
    # It waits to be killed, so that the word to stop never meets a closed pipe, and SIGPIPE.
    with suppress(EOFError):
        while True:
            pipe.recv()

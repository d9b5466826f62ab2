"""HiGHS's own branch and cut, as a second opinion that there is no better solution.

It works in floats and proves nothing. Its solutions are tested in exact integers, and one that
fails shows only that its tolerances are too loose for the model.
"""

from collections.abc import Generator
from concurrent.futures import wait

import numpy as np

from ferz.core.ragged import Ints
from ferz.processes.threads import in_background
from ferz.solvers.linear.programme import Programme, Status
from ferz.solvers.protocol import IMPATIENT_POLL, Aim, Report, waits

# With a bound in hand, its heuristics, restarts and strong branching cost 5 to 15 times the rest.
TO_THE_POINT = {
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_allow_restart": False,
    "mip_pscost_minreliable": 1,
}


def improve(aim: Aim, report: Report) -> Generator[Ints, None, int | None]:
    """The cost that it finds nothing below, or None if it has no opinion."""
    programme = Programme(aim)
    solver, count = programme.solver, len(programme.columns)
    if not count:
        return None
    solver.changeColsIntegrality(count, np.arange(count), np.ones(count, np.uint8))
    programme.set(mip_rel_gap=0.0, mip_abs_gap=0.0, threads=1, **TO_THE_POINT)
    while True:
        below = aim.below
        assert below is not None
        programme.set(objective_bound=below - 0.5)
        yield from _run(programme, aim)
        if (status := solver.getModelStatus()) != Status.kOptimal:
            return below if status == Status.kInfeasible else None
        # The bound only prunes, so its "optimum" may be a worse solution that it met on the way.
        if solver.getObjectiveValue() > below - 0.5:
            return below
        values = np.array(solver.getSolution().col_value)
        if not programme.cut(values.round()):
            found = programme.solution(values)
            if found is None or aim.statement.cost(found[0]) >= below:
                return None
            yield found


def _run(programme: Programme, aim: Aim) -> Generator[Ints, None, None]:
    def stop() -> None:
        # It looks at this option as it goes.
        programme.set(time_limit=0.0)

    try:
        running, patience = in_background(programme.solver.run, stop), waits(IMPATIENT_POLL)
        while wait([running], next(patience)).not_done:
            aim.deadline.check()
            yield np.zeros((0, aim.statement.declared), int)
    except BaseException:
        stop()
        raise

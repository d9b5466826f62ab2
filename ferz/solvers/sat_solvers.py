"""The SAT solvers in PySAT that we use, and what each can be relied on for."""

from dataclasses import dataclass

from ferz.core.errors import InputError, unknown_name


@dataclass(frozen=True, slots=True)
class SatSolver:
    name: str
    # Its functions in the `pysolvers` extension start with this.
    prefix: str
    # The attribute of PySAT's wrapper that holds the solver.
    handle: str
    # The DRAT format in which it writes valid RUP proofs, if it does.
    proofs: str | None = None
    # It may run this many conflicts past a budget. None means that it takes no budget from us.
    overshoot: int | None = 30
    # Kissat aborts if it is given a clause after solving, and has no statistics.
    incremental: bool = True


SAT_SOLVERS = {
    each.name: each
    for each in (
        SatSolver("cadical153", "cadical153", "cadical", "binary"),
        SatSolver("cadical195", "cadical195", "cadical", "binary"),
        SatSolver("cadical300", "cadical300", "cadical", "binary"),
        # Glucose reads its budget only when it restarts.
        SatSolver("glucose3", "glucose3", "glucose", "text", overshoot=1000),
        SatSolver("glucose4", "glucose41", "glucose", "text", overshoot=1000),
        SatSolver("glucose42", "glucose421", "glucose", "text", overshoot=1000),
        SatSolver("kissat404", "kissat404", "kissat", overshoot=None, incremental=False),
        # MapleSAT writes proofs, but wrong ones.
        SatSolver("maplesat", "maplesat", "maplesat"),
        SatSolver("minisat22", "minisat22", "minisat"),
    )
}
DEFAULT = "cadical195"
# A cube is one call for each solution. This solver's calls cost least, and these options less
# still. Inprocessing would also have it bring back deleted clauses, which doubles the check.
FOR_CUBES, IN_CUBES = "cadical153", {"lucky": 0, "inprocessing": 0, "shrinkreap": 0}
# Among dense solutions it is quickest to set the variables true in turn, and never to restart.
IN_ORDER = {"bump": 0, "reverse": 1, "forcephase": 1, "reduceint": 30, "restart": 0, "stabilize": 0}


def sat_solver(name: str | None) -> SatSolver:
    if name == "lingeling":
        raise InputError("lingeling can end the whole process; choose another solver")
    if name is not None and name not in list(SAT_SOLVERS):
        raise unknown_name("solver", name, SAT_SOLVERS)
    return SAT_SOLVERS[name or DEFAULT]

"""PySAT's RC2, which raises a lower bound core by core, for a cost that is a sum of Booleans.

It has no solution until it has the best, and cannot be stopped cleanly, so it runs in a child.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pysat.examples.rc2 import RC2, RC2Stratified
from pysat.formula import WCNF

from ferz.core.claim import Claim
from ferz.core.errors import TooLargeError
from ferz.core.ragged import ints
from ferz.encodings.cnf import ClauseList, encode
from ferz.language.guards import guarded
from ferz.lowering import lower
from ferz.processes.children import forked
from ferz.solvers.protocol import Finds, Report, Task, waits


def search(task: Task, report: Report) -> Finds:
    """It refuses a model that has no solution, whose proof is another engine's job."""
    statement = task.form.statement
    assert statement and statement.objective
    cost = statement.objective.cost.merged(statement.lo, statement.hi)
    # Each guard keeps its term at its least.
    wanted = guarded(
        replace(statement, objective=None), cost.refs + (cost.coefs > 0), task.deadline
    )
    cnf = encode(lower(wanted, task.deadline), {}, task.deadline)
    guards = cnf.views[1, statement.declared + 1 :].tolist()
    child = forked(partial(_solve, cnf.clauses, guards, np.abs(cost.coefs).tolist()))
    if child is None:
        raise TooLargeError("RC2 needs a process of its own")
    try:
        for seconds in waits(task.poll):
            if child.pipe.poll(seconds):
                break
            task.deadline.check()
            yield np.zeros((0, statement.declared), int)
        true = child.pipe.recv()
    except (EOFError, OSError):
        true = None
    finally:
        child.kill()
    if true is None:
        raise TooLargeError("RC2 found no solution")
    truth = np.zeros((cnf.variables + 1, 1), bool)
    truth[ints(true)] = True
    yield cnf.mapping.values(truth)[:, : statement.declared]
    return Claim()


def _solve(clauses: ClauseList, guards: list[int], weights: list[int], pipe: Any) -> None:
    formula = WCNF()
    formula.extend([[each] for each in guards], weights=weights)
    formula.hard = list(clauses)
    formula.nv = max(
        formula.nv, *(int(np.abs(each).max(initial=0)) for each in clauses.matrices), 0
    )
    kind = RC2Stratified if len(set(weights)) > 1 else RC2
    model = kind(formula, solver="g3", adapt=True, exhaust=True, minz=True).compute()
    pipe.send(model and [each for each in model if each > 0])

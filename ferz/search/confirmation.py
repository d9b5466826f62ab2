"""Confirming a claim that there are no more solutions, by the strongest route that fits."""

from contextlib import closing, suppress
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from ferz.core.claim import Claim
from ferz.core.deadline import Deadline
from ferz.core.errors import TimeLimitError, TooLargeError, VerificationError
from ferz.processes.loading import load
from ferz.search import policy
from ferz.solvers.engines import Capabilities
from ferz.solvers.protocol import Report, Task, advance
from ferz.verification import CHECKER
from ferz.verification.evidence import CountGrounds, Evidence
from ferz.verification.ledger import Ledger


@dataclass(frozen=True, slots=True)
class Confirmation:
    evidence: Evidence
    route: str | None = None
    grounds: CountGrounds | None = None

    def without_proof(self) -> "Confirmation":
        return replace(self, grounds=None)


UNCONFIRMED = Confirmation(Evidence.UNCONFIRMED)


def weaker(one: Confirmation, other: Confirmation) -> Confirmation:
    return max(one, other, key=lambda each: each.evidence.weakness).without_proof()


def confirm(
    claimant: Capabilities, task: Task, claim: Claim, ledger: Ledger, budget: float | None
) -> tuple[Confirmation, float]:
    """The confirmation, and the seconds that it took. Without a budget it is a proof, or raises."""
    routes = policy.cubes.routes(claimant, claim.drat is not None, task.under_test)
    setbacks = () if budget is None else (TimeLimitError, TooLargeError)
    try:
        checker: Any = load(CHECKER, task.deadline) if routes else None
    except setbacks:
        return UNCONFIRMED, 0.0
    started, whole, confirmation = monotonic(), task.deadline.within(budget), UNCONFIRMED
    seconds, solutions = whole.remaining, ledger.solutions()
    for route in routes:
        deadline = whole if budget is None else Deadline(started + route.share * seconds)
        with suppress(*setbacks):
            if claim.drat is None or not route.with_proof:
                again = Task(
                    task.form.without_choices(),
                    task.over,
                    cube=task.cube,
                    known=solutions,
                    cuts=list(claim.cuts),
                    below=ledger.cost,
                    workers=task.workers,
                    wants_proof=route.with_proof,
                    deadline=deadline,
                    cache=task.cache.setdefault("confirming", {}),
                )
                claim = _nothing_more(route.engine, again, claimant, ledger)
                if route.engine != claimant:
                    confirmation = Confirmation(Evidence.AGREEMENT, route.engine.name)
            if route.with_proof:
                if "reference" not in task.cache:
                    tested = task.cache["cnf"] if task.under_test else None
                    task.cache["reference"] = checker.Reference(
                        task.form, task.over, deadline, under_test=tested
                    )
                checked = task.cache["reference"].check(
                    task.cube, solutions, ledger.cost, claim, deadline, task.workers
                )
                confirmation = Confirmation(Evidence.PROOF, route.engine.name, checked)
        if confirmation is not UNCONFIRMED:
            break
    return confirmation, monotonic() - started


def _nothing_more(second: Capabilities, task: Task, first: Capabilities, ledger: Ledger) -> Claim:
    task.deadline.check()
    with closing(second.load(task.deadline).search(task, Report())) as search:
        while not isinstance(missed := advance(search), Claim):
            if len(missed):
                break
        else:
            return missed
    claimed = "claimed an optimum" if ledger.cost is not None else "claimed to be done"
    ledger.admit(missed)
    how = "with the reference encodings" if second.proves else f"by {second.name}"
    raise VerificationError(
        f"the {first.name} search {claimed}, but a search {how} found another solution"
    )

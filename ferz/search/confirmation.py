"""Confirming a claim that there are no more solutions, by the strongest route that fits."""

from contextlib import closing, suppress
from dataclasses import dataclass, replace
from time import monotonic

from ferz.core.claim import Claim
from ferz.core.deadline import Deadline
from ferz.core.errors import TimeLimitError, TooLargeError, VerificationError
from ferz.processes.loading import seconds_loading
from ferz.search import policy
from ferz.solvers.engines import Capabilities
from ferz.solvers.protocol import Report, Task, advance
from ferz.verification.completeness import Reference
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
    started, seconds = monotonic() - seconds_loading(), task.deadline.within(budget).remaining
    confirmation, solutions = UNCONFIRMED, ledger.solutions()

    def spent() -> float:
        return monotonic() - seconds_loading() - started

    def until(share: float) -> Deadline:
        return task.deadline.within(None if budget is None else share * seconds - spent())

    for route in routes:
        deadline = until(route.share)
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
                    task.cache["reference"] = Reference(task.form, task.over, deadline, tested)
                left = until(route.share).remaining
                checked = task.cache["reference"].check(
                    task.cube, solutions, ledger.cost, claim, task.deadline, task.workers, left
                )
                confirmation = Confirmation(Evidence.PROOF, route.engine.name, checked)
        if confirmation is not UNCONFIRMED:
            break
    return confirmation, max(0, spent())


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

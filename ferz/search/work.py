"""The work on one cube: search it, check each solution, and confirm that there are no more."""

from collections import Counter
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from time import monotonic

import numpy as np

from ferz.core.claim import Claim, Cut
from ferz.core.cubes import Cube
from ferz.core.ragged import Ints
from ferz.search import policy
from ferz.search.confirmation import UNCONFIRMED, Confirmation, confirm
from ferz.search.policy import tuning
from ferz.search.situation import Request
from ferz.solvers.engines import Capabilities
from ferz.solvers.protocol import Report, Task, advance
from ferz.verification.ledger import Batch, Ledger, Question


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    """What all the cubes of one search share."""

    request: Request
    question: Question
    engine: Capabilities
    # For the whole search. Its form has symmetry broken, if the question has a group.
    task: Task


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """A cube that is yet to be searched."""

    cube: Cube
    # The solutions in the cube that are counted already, and the cuts learnt on the way.
    known: Ints
    cuts: tuple[Cut, ...] = ()
    # After this many seconds it is handed back to be split. None means never.
    patience: float | None = None
    dense: bool = False
    # Its guessed share of the whole search.
    share: float = 1.0
    # The cube that was split to make it.
    parent: Cube = ()


@dataclass(frozen=True, slots=True)
class Confirming:
    wanted: bool
    # The seconds allowed besides those that the search earns. None means no limit.
    spare: float | None
    # Whether the refutation is to be kept.
    keep: bool


@dataclass(slots=True, eq=False)
class Outcome:
    tally: Counter[int] = field(default_factory=Counter)
    report: Report = field(default_factory=Report)
    # None if the cube was handed back. It then has `found` and `cuts` for its parts.
    confirmation: Confirmation | None = None
    found: Ints | None = None
    cuts: tuple[Cut, ...] = ()
    # The seconds that confirming took beyond what the search earned; negative if fewer.
    overdrawn: float = 0.0


class Work:
    def __init__(self, job: Job, part: Part, confirming: Confirming) -> None:
        self._job, self._part, self._confirming = job, part, confirming
        self.ledger = Ledger(job.question, part.cube, job.task.deadline)
        self.ledger.recall(part.known)
        self.outcome = Outcome(report=Report({"check_seconds": 0.0}))
        self.claim: Claim | None = None
        self._seconds = 0.0
        self._task = replace(
            job.task,
            cube=part.cube,
            known=part.known,
            cuts=list(part.cuts),
            wants_proof=confirming.wanted,
            dense=part.dense,
            impatient=job.task.impatient and not part.cube,
        )

    def batches(self) -> Generator[Batch, None, None]:
        """Checked solutions, and an empty batch now and then. If they run out, `claim` is set."""
        job, part, ledger, report = self._job, self._part, self.ledger, self.outcome.report
        most = len(part.known) + policy.cubes.most_solutions(job.request, job.engine, not part.cube)
        # Splitting a search that has found nothing loses what it learnt, so that needs a reason.
        waits_for_one = not (part.cube or job.request.needs_cubes)
        engine = job.engine.load(self._task.deadline)
        waited, resumed = 0.0, monotonic()
        with closing(engine.search(self._task, report)) as search:
            while not isinstance(found := advance(search), Claim):
                given = monotonic()
                batch = ledger.admit(found)
                self.outcome.tally += batch.tally
                # The caller's own time earns no budget and uses up no patience.
                self._seconds += (paused := monotonic()) - resumed
                report.stats["check_seconds"] += paused - given
                yield batch
                resumed = monotonic()
                if waits_for_one and not len(ledger):
                    waited = self._seconds
                if part.patience and (
                    len(ledger) >= most or self._seconds - waited > part.patience
                ):
                    self.outcome.found = ledger.solutions()
                    self.outcome.cuts = tuple(self._task.cuts)
                    return
        self.claim = found
        self._seconds += monotonic() - resumed

    def confirm(self) -> None:
        confirming, outcome = self._confirming, self.outcome
        if self.claim is None:
            return
        confirmation = UNCONFIRMED
        if confirming.wanted:
            earned = tuning.BUDGET_FACTOR * self._seconds
            budget = confirming.spare
            if budget is not None:
                budget = earned + budget if self._part.cube else tuning.budget_for(self._seconds)
            given = (self._task, self.claim, self.ledger, budget)
            confirmation, seconds = confirm(self._job.engine, *given)
            outcome.report.stats["confirm_seconds"], outcome.overdrawn = seconds, seconds - earned
        outcome.confirmation = confirmation if confirming.keep else confirmation.without_proof()


def gathered(work: Work, whole: bool) -> tuple[Batch, Outcome]:
    """Do all the work, and return its solutions as one batch: just one of them unless `whole`."""
    batches = list(work.batches())
    work.confirm()
    solutions = np.concatenate([work.ledger.solutions()[:0], *(each.solutions for each in batches)])
    sizes = [each.sizes for each in batches if each.sizes is not None]
    kept = slice(None if whole else 1)
    batch = Batch(
        solutions[kept].copy(), work.outcome.tally, np.concatenate(sizes)[kept] if sizes else None
    )
    return batch, work.outcome

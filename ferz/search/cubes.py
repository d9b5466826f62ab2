"""Working through the cubes of a search, splitting those that are handed back."""

from collections import Counter
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from time import monotonic
from typing import NamedTuple

import numpy as np

from ferz.core.claim import Refutation
from ferz.core.cubes import Cube, within
from ferz.core.deadline import POLL
from ferz.core.errors import InputError, TimeLimitError
from ferz.processes.executors import result_unless_lost
from ferz.search import policy
from ferz.search.checkpoint import Checkpoint, Frontier
from ferz.search.confirmation import UNCONFIRMED, Confirmation, weaker
from ferz.search.policy import tuning
from ferz.search.splitting import Splitter
from ferz.search.work import Confirming, Job, Outcome, Part, Work
from ferz.search.workers import Done, Workers
from ferz.solvers.protocol import Report, Stats
from ferz.verification.evidence import PROVED
from ferz.verification.ledger import Batch, Question
from ferz.verification.saved import EvidenceWriter
from ferz.verification.splits import check_split
from ferz.verification.witness import check_solutions

# A checkpoint is written this often, unless that would take over a twentieth of the time.
CHECKPOINT_SECONDS = 1.0
# Figures that add up over the cubes.
COUNTS = ("cubes", "conflicts", "decisions", "propagations", "restarts", "cuts", "proof_bytes")
SUMMED = (*COUNTS, "encode_seconds", "check_seconds", "confirm_seconds")


def added(totals: Stats, more: Stats) -> Stats:
    return totals | more | {n: totals.get(n, 0) + more[n] for n in SUMMED if n in more}


class Exhausted(NamedTuple):
    """The whole search has ended in this process. The next step confirms that."""

    has_proof: bool
    # With an objective, the least that it found.
    cost: int | None


class Cubes:
    """`frontier.parts` always holds every unfinished cube, also those that are running."""

    def __init__(
        self,
        job: Job,
        executor: Executor | None,
        checkpoint: Checkpoint | None,
        writer: EvidenceWriter | None,
        whole: bool,
    ) -> None:
        """Unless `whole`, a batch may stand for more solutions than it holds."""
        self._job, self._request, self._deadline = job, job.request, job.task.deadline
        self._checkpoint, self._writer = checkpoint, writer
        unlimited = job.request.confirm == "require" or job.request.under_test
        self._spare = None if unlimited else tuning.LEAST_BUDGET
        self._nothing = np.zeros((0, job.question.statement.declared), np.int8)
        patience = policy.cubes.first_patience(job.request, job.engine)
        resumed = checkpoint.read(patience) if checkpoint else None
        self.frontier = resumed or Frontier([Part((), self._nothing, (), patience)])
        # If this is set when the search is exhausted, it stands in for a proof.
        self.certificate: Confirmation | None = None
        # Of the cube in hand.
        self.report = Report()
        self._totals: Stats = {}
        self._losses: Counter[Part] = Counter()
        # The cubes that were split, and one of whose parts had to be split again.
        self._too_coarse: set[Cube] = set()
        self._next_checkpoint = 0.0
        self._steps = self._all_steps(executor, whole)

    def step(self) -> Batch | Exhausted | None:
        """Go on until there are solutions, a pause or the end."""
        step = next(self._steps, None)
        if not self.frontier.parts:
            next(self._steps, None)
        return step

    def close(self) -> None:
        self._steps.close()

    @property
    def question(self) -> Question:
        return self._job.question

    @property
    def stats(self) -> Stats:
        return added(self._totals, self.report.stats)

    @property
    def done(self) -> float:
        """The guessed share of the search that is done."""
        return 1 - sum(part.share for part in self.frontier.parts)

    @cached_property
    def _splitter(self) -> Splitter:
        return Splitter(self._job.task.form, self._job.question.over)

    def _all_steps(
        self, executor: Executor | None, whole: bool
    ) -> Generator[Batch | Exhausted, None, None]:
        frontier, so_far = self.frontier, self.frontier.confirmation
        unproved = so_far and so_far.evidence not in PROVED and not self._job.engine.recounted
        if self._spare is None and unproved:
            raise InputError("the checkpoint holds counts without a proof; name a new file")
        if frontier.sample is not None:
            check_solutions(self._job.question.statement, frontier.sample)
            yield Batch(frontier.sample, frontier.tally.copy())
        running: dict[Future[Done], Part] = {}
        with closing(Workers(self._job, executor)) as workers:
            try:
                while frontier.parts:
                    self._deadline.check()
                    self._save(when_due=True)
                    self._split_ahead(set(running.values()))
                    if running or workers.ready(len(frontier.parts)):
                        yield from self._elsewhere(workers, running, whole)
                    else:
                        yield from self._here(frontier.parts[-1])
            except TimeLimitError:
                self._save(when_due=False)
                raise
            finally:
                workers.cancel(running)
        self._save(when_due=False)

    def _split_ahead(self, busy: set[Part]) -> None:
        """Dense parts of one cube are much alike, and to search one only to split it is waste."""
        for part in self.frontier.parts[-4 * self._request.cores :]:
            if (
                part.dense
                and part.patience
                and part.parent in self._too_coarse
                and part not in busy
            ):
                at = self.frontier.parts.index(part)
                self.frontier.parts[at : at + 1] = reversed(self._split(part))

    def _save(self, when_due: bool) -> None:
        if self._checkpoint and not (when_due and monotonic() < self._next_checkpoint):
            begun = monotonic()
            self._checkpoint.write(self.frontier)
            pause = max(CHECKPOINT_SECONDS, 20 * (monotonic() - begun))
            self._next_checkpoint = monotonic() + pause

    def _confirming(self, part: Part, here: bool) -> Confirming:
        """One unconfirmed cube leaves the whole answer so, and the rest need not try.

        An engine that is recounted has its cubes confirmed together, by that.
        """
        wanted = bool(self._request.confirm) and self.frontier.confirmation != UNCONFIRMED
        wanted &= (here and not part.cube) or not self._job.engine.recounted
        return Confirming(wanted, self._spare, keep=self._writer is not None or not part.cube)

    def _here(self, part: Part) -> Generator[Batch | Exhausted, None, None]:
        work = Work(self._job, part, self._confirming(part, here=True))
        self._record(work.outcome.report)
        sample = self._nothing
        try:
            with closing(work.batches()) as batches:
                for batch in batches:
                    sample = sample if len(sample) else batch.solutions[:1]
                    yield batch
            if work.claim and not part.cube:
                yield Exhausted(work.claim.drat is not None, work.ledger.cost)
                work.outcome.confirmation = self.certificate
            if not work.outcome.confirmation:
                work.confirm()
            self._absorb(part, work.outcome, Batch(sample, work.outcome.tally))
        except TimeLimitError:
            # What the cube has given so far goes into the checkpoint.
            known = replace(part, known=work.ledger.solutions())
            self._advance(part, [known], Batch(sample, work.outcome.tally))
            raise
        if not work.claim:
            # A pause, in which a counter may take over before any part's proof is checked.
            yield Batch(self._nothing, Counter())

    def _elsewhere(
        self, workers: Workers, running: dict[Future[Done], Part], whole: bool
    ) -> Generator[Batch, None, None]:
        busy = set(running.values())
        for part in reversed(self.frontier.parts):
            if len(running) >= 2 * self._request.cores:
                break
            if part not in busy:
                seconds = self._deadline.remaining
                running[
                    workers.submit(part, self._confirming(part, here=False), seconds, whole)
                ] = part
        done = wait(running, POLL, FIRST_COMPLETED).done
        if not done:
            yield Batch(self._nothing, Counter())
        for future in done:
            part = running.pop(future)
            if (result := result_unless_lost(future, self._losses, part)) is None:
                continue
            batch, outcome = result
            self._record(outcome.report)
            self._absorb(part, outcome, batch)
            yield batch

    def _record(self, report: Report) -> None:
        self._totals, self.report = self.stats, report
        report.stats["cubes"] = 1

    def _absorb(self, part: Part, outcome: Outcome, batch: Batch) -> None:
        frontier, ending = self.frontier, outcome.confirmation
        if self._checkpoint and self._request.confirm and ending == UNCONFIRMED:
            # A cube whose proof the time limit cut off is left for the next run to confirm.
            self._deadline.check()
        smaller = [] if ending else self._split(self._as_left(part, outcome))
        if ending and self._writer and isinstance(ending.grounds, Refutation):
            self._writer.add(ending.grounds)
        if ending:
            so_far = frontier.confirmation or ending
            frontier.confirmation = weaker(so_far, ending) if part.cube else ending
        if self._spare is not None:
            self._spare = max(0, self._spare - outcome.overdrawn)
        self._advance(part, smaller, batch)

    def _advance(self, part: Part, parts: list[Part], batch: Batch) -> None:
        frontier = self.frontier
        if frontier.sample is None and len(batch.solutions):
            frontier.sample = batch.solutions[:1]
        frontier.tally += batch.tally
        frontier.parts.remove(part)
        frontier.parts += reversed(parts)

    def _as_left(self, part: Part, outcome: Outcome) -> Part:
        """A cube that was handed back, with what its search has learnt."""
        found = outcome.found
        assert found is not None and part.patience is not None
        if part.cube:
            self._too_coarse.add(part.parent)
        new = len(found) - len(part.known)
        patience, dense = policy.cubes.after_split(part.patience, new, outcome.report.conflicts)
        return replace(part, known=found, cuts=outcome.cuts, patience=patience, dense=dense)

    def _split(self, part: Part) -> list[Part]:
        cubes, known = self._splitter.split(part.cube, part.known), part.known
        if cubes is None:
            return [replace(part, patience=None)]
        check_split(part.cube, cubes, self._job.question.over)
        each = replace(part, share=part.share / len(cubes), parent=part.cube)
        return [replace(each, cube=cube, known=known[within(cube, known)]) for cube in cubes]

"""One question put to one model: search, check each solution, and confirm the end."""

from collections import Counter
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from time import monotonic

import numpy as np

from ferz.core.claim import Stats
from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import TimeLimitError, VerificationError
from ferz.core.facts import Weights
from ferz.core.loading import load
from ferz.core.lowering import lower
from ferz.core.model import Model
from ferz.core.ragged import Ints
from ferz.encodings.registry import resolve
from ferz.search.arguments import Arguments
from ferz.search.confirmation import UNCONFIRMED, Confirmation, budget_for
from ferz.search.cubes import Cubes
from ferz.search.engines import best_engine
from ferz.search.memory import memory_budget
from ferz.search.options import Options
from ferz.search.sweeping import Sweeper, can_be_listed
from ferz.search.symmetries import established, worth_proposing
from ferz.search.work import Job
from ferz.verification.evidence import Evidence
from ferz.verification.ledger import Batch, Question, RuleCheck
from ferz.verification.saved import EvidenceWriter, Origin, writing_evidence
from ferz.verification.symmetry import with_symmetry_broken


class Goal(Enum):
    ONE = auto()
    # Like ONE, but with an effort at a readable certificate.
    PROOF = auto()
    BEST = auto()
    COUNT = auto()
    ALL = auto()
    # Like ALL, but the caller will stop early, so symmetry does not pay.
    SOME = auto()


@dataclass(frozen=True, slots=True)
class Effort:
    """The seconds allowed to the certificate finder, on top of its share of the time."""

    share: float
    before: float
    # Once a search has found nothing: with a proof in hand, and without.
    after: tuple[float, float]


USUAL, PROVING = Effort(0.08, 0.02, (0.03, 1.0)), Effort(1.0, 2.0, (5.0, 5.0))
# A model with fewer terms than this is searched before any certificate is looked for.
TINY = 1000
# A count that is not split, and ends within this many seconds, does without the sweep.
SMALL_COUNT = 0.3


class Run:
    """Iterate over `batches()`; the attributes then say how the search ended."""

    def __init__(
        self,
        model: Model,
        goal: Goal,
        over: Ints,
        options: Options,
        rules: RuleCheck | None = None,
        origin: Origin | None = None,
    ) -> None:
        self._model, self.goal, self._over = model, goal, over
        self._options, self._rules, self.origin = options, rules, origin
        self._deadline = NEVER
        self.backend = "sat" if options.asks_for_sat else options.backend
        self.question: Question | None = None
        self.stats: Stats = {"seconds": 0.0}
        self.timed_out = False
        # The guessed share of the search that is done.
        self.done = 0.0
        # Told the share of its work that the sweep has done, since it yields nothing meanwhile.
        self.report: Callable[[float], None] = lambda done: None
        # Set once it is known that there are no more solutions.
        self.confirmation: Confirmation | None = None

    def batches(self) -> Generator[Batch, None, None]:
        """Checked solutions, each once, and an empty batch now and then while there are none."""
        started = monotonic()
        self._deadline = NEVER.within(self._options.time_limit)
        try:
            with ExitStack() as stack:
                save = self._options.save
                writer = stack.enter_context(writing_evidence(save)) if save else None
                tally: Counter[int] = Counter()
                best = None
                for batch in stack.enter_context(closing(self._search(writer))):
                    tally += batch.tally
                    best = batch.solutions[-1] if len(batch.solutions) else best
                    yield batch
                if writer:
                    self._finish(writer, tally.total(), best)
        except TimeLimitError:
            self.timed_out = True
        finally:
            self.stats["seconds"] = monotonic() - started

    def is_overdue(self) -> bool:
        """For a caller that takes its time over a batch, and will stop if this is true."""
        self.timed_out = self._deadline.remaining <= 0
        return self.timed_out

    def _finish(self, writer: EvidenceWriter, count: int, best: Ints | None) -> None:
        assert self.question and self.confirmation
        statement, grounds, value = (
            self.question.statement,
            self.confirmation.grounds,
            count or None,
        )
        if statement.objective and best is not None:
            value = statement.objective.value(statement.cost(best))
        writer.finish(
            self.question, self.origin, value, grounds if isinstance(grounds, Weights) else None
        )

    def _search(self, writer: EvidenceWriter | None) -> Generator[Batch, None, None]:
        options, deadline = self._options, self._deadline
        statement = self._model.statement(deadline)
        if self.goal is not Goal.BEST:
            statement = replace(statement, objective=None)
        for note in statement.notes:
            resolve(note.encodings)
        if self.backend == "auto" and any(note.encodings for note in statement.notes):
            self.backend = "sat"
        self.question = Question(statement, self._over, self._rules, classes=options.up_to_symmetry)
        effort = PROVING if self.goal is Goal.PROOF else USUAL
        arguments, arguing = Arguments(statement, deadline, effort.share), self.backend == "auto"
        tiny = effort is USUAL and sum(len(block.rows.refs) for block in statement.blocks) < TINY
        if arguing and not tiny and self._certified(arguments.advance(effort.before)):
            return
        # Only a plain count can do without the solutions.
        plain = self.goal is Goal.COUNT and not (options.up_to_symmetry or writer)
        if plain and self.backend == "sweep":
            yield from self._swept(None, arguments, effort)
            return
        free = not (options.executor or options.checkpoint or options.confirm == "require")
        may_sweep, started, tally = plain and arguing and free, monotonic(), Counter[int]()
        cubes = self._cubes(self.backend, deadline, arguments, effort)
        self.backend, cubes.keep = cubes.backend, writer.add if writer else None
        with closing(cubes.batches(whole=self.goal is not Goal.COUNT)) as batches:
            for batch in batches:
                tally += batch.tally
                # Evidence that is being saved must be of one kind.
                if (
                    arguing
                    and not tally
                    and not (writer and cubes.progress.confirmation)
                    and self._certified(arguments.advance(effort.before))
                ):
                    return
                self.done = 1 - sum(piece.share for piece in cubes.progress.pieces)
                yield batch
                if may_sweep and (
                    len(cubes.progress.pieces) > 1 or monotonic() - started > SMALL_COUNT
                ):
                    may_sweep = False
                    if (yield from self._swept(tally.total(), arguments, effort)):
                        return
        self.confirmation = cubes.progress.confirmation
        if options.confirm and self.confirmation == UNCONFIRMED and self.backend != "sweep":
            self._second_opinion(
                sum(size * number for size, number in tally.items()), monotonic() - started
            )

    def _cubes(
        self, backend: str, deadline: Deadline, arguments: Arguments, effort: Effort
    ) -> Cubes:
        cubes = Cubes(self._job(backend, deadline), self._options, deadline, self.stats)
        if self._options.confirm and backend != "sat":
            cubes.certify = lambda has_proof: arguments.advance(effort.after[not has_proof])
        return cubes

    def _sweeper(self) -> Sweeper:
        return Sweeper(self._options, self._deadline, self.stats, lambda done: self.report(done))

    def _swept(
        self, delivered: int | None, arguments: Arguments, effort: Effort
    ) -> Generator[Batch, None, bool]:
        """Count by the sweep, and confirm that by listing if it fits. Returns whether it counted.

        If a listing has `delivered` some solutions already, the sweep may give up.
        """
        assert self.question is not None
        statement, options, started = self.question.statement, self._options, monotonic()
        sweeper = self._sweeper()
        count = (sweeper.count if delivered is None else sweeper.try_count)(statement, self._over)
        if count is None:
            return False
        self.backend, confirmation, listed = "sweep", UNCONFIRMED, 0
        spent = monotonic() - started - self.stats.pop("compile_seconds")
        budget = None if options.confirm == "require" else budget_for(spent)
        if options.confirm and can_be_listed(count, statement, budget):
            with suppress(*() if budget is None else (TimeLimitError,)):
                load("ferz.verification.completeness", self._deadline)
                cubes = self._cubes("auto", self._deadline.within(budget), arguments, effort)
                with closing(cubes.batches(whole=False)) as batches:
                    for batch in batches:
                        listed += batch.tally.total()
                        yield Batch(batch.solutions, Counter())
                if listed != count:
                    raise VerificationError(f"the sweep counts {count}, but a listing has {listed}")
                confirmation = cubes.progress.confirmation or UNCONFIRMED
                if confirmation == UNCONFIRMED:
                    confirmation = Confirmation(Evidence.AGREEMENT, cubes.backend)
        if (found := max(listed, delivered or 0)) > count:
            raise VerificationError(f"the sweep counts {count}, but a listing has found {found}")
        self.confirmation = confirmation
        yield Batch(np.zeros((0, statement.declared), int), +Counter({1: count - (delivered or 0)}))
        return True

    def _second_opinion(self, listed: int, seconds: float) -> None:
        assert self.question is not None
        statement = self.question.statement
        if statement.objective or (listed and not len(self._over)):
            return
        with suppress(TimeLimitError):
            over = self._over if listed else np.arange(statement.declared)
            count = self._sweeper().try_count(statement, over, budget_for(seconds))
            if count not in (None, listed):
                raise VerificationError(
                    f"{self.backend} found {listed} solutions, but the sweep counts {count}"
                )
            self.confirmation = (
                UNCONFIRMED if count is None else Confirmation(Evidence.AGREEMENT, "sweep")
            )

    def _certified(self, confirmation: Confirmation | None) -> bool:
        if confirmation:
            self.backend, self.confirmation = "weights", confirmation
        return confirmation is not None

    def _job(self, backend: str, deadline: Deadline) -> Job:
        assert self.question is not None
        options, statement = self._options, self.question.statement
        needed = options.up_to_symmetry
        if needed or (self.goal in (Goal.COUNT, Goal.ALL) and backend != "sweep"):
            symmetries = self._model.symmetries(needed or worth_proposing(statement), every=needed)
            # A checkpoint must get the same group each time, which a budget would not ensure.
            matched_only = bool(options.save or (options.checkpoint and not needed))
            group = established(
                statement, symmetries, self._over, needed, matched_only, self._decide, deadline
            )
            self.stats["symmetries"] = len(group.elements) if group else 1
            if group:
                self.question = replace(self.question, group=group)
                # Comparing far corners of a board would only widen the sweep's frontier.
                if backend != "sweep" or options.save:
                    statement = with_symmetry_broken(statement, group, deadline)
        form = lower(statement, deadline)
        backend = best_engine(form) if backend == "auto" else backend
        memory = memory_budget(options.memory_limit) if backend == "sweep" else None
        return Job(
            self.question, form, backend, options.solver, options.encodings, options.seed, memory
        )

    def _decide(self, model: Model, deadline: Deadline) -> Ints | None:
        options = Options(
            time_limit=max(0, deadline.remaining),
            workers=self._options.workers,
            confirm="require" if self._options.confirm else False,
        )
        run = Run(model, Goal.ONE, np.zeros(0, np.int64), options)
        with closing(run.batches()) as batches:
            solution = next((batch.solutions[0] for batch in batches if batch.tally), None)
        if run.timed_out:
            raise TimeLimitError("the time limit ran out while a symmetry was being decided")
        return solution

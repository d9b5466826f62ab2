"""One question put to one model: ask the policy, do what it says, and note what came of it."""

import logging
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from time import monotonic

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import (
    TimeLimitError,
    TooLargeError,
    UnsupportedError,
    VerificationError,
    expect,
)
from ferz.core.kernels import has_compiled
from ferz.core.notation import in_decimal
from ferz.core.ragged import Ints
from ferz.encodings.registry import resolve
from ferz.language.model import Model
from ferz.lowering import lower
from ferz.processes.loading import seconds_loading
from ferz.search import actions as do, policy
from ferz.search.checkpoint import Checkpoint
from ferz.search.confirmation import UNCONFIRMED, Confirmation, weaker
from ferz.search.context import Answer, Context
from ferz.search.counters import Counters
from ferz.search.cubes import Cubes, Exhausted, added
from ferz.search.handover import Handover
from ferz.search.optimum import Optimum
from ferz.search.options import Options
from ferz.search.reductions import Reducer, eliminate
from ferz.search.simplest import check_certificate, simplest
from ferz.search.situation import (
    Features,
    Goal,
    History,
    Phase,
    Searching,
)
from ferz.search.structure import survey
from ferz.search.symmetries import establish
from ferz.search.work import Job
from ferz.solvers.arguments import find_certificate
from ferz.solvers.engines import RC2, Capabilities
from ferz.solvers.protocol import Hint, Progress, Report, Stats
from ferz.solvers.weights import find_weights
from ferz.verification.archive import Origin
from ferz.verification.evidence import PROVED, Evidence, Reduction
from ferz.verification.ledger import Batch, Question, RuleCheck, checked
from ferz.verification.saved import EvidenceWriter, writing_evidence
from ferz.verification.symmetry import with_symmetry_broken

log = logging.getLogger("ferz.search")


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
        hint: Hint | None = None,
    ) -> None:
        self._hint = hint
        self._model, self.goal, self._over = model, goal, over
        self._options, self._rules, self.origin = options, rules, origin
        self.backend = options.engine.name if options.engine else options.backend
        self.history = History(warm=has_compiled("ferz.solvers"))
        # Set once it is known that there are no more solutions.
        self.confirmation: Confirmation | None = None
        self.timed_out = False
        # If the answer is an engine's word alone, what that is subject to.
        self.caveat: str | None = None
        # Told each action before it is carried out, and the share of a count that is done.
        self.observe: Callable[[do.Action], object] = lambda action: None
        self.progress: Progress = lambda done: None
        # What engines and checkers have prepared.
        self.cache: Stats = {}
        self._deadline, self._stack = NEVER, ExitStack()
        self._writer: EvidenceWriter | None = None
        self._report = Report({"seconds": 0.0})
        # The search that answers, or that has run last.
        self.cubes: Cubes | None = None
        self._searches: dict[Capabilities, Cubes] = {}
        self._given: list[Ints] = []
        self._handover: Handover | None = None
        # The solutions given so far, by the size of their class.
        self._tally = Counter[int]()

    @property
    def question(self) -> Question:
        return self._context.question

    @property
    def stats(self) -> Stats:
        return added(self._report.stats, self.cubes.stats if self.cubes else {})

    @property
    def least_cost(self) -> int | None:
        """The greatest that any engine has shown no solution to cost less than."""
        reports = [self._report, *(each.report for each in self._searches.values())]
        return max(
            (each.least_cost for each in reports if each.least_cost is not None), default=None
        )

    def batches(self) -> Generator[Batch, None, None]:
        """Checked solutions, each once, and an empty batch now and then while there are none."""
        started = monotonic()
        self._deadline = NEVER.within(self._options.time_limit)
        try:
            with self._stack:
                if save := self._options.save:
                    self._writer = self._stack.enter_context(writing_evidence(save))
                self._state_the_question()
                self.history.elapsed = monotonic() - started
                for batch in chain(self._hinted(), self._following_the_policy()):
                    self._tally += batch.tally
                    yield batch
                if self._writer:
                    self._save(self._writer, self._tally.total())
        except TimeLimitError:
            self.timed_out = True
            if self._options.save:
                log.warning("ferz: %s was not written: the time ran out.", self._options.save)
        finally:
            self._report.stats["seconds"] = monotonic() - started

    def is_overdue(self) -> bool:
        """For a caller that takes its time over a batch, and will stop if this is true."""
        self.timed_out = self._deadline.remaining <= 0
        return self.timed_out

    def _state_the_question(self) -> None:
        statement = self._model.statement(self._deadline)
        if self.goal is not Goal.BEST:
            statement = replace(statement, objective=None)
        elif statement.objective and statement.objective.later is not None:
            raise UnsupportedError("one search takes one objective, and the model has a list")
        named = [resolve(note.encodings) for note in statement.notes if note.encodings]
        question = Question(
            statement, self._over, self._rules, classes=self._options.up_to_symmetry
        )
        request = self._options.request(self.goal, question, bool(named))
        declares = bool(self._model.symmetries(proposed=False))
        self._request = replace(request, declares_symmetry=declares)
        self._context = context = Context(
            self._model,
            self._options,
            self._request,
            question,
            self._deadline,
            self.history,
            self._report,
            self.cache,
            partial(_answer, self.progress),
            self._hint,
        )
        finder = find_certificate if self.goal is Goal.PROOF else find_weights
        self._finder, self._reducer = finder(statement, self._deadline), Reducer(context)
        self.optimum = self._stack.enter_context(closing(Optimum(context)))
        self._counters = self._stack.enter_context(closing(Counters(context)))

    def _hinted(self) -> Generator[Batch, None, None]:
        """A hint that is a solution needs no search, unless that is to be saved or steered."""
        statement, hint = self.question.statement, self._hint
        if (
            not hint
            or len(hint.columns) < statement.declared
            or statement.judge(hint.values[None])[0].any()
        ):
            return
        if self.goal is Goal.BEST:
            yield self.optimum.admit(hint.values[None])
        elif not (self._writer or self._options.parameters or self._options.log):
            self.backend = "hint"
            yield Batch(checked(self.question, hint.values[None]), Counter({1: 1}))

    def _following_the_policy(self) -> Generator[Batch, None, None]:
        history, told = self.history, set[tuple[type, object]]()
        while self.confirmation is None:
            action = policy.next_action(self._request, history)
            # Activities take turns many times a second, so each is told of once in a row of turns.
            if (kind := (type(action), getattr(action, "engine", None))) not in told:
                log.info("ferz: %.3f s: %s", history.elapsed, action)
            is_a_turn = isinstance(action, do.Search | do.FindCertificate | do.Bound | do.Recount)
            is_a_turn |= isinstance(action, do.Count) and action.engine.background
            told = told | {kind} if is_a_turn else set()
            self.observe(action)
            begun, batch = monotonic(), None
            try:
                batch = self._carry_out(action)
            except TimeLimitError as error:
                if isinstance(action, do.GiveUp):
                    raise
                history.overdue, history.finding.next_step, self._context.error = True, None, error
            history.elapsed += monotonic() - begun
            if isinstance(action, do.Count):
                history.counters[action.engine].ended = history.elapsed
            history.search_paused = isinstance(action, do.Search) and not (batch and batch.tally)
            if batch is not None:
                self._tell_of(batch)
                yield batch

    def _tell_of(self, batch: Batch) -> None:
        aim, cost = self.question.statement.objective, self.optimum.ledger.cost
        if aim and batch.tally and cost is not None:
            log.info("ferz: %.3f s: Found: objective %s", self.history.elapsed, aim.value(cost))

    def _carry_out(self, action: do.Action) -> Batch | None:
        match action:
            case do.FindCertificate():
                self._find_certificate()
            case do.Relax():
                self.optimum.relax()
            case do.Bound():
                return self.optimum.bound(action)
            case do.Drop(engine=engine):
                self.optimum.drop(engine)
            case do.Establish():
                establish(self._context, action)
            case do.Lower():
                self._lower(action)
            case do.Search():
                return self._search(action)
            case do.Confirm(engine=engine, proving=proving):
                return self._confirm(engine, proving)
            case do.Plan() | do.Estimate() | do.Count():
                self._counters.step(action, self.progress)
            case do.Recount():
                self._counters.recount(action)
            case do.Survey():
                self.history.structure = survey(self._context)
            case do.Eliminate():
                eliminate(self._context)
            case do.Divide():
                self._reducer.divide()
            case do.Classify():
                self._reducer.classify()
            case do.TakeOver(engine=engine):
                self._take_over(engine)
            case do.Finish():
                return self._finish(action)
            case _:
                raise self._context.error or UnsupportedError(action.why)
        return None

    def _find_certificate(self) -> None:
        finding, begun = self.history.finding, monotonic()
        try:
            finding.next_step = next(self._finder)
        except StopIteration as end:
            finding.next_step = None
            if end.value is not None:
                check_certificate(self.question.statement, end.value, self._deadline)
                self._context.grounds = Confirmation(Evidence.CERTIFICATE, "weights", end.value)
                finding.succeeded = True
        finding.seconds += monotonic() - begun

    def _lower(self, action: do.Lower) -> None:
        question, deadline = self.question, self._deadline
        if question.group and action.breaking:
            self._form = lower(
                with_symmetry_broken(question.statement, question.group, deadline), deadline
            )
        else:
            self._form = self._context.form
        self.history.features = Features(self._form)
        if self._options.checkpoint:
            Checkpoint(self._options.checkpoint, self._model, question).read(None)

    def _start(self, job: Job, whole: bool) -> None:
        has_group = self.history.symmetries is not None
        expect(has_group or not job.question.classes, "classes are sought without their group")
        options, checkpoint = self._options, None
        if options.checkpoint:
            checkpoint = Checkpoint(options.checkpoint, self._model, job.question)
        cubes = Cubes(job, options.executor, checkpoint, self._writer, whole)
        self._searches[job.engine] = self._stack.enter_context(closing(cubes))
        self.history.searches[job.engine] = Searching()

    def _start_search(self, action: do.Search) -> None:
        engine, whole = action.engine, action.keep or self.goal is not Goal.COUNT
        is_broken = self._form.statement is not self.question.statement
        if engine.recounted and not (is_broken or self._request.needs_cubes):
            return self._start_whole(engine, whole)
        task = self._context.task(engine, self._form, action.cores)
        task = replace(task, impatient=action.impatient, brief=action.brief)
        first_choice = not self._request.backend and not self.history.searches
        if self._request.needs_cubes and first_choice:
            # Once a checkpoint is read or a cube sent off, no other engine could take over.
            begun = monotonic()
            engine.load(self._deadline).prepare(task)
            self._report.stats["encode_seconds"] = monotonic() - begun
        self._start(
            Job(replace(self._request, cores=action.cores), self.question, engine, task), whole
        )

    def _start_whole(self, engine: Capabilities, whole: bool) -> None:
        """This engine gives every solution, so the group is wanted only to pick out classes."""
        question = self.question if self.question.classes else replace(self.question, group=None)
        self._start(
            Job(
                self._request,
                question,
                engine,
                self._context.whole_task(engine, self._request.cores),
            ),
            whole,
        )

    def _search(self, action: do.Search) -> Batch | None:
        engine = self.history.searched_last = action.engine
        try:
            if engine not in self._searches:
                self._start_search(action)
            batch = self._step(engine)
        except TooLargeError as error:
            search = self.history.searches.setdefault(engine, Searching())
            given = self.history.found and self.goal is not Goal.BEST
            # A search for an optimum saves nothing until it ends.
            saved = self._writer and search.steps and self.goal is not Goal.BEST
            if given or saved or search.has_finished_cubes:
                raise
            search.phase = Phase.REFUSED
            if not action.brief and engine is not RC2:
                self._context.error = self._context.error or error
            return None
        if not action.keep:
            self._given.clear()
        elif batch is not None:
            self._given.append(batch.solutions.copy())
        return batch

    def _step(self, engine: Capabilities) -> Batch | None:
        history, cubes, search = self.history, self._searches[engine], self.history.searches[engine]
        self.cubes, self.backend = cubes, (self._request.backend or engine).name
        begun = monotonic() - seconds_loading()
        # Unless the step returns, the search is over.
        search.phase = Phase.STOPPED
        step = cubes.step()
        search.phase = Phase.RUNNING if cubes.frontier.parts else Phase.DONE
        search.steps, search.clauses = search.steps + 1, cubes.report.clauses
        search.seconds += max(0, monotonic() - seconds_loading() - begun)
        # The proofs of a search that had to be split are too long to check without numba.
        is_split = len(cubes.frontier.parts) > 1 and not engine.recounted
        history.warm |= is_split and bool(self._request.confirm)
        search.has_finished_cubes = (so_far := cubes.frontier.confirmation) is not None
        enough = PROVED if self._request.confirm == "require" else (*PROVED, Evidence.AGREEMENT)
        search.confirmed = so_far is not None and so_far.evidence in enough
        if isinstance(step, Exhausted):
            search.phase, search.has_proof = Phase.EXHAUSTED, step.has_proof
            self._stop_all_but(engine)
            if self.goal is Goal.BEST:
                self.optimum.note_claim(engine, step.cost)
            return None
        if step is not None and self.goal is Goal.BEST:
            return self.optimum.admit(step.solutions) if step.tally else step
        if step is not None:
            step = self._handover.new_in(step) if self._handover else step
            history.found += sum(size * number for size, number in step.tally.items())
            if step.tally:
                self._stop_all_but(engine)
        return step

    def _confirm(self, engine: Capabilities, proving: bool) -> Batch | None:
        grounds = self._context.grounds
        # That some part has no solution is no argument that a reader could be shown.
        if grounds is None or isinstance(grounds.grounds, Reduction):
            grounds = None if proving else UNCONFIRMED
        self._searches[engine].certificate = grounds
        return self._step(engine)

    def _stop_all_but(self, kept: Capabilities | None) -> None:
        for engine in self.history.engines(Phase.RUNNING):
            if engine is not kept:
                self._searches[engine].close()
                self.history.searches[engine].phase = Phase.STOPPED

    def _take_over(self, engine: Capabilities) -> None:
        self._stop_all_but(None)
        self._handover = Handover(self.question, self._given) if self.history.found else None
        self._start_whole(engine, whole=self.goal is not Goal.COUNT or bool(self._handover))

    def _finish(self, action: do.Finish) -> Batch:
        """Hold any count against the listing, and make up what that has not given."""
        history, count, found = self.history, self.history.count, self.history.found
        counter, classes = (
            history.counted[0].name if history.counted else self._reducer.backend,
            self._reducer.classes,
        )
        over = history.engines(Phase.DONE) or history.finding.succeeded
        if count is not None and (found > count or (found < count and over)):
            said = f"{counter} counts {in_decimal(count)}"
            raise VerificationError(f"{said}, but a listing has {found}")
        expect(
            classes is None or self._tally <= classes, "a listing has classes that were not counted"
        )
        self.confirmation, engine = self._confirmation(action.agreeing), action.engine
        self.backend = (
            engine.name if engine else "weights" if history.finding.succeeded else counter
        )
        self.caveat = (engine and engine.caveat) or self._reducer.caveat
        rest = +Counter({1: (count or found) - found}) if classes is None else classes - self._tally
        if rest and self._report.witness is not None:
            return Batch(checked(self.question, self._report.witness), rest)
        return Batch(np.zeros((0, self.question.statement.declared), np.int64), rest)

    def _confirmation(self, agreeing: Capabilities | None) -> Confirmation:
        """The strongest of a search's own, the grounds and agreement, or a weaker premise's."""
        done = (self._searches[each].frontier for each in self.history.engines(Phase.DONE))
        agreement = Confirmation(Evidence.AGREEMENT, agreeing.name) if agreeing else None
        offered = (*(each.confirmation for each in done), self._context.grounds, agreement)
        best = min(filter(None, (*offered, UNCONFIRMED)), key=lambda each: each.evidence.weakness)
        weakest = reduce(
            weaker, filter(None, (each.confirmation for each in self._context.premises)), best
        )
        if self._request.confirm == "require" and weakest.evidence not in PROVED:
            raise self._context.error or UnsupportedError(
                "nothing can give the proof that is required"
            )
        return best if weakest.evidence is best.evidence else weakest

    def _save(self, writer: EvidenceWriter, count: int) -> None:
        assert self.confirmation is not None
        statement, grounds = self.question.statement, self.confirmation.grounds
        value = count or None
        if statement.objective and self.optimum.ledger.cost is not None:
            value = statement.objective.value(self.optimum.ledger.cost)
        # A search has written its own refutations, which may or may not rest on the group.
        own = grounds if self.confirmation is self._context.grounds else None
        question = self.cubes.question if self.cubes and not own else self.question
        writer.finish(question, self.origin, value, simplest(statement, own, self._deadline))


def _answer(
    progress: Progress, model: Model, goal: Goal, over: Ints, options: Options, deadline: Deadline
) -> Answer:
    """A method would tie a run to its context, and their memory would wait for the collector."""
    run = Run(model, goal, over, options.until(deadline))
    run.progress, count, witness = progress, 0, None
    with closing(run.batches()) as batches:
        for batch in batches:
            count += batch.tally.total()
            witness = batch.solutions[0] if len(batch.solutions) else witness
            if count and goal is Goal.ONE:
                break
    if run.timed_out:
        raise TimeLimitError("the time limit ran out")
    return Answer(count, run.confirmation, witness, run.backend, run.stats, run.caveat)

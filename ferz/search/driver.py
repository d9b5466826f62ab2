"""One question put to one model: ask the policy, do what it says, and note what came of it."""

import logging
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from ferz.constraints.cycle import DIRECTED, UNDIRECTED
from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import FerzError, TimeLimitError, TooLargeError, VerificationError
from ferz.core.normal_form import NormalForm
from ferz.core.notation import in_decimal
from ferz.core.parity import equations_of
from ferz.core.ragged import Ints, ints
from ferz.encodings.registry import resolve
from ferz.language.model import Model
from ferz.lowering import lower
from ferz.processes.loading import seconds_loading
from ferz.search import actions as do, policy
from ferz.search.checkpoint import Checkpoint
from ferz.search.confirmation import UNCONFIRMED, Confirmation
from ferz.search.counters import Counters
from ferz.search.cubes import Cubes, Exhausted, added
from ferz.search.handover import Handover
from ferz.search.memory import memory_budget
from ferz.search.optimum import Optimum
from ferz.search.options import Options
from ferz.search.policy import tuning
from ferz.search.reductions import Answer, Reducer
from ferz.search.situation import (
    Bounding,
    Counting,
    Features,
    Goal,
    History,
    Linearity,
    Phase,
    Searching,
    Structure,
)
from ferz.search.structure import is_clausal, is_cover, is_divisible, parts_of
from ferz.search.symmetries import Oracle, established
from ferz.search.work import Job
from ferz.solvers.engines import BACKTRACK, PARITY, SAT, SWEEP, Capabilities
from ferz.solvers.parity import Echelon
from ferz.solvers.protocol import Progress, Report, Stats, Task
from ferz.solvers.weights import find_weights
from ferz.verification.archive import Origin
from ferz.verification.evidence import PROVED, Evidence, Reduction, weakest
from ferz.verification.ledger import Batch, Question, RuleCheck, checked
from ferz.verification.rank import check_rank
from ferz.verification.saved import EvidenceWriter, writing_evidence
from ferz.verification.symmetry import with_symmetry_broken
from ferz.verification.weights import check_weights

log = logging.getLogger("ferz.search")


def _false_optimum(claimant: str, other: str) -> VerificationError:
    claim = f"the {claimant} search claimed an optimum"
    return VerificationError(f"{claim}, but {other} found a better solution")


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
        self.backend = options.engine.name if options.engine else options.backend
        self.history = History(warm=SWEEP.is_warm or BACKTRACK.is_warm)
        # Set once it is known that there are no more solutions.
        self.confirmation: Confirmation | None = None
        self.timed_out = False
        # Told each action before it is carried out, and the share of a count that is done.
        self.observe: Callable[[do.Action], object] = lambda action: None
        self.progress: Progress = lambda done: None
        # What engines and checkers have prepared.
        self.cache: Stats = {}
        self._deadline, self._stack = NEVER, ExitStack()
        self._writer: EvidenceWriter | None = None
        self._error: FerzError | None = None
        self._report = Report({"seconds": 0.0})
        # The search that answers, or that has run last.
        self.cubes: Cubes | None = None
        self._searches: dict[Capabilities, Cubes] = {}
        self._grounds: Confirmation | None = None
        self._plain_form: NormalForm | None = None
        self._given: list[Ints] = []
        self._handover: Handover | None = None
        # The solutions given so far, and once it is known without them, what that must come to.
        self._tally = Counter[int]()
        self._expected: Counter[int] | None = None
        # What the symmetries rest on, if on counts.
        self._premises: list[Confirmation] = []
        self.caveat: str | None = None
        self._backend_of_parts = "parts"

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
                for batch in self._following_the_policy():
                    self._tally += batch.tally
                    yield batch
                if self._writer:
                    self._save(self._writer, self._tally.total())
        except TimeLimitError:
            self.timed_out = True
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
        named = [resolve(note.encodings) for note in statement.notes if note.encodings]
        self.question = Question(
            statement, self._over, self._rules, classes=self._options.up_to_symmetry
        )
        request = self._options.request(self.goal, self.question, bool(named))
        declares = bool(self._model.symmetries(proposed=False))
        self._request = replace(request, declares_symmetry=declares)
        self._finder = find_weights(statement, self._deadline)
        optimum = Optimum(self.question, self._request.cores, self._deadline, self._report)
        self.optimum = self._stack.enter_context(closing(optimum))
        counters = Counters(self._counting_task, self.history, self._report, self._request.backend)
        self._counters = self._stack.enter_context(closing(counters))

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
                if isinstance(action, do.Fail):
                    raise
                history.overdue, history.finding.next_step, self._error = True, None, error
            history.elapsed += monotonic() - begun
            if isinstance(action, do.Count):
                history.counters[action.engine].ended = history.elapsed
            history.search_paused = isinstance(action, do.Search) and not (batch and batch.tally)
            if batch is not None:
                yield batch

    def _carry_out(self, action: do.Action) -> Batch | None:
        match action:
            case do.FindCertificate():
                self._find_certificate()
            case do.Relax():
                self._relax()
            case do.Bound():
                return self._bound(action)
            case do.Drop(engine=engine):
                self.optimum.drop(engine)
                self.history.optimising.routes[engine].ended = True
            case do.Establish():
                self._establish(action)
            case do.Lower():
                self._lower(action)
            case do.Search():
                return self._search(action)
            case do.Confirm(engine=engine, proving=proving):
                # That a part has no solution is no argument that a reader can be shown.
                shown = self._grounds and not isinstance(self._grounds.grounds, Reduction)
                ending = self._grounds if shown else None if proving else UNCONFIRMED
                self._searches[engine].certificate = ending
                return self._step(engine)
            case do.Plan() | do.Estimate() | do.Count():
                self._counters.step(action, self.progress)
            case do.Recount():
                self._ground(self._counters.recount(action))
                self._error = self._counters.setback or self._error
            case do.Survey():
                self._survey()
            case do.Eliminate():
                self._eliminate()
            case do.Divide() | do.Classify():
                self._reduce(action)
            case do.TakeOver(engine=engine):
                self._take_over(engine)
            case do.Finish():
                return self._finish(action)
            case _:
                assert self._error is not None, action
                raise self._error
        return None

    def _find_certificate(self) -> None:
        finding, begun = self.history.finding, monotonic()
        try:
            finding.next_step = next(self._finder)
        except StopIteration as end:
            finding.next_step = None
            if end.value is not None:
                check_weights(self.question.statement, end.value, self._deadline)
                self._grounds = Confirmation(Evidence.CERTIFICATE, "weights", end.value)
                finding.succeeded = True
        finding.seconds += monotonic() - begun

    def _relax(self) -> None:
        state, objective = self.history.optimising, self.question.statement.objective
        assert objective
        state.linearity, begun = Linearity(), monotonic()
        with suppress(TooLargeError):
            state.linearity = Linearity.of(self.optimum.facts, objective.cost)
        state.relaxing = monotonic() - begun

    def _bound(self, action: do.Bound) -> Batch | None:
        state, optimum = self.history.optimising, self.optimum
        route = state.routes.setdefault(action.engine, Bounding())
        route.turn = 1 + max(each.turn for each in state.routes.values())
        batch = optimum.step(action.engine, action.seconds, route)
        self._error = optimum.refusal or self._error
        self._report.stats["confirm_seconds"] = sum(each.seconds for each in state.routes.values())
        if optimum.confirmation:
            self._grounds = optimum.confirmation
            state.proved, state.agreed = optimum.confirmation.evidence in PROVED, True
        if batch and batch.tally and state.claimed is not None:
            raise _false_optimum(self.backend, action.engine.name)
        return batch and self._improved(batch)

    def _improved(self, batch: Batch) -> Batch:
        if batch.tally:
            self.history.found += 1
            self.history.optimising.improved = self.history.elapsed
            self._reopen_sat()
        return batch

    def _reopen_sat(self) -> None:
        """A formula that was too large may fit with a tighter bound, or a longer budget."""
        state = self.history.optimising
        if SAT in state.routes and not state.agreed:
            state.routes[SAT].ended = False

    def _establish(self, action: do.Establish) -> None:
        options, deadline, needed = self._options, self._deadline, self._options.up_to_symmetry
        group = established(
            self.question,
            self._model.symmetries(action.proposed, needed, deadline),
            # A checkpoint must get the same group each time, which a budget would not ensure.
            bool(options.save or (options.checkpoint and not needed)),
            Oracle(self._decide, self._count_for_symmetry),
            deadline.within(action.seconds),
            deadline,
        )
        self.question = replace(self.question, group=group)
        self.history.symmetries = len(group.elements) if group else 1
        self._report.stats["symmetries"] = self.history.symmetries

    def _lower(self, action: do.Lower) -> None:
        question, deadline = self.question, self._deadline
        if question.group and action.breaking:
            broken = with_symmetry_broken(question.statement, question.group, deadline)
            self._form = lower(broken, deadline)
        else:
            self._form = self._unbroken_form()
        self.history.features = Features(self._form)
        if self._options.checkpoint:
            Checkpoint(self._options.checkpoint, self._model, question).read(None)

    def _unbroken_form(self) -> NormalForm:
        self._plain_form = self._plain_form or lower(self.question.statement, self._deadline)
        return self._plain_form

    def _decide(self, model: Model, deadline: Deadline) -> Ints | None:
        confirm = "require" if self._options.confirm else False
        given = {"time_limit": max(0, deadline.remaining), "workers": self._options.workers}
        run = Run(model, Goal.ONE, ints([]), Options.of(given | {"confirm": confirm}))
        with closing(run.batches()) as batches:
            solution = next((batch.solutions[0] for batch in batches if batch.tally), None)
        if run.timed_out:
            raise TimeLimitError("the time limit ran out while a symmetry was being decided")
        return solution

    def _count_for_symmetry(self, model: Model, over: Ints, deadline: Deadline) -> int:
        options = self._options
        own = Options(
            confirm=options.confirm, workers=options.workers, memory_limit=options.memory_limit
        )
        answer = _counted(model, over, own, deadline)
        self._premises.append(answer.confirmation)
        return answer.count

    def _counting_task(self, engine: Capabilities, cores: int) -> Task:
        task, question = self._task(engine, self._unbroken_form(), cores), self.question
        # For classes, a symmetry need hold only for the counted variables.
        holds = not question.classes or len(question.over) == question.statement.declared
        return replace(task, group=question.group if holds else None)

    def _task(self, engine: Capabilities, form: NormalForm, cores: int) -> Task:
        options = self._options
        limited = "memory_limit" in engine.options
        return Task(
            form,
            self._over,
            solver=options.solver,
            command=options.command,
            encodings=options.encodings,
            seed=options.seed,
            workers=cores,
            memory_limit=memory_budget(options.memory_limit) if limited else None,
            under_test=options.under_test,
            deadline=self._deadline,
            cache=self.cache,
        )

    def _start(self, job: Job, whole: bool) -> None:
        options, checkpoint = self._options, None
        if options.checkpoint:
            checkpoint = Checkpoint(options.checkpoint, self._model, job.question)
        cubes = Cubes(job, options.executor, checkpoint, self._writer, whole)
        self._searches[job.engine] = self._stack.enter_context(closing(cubes))
        self.history.searches[job.engine] = Searching()

    def _start_search(self, action: do.Search) -> None:
        engine, whole = action.engine, action.keep or self.goal is not Goal.COUNT
        if engine.recounted and self._form is self._plain_form and not self._request.needs_cubes:
            return self._start_whole(engine, whole)
        task = self._task(engine, self._form, action.cores)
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
            Job(self._request, question, engine, self._counting_task(engine, self._request.cores)),
            whole,
        )

    def _search(self, action: do.Search) -> Batch | None:
        engine = action.engine
        try:
            if engine not in self._searches:
                self._start_search(action)
            batch = self._step(engine)
        except TooLargeError as error:
            search = self.history.searches.setdefault(engine, Searching())
            given = self.history.found and self.goal is not Goal.BEST
            if given or search.has_finished_cubes or (self._writer and search.steps):
                raise
            search.phase = Phase.REFUSED
            self._error = self._error if action.brief else self._error or error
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
        search.has_finished_cubes = (so_far := cubes.frontier.confirmation) is not None
        search.confirmed = so_far not in (None, UNCONFIRMED)
        if isinstance(step, Exhausted):
            search.phase, search.has_proof = Phase.EXHAUSTED, step.has_proof
            self._stop_all_but(engine)
            if self.goal is Goal.BEST:
                self._note_claim(engine, step)
            return None
        if step is not None and self.goal is Goal.BEST:
            return self._improved(self.optimum.admit(step.solutions)) if step.tally else step
        if step is not None:
            step = self._handover.new_in(step) if self._handover else step
            history.found += sum(size * number for size, number in step.tally.items())
            if step.tally:
                self._stop_all_but(engine)
        return step

    def _note_claim(self, engine: Capabilities, claim: Exhausted) -> None:
        if claim.cost != self.optimum.ledger.cost:
            raise _false_optimum(engine.name, "another")
        if claim.cost is not None and not engine.proves and not self._request.under_test:
            self.history.optimising.claimed = self.history.elapsed
            self._reopen_sat()

    def _stop_all_but(self, kept: Capabilities | None) -> None:
        for engine in self.history.engines(Phase.RUNNING):
            if engine is not kept:
                self._searches[engine].close()
                self.history.searches[engine].phase = Phase.STOPPED

    def _ground(self, confirmation: Confirmation | None) -> None:
        if confirmation and confirmation.evidence is not Evidence.UNCONFIRMED:
            self._grounds, self.history.grounded = confirmation, True

    def _survey(self) -> None:
        request, statement, structure = self._request, self.question.statement, Structure()
        # The encodings that a model names go with its notes, which a part has not.
        if request.is_plain and not (
            self._options.within == "parts" or any(n.encodings for n in statement.notes)
        ):
            self._labels = parts_of(statement)
            structure = Structure(is_divisible(statement, self._over, self._labels))
        if not request.backend and request.terms <= tuning.SYMMETRY_TERMS:
            form = self._unbroken_form()
            structure = replace(structure, cover=is_cover(form), clausal=is_clausal(form))
        circuits = any(block.op in (DIRECTED, UNDIRECTED) for block in statement.blocks)
        self.history.structure = replace(structure, circuits=circuits)

    def _eliminate(self) -> None:
        statement, history, deadline = self.question.statement, self.history, self._deadline
        history.counters[PARITY] = Counting(is_out=True)
        if system := equations_of(statement, self._over, deadline):
            self.cache["echelon"] = echelon = Echelon(statement, system, deadline)
            if self._request.confirm:
                if check_rank(statement, self._over, echelon.rank, deadline) != echelon.count:
                    raise VerificationError("the count of a parity system does not fit its rank")
                self._ground(Confirmation(Evidence.CERTIFICATE, "rank", echelon.rank))
            self._report.witness = echelon.solution(0)[None] if echelon.count else None
            history.count, history.counted = echelon.count, [PARITY]

    def _reduce(self, action: do.Divide | do.Classify) -> None:
        within: Any = "parts" if isinstance(action, do.Divide) else "classes"

        def ask(model: Model, over: Ints, save: Path | None) -> Answer:
            own = replace(self._options, up_to_symmetry=False, save=save, within=within)
            return _counted(model, over, own, self._deadline)

        history, named = self.history, self._request.backend
        reducer = Reducer(self.question, ask, self._request.saving, self._deadline)
        history.reduced = True
        try:
            if isinstance(action, do.Divide):
                history.count = reducer.product(self._labels)
            else:
                self._expected = reducer.classes()
                history.count = sum(size * number for size, number in self._expected.items())
        except TooLargeError:
            if named and "list" not in named.questions:
                raise
            return
        self._ground(reducer.confirmation if self._request.confirm else None)
        self._report.witness = reducer.witness if history.count else None
        longest = max(reducer.answers, key=lambda each: each.stats["seconds"], default=None)
        self._report.stats |= longest.stats | self._report.stats if longest else {}
        self._backend_of_parts = named.name if named else longest.backend if longest else "parts"
        self.caveat = next(filter(None, (each.caveat for each in reducer.answers)), None)

    def _take_over(self, engine: Capabilities) -> None:
        self._stop_all_but(None)
        self._handover = Handover(self.question, self._given) if self.history.found else None
        self._start_whole(engine, whole=self.goal is not Goal.COUNT or bool(self._handover))

    def _finish(self, action: do.Finish) -> Batch:
        """Hold any count against the listing, and make up what that has not given."""
        history, count, found = self.history, self.history.count, self.history.found
        ended = [self._searches[each].frontier.confirmation for each in history.engines(Phase.DONE)]
        counter = history.counted[0].name if history.counted else self._backend_of_parts
        if count is not None and (
            found > count or (found < count and (ended or history.finding.succeeded))
        ):
            raise VerificationError(
                f"{counter} counts {in_decimal(count)}, but a listing has {found}"
            )
        confirmation = ended[0] if ended and ended[0] != UNCONFIRMED else self._grounds
        if action.agreeing and not confirmation:
            confirmation = Confirmation(Evidence.AGREEMENT, action.agreeing.name)
        confirmation = confirmation or UNCONFIRMED
        for premise in self._premises:
            if weakest([confirmation.evidence, premise.evidence]) is not confirmation.evidence:
                confirmation = premise.without_proof()
        self.backend = (
            action.engine.name
            if action.engine
            else "weights"
            if history.finding.succeeded
            else counter
        )
        self.confirmation, self.caveat = (
            confirmation,
            action.engine.caveat if action.engine else self.caveat,
        )
        rest = +Counter({1: (count or found) - found})
        if self._expected is not None:
            if self._tally - self._expected:
                raise VerificationError("a listing has classes that Burnside's lemma has not")
            rest = self._expected - self._tally
        witness = self._report.witness if rest else None
        nothing = np.zeros((0, self.question.statement.declared), np.int64)
        return Batch(nothing if witness is None else checked(self.question, witness), rest)

    def _save(self, writer: EvidenceWriter, count: int) -> None:
        assert self.confirmation is not None
        statement, grounds = self.question.statement, self.confirmation.grounds
        value = count or None
        if statement.objective and self.optimum.ledger.cost is not None:
            value = statement.objective.value(self.optimum.ledger.cost)
        # A search has written its own refutations.
        own = grounds if self.confirmation is self._grounds else None
        writer.finish(self.question, self.origin, value, own)


def _counted(model: Model, over: Ints, options: Options, deadline: Deadline) -> Answer:
    """The count of another model, by a run of its own."""
    run = Run(model, Goal.COUNT, over, replace(options, time_limit=max(0, deadline.remaining)))
    count, witness = 0, None
    with closing(run.batches()) as batches:
        for batch in batches:
            count += batch.tally.total()
            witness = batch.solutions[0] if len(batch.solutions) else witness
    if run.confirmation is None or run.timed_out:
        raise TimeLimitError("the time limit ran out")
    return Answer(count, run.confirmation, witness, run.backend, run.stats, run.caveat)

"""Every decision of a search, as pure functions of what is known.

The goal is ONE for `solve`, BEST if that has an objective, PROOF for `prove`, COUNT for `count`,
and ALL for a listing, or SOME if that has a limit. `request.backend` is None for `auto`.
A request is *plain* if a number is all that is wanted: a count, with no classes.
Unless the caller says otherwise it is to be confirmed, on all cores. A model's size is in *terms*:
each use of a variable or a subexpression is one.

`next_action` takes the first of these rules that applies. It is asked again after each step, until
the caller has solutions enough, each checked against the model. So activities share the time by
taking turns.

1. `optimum.bounding`: with an objective, try to rule out a better solution.
2. `_ending`: a search or the finder has answered, or the time is up. A search that runs out of
   solutions is EXHAUSTED, and once `cubes.routes` have been tried to confirm that, it is DONE. One
   that is split into *cubes* confirms each within its own steps, and so goes straight to DONE.
3. `_classes`: if classes are wanted, establish the group, before any engine can answer without it.
4. `counting`: try to get a count, or the length of a whole listing, without listing. Once there is
   one, `checking` confirms it, or has the engine that counted list the rest.
5. `_certificate`: until a solution turns up, the *finder* looks for weights on the constraints that
   rule all out, such as a colouring of a board. If it answers alone, the backend is "weights".
6. `_searching`: lower the model, and run the engine that `searchers` puts first. If that is SAT and
   one solution will do, CP-SAT joins it after its second step, and either may answer. On one core,
   CP-SAT has one brief turn after SAT's first step. For an optimum, see `optimum.opening` too.

A search's step ends with some solutions or a pause, as a rule within 50 ms. An *impatient* search,
which has a rival, pauses within 10 ms: SAT does so first after 500 conflicts. But one step holds
the encoding of a model, and one the check of a proof.
The constants are in `tuning`.
"""

from ferz.search import actions as do
from ferz.search.actions import Action
from ferz.search.policy import checking, counting, cubes as cubes, optimum, tuning
from ferz.search.policy.tuning import Effort
from ferz.search.situation import Features, Goal, History, Phase, Request, Searching
from ferz.solvers.engines import CPSAT, PARITY, RC2, SAT, SWEEP, Capabilities


def next_action(request: Request, history: History) -> Action:
    count = counting.counting if history.count is None else checking.once_counted
    return (
        optimum.bounding(request, history)
        or _ending(request, history)
        or _classes(request, history)
        or checking.beside_a_listing(request, history)
        or count(request, history)
        or _certificate(request, history)
        or _searching(request, history)
    )


def searchers(request: Request, features: Features) -> list[Capabilities]:
    """The engines that may search, best first. Each serves if those before it refuse the model.

    SAT starts sooner, brings its own proof and takes numbers of any size. CP-SAT is the better at
    arithmetic and optima, but refuses a range of 2**53.
    """
    if request.backend and not _lists_to_confirm(request):
        return [request.backend]
    one_will_do = not request.counted_variables
    may_skip_sat = request.goal is Goal.ONE and not features.circuits
    arithmetic = (
        request.goal is Goal.BEST
        or features.compounds & {"product", "schedule", "rectangles"}
        or features.widest_variable > tuning.WIDE
        or (one_will_do and features.automata)
        or features.widest_sum > tuning.WIDE
        or (one_will_do and features.unlike_sums > tuning.MOST_UNLIKE_SUMS)
        or (may_skip_sat and features.sum_work > tuning.MOST_SUM_WORK)
    )
    return [CPSAT, SAT] if arithmetic else [SAT, CPSAT]


def _classes(request: Request, history: History) -> Action | None:
    if request.up_to_symmetry and history.symmetries is None:
        return do.Establish("classes need symmetry", proposed=True)
    return None


def _lists_to_confirm(request: Request) -> bool:
    """Whether the engine that is named answers by counting, so that a listing is by another."""
    named = request.backend
    if not named or "count" not in named.questions:
        return False
    return "list" not in named.questions or (request.is_plain and request.counts_first)


def _ending(request: Request, history: History) -> Action | None:
    for engine in history.engines(Phase.EXHAUSTED):
        return _exhausted(request, history, engine)
    for engine in history.engines(Phase.DONE):
        answering = request.backend or engine
        if not request.confirm or history.searches[engine].confirmed or history.grounded:
            return do.Finish("the search is over", answering)
        if action := checking.recounting(request, history) or checking.second_opinion(
            request, history
        ):
            return action
        if request.confirm == "require":
            return do.GiveUp("no recount can confirm the search")
        others = [each for each in (engine, *history.counted) if each is not answering]
        return do.Finish("the search is over", answering, *others[:1])
    if history.finding.succeeded:
        return do.Finish("weights rule out every solution", None)
    if history.overdue:
        return _with_no_search(request, history, "the time is up")
    return None


def _exhausted(request: Request, history: History, engine: Capabilities) -> Action:
    search, why = history.searches[engine], "it says that there is nothing more"
    if engine is not PARITY and _wants_better_grounds(request, history, search):
        return do.FindCertificate("weights would be shorter than a proof, and trust less")
    if not engine.recounted or checking.is_short(request, history.found):
        return do.Confirm(why, engine)
    listing = tuning.listing_seconds(history.found, request.variables)
    proving = request.confirm == "require" or listing < tuning.budget_for(search.seconds)
    return checking.recounting(request, history) or do.Confirm(why, engine, proving)


def _wants_better_grounds(request: Request, history: History, search: Searching) -> bool:
    """Whoever names an engine that proves has asked for its proof."""
    if not request.confirm or request.under_test or (request.backend and request.backend.proves):
        return False
    if history.found:
        return False
    effort = _effort(request)
    seconds = effort.after_proof if search.has_proof else effort.after_no_proof
    return _finder_may_go_on(history, seconds, effort.share)


def _with_no_search(request: Request, history: History, why: str) -> Action:
    will_do = history.grounded or request.confirm != "require"
    if history.count is not None and request.is_plain and will_do:
        return do.Finish(
            f"{why}, but there is a count", next(iter(history.counted), None), *history.counted[1:2]
        )
    return do.GiveUp(why)


def _certificate(request: Request, history: History) -> Action | None:
    effort = _effort(request)
    if request.backend or history.found or history.count:
        return None
    if request.needs_cubes:
        # Lowering refuses a checkpoint that is another model's.
        waits = history.features is None
    else:
        due = not history.searches or (CPSAT in history.searches and not history.search_paused)
        waits = due and effort is not tuning.PROVING and request.terms < tuning.TINY
    if waits:
        return None
    # Saved evidence is of one kind.
    if request.saving and any(each.has_finished_cubes for each in history.searches.values()):
        return None
    if _finder_may_go_on(history, effort.seconds, effort.share):
        return do.FindCertificate("no solution has turned up")
    return None


def _effort(request: Request) -> Effort:
    return {Goal.PROOF: tuning.PROVING, Goal.BEST: tuning.OPTIMISING}.get(
        request.goal, tuning.USUAL
    )


def _finder_may_go_on(history: History, seconds: float, share: float) -> bool:
    finding = history.finding
    allowed = seconds + share * (history.elapsed - finding.seconds)
    return finding.next_step is not None and finding.seconds + finding.next_step <= allowed


def _searching(request: Request, history: History) -> Action:
    for engine in history.engines(Phase.RUNNING):
        if engine.recounted or engine is PARITY:
            return do.Search("its turn", engine, request.cores)
    if history.features is None:
        return _lowering(request, history)
    if action := optimum.opening(request, history):
        return action
    running, refused = history.engines(Phase.RUNNING), history.engines(Phase.REFUSED)
    running = [each for each in running if each is not RC2]
    ranked = [each for each in searchers(request, history.features) if each not in refused]
    if not running and not ranked:
        return _with_no_search(request, history, "every engine refuses the model")
    # Which engine finds a solution first is hard to tell from a model. But CP-SAT has no proof to
    # save, and is no match for SAT's merging of cycles.
    rivals = ranked == [SAT, CPSAT] and request.goal is Goal.ONE
    rivals = rivals and not (request.saving or history.features.circuits)
    may_race = rivals and request.cores > 1
    # SAT moves to a child in its second step, which it could not do beside CP-SAT's thread.
    alone = history.searches.get(SAT, Searching())
    paused = alone.steps > (1 if may_race else 0)
    if rivals and paused and alone.clauses <= tuning.MOST_CLAUSES_TO_RACE:
        if not may_race:
            return do.Search("SAT has paused, so the other has a try", CPSAT, 1, brief=True)
        if CPSAT not in running:
            why = "SAT has paused, so the two race"
            return do.Search(why, CPSAT, request.cores - 1, impatient=True)
    if running:
        engine, why = min(running, key=lambda each: history.searches[each].steps), "its turn"
    else:
        engine, why = ranked[0], _why_first(request, refused)
    rivalled = counting.may_take_over(request, history) or history.count is not None
    keep = counting.may_take_over(request, history) and not request.is_plain
    bounded = history.optimising.linearity is not None and engine is CPSAT
    clausal = history.structure and history.structure.clausal and history.count is None
    shared = RC2 in history.engines(Phase.RUNNING)
    shared |= bool(clausal and counting.ganak_may_run(request, history))
    cores = max(1, request.cores - shared)
    return do.Search(why, engine, cores, may_race or rivalled or bounded, keep)


def _why_first(request: Request, refused: list[Capabilities]) -> str:
    if refused := [each for each in refused if each is not RC2]:
        return f"{refused[-1].name} refuses the model"
    if _lists_to_confirm(request):
        return "a listing can confirm the count"
    return "it was named" if request.backend else "it suits the model best"


def _lowering(request: Request, history: History) -> Action:
    lister = None if _lists_to_confirm(request) else request.backend
    many = request.goal in (Goal.COUNT, Goal.ALL) and not request.under_test
    if history.symmetries is None and many and lister is not SWEEP:
        return counting.establishing(request)
    # Comparing far corners of a board only hinders a counter, but saved classes rest on that.
    if lister and lister.recounted and not (request.saving and request.up_to_symmetry):
        return do.Lower("it takes the model as it is")
    return do.Lower("a search needs the normal form", breaking=True)

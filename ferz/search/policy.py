"""Every decision of a search, as pure functions of what is known.

The goal is ONE for `solve`, BEST if that has an objective, PROOF for `prove`, COUNT for `count`,
and ALL for a listing, or SOME if that has a limit. `request.backend` is None for `auto`.
A request is *plain* if a number is all that is wanted: a count, with no classes and nothing saved.
Unless the caller says otherwise it is to be confirmed, on all cores. A model's size is in *terms*:
each use of a variable or a subexpression is one.

`next_action` takes the first of these rules that applies. It is asked again after each step, until
the caller has solutions enough, each checked against the model. So activities share the time by
taking turns.

1. `_optimum`: with an objective, the engines of `bounders` try to rule out a better solution.
   *Branching* starts alone, for some milliseconds, and if it answers then no search begins. After
   that they run beside the search if a core is spare, and within a budget once that has ended.
2. `_ending`: a search or the finder has answered, or the time is up. A search that runs out of
   solutions is EXHAUSTED, and once `routes` have been tried to confirm that, it is DONE. One that
   has been split into *cubes* confirms each within its own steps, and so goes straight to DONE.
3. `_certificate`: until a solution turns up, the *finder* looks for weights on the constraints that
   rule all out, such as a colouring of a board. If it answers alone, the backend is "weights".
4. `_counting`: the *sweep*, which counts without listing, tries a count or a whole listing. It
   takes over if it is quicker.
5. `_searching`: lower the model, and run the engine that `searchers` puts first. If that is SAT and
   one solution will do, CP-SAT joins it after its second step, and either may answer. On one core,
   CP-SAT has one brief turn after SAT's first step.

A search's step ends with some solutions or a pause, as a rule within 50 ms. An *impatient* search,
which has a rival, pauses within 10 ms: SAT does so first after 500 conflicts. But one step holds
the encoding of a model, and one the check of a proof.
The functions after the rules decide how cubes are split and confirmed, which workers do too.
"""

import math
from typing import NamedTuple

from ferz.search import actions as do
from ferz.search.actions import Action
from ferz.search.situation import Features, Goal, History, Linearity, Phase, Request, Searching
from ferz.solvers.engines import BRANCHING, CPSAT, HIGHS, SAT, SEARCHERS, SWEEP, Capabilities


class Effort(NamedTuple):
    """The certificate finder's time: a share of the rest, and some seconds besides."""

    share: float
    seconds: float
    # In place of those, once a search has found nothing: with a proof in hand, and without.
    after_proof: float
    after_no_proof: float


# Times are in seconds. Values marked * were chosen by measurement on benchmarks/.

# Colourings turn up within milliseconds or seldom at all, and only `prove` is there for them.*
USUAL, PROVING = Effort(0.08, 0.02, 0.03, 1.0), Effort(1.0, 2.0, 5.0, 5.0)
# A model with an objective seldom lacks solutions, so there the finder has no seconds at first.
OPTIMISING = USUAL._replace(seconds=0.0)
# With fewer terms than this, the search takes the first step, and the finder follows if need be.*
TINY = 1000

# Past about this range of a variable or a sum, SAT needs binary arithmetic, and is slow.*
WIDE = 1024
# Each shape of sum is encoded on its own, and so many take longer than most searches.*
MOST_UNLIKE_SUMS = 500
# Past this CP-SAT is seldom first, and may take a core for long after it is told to stop.*
MOST_CLAUSES_TO_RACE = 1_000_000

# Symmetry only saves a plain count time. So searches that decide it get this long in all, and a
# puzzle's proposals are passed over beyond this many terms, where matching them is slow.
SYMMETRY_SECONDS, SYMMETRY_TERMS = 2.0, 200_000

# What it takes to load the sweep, and to plan for one term. A listing gets as long to finish.*
LOADING, PLANNING = 0.3, 1e-5
# A listing is left alone this long: without confirmation, and with, when it is needed anyway.*
UNDISTURBED, UNDISTURBED_IF_CONFIRMING = 0.01, 0.3
# An attempt gets a share of the listing's time, but this at least. The next comes once the listing
# has run this many times as long. So both engines cost little more than the better would alone.
SHORTEST_ATTEMPT, AGAIN = 0.3, 4
# But the second comes at once if the listing must take this many times as long as the first had.
AT_ONCE = 2
# A plan's guess can be many powers of ten too high, but past this no sweep has finished.
MOST_STATES = 1e20
# About the least that listing takes: for each solution, and for each of its variables.*
LISTING_EACH, LISTING_VARIABLE = 1e-5, 1e-7
# A listing that would take longer is no way out for a sweep that is too large.
HOPELESS = 3600
# A listing's pace means little at first. After this share of the budget, it is dropped if at that
# pace it needs this many times the time that is left to confirm a count.
JUDGED_AFTER, PLAINLY_TOO_SLOW = 0.3, 6
# The sweep keeps all that it lists, so it takes over no more solutions, nor values, than this.
MOST_KEPT_SOLUTIONS, MOST_KEPT_VALUES = 1_000_000, 300_000_000
# Listing takes the sweep this many times as long as counting, since it also goes back.*
RANKING = 1.5

# Branching has an optimum to itself this long, or so many times as long as the facts took to draw.*
HEAD_START, ROOTS = 0.006, 3
# On one core it cannot go on beside the search, so it gets longer: in turns, which runs can repeat.
TURNS = 30
# Past this share of facts that hold only case by case, a linear programme's bound says little.*
MOST_CASES = 0.1
# Past this range of a sum, SAT refutes a linear model too slowly to be tried while others may.*
SMALL_SUMS = 256
# On two cores CP-SAT can use both, so the routes get so many seconds and then a share of the time.*
AT_FIRST, BESIDE = 1.0, 0.25
# SAT starts again from each better solution, so it waits until one has stood for so many seconds,
# and for this share of the time.*
SETTLED, SETTLED_SHARE = 0.025, 0.3
# Once a search has claimed an optimum, two routes run, and one more each time this passes. On one
# core, each has this share of the budget to itself instead.*
JOINING, ALONE = 0.04, 0.3
# With agreement in hand, a proof has this long after the claim, or this share of the search's time.
GRACE, GRACE_SHARE = 0.02, 0.25
# Rounds of forced bounds. The first few do all that a linear programme would not do itself.
ROUNDS_BEFORE_BRANCHING, ROUNDS_BEFORE_ENCODING = 3, 200
# What SAT takes to load a literal, and the least time that a proof in hand gets for its check.*
LOADING_LITERAL, LEAST_CHECKING = 3e-7, 0.5

# Confirming may take this many times as long as the search did, but at least this long.
BUDGET_FACTOR, LEAST_BUDGET = 3, 1.0
# Where agreement is still open, the proof may use this share of the budget.
PROOF_SHARE = 0.75

# A cube is split after this long, so that cores get work and checkpoints advance. The parts of one
# that gave nothing get this many times as long, or a hard refutation would be split for ever.
PATIENCE, FRUITLESS = 3.0, 2.0
# With cores to spare, the whole search is split this long after its first solution.*
EARLY = 0.05
# A cube is split once it has this many solutions, which keeps blocking clauses few. An engine that
# is not incremental slows down sooner, and the first cube is cut short so that the cores get work:
# those get a fraction.*
MOST_SOLUTIONS, FRACTION = 1200, 4
# Solutions are dense where they took fewer conflicts each than this.*
DENSE = 100
# A job that is over this soon has no pool, which takes about as long to start in either way.*
FORKING, SPAWNING = 0.2, 0.25


def next_action(request: Request, history: History) -> Action:
    return (
        _optimum(request, history)
        or _ending(request, history)
        or _certificate(request, history)
        or _counting(request, history)
        or _searching(request, history)
    )


def searchers(request: Request, features: Features) -> list[Capabilities]:
    """The engines that may search, best first. Each serves if those before it refuse the model.

    SAT starts sooner, brings its own proof and takes numbers of any size. CP-SAT is the better at
    arithmetic and optima, but refuses a range of 2**53.
    """
    if request.backend and not _counts_first(request):
        return [request.backend]
    one_will_do = not request.counted_variables
    arithmetic = (
        request.goal is Goal.BEST
        or features.compounds & {"product", "schedule"}
        or features.widest_variable > WIDE
        or (one_will_do and features.automata)
        or features.widest_sum > WIDE
        or (one_will_do and features.unlike_sums > MOST_UNLIKE_SUMS)
    )
    return [CPSAT, SAT] if arithmetic else [SAT, CPSAT]


def counter(request: Request) -> Capabilities:
    """The engine that may count without listing."""
    return request.backend if request.backend and "count" in request.backend.questions else SWEEP


def bounders(request: Request, history: History) -> list[Capabilities]:
    """The engines that may yet rule out a better solution, likeliest first.

    Branching gives a certificate, and finds solutions too. The others only confirm: SAT by a proof,
    and HiGHS by agreement. SAT takes any model, so it is the last resort too.
    """
    state, linear = history.optimising, history.optimising.linearity
    assert linear is not None

    def is_open(engine: Capabilities) -> bool:
        if engine is not BRANCHING and not (request.confirm and history.found):
            return False
        fits = engine is SAT or linear.magnitude < engine.most_values
        will_do = engine is not HIGHS or request.confirm != "require"
        return fits and will_do and not state.route(engine).ended

    ranked = [*filter(is_open, _suited(linear, history.features))]
    return ranked if ranked or state.agreed else [*filter(is_open, [SAT])]


def _suited(linear: Linearity, features: Features | None) -> list[Capabilities]:
    if not linear.exact:
        return [SAT]
    if linear.cases > MOST_CASES:
        return [SAT, HIGHS]
    small = features and features.widest_sum <= SMALL_SUMS
    return [BRANCHING, SAT, HIGHS] if small else [BRANCHING, HIGHS]


def _optimum(request: Request, history: History) -> Action | None:
    state, named = history.optimising, request.backend
    if request.goal is not Goal.BEST or request.under_test or (named and named.proves):
        return None
    claimant = None if state.claimed is None else history.engines(Phase.EXHAUSTED)[0]
    if state.proved or (state.agreed and not _awaits_proof(history)):
        searched = claimant or named or next(iter(history.searches), BRANCHING)
        derived = state.route(BRANCHING).ended and state.proved and not (claimant or named)
        answering = BRANCHING if derived else searched
        return do.Finish("nothing better can exist", answering)
    if history.overdue and request.confirm == "require":
        return do.Fail("the time is up")
    if history.overdue or (named and not request.confirm):
        return do.Finish("it says that there is nothing better", claimant) if claimant else None
    if state.linearity is None:
        return do.Relax("there is an objective")
    ranked = bounders(request, history)
    if claimant:
        return _after_claim(request, history, claimant, ranked)
    if history.searches:
        return _beside(request, history, ranked)
    branching = state.route(BRANCHING)
    early = branching.seconds < HEAD_START + ROOTS * state.relaxing
    if (
        BRANCHING in ranked
        and not named
        and (branching.turn < TURNS if request.cores == 1 else early)
    ):
        return do.Bound("its search may be the proof too", BRANCHING)
    return None


def _awaits_proof(history: History) -> bool:
    claimed = history.optimising.claimed
    return claimed is None or history.elapsed < claimed + max(GRACE, GRACE_SHARE * claimed)


def _beside(request: Request, history: History, ranked: list[Capabilities]) -> Action | None:
    """While a search runs, each spare core goes to a route. They and the search take turns."""
    state = history.optimising
    if SAT in history.searches or not history.search_paused:
        return None
    settled = history.elapsed - state.improved >= max(SETTLED, SETTLED_SHARE * history.elapsed)
    ready = [each for each in ranked[: request.cores - 1] if each is BRANCHING or settled]
    spent = sum(each.seconds for each in state.routes.values())
    crowded = request.cores == 2 and spent > AT_FIRST + BESIDE * history.elapsed
    if not ready or crowded:
        return None
    seconds = None if request.confirm == "require" else budget_for(history.elapsed)
    return do.Bound("a core is spare", state.whose_turn(ready), seconds)


def _after_claim(
    request: Request, history: History, claimant: Capabilities, ranked: list[Capabilities]
) -> Action:
    state = history.optimising
    assert state.claimed is not None
    if request.confirm == "require":
        if not ranked:
            return do.Fail("no route can prove the optimum")
        return do.Bound("a proof is required", state.whose_turn(ranked))
    waited, budget = history.elapsed - state.claimed, budget_for(state.claimed)
    if not request.confirm or not ranked or waited >= budget:
        return do.Finish("it says that there is nothing better", claimant)
    if request.cores == 1 and len(ranked) > 1 and state.route(ranked[0]).seconds > ALONE * budget:
        return do.Drop("the next route needs the core", ranked[0])
    joined = 1 if request.cores == 1 else 2 + int(waited / JOINING)
    engine = state.whose_turn(ranked[:joined])
    return do.Bound("the optimum is yet to be confirmed", engine, budget - waited)


def _ending(request: Request, history: History) -> Action | None:
    counting, counts = history.counting, counter(request)
    for engine in history.engines(Phase.EXHAUSTED):
        if _wants_better_grounds(request, history, history.searches[engine]):
            return do.FindCertificate("weights would be shorter than a proof, and trust less")
        return do.Confirm("it says that there is nothing more", engine)
    for engine in history.engines(Phase.DONE):
        answering = request.backend or engine
        if request.confirm and not history.searches[engine].confirmed and engine is not counts:
            if counting.count is not None:
                agreeing = engine if answering is counts else counts
                return do.Finish("the listing and the count agree", answering, agreeing)
            if action := _second_opinion(request, history):
                return action
        return do.Finish("the search is over", answering)
    if history.finding.succeeded:
        return do.Finish("weights rule out every solution", None)
    if history.overdue:
        return _with_no_search(request, history, "the time is up")
    return None


def _wants_better_grounds(request: Request, history: History, search: Searching) -> bool:
    """Whoever names an engine that proves has asked for its proof."""
    if not request.confirm or request.under_test or (request.backend and request.backend.proves):
        return False
    if history.found:
        return False
    effort = _effort(request)
    seconds = effort.after_proof if search.has_proof else effort.after_no_proof
    return _finder_may_go_on(history, seconds, effort.share)


def _second_opinion(request: Request, history: History) -> Action | None:
    """Where neither a proof nor another search has confirmed a count, the sweep may."""
    counting, is_a_count = history.counting, request.counted_variables or not history.found
    if request.goal is Goal.BEST or request.under_test or not is_a_count:
        return None
    if history.overdue or counting.refused or counting.attempts or request.checks_sweep:
        return None
    if counting.states is None:
        return do.Plan("nothing has confirmed the search", SWEEP)
    if counting.states > MOST_STATES:
        return None
    return do.Count("nothing has confirmed the search", SWEEP, max(history.searched, LEAST_BUDGET))


def _with_no_search(request: Request, history: History, why: str) -> Action:
    if history.counting.count is not None and request.is_plain and request.confirm != "require":
        return do.Finish(f"{why}, but there is a count", counter(request))
    return do.Fail(why)


def _certificate(request: Request, history: History) -> Action | None:
    effort = _effort(request)
    if request.backend or history.found:
        return None
    if request.needs_cubes:
        # Lowering refuses a checkpoint that is another model's.
        waits = history.features is None
    else:
        due = not history.searches or (CPSAT in history.searches and not history.search_paused)
        waits = due and effort is not PROVING and request.terms < TINY
    if waits:
        return None
    # Saved evidence is of one kind.
    if request.saving and any(each.has_finished_cubes for each in history.searches.values()):
        return None
    if _finder_may_go_on(history, effort.seconds, effort.share):
        return do.FindCertificate("no solution has turned up")
    return None


def _effort(request: Request) -> Effort:
    return {Goal.PROOF: PROVING, Goal.BEST: OPTIMISING}.get(request.goal, USUAL)


def _finder_may_go_on(history: History, seconds: float, share: float) -> bool:
    finding = history.finding
    allowed = seconds + share * (history.elapsed - finding.seconds)
    return finding.next_step is not None and finding.seconds + finding.next_step <= allowed


def _counting(request: Request, history: History) -> Action | None:
    count = history.counting.count
    if _counts_first(request) and count is None:
        return do.Count("it was named", counter(request), None)
    if not _sweep_may_take_over(request, history):
        return None
    # With `auto` a listing starts first, since that is what establishes the symmetries.
    if count is None:
        return _attempt(request, history) if history.searches else None
    if _listing_may_confirm(request, history, count):
        return None
    if request.is_plain:
        why = "no listing can confirm it in time" if request.confirm else "the count will do"
        return do.Finish(why, counter(request))
    own = _sweep_needs(request, history, count)
    own = budget_for(own) if request.confirm else own
    if history.counting.has_memory_to_list and _listing_needs(history, count) > own:
        return do.TakeOver("it can list the rest sooner", SWEEP)
    return None


def _counts_first(request: Request) -> bool:
    return counter(request) is request.backend and request.is_plain


def _sweep_may_take_over(request: Request, history: History) -> bool:
    counting = history.counting
    if request.backend:
        return _counts_first(request)
    if request.goal not in (Goal.COUNT, Goal.ALL) or SWEEP in history.searches:
        return False
    if (
        request.saving
        or request.needs_cubes
        or request.confirm == "require"
        or request.checks_sweep
    ):
        return False
    if counting.refused or (counting.states or 0) > MOST_STATES:
        return False
    # The first attempt may be too short to tell, but a later one was to be decisive.
    if counting.out_of_memory and counting.attempts > 1:
        return False
    expected = (counting.estimate or 0) if counting.count is None else counting.count
    most = max(history.found, expected)
    few = most <= MOST_KEPT_SOLUTIONS and most * request.variables <= MOST_KEPT_VALUES
    return few or request.is_plain


def _attempt(request: Request, history: History) -> Action | None:
    counting = history.counting
    # The listing would go on to confirm a count, so only a much quicker sweep would save any time.
    share = 1 / BUDGET_FACTOR if request.confirm else 1
    seconds = max(share * history.searched, SHORTEST_ATTEMPT)
    if counting.states is None:
        setup = PLANNING * request.terms + LOADING * (not counting.warm)
        alone = UNDISTURBED_IF_CONFIRMING if request.confirm else UNDISTURBED
        due = history.elapsed - history.finding.seconds >= max(setup, alone)
        return do.Plan("the listing is not over in a moment", SWEEP) if due else None
    if not counting.attempts:
        return do.Count("it gets as long as the listing has had", SWEEP, seconds)
    if counting.estimate is None:
        return do.Estimate("the first attempt failed", SWEEP)
    listing = listing_seconds(counting.estimate, request.variables)
    at_once = counting.attempts == 1 and share * listing >= AT_ONCE * seconds
    if not at_once and history.searched < AGAIN * max(counting.began, SHORTEST_ATTEMPT):
        return None
    if listing > HOPELESS:
        return do.Count("listing so many is hopeless", SWEEP, None)
    return do.Count(
        "it gets as long as the listing must take", SWEEP, max(seconds, share * listing)
    )


def _listing_may_confirm(request: Request, history: History, count: int) -> bool:
    counting = history.counting
    budget = (
        math.inf
        if request.confirm == "require"
        else budget_for(_sweep_needs(request, history, count))
    )
    if not request.confirm or request.under_test:
        return False
    if request.is_plain and listing_seconds(count, request.variables) > budget:
        return False
    spare = counting.began + budget - history.searched
    too_slow = _listing_needs(history, count) >= PLAINLY_TOO_SLOW * spare
    return spare > 0 and not (too_slow and history.searched >= JUDGED_AFTER * budget)


def _sweep_needs(request: Request, history: History, count: int) -> float:
    """The seconds in which it would answer alone."""
    if request.is_plain:
        return history.counting.seconds
    return RANKING * history.counting.seconds + listing_seconds(count, request.variables)


def _listing_needs(history: History, count: int) -> float:
    """The seconds to its end, at its pace so far."""
    return history.searched * min(count - history.found, 1e300) / max(history.found, 1)


def _searching(request: Request, history: History) -> Action:
    if history.features is None:
        return _lowering(request)
    running, refused = history.engines(Phase.RUNNING), history.engines(Phase.REFUSED)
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
    if rivals and paused and alone.clauses <= MOST_CLAUSES_TO_RACE:
        if not may_race:
            return do.Search("SAT has paused, so the other has a try", CPSAT, 1, brief=True)
        if CPSAT not in running:
            why = "SAT has paused, so the two race"
            return do.Search(why, CPSAT, request.cores - 1, impatient=True)
    if running:
        engine, why = min(running, key=lambda each: history.searches[each].steps), "its turn"
    else:
        engine, why = ranked[0], _why_first(request, refused)
    sweeping = not request.backend and _sweep_may_take_over(request, history)
    keep = sweeping and not request.is_plain
    bounded = history.optimising.linearity is not None and engine is CPSAT
    return do.Search(why, engine, request.cores, may_race or sweeping or bounded, keep)


def _why_first(request: Request, refused: list[Capabilities]) -> str:
    if refused:
        return f"{refused[-1].name} refuses the model"
    if _counts_first(request):
        return "a listing can confirm the count"
    return "it was named" if request.backend else "it suits the model best"


def _lowering(request: Request) -> Action:
    # Comparing far corners of a board would only widen the sweep's frontier.
    breaking = not request.backend or request.backend.takes_cubes or _counts_first(request)
    if request.up_to_symmetry:
        breaking = breaking or request.saving
        return do.Lower("classes need symmetry", declared=True, proposed=True, breaking=breaking)
    if request.goal in (Goal.COUNT, Goal.ALL) and breaking and not request.under_test:
        why, small = "symmetry may shorten the listing", request.terms <= SYMMETRY_TERMS
        return do.Lower(why, declared=True, proposed=small, seconds=SYMMETRY_SECONDS, breaking=True)
    return do.Lower("symmetry would not pay")


def listing_seconds(count: float, variables: int) -> float:
    return min(count, 1e300) * (LISTING_EACH + LISTING_VARIABLE * variables)


def budget_for(seconds: float) -> float:
    return max(BUDGET_FACTOR * seconds, LEAST_BUDGET)


def most_literals(seconds: float) -> float:
    """So that SAT has as long to solve a formula as it takes to load it."""
    return seconds / (2 * LOADING_LITERAL)


class Route(NamedTuple):
    """A way to confirm a claim: this engine finds nothing more, within a share of the budget."""

    engine: Capabilities
    with_proof: bool
    share: float


def routes(claimant: Capabilities, has_proof: bool, under_test: bool) -> list[Route]:
    """They are tried in turn, until one gives a checked proof, or another engine's agreement.

    An engine whose proof is not checked in time still agrees. If none does, it is unconfirmed.
    """
    if under_test:
        return [Route(claimant, True, 1.0)] * has_proof
    if not claimant.proves:
        return [Route(SAT, True, 1.0)]
    others = (Route(each, False, 1.0) for each in SEARCHERS if each is not claimant)
    return [Route(claimant, True, PROOF_SHARE), *others]


def first_patience(request: Request, engine: Capabilities) -> float | None:
    """The seconds after which the whole search is split. None means never."""
    splits = request.counted_variables and engine.takes_cubes and not request.under_test
    if not splits:
        return None
    return PATIENCE if request.needs_cubes or request.cores == 1 else EARLY


def most_solutions(engine: Capabilities, is_whole: bool) -> int:
    return 1 + MOST_SOLUTIONS // FRACTION if is_whole or not engine.incremental else MOST_SOLUTIONS


def after_split(patience: float, found: int, conflicts: int | None) -> tuple[float, bool]:
    """The patience for the parts of a cube, and whether their solutions are dense."""
    dense = conflicts is not None and conflicts < DENSE * found
    return PATIENCE if found else FRUITLESS * patience, dense


def wants_pool(cores: int, cubes: int, seconds: float, forks: bool) -> bool:
    return min(cores, cubes) > 1 and seconds > (FORKING if forks else SPAWNING)

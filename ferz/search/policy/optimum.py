"""Ruling out a better solution.

*Branching* starts alone, for some milliseconds, and if it answers then no search begins. After that
the engines of `bounders` run beside the search if a core is spare, and within a budget once that
has ended.
"""

from ferz.search import actions as do
from ferz.search.actions import Action
from ferz.search.policy import tuning
from ferz.search.situation import Features, Goal, History, Linearity, Phase, Request
from ferz.solvers.engines import BRANCHING, CPSAT, HIGHS, RC2, SAT, Capabilities


def bounders(request: Request, history: History) -> list[Capabilities]:
    """The engines that may yet rule out a better solution, likeliest first.

    Branching gives a certificate, and finds solutions too. The others confirm: SAT by a proof,
    and HiGHS by agreement, as after RC2 does CP-SAT's own search by cores. SAT takes any model, so
    it is the last resort too. Without confirmation it joins only a branching that has stalled.
    """
    state, linear = history.optimising, history.optimising.linearity
    assert linear is not None

    def is_open(engine: Capabilities) -> bool:
        wanted = request.confirm or (engine is SAT and _has_stalled(history))
        if engine is not BRANCHING and not (wanted and history.found):
            return False
        fits = engine is SAT or linear.magnitude < engine.most_values
        will_do = engine not in (HIGHS, CPSAT) or request.confirm != "require"
        return fits and will_do and not state.route(engine).ended

    suited, by_cores = _suited(linear, history.features), [CPSAT] * (history.claimant is RC2)
    ranked = [*filter(is_open, suited[:2] + by_cores + suited[2:])]
    return ranked if ranked or state.agreed else [*filter(is_open, [SAT])]


def opening(request: Request, history: History) -> Action | None:
    """What goes before CP-SAT's search, where that has no linear bound to gain by."""
    if request.goal is not Goal.BEST or request.backend:
        return None
    return _by_cores(request, history) or _by_clauses(request, history)


def _by_clauses(request: Request, history: History) -> Action | None:
    """With small numbers and no exact linear facts, SAT has one brief try, and brings its proof.

    But CP-SAT bounds values that all differ far better.
    """
    features, linear = history.features, history.optimising.linearity
    if history.searches:
        suits = history.engines(Phase.RUNNING) == [SAT] and len(history.searches) == 1
    else:
        assert features and linear
        plain = not (linear.exact or request.saving or features.compounds or features.circuits)
        plain = plain and not features.all_different
        suits = plain and max(features.widest_variable, features.widest_sum) <= tuning.SMALL_SUMS
    return do.Search("its numbers are small", SAT, 1, impatient=True, brief=True) if suits else None


def _by_cores(request: Request, history: History) -> Action | None:
    """RC2 has MaxSAT to itself for a moment, and then takes turns with the usual search."""
    if request.cores == 1:
        return None
    if RC2 not in history.searches:
        suits = not history.searches and history.features and history.features.is_maxsat
        if suits and BRANCHING in bounders(request, history) and not _has_stalled(history):
            return do.Bound("it may soon be done", BRANCHING)
        return do.Search("the cost is a sum of Booleans", RC2, 1, impatient=True) if suits else None
    own = history.searches[RC2]
    is_alone = len(history.searches) == 1
    due = history.elapsed < tuning.CORES_ALONE if is_alone else history.searched_last is not RC2
    return do.Search("its turn", RC2, 1, True) if own.phase is Phase.RUNNING and due else None


def _has_stalled(history: History) -> bool:
    """A linear bound that has not done it soon may be weak, and then SAT can be far quicker."""
    return history.optimising.route(BRANCHING).seconds > tuning.STALLED


def _sat_is_next(history: History) -> bool:
    """Branching sees each better solution first, since its bound may settle that one at once."""
    branching, sat = map(history.optimising.route, (BRANCHING, SAT))
    return branching.seen == history.found and sat.seconds < tuning.SAT_SHARES * branching.seconds


def _suited(linear: Linearity, features: Features | None) -> list[Capabilities]:
    if not linear.exact:
        return [SAT]
    if linear.cases > tuning.MOST_CASES:
        return [SAT, HIGHS]
    small = features and features.widest_in_cnf <= tuning.SMALL_SUMS
    return [BRANCHING, SAT, HIGHS] if small else [BRANCHING, HIGHS]


def bounding(request: Request, history: History) -> Action | None:
    state, named = history.optimising, request.backend
    if request.goal is not Goal.BEST or request.under_test or (named and named.proves):
        return None
    claimant = history.claimant
    if state.settled_by or (state.agreed and not _awaits_proof(history)):
        answering = claimant or named or state.settled_by
        return do.Finish("nothing better can exist", answering)
    if history.overdue and request.confirm == "require":
        return do.GiveUp("the time is up")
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
    early = branching.seconds < tuning.HEAD_START + tuning.ROOTS * state.relaxing
    if (
        BRANCHING in ranked
        and not named
        and (branching.turn < tuning.TURNS if request.cores == 1 else early)
    ):
        return do.Bound("its search may be the proof too", BRANCHING)
    return None


def _awaits_proof(history: History) -> bool:
    claimed = history.optimising.claimed
    return claimed is None or history.elapsed < claimed + max(
        tuning.GRACE, tuning.GRACE_SHARE * claimed
    )


def _beside(request: Request, history: History, ranked: list[Capabilities]) -> Action | None:
    """While a search runs, each spare core goes to a route. They and the search take turns."""
    state = history.optimising
    if SAT in history.engines(Phase.RUNNING) or not history.search_paused:
        return None
    settled = history.elapsed - state.improved >= max(
        tuning.SETTLED, tuning.SETTLED_SHARE * history.elapsed
    )
    routes = ranked[: request.cores - 1]
    ready = [each for each in routes if each is BRANCHING or settled]
    if routes and ranked[:2] == [BRANCHING, SAT] and _has_stalled(history):
        # The two share the time. With small sums SAT starts again cheaply, so it does not wait.
        ready = [SAT if _sat_is_next(history) else BRANCHING, *routes[2:] * settled]
    spent = sum(each.seconds for each in state.routes.values())
    crowded = request.cores == 2 and spent > tuning.AT_FIRST + tuning.BESIDE * history.elapsed
    if not ready or crowded:
        return None
    seconds = None if request.confirm == "require" else tuning.budget_for(history.elapsed)
    return do.Bound("a core is spare", state.whose_turn(ready), seconds)


def _after_claim(
    request: Request, history: History, claimant: Capabilities, ranked: list[Capabilities]
) -> Action:
    state = history.optimising
    assert state.claimed is not None
    if request.confirm == "require":
        if not ranked:
            return do.GiveUp("no route can prove the optimum")
        return do.Bound("a proof is required", state.whose_turn(ranked))
    waited, budget = history.elapsed - state.claimed, tuning.budget_for(state.claimed)
    if not request.confirm or not ranked or waited >= budget:
        return do.Finish("it says that there is nothing better", claimant)
    if (
        request.cores == 1
        and len(ranked) > 1
        and state.route(ranked[0]).seconds > tuning.ALONE * budget
    ):
        return do.Drop("the next route needs the core", ranked[0])
    joined = 1 if request.cores == 1 else 2 + int(waited / tuning.JOINING)
    engine = state.whose_turn(ranked[:joined])
    return do.Bound("the optimum is yet to be confirmed", engine, budget - waited)

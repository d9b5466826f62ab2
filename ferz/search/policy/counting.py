"""Getting a count by other means than a listing.

*Structure* comes first: a system of parity constraints is eliminated, and independent parts are
counted apart. Classes are counted by Burnside's lemma once a listing has had its moment. Otherwise
three *counters* compete with the listing:

- *Backtracking*, on an exact cover, can foresee its own time. It runs once the others have had a
  share of that, and goes on where it left off.
- The *sweep* cannot, so it gets attempts of growing length.
- *Ganak* runs in a process beside the rest, on plain CNF or where the sweep has little hope.
"""

import math

from ferz.search import actions as do
from ferz.search.actions import Action
from ferz.search.policy import tuning
from ferz.search.situation import Goal, History, Phase, Request
from ferz.solvers.engines import BACKTRACK, GANAK, PARITY, SWEEP
from ferz.verification.classes import MAX_ORDER


def counting(request: Request, history: History) -> Action | None:
    """The next step towards a count, or None if it is the turn of the finder or the listing."""
    if request.needs_cubes or request.lists_only:
        return None
    if request.under_test:
        return _named(request, history)
    searches = not request.backend or request.backend.takes_cubes
    many = request.goal in (Goal.COUNT, Goal.ALL)
    if request.declares_symmetry and searches and many and history.symmetries is None:
        return establishing(request)
    if request.may_be_parity and not (request.backend or history.counter(PARITY).is_out):
        return do.Eliminate("it has parity constraints")
    if not (request.counts_first or may_take_over(request, history)):
        return None
    if (structure := history.structure) is None:
        return do.Survey("a count may need no listing")
    if request.goal is Goal.COUNT and not history.reduced:
        if request.up_to_symmetry:
            if action := _classifying(request, history):
                return action
        elif structure.divisible:
            return _dividing(request, history)
    if request.backend:
        return _named(request, history)
    return _race(request, history) if _is_open(request, history) else None


def _named(request: Request, history: History) -> Action | None:
    if not (request.is_plain and request.backend and "count" in request.backend.questions):
        return None
    count = do.Count("it was named", request.backend, None, request.cores)
    prepares = request.backend is BACKTRACK and not request.under_test
    return (_before_backtracking(request, history) if prepares else None) or count


def may_take_over(request: Request, history: History) -> bool:
    """Whether another engine may yet answer in place of the listing that `auto` has begun."""
    if request.backend or request.needs_cubes or request.lists_only or request.under_test:
        return False
    if request.goal not in (Goal.COUNT, Goal.ALL) or any(e.recounted for e in history.searches):
        return False
    saved_listing = request.saving and request.goal is Goal.ALL
    return request.is_plain or (not saved_listing and fits(request, history.found))


def ganak_may_run(request: Request, history: History) -> bool:
    structure, ganak = history.structure, history.counter(GANAK)
    wanted = request.is_plain and request.confirm != "require" and may_take_over(request, history)
    return bool(wanted and structure and not structure.circuits and not ganak.is_out)


def fits(request: Request, solutions: float) -> bool:
    """Whether so many can be kept in memory."""
    return solutions <= min(
        tuning.MOST_KEPT_SOLUTIONS, tuning.MOST_KEPT_VALUES / max(1, request.variables)
    )


def _dividing(request: Request, history: History) -> Action | None:
    """A search of the whole goes first: a part with no solution must not wait for a hard one."""
    named = request.backend
    if named and "count" not in named.questions and request.saving:
        # Whoever names a search for saved evidence has asked for its proofs.
        return None
    tried = history.found or history.engines(Phase.REFUSED) or history.searched >= tuning.DIVIDING
    due = tried or (named and "count" in named.questions)
    return do.Divide("it has independent parts") if due else None


def _classifying(request: Request, history: History) -> Action | None:
    assert history.symmetries is not None
    if request.backend:
        due = "count" in request.backend.questions
    else:
        moment = tuning.CLASSIFYING * history.symmetries + tuning.LOADING * (not history.warm)
        due = history.searched >= max(moment, tuning.LEAST_BUDGET * request.saving)
    takes = history.symmetries <= MAX_ORDER or not request.can_list_classes
    return do.Classify("there may be too many classes to list") if due and takes else None


def _is_open(request: Request, history: History) -> bool:
    """Classes that Burnside's lemma will count need no counter of their own."""
    if request.is_plain or request.goal is Goal.ALL:
        return True
    lemma = not history.reduced and (history.symmetries or 0) <= MAX_ORDER
    return not (lemma or request.saving)


def _race(request: Request, history: History) -> Action | None:
    assert history.structure is not None
    backtrack, sweep = history.counter(BACKTRACK), history.counter(SWEEP)
    if not history.structure.cover or backtrack.is_out:
        return _ganak(request, history, math.inf) or _sweep(request, history, math.inf)
    if not history.warm and history.elapsed - history.finding.seconds < tuning.LOADING:
        return None
    if backtrack.forecast is None:
        return _before_backtracking(request, history)
    if _is_dense(history) and not request.is_plain:
        if BACKTRACK in history.searches:
            return None
        why = "its probes run into solutions"
        return _before_backtracking(request, history) or do.TakeOver(why, BACKTRACK)
    needed = _backtracking_needs(request, history)
    if sweep.forecast and needed < tuning.HOPELESS:
        # The sweep's guess is seldom too low.
        is_untried = request.is_plain and not (sweep.attempts or sweep.is_out)
        if is_untried and sweep.size * tuning.STATE / request.cores < needed:
            seconds = needed + tuning.UNDISTURBED
            return do.Count("its guess is the lower", SWEEP, seconds, request.cores)
        if action := _before_backtracking(request, history):
            return action
    others = history.searched + sweep.spent + history.finding.seconds
    spare = tuning.RIVALS * needed - others
    if spare > _sweep_setup(request, history):
        return _ganak(request, history, spare) or _sweep(request, history, spare)
    seconds = max(needed / tuning.RIVALS, tuning.SHORTEST_ATTEMPT)
    count = do.Count("the others have had their share", BACKTRACK, seconds, request.cores)
    return _before_backtracking(request, history) or count


def _before_backtracking(request: Request, history: History) -> Action | None:
    if history.counter(BACKTRACK).forecast is None:
        return do.Plan("its probes tell how long it needs", BACKTRACK)
    matching = tuning.UNDISTURBED + tuning.MATCHING * request.terms
    needed = _backtracking_needs(request, history)
    return establishing(request) if history.symmetries is None and needed > matching else None


def establishing(request: Request) -> Action:
    small = request.terms <= tuning.SYMMETRY_TERMS
    return do.Establish("symmetry may shorten the search", small, tuning.SYMMETRY_SECONDS)


def _backtracking_needs(request: Request, history: History) -> float:
    backtrack = history.counter(BACKTRACK)
    assert backtrack.forecast and backtrack.forecast.seconds is not None
    gain = request.cores * min(history.symmetries or 1, tuning.SYMMETRY_GAIN)
    return max(backtrack.forecast.seconds / gain, 2 * backtrack.spent)


def _is_dense(history: History) -> bool:
    """Whether backtracking's probes have shown many solutions, and close together."""
    _, seconds, solutions = history.counter(BACKTRACK).forecast or (0, None, None)
    if seconds is None or solutions is None:
        return False
    return solutions > max(tuning.FEW_SOLUTIONS, seconds / tuning.DENSE_EACH)


def _sweep_setup(request: Request, history: History) -> float:
    if history.counter(SWEEP).forecast:
        return 0
    return tuning.PLANNING * request.terms + tuning.LOADING * (not history.warm)


def _ganak(request: Request, history: History, spare: float) -> Action | None:
    """Once begun, it is looked at after each of the others' steps."""
    ganak, sweep = history.counter(GANAK), history.counter(SWEEP)
    if not ganak_may_run(request, history):
        return None
    if ganak.attempts:
        others = history.elapsed - ganak.ended
        seconds = tuning.BUDGET_FACTOR * others * (request.cores == 1)
        return do.Count("it may have ended", GANAK, seconds, 1) if others else None
    assert history.structure is not None
    too_many = tuning.WIDE_ORDER if sweep.attempts > 1 else tuning.MOST_STATES
    wide = sweep.is_out or sweep.size > too_many
    suits = history.structure.clausal or (wide and spare > tuning.HOPELESS)
    due = suits and history.searches and history.elapsed >= tuning.UNDISTURBED
    return do.Count("no narrow order is known", GANAK, 0, 1) if due else None


def _sweep(request: Request, history: History, spare: float) -> Action | None:
    sweep, probed = history.counter(SWEEP), history.counter(BACKTRACK).forecast
    estimate = probed.solutions if probed and probed.solutions else sweep.estimate
    if (
        sweep.is_out
        or sweep.size > tuning.MOST_STATES
        or not (request.is_plain or fits(request, estimate or 0))
    ):
        return None
    if sweep.forecast is None:
        moment = max(_sweep_setup(request, history), tuning.UNDISTURBED)
        listed = history.searches and history.elapsed - history.finding.seconds >= moment
        due = listed or _is_dense(history)
        return do.Plan("a listing is not over in a moment", SWEEP) if due else None
    clausal = history.structure and history.structure.clausal
    crowded = clausal and history.counter(GANAK).attempts and sweep.size > tuning.NARROW_ORDER
    cores = max(1, request.cores - bool(crowded))
    # The listing's pool goes on meanwhile, and takes half of the cores.
    seconds = max(min(request.cores, 2) * history.searched, tuning.SHORTEST_ATTEMPT)
    if estimate is None:
        if sweep.attempts:
            return do.Estimate("the first attempt failed", SWEEP)
        return do.Count("it gets as long as the listing has had", SWEEP, min(seconds, spare), cores)
    listing = tuning.listing_seconds(estimate, request.variables)
    at_once = sweep.attempts <= 1 and listing >= tuning.AT_ONCE * seconds * sweep.attempts
    if not at_once and history.searched < tuning.AGAIN * max(sweep.began, tuning.SHORTEST_ATTEMPT):
        return None
    if listing <= tuning.HOPELESS:
        why = "it gets as long as the listing must take"
        return do.Count(why, SWEEP, min(max(seconds, listing), spare), cores)
    ganak = ganak_may_run(request, history)
    if ganak and not history.counter(GANAK).attempts and sweep.size > tuning.WIDE_ORDER:
        return do.Count("no narrow order is known", GANAK, 0, 1)
    is_last = spare > tuning.HOPELESS and not ganak
    return do.Count("listing so many is hopeless", SWEEP, None if is_last else spare, cores)

"""Confirming a count, and finishing a listing once its length is known.

A proof is the stronger evidence, so a listing goes first where it is short, or where there is no
solution. Otherwise comes the *recount*, in an order from the engine that counted or listed. Where
that is slow or fails, a listing may still fit the budget. A count by an engine with no order to
offer is first put to the sweep.
"""

import math

from ferz.search import actions as do
from ferz.search.actions import Action
from ferz.search.policy import tuning
from ferz.search.policy.counting import fits, may_take_over
from ferz.search.situation import Goal, History, Phase, Request
from ferz.solvers.engines import BACKTRACK, PARITY, SWEEP


def once_counted(request: Request, history: History) -> Action | None:
    """None if it is the turn of the finder or the listing. A reduction has no engine."""
    count, engine = history.count, next(iter(history.counted), None)
    assert count is not None
    if request.goal in (Goal.ALL, Goal.SOME) or (request.up_to_symmetry and engine):
        return _listing_the_rest(request, history, count)
    if not request.confirm or request.under_test or engine is PARITY:
        return do.Finish("the count will do", engine)
    if _proof_goes_first(request, history, count) and not (history.grounded and count):
        return None
    if history.grounded or engine is None:
        return do.Finish("there is no more to confirm", engine)
    listing = _listing_may_confirm(request, history, count)
    if action := recounting(request, history) or second_opinion(request, history):
        waited = history.recounting.seconds - tuning.BUDGET_FACTOR * _counting_took(history)
        lists = listing and waited > tuning.UNDISTURBED + history.searched - _began(history)
        return None if lists else action
    if listing:
        return None
    return do.Finish("nothing can confirm it in time", engine, *history.counted[1:2])


def is_short(request: Request, count: int) -> bool:
    """Whether a listing with its proof is likely to take about as long as a recount."""
    return request.prefers_proof and (
        not count or (count <= tuning.FEW_SOLUTIONS and request.terms <= tuning.FEW_TERMS)
    )


def recounting(request: Request, history: History) -> Action | None:
    """Start the recount, or wait for it."""
    listed = history.engines(Phase.EXHAUSTED) + history.engines(Phase.DONE)
    guides = [each for each in (*history.counted, *listed) if each.recounted]
    if not guides or not _may_recount(request, history):
        return None
    searched = _counting_took(history) + sum(history.searches[e].seconds for e in listed)
    budget = math.inf if request.confirm == "require" else tuning.recount_budget(searched)
    # One that began beside the search did not know how long that would take.
    if history.recounting.ended and budget < 2 * history.recounting.budget:
        return None
    return do.Recount("it is independent of the engines", guides[0], budget, request.cores)


def beside_a_listing(request: Request, history: History) -> Action | None:
    search = history.searches.get(BACKTRACK)
    if request.goal is not Goal.ALL or request.cores == 1 or not _may_recount(request, history):
        return None
    if search and not history.recounting.budget and not is_short(request, history.found):
        budget = tuning.recount_budget(search.seconds)
        return do.Recount(
            "a listing keeps only one core busy", BACKTRACK, budget, request.cores, waits=False
        )
    return None


def second_opinion(request: Request, history: History) -> Action | None:
    """Where no proof has confirmed a search, and no engine has an order for a recount."""
    sweep, is_a_count = history.counter(SWEEP), request.counted_variables or not history.found
    if request.goal is Goal.BEST or request.under_test or request.lists_only or not is_a_count:
        return None
    if any(each.recounted for each in (*history.counted, *history.searches)):
        return None
    if history.overdue or sweep.is_out or sweep.size > tuning.MOST_STATES or sweep.confirming:
        return None
    why = "nothing has confirmed the answer"
    if sweep.forecast is None:
        return do.Plan(why, SWEEP)
    seconds = max(history.searched, _counting_took(history), tuning.LEAST_BUDGET)
    if sweep.attempts and sweep.seconds > seconds / 2:
        return None
    return do.Count(why, SWEEP, seconds, request.cores, confirming=True)


def _may_recount(request: Request, history: History) -> bool:
    """Saved classes need more than the number of all solutions, and `prove` promises a proof."""
    unfit = (
        request.under_test
        or request.goal is Goal.PROOF
        or (request.saving and request.up_to_symmetry)
    )
    wanted = request.confirm and not (history.grounded or history.overdue)
    return bool(wanted and not unfit and not history.recounting.refused)


def _counting_took(history: History) -> float:
    return sum(history.counter(each).seconds for each in history.counted[:1])


def _began(history: History) -> float:
    """How long the listing had run when the count came."""
    return sum(history.counter(each).began for each in history.counted[:1])


def _proof_goes_first(request: Request, history: History, count: int) -> bool:
    listed = history.searched - _began(history)
    if not request.prefers_proof:
        return False
    if not count or (
        request.saving and tuning.listing_seconds(count, request.variables) < tuning.LEAST_BUDGET
    ):
        return listed < tuning.budget_for(_counting_took(history))
    return is_short(request, count) and listed < tuning.PROOF_FIRST


def _listing_the_rest(request: Request, history: History, count: int) -> Action | None:
    engine = history.counted[0]
    if engine in history.searches or not (engine is PARITY or may_take_over(request, history)):
        return None
    if engine is SWEEP:
        own = tuning.listing_seconds(count, request.variables)
        own += tuning.RANKING * _counting_took(history)
        own = tuning.budget_for(own) if request.confirm and is_short(request, count) else own
        room = fits(request, count) and history.counter(SWEEP).has_memory_to_list
        if not room or _listing_needs(history, count) <= own:
            return None
    if engine is not PARITY and request.confirm and _proof_goes_first(request, history, count):
        return None
    return do.TakeOver("it can list the rest sooner", engine)


def _listing_may_confirm(request: Request, history: History, count: int) -> bool:
    budget = (
        math.inf if request.confirm == "require" else tuning.budget_for(_counting_took(history))
    )
    listing = tuning.listing_seconds(count, request.variables)
    # A proof that is required is sought at any cost, but only once the recount has failed.
    if listing > (min(budget, tuning.LEAST_BUDGET) if recounting(request, history) else budget):
        return False
    spare = _began(history) + budget - history.searched
    too_slow = _listing_needs(history, count) >= tuning.PLAINLY_TOO_SLOW * spare
    return spare > 0 and not (too_slow and history.searched >= tuning.JUDGED_AFTER * budget)


def _listing_needs(history: History, count: int) -> float:
    """The seconds to its end, at its pace so far."""
    return history.searched * min(count - history.found, 1e300) / max(history.found, 1)

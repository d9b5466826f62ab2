"""Made-up time, under which tiny models go through every hand-over between engines."""

from itertools import count

import ferz
from ferz.search import counters, driver, optimum, policy, work
from ferz.search.policy import cubes, tuning
from ferz.solvers import sat_session
from ferz.solvers.engines import BRANCHING, HIGHS, SAT


def speed_up(patch, tick):
    """Each look at the clock finds it `tick` seconds later. Deadlines keep the real time."""
    ticks = count()
    for module in (counters, driver, optimum, work):
        patch.setattr(module, "monotonic", lambda: next(ticks) * tick)
    for module in (driver, optimum):
        patch.setattr(module, "seconds_loading", lambda: 0)


def make_sat_pause(patch):
    """A slice this short is left to a child, and SAT pauses while that starts."""
    patch.setattr(sat_session, "IMPATIENT_SLICE", 1)


def only_routes(patch, *engines):
    """Just these may rule out a better solution, whether or not they suit the model."""
    patch.setattr(policy.optimum, "_suited", lambda *given: list(engines))


def fail_attempts(patch, *errors):
    """The sweep's next attempts end in these errors, if they have a limit."""
    from ferz.solvers.sweep import engine

    honest, left = engine.count, list(errors)

    def counted(task, report, progress, warn):
        if left and not warn:
            raise left.pop(0)("made up")
        return honest(task, report, progress, warn)

    patch.setattr(engine, "count", counted)


def recorded(patch):
    """The list that the policy's actions go on, with each run of like ones as one."""
    actions, plain = [], policy.next_action

    def next_action(request, history):
        action = plain(request, history)
        if [name := str(action).partition(":")[0]] != actions[-1:]:
            actions.append(name)
        return action

    patch.setattr(policy, "next_action", next_action)
    return actions


def at_random(patch, random):
    """Some pace, and some mishaps."""
    speed_up(patch, random.choice([0.001, 0.02, 0.1, 0.5, 5, 1000]))
    mishaps = [ferz.TimeLimitError, ferz.MemoryLimitError]
    fail_attempts(patch, *random.choices(mishaps, k=random.choice([0, 0, 1, 2])))
    patch.setattr(tuning, "RANKING", random.choice([tuning.RANKING, 0]))
    patch.setattr(tuning, "FEW_SOLUTIONS", random.choice([tuning.FEW_SOLUTIONS, 0]))
    patch.setattr(tuning, "LEAST_COVERED", random.choice([tuning.LEAST_COVERED, -1]))
    patch.setattr(cubes, "wants_pool", lambda *given: False)
    if random.random() < 0.5:
        only_routes(patch, *random.sample([BRANCHING, HIGHS, SAT], random.randint(1, 2)))
        # SAT's first try would leave those routes nothing to do.
        patch.setattr(policy.optimum, "_by_clauses", lambda *given: None)
    if random.random() < 0.3:
        make_sat_pause(patch)

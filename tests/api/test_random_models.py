"""Whole solution sets of random nested models, against brute force."""

import os
from contextlib import suppress
from random import Random

import numpy as np
import pytest

import ferz
from ferz.encodings.registry import FAMILIES
from ferz.lowering import lower
from ferz.solvers.sat_solvers import SAT_SOLVERS
from tests import clocks
from tests.large_models import SCALES, LargeModel
from tests.oracles import all_solutions, assignments, brute_force
from tests.random_models import NoValue, RandomModel

MODELS = int(os.environ.get("FERZ_RANDOM_MODELS", "30"))
SEED = int(os.environ.get("FERZ_RANDOM_SEED", "0"))
# A long run is shared between two processes.
PARTS = 2 if MODELS >= 130 else 1
COUNTERS = ["sweep", "sweep", "backtrack", "backtrack", "ganak"]


def objective_values(twin):
    for values in assignments(twin.model):
        if twin.holds(**values):
            with suppress(NoValue, ZeroDivisionError):
                yield twin.objective.value(values)


def check(twin, ways):
    """Each way is some options, and whether they may refuse the model as too large."""
    random, model, expected = twin.random, twin.model, brute_force(twin.model, twin.holds)
    over = random.choice(sorted(model.variables))
    sizes = {name: np.size(model[name]) for name in model.variables}
    first = sum(sizes[name] for name in list(sizes)[: list(sizes).index(over)])
    projected = {each[first : first + sizes[over]] for each in expected}
    aimed, best = model.copy(), random.choice([min, max])
    (aimed.minimize if best is min else aimed.maximize)(twin.objective.expression)
    optimum = best(objective_values(twin), default=None)
    for options, may_refuse in ways:
        with suppress(*[ferz.TooLargeError] * may_refuse):
            assert all_solutions(model, **options) == expected, options
            assert ferz.count(model, over=over, **options).count == len(projected), options
            solved = ferz.solve(aimed, **options)
            assert solved.objective == optimum, options
            assert solved.status == ("infeasible" if optimum is None else "optimal")
    counter = {"backend": random.choice(COUNTERS), "confirm": False, "workers": 1}
    with suppress(ferz.UnsupportedError, ferz.TooLargeError):
        assert ferz.count(model, **counter).count == len(expected), counter
        assert ferz.count(model, over=over, **counter).count == len(projected), counter


def cpsat(random):
    """CP-SAT's answers are held against brute force alone; those of SAT need their proof too."""
    return {"backend": "cpsat", "confirm": False, "workers": random.randint(1, 2)}


def sat(random):
    """A unary encoding, asked for by name, is refused on a helper with a huge range."""
    encodings = {family: random.choice(sorted(names)) for family, names in FAMILIES.items()}
    varied = {
        "solver": random.choice(sorted(SAT_SOLVERS)),
        "encodings": dict(random.sample(sorted(encodings.items()), random.randint(2, 8))),
        "seed": random.randint(0, 2),
    }
    options = random.choice([{}, varied, varied])
    return options | {"backend": "sat", "confirm": "require"}, bool(options)


def large_model(random):
    """One that is within the limit on numbers, the products that lowering brings included."""
    scale = random.choice(SCALES)
    while True:
        with suppress(ferz.TooLargeError):
            aimed = (twin := LargeModel(random, scale)).model.copy()
            aimed.minimize(twin.objective.expression)
            lower(aimed.statement())
            return twin


@pytest.mark.parametrize("part", range(PARTS))
def test_every_engine_finds_exactly_the_solutions(part):
    for seed in range(SEED + part, SEED + MODELS, PARTS):
        print("seed", seed)
        random = Random(seed)
        check(RandomModel(random), [(cpsat(random), False), sat(random)])


@pytest.mark.parametrize("part", range(PARTS))
def test_every_engine_is_right_on_large_numbers(part):
    for seed in range(SEED + part, SEED + MODELS, PARTS):
        print("seed", seed)
        twin = large_model(random := Random(seed))
        usual = {"backend": random.choice(["auto", "sat"])}
        check(twin, [(cpsat(random), True), (usual, False)])


@pytest.mark.parametrize("part", range(PARTS))
def test_auto_is_right_whatever_the_clock_says(part):
    met = set()
    # It takes about so many to meet every route.
    for seed in range(SEED + part, SEED + max(MODELS, 50), PARTS):
        print("seed", seed)
        with pytest.MonkeyPatch.context() as patch:
            clocks.at_random(patch, random := Random(seed))
            actions, twin = clocks.recorded(patch), RandomModel(random)
            options = {"confirm": random.random() < 0.5, "workers": 2}
            check(twin, [(options, False)])
            satisfiable = bool(brute_force(twin.model, twin.holds))
            assert (ferz.solve(twin.model, **options).solution is not None) == satisfiable
        met.update(actions)
    if SEED:
        # Other seeds may miss a rare route.
        return
    assert met >= {"Search (sat)", "Search (cpsat)", "Estimate (sweep)", "TakeOver (sweep)"}
    assert met >= {"Divide", "Count (backtrack)", "TakeOver (backtrack)", "Count (ganak)"}
    assert met >= {"Recount (sweep)", "Recount (backtrack)"}
    assert met >= {"Bound (branching)", "Bound (sat)", "Bound (highs)"}

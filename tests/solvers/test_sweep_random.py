"""The sweep against brute force, on random nested models and on random tours."""

import os
import random
from collections import Counter
from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest

import ferz
from ferz.core.deadline import NEVER
from ferz.core.errors import UnsupportedError
from ferz.lowering import lower
from ferz.solvers import sweep
from ferz.solvers.sweep import layers, layout, reordering
from ferz.solvers.sweep.order import Incidence
from ferz.solvers.sweep.steps import compile_steps
from tests.oracles import assignments, brute_force, flat, is_one_cycle
from tests.random_models import GRAPHS, NoValue, RandomModel

MODELS = int(os.environ.get("FERZ_RANDOM_MODELS", "50"))


def planned(model, over=None):
    form = lower(model.statement())
    return sweep.plan(form, np.arange(form.declared) if over is None else over)


def listed(plan, resources):
    return sorted(tuple(row) for batch in sweep.listing(plan, resources) for row in batch.tolist())


def sampled(*given, **more):
    return sweep.sample(*given, **more)[0]


def shuffled(plan, seed):
    """The plan with its variables in any order, as a reordering might leave them."""
    variables = np.random.default_rng(seed).permutation(np.concatenate(plan.order.steps))
    graph = Incidence(plan.system)
    order = reordering._cut(variables, graph.bits_by_variable(variables), graph.choices[variables])
    program = compile_steps(plan.system, order.steps, NEVER)
    return replace(plan, order=order, program=program, states=np.exp2(order.bits))


def check_solutions(twin, expected):
    plan, resources = planned(twin.model), sweep.Resources()
    assert listed(shuffled(plan, 0), resources) == expected
    assert sweep.count(plan, resources) == len(expected)
    assert listed(plan, resources) == expected
    drawn = sampled(plan, resources, 3, seed=0).tolist()
    assert len(drawn) == 3 * bool(expected)
    assert set(map(tuple, drawn)) <= set(expected)


def check_costs(twin, expected):
    aimed, costs, solutions = twin.model.copy(), Counter(), set(expected)
    aimed.minimize(twin.objective.expression)
    for values in assignments(twin.model):
        try:
            if flat(values) in solutions:
                costs[twin.objective.value(values)] += 1
        except (NoValue, ZeroDivisionError):
            continue
    assert sweep.distribution(planned(aimed), sweep.Resources()) == costs


def check_projection(twin, expected):
    columns = len(flat(next(assignments(twin.model))))
    over = np.delete(np.arange(columns), twin.random.randrange(columns))
    shadows = {tuple(each[at] for at in over) for each in expected}
    assert sweep.count(planned(twin.model, over), sweep.Resources()) == len(shadows)


@pytest.fixture(params=[0, 59])
def wasted_bits(request, monkeypatch):
    """With most of the first word taken, even a small model's state spills into a second."""
    start = layout.Space.__init__

    def crowded(space):
        start(space)
        space.take(request.param)

    monkeypatch.setattr(layout.Space, "__init__", crowded)
    return request.param


def test_random_models_get_exactly_their_solutions_or_a_refusal(wasted_bits):
    answered = Counter()
    for seed in range(wasted_bits * MODELS, (wasted_bits + 1) * MODELS):
        twin = RandomModel(random.Random(seed))
        expected = brute_force(twin.model, twin.holds)
        for check in (check_solutions, check_costs, check_projection):
            try:
                check(twin, expected)
                answered[check] += 1
            except UnsupportedError:
                continue
            except AssertionError as failure:
                failure.add_note(f"the seed is {seed}")
                raise
    assert answered[check_solutions] > 0.98 * MODELS
    assert answered[check_costs] > 0.98 * MODELS
    assert answered[check_projection] > 0.3 * MODELS


def random_tour(draw, variables):
    """A graph, and for each edge a column of `[*x, *~x, True]`, so that literals repeat."""
    nodes = draw.randint(3, 6)
    graph = nx.cycle_graph(nodes, draw.choice(GRAPHS))
    for _ in range(draw.randint(2, 7)):
        graph.add_edge(*draw.sample(range(nodes), 2))
    columns = draw.sample(range(2 * variables), len(graph.edges))
    for _ in range(draw.randint(0, 2)):
        columns[draw.randrange(len(columns))] = draw.choice([2 * variables, draw.choice(columns)])
    return graph, columns


@pytest.mark.usefixtures("wasted_bits")
def test_tours_that_share_and_repeat_literals():
    variables, satisfiable = 8, 0
    for seed in range(MODELS // 4):
        draw, model = random.Random(seed), ferz.Model()
        x = model.bool_var("x", shape=variables)
        literals = ferz.array([*x, *~x, True])
        tours = [random_tour(draw, variables) for _ in range(draw.choice([1, 1, 2]))]
        expected = list(product((0, 1), repeat=variables))
        for graph, columns in tours:
            model.add(ferz.hamiltonian_cycle(graph, literals[columns]))
            truths = {
                each: np.array([*each, *np.subtract(1, each), 1])[columns] for each in expected
            }
            right_size = (each for each in expected if truths[each].sum() == len(graph))
            expected = [each for each in right_size if is_one_cycle(graph, truths[each])]
        for plan in (planned(model), shuffled(planned(model), seed)):
            assert listed(plan, sweep.Resources()) == expected, seed
        satisfiable += bool(expected)
    assert satisfiable > MODELS // 20


@pytest.mark.parametrize("workers", [1, 3])
def test_many_shards_runs_and_turns_change_nothing(monkeypatch, workers):
    plan, resources = planned(ferz.models.knight(6, 6)), sweep.Resources()
    expected, drawn = listed(plan, resources), sampled(plan, resources, 20, seed=1)
    for name, value in {"SHARD": 64, "RUN": 50, "ROOMY_POOL": 1, "PARENTS_A_THREAD": 8}.items():
        monkeypatch.setattr(layers, name, value)
    resources = replace(resources, workers=workers)
    assert sweep.count(plan, resources) == len(set(expected)) == 9862
    assert listed(plan, resources) == expected
    assert (sampled(plan, resources, 20, seed=1) == drawn).all()

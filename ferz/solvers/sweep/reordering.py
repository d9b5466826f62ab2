"""A better order for a large sweep, found by moving single variables and cutting steps afresh.

A unit's variables need not be close in a good order: a knight's cell has moves both ways along the
board. Splitting units opens fewer rules at once, but is worth the search only for a large sweep.
"""

from itertools import cycle, islice

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.ragged import Floats, Ints, Ragged, ints
from ferz.solvers.sweep.annealing import anneal
from ferz.solvers.sweep.order import Incidence, Order

# A round of annealing sifts each variable this often, cooling from one of the heats to the last.
SIFTS, HEATS, COLD = 100, (0.03, 0.06, 0.1), 0.001
MOST_ROUNDS = 60
# No call of the kernel takes much more than this many operations, so that the clock is read often.
WORK_A_CALL = 1 << 25
# A longer rule is open for most of any order, and is slow to price.
LONGEST = 40
# A step costs its parents this much each, and as much again for each child that they are guessed
# to have. Of the assignments to a step's variables, this power are taken to be children.
PARENT_COST, FERTILE = 2.0, 0.7
MOST_IN_A_STEP, MOST_CHOICES = 8, 64


def warm_up() -> None:
    nothing = ints([0, 0]), ints([])
    anneal(ints([0]), np.ones(2), nothing, nothing, np.ones(0), np.ones(0), np.ones((0, 2)))


def reordered(
    graph: Incidence, order: Order, done: int, work: int, deadline: Deadline
) -> Order | None:
    """The best order found in about `work` operations, or None.

    It must be guessed to make under half as many states as the steps after `done` still would.
    """
    start = ints([variable for step in order.steps for variable in step])
    rules_of = Ragged.of_lists(
        [[rule for rule in rules if graph.rules.sizes[rule] <= LONGEST] for rules in graph.rules_of]
    )
    sift = len(start) + (graph.rules.sizes[rules_of.items] ** 2).sum() / len(start)
    rounds = min(MOST_ROUNDS, int(work / (sift * SIFTS * len(start))))
    random, found = np.random.default_rng(work), [start]
    lists = (rules_of.starts, rules_of.items), (graph.rules.starts, graph.rules.items)
    growth, at_start = np.exp2(graph.gains), _states(graph, rules_of, start)
    for heat in islice(cycle(HEATS), rounds):
        variables, states = start.copy(), at_start.copy()
        heats = np.geomspace(heat, COLD, SIFTS * len(start))
        for part in np.array_split(heats, 1 + len(heats) * sift // WORK_A_CALL):
            deadline.check()
            draws = random.random((len(part), 2))
            anneal(variables, states, *lists, growth, part, draws)
        found.append(variables)
    bits = [graph.bits_by_variable(each) for each in found]
    costs = [np.logaddexp2.reduce(each) for each in bits]
    best = int(np.argmin(costs))
    if costs[best] > np.logaddexp2.reduce(bits[0][sum(map(len, order.steps[:done])) :]) - 1:
        return None
    return _cut(found[best], bits[best], graph.choices[found[best]])


def _states(graph: Incidence, rules_of: Ragged, variables: Ints) -> Floats:
    """The guess of the priced rules, before the first variable and after each."""
    bits, terms, rules = [0.0], graph.rules.starts.tolist(), rules_of.tolist()
    for variable in variables.tolist():
        bits.append(bits[-1] + sum(graph.gains[terms[rule]] for rule in rules[variable]))
        for rule in rules[variable]:
            terms[rule] += 1
    # Past this a float would overflow, and no sweep comes near it.
    return np.exp2(np.minimum(bits, 1000))


def _cut(variables: Ints, bits: Floats, choices: Floats) -> Order:
    """The cheapest steps: short ones make many layers, and long ones many children."""
    states, chosen = np.exp2([0, *bits]).tolist(), [0.0, *choices.cumsum().tolist()]
    # For each number of variables: the least cost of assigning them, and where the last step began.
    best = [(0.0, 0)]
    for end in range(1, len(states)):
        options = []
        for first in range(max(0, end - MOST_IN_A_STEP), end):
            if (ways := 2 ** (chosen[end] - chosen[first])) <= MOST_CHOICES or first == end - 1:
                children = max(states[first] * ways**FERTILE, states[end])
                options.append((best[first][0] + PARENT_COST * states[first] + children, first))
        best.append(min(options))
    ends = [len(variables)]
    while first := best[ends[0]][1]:
        ends.insert(0, first)
    return Order([step.tolist() for step in np.split(variables, ends[:-1])], bits[ints(ends) - 1])

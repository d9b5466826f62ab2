"""Kernels that improve an order of variables by simulated annealing.

An order costs the sum, over its prefixes, of the states guessed after each. The guess is a product
over rules: `growth[rules.starts[rule] + done]` is the factor by which it changes when one more of
that rule's variables is assigned after `done` of them. A *sift* lifts one variable out, prices
every place where it could go, and draws one, the cheaper the likelier.
"""

import numpy as np

from ferz.core.kernels import inner, kernel
from ferz.core.ragged import Floats, Ints

# The starts and the items of a ragged array.
Lists = tuple[Ints, Ints]


@inner
def _factors(
    variable: int, place: Ints, rules_of: Lists, scopes: Lists, growth: Floats, factor: Floats
) -> None:
    """What assigning the variable does to the guess, after each number of the others."""
    factor[:] = 1.0
    for rule in rules_of[1][rules_of[0][variable] : rules_of[0][variable + 1]]:
        first = scopes[0][rule]
        scope = scopes[1][first : scopes[0][rule + 1]]
        factor[0] *= growth[first]
        for other in scope:
            if other != variable:
                done = 0
                for each in scope:
                    done += each != variable and place[each] < place[other]
                after = place[other] + (place[other] < place[variable])
                factor[after] *= growth[first + done + 1] / growth[first + done]
    for at in range(1, len(factor)):
        factor[at] *= factor[at - 1]


@kernel
def anneal(
    order: Ints,
    states: Floats,
    rules_of: Lists,
    scopes: Lists,
    growth: Floats,
    heats: Floats,
    draws: Floats,
) -> None:
    """Sift once at each heat. `states[k]` is the guess after `k` variables, and is kept up."""
    count = len(order)
    place, factor, costs = np.zeros(len(rules_of[0]), np.int64), np.empty(count), np.empty(count)
    for at in range(count):
        place[order[at]] = at
    for sift, heat in enumerate(heats):
        old = int(draws[sift, 0] * count)
        variable = order[old]
        _factors(variable, place, rules_of, scopes, growth, factor)
        for at in range(old, count - 1):
            order[at], states[at + 1] = order[at + 1], states[at + 2] / factor[at + 1]
        before = after = 0.0
        for at in range(count):
            before += states[at]
            costs[at] = before
        for at in range(count - 1, -1, -1):
            after += states[at] * factor[at]
            costs[at] += after
        new = _drawn(costs, heat, draws[sift, 1])
        for at in range(count - 1, new - 1, -1):
            order[at], states[at + 1] = order[at - 1], states[at] * factor[at]
        order[new] = variable
        for at in range(min(old, new), max(old, new) + 1):
            place[order[at]] = at


@inner
def _drawn(costs: Floats, heat: float, draw: float) -> int:
    """A position, e times less likely for each share `heat` that it costs over the least."""
    least, total = costs[0], 0.0
    for cost in costs:
        least = min(least, cost)
    for at in range(len(costs)):
        excess = (costs[at] / least - 1) / heat
        if excess < 10:
            total += np.exp(-excess)
        costs[at] = total
    drawn = 0
    while costs[drawn] <= draw * total and costs[drawn] < total:
        drawn += 1
    return drawn

"""The order of the sweep: which variables each step assigns.

The order is one of *units*. A unit is the Booleans of an exactly-one or of a node, which can be
chosen together in few ways, or else one variable. Its step assigns those that are still open.

No one heuristic suits all models, so several orders are drawn up and the cheapest is kept: the
order as declared, straight sweeps across a spectral drawing, and greedy ones.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.ragged import Floats, Ints, Ragged, fold, ints, owners_of
from ferz.solvers.sweep.layout import MAX_BITS, too_wide
from ferz.solvers.sweep.rules import Domains, Flag, Node, System

# The most variables in a step, which keep its moves to about 64.
MOST_OF_ONE, MOST_OF_TWO = 63, 10
# The drawing takes cubic time.
MOST_DRAWN = 600
DIRECTIONS = 24
# A rule with more variables than this, or a variable in more rules, says little about what is near.
CROWD = 200


class Order(NamedTuple):
    """The variables of each step, and a guess at the logarithm of the number of states after it."""

    steps: list[list[int]]
    bits: Floats


def choose_order(graph: "Incidence", deadline: Deadline) -> Order:
    declared = np.arange(len(graph.units))
    orders = [declared, declared[::-1], *_straight_orders(graph, deadline)]
    best = min(orders, key=graph.cost)
    greedy = [_greedy_order(graph, best, oldest, deadline) for oldest in (False, True)]
    best = min([best, *greedy, *(each[::-1] for each in greedy)], key=graph.cost)

    steps, bits, assigned = [], [], set[int]()
    for unit, after in zip(best.tolist(), graph.bits(best).tolist(), strict=True):
        variables = [each for each in graph.units[unit] if each not in assigned]
        assigned.update(variables)
        for first in range(0, len(variables), graph.most[unit]):
            steps.append(variables[first : first + graph.most[unit]])
            bits.append(after)
    return Order(steps, np.array(bits))


class Incidence:
    """How units, variables and rules meet."""

    def __init__(self, system: System) -> None:
        domains = system.domains
        self.scopes = [rule.variables for rule in system.rules]
        self.profiles = [rule.profile(domains) for rule in system.rules]
        self.rules_of: list[list[int]] = [[] for _ in domains]
        for at, scope in enumerate(self.scopes):
            for variable in scope:
                self.rules_of[variable].append(at)
        # A variable's rules are open just before its step or just after.
        if max(map(len, self.rules_of)) > 2 * MAX_BITS:
            raise too_wide()

        units = []
        for rule in system.rules:
            if isinstance(rule, Node):
                units.append((self._switches(rule, domains), MOST_OF_TWO))
            elif isinstance(rule, Flag) and rule.needed and rule.exclusive:
                units.append((self._switches(rule, domains), MOST_OF_ONE))
        units = [unit for unit in units if unit[0]]
        grouped = {variable for unit, _ in units for variable in unit}
        for variable, values in enumerate(domains):
            matters = variable == 0 or self.rules_of[variable] or values.bit_count() > 1
            if matters and variable not in grouped:
                units.append(([variable], 1))
        units.sort(key=lambda unit: max(unit[0]))
        self.units, self.most = [unit for unit, _ in units], [most for _, most in units]

        units_of, rules = Ragged.of_lists(self.units), Ragged.of_lists(self.scopes)
        self.units_of = Ragged.grouped(owners_of(units_of.starts), units_of.items, len(domains))
        self.rules, self.rule_of_term = rules, owners_of(rules.starts)
        self.gains = np.array([b - a for each in self.profiles for a, b in pairwise(each)])
        self._lasting = np.array([each[-1] > 0 for each in self.profiles], bool)
        self.choices = np.log2([max(1, each.bit_count()) for each in domains])

    def _switches(self, rule: Flag | Node, domains: Domains) -> list[int]:
        """The rule's variables of two values at most, of which at most one fails its test."""
        return [
            variable
            for variable, values in dict(rule.tests).items()
            if domains[variable].bit_count() <= 2
            and (domains[variable] & ~values).bit_count() <= 1
            and len(self.rules_of[variable]) <= CROWD
        ]

    def bits(self, order: Ints) -> Floats:
        """After each unit of an order."""
        steps = fold(np.minimum, order.argsort()[self.units_of.items], self.units_of.starts)
        return self._bits(steps, len(order))

    def bits_by_variable(self, variables: Ints) -> Floats:
        steps = np.zeros(len(self.rules_of), np.int64)
        steps[variables] = np.arange(len(variables))
        return self._bits(steps, len(variables))

    def _bits(self, steps: Ints, count: int) -> Floats:
        """A state holds no more than its open rules do, nor than the variables they have seen."""
        rules = self.rules
        in_turn = np.sort(self.rule_of_term * count + steps[rules.items]) % count
        held = np.bincount(in_turn, self.gains, count).cumsum()
        ends = np.where(self._lasting, count, in_turn[rules.starts[1:] - 1])
        needed_until = steps.copy()
        np.maximum.at(needed_until, rules.items, ends[self.rule_of_term])
        seen = np.bincount(steps, self.choices, count + 1)
        seen -= np.bincount(needed_until, self.choices, count + 1)
        bits: Floats = np.minimum(held, seen.cumsum()[:-1])
        return bits

    def cost(self, order: Ints) -> float:
        return float(np.logaddexp2.reduce(self.bits(order)))

    @cached_property
    def near(self) -> list[set[int]]:
        """For each rule, the units that share a variable with it. Long rules have none."""
        units_of = self.units_of.tolist()
        return [
            {unit for variable in scope for unit in units_of[variable]}
            if len(scope) <= CROWD
            else set()
            for scope in self.scopes
        ]


def _straight_orders(graph: Incidence, deadline: Deadline) -> Iterator[Ints]:
    """Draw each connected part in the plane, and sweep across the drawing in many directions."""
    count = len(graph.units)
    if count > MOST_DRAWN:
        return
    links = np.zeros((count, count))
    for near in filter(None, graph.near):
        units = ints([*near])
        links[units[:, None], units] += 1 / len(units) ** 2
    points, parts = np.zeros((count, 2)), np.full(count, -1)
    for unit in range(count):
        if parts[unit] < 0:
            deadline.check()
            part = _connected_part(links, unit)
            parts[part] = unit
            if len(part) > 2:
                within = links[part[:, None], part]
                points[part] = np.linalg.eigh(np.diag(within.sum(axis=1)) - within)[1][:, 1:3]
    for angle in np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS:
        deadline.check()
        # The slight turn settles ties, so that a row is swept from one end.
        yield np.lexsort([points @ [np.cos(angle + 0.02), np.sin(angle + 0.02)], parts])


def _connected_part(links: Floats, unit: int) -> Ints:
    reached = np.arange(len(links)) == unit
    newest = reached.copy()
    while newest.any():
        newest = links[newest].any(axis=0) & ~reached
        reached |= newest
    return ints(reached.nonzero()[0])


def _greedy_order(graph: Incidence, guide: Ints, oldest: bool, deadline: Deadline) -> Ints:
    """Always take the unit, next to those taken, that adds least to the state.

    Ties go to the unit met first if `oldest`, and then by the order `guide`.
    """
    ranks, done = guide.argsort().tolist(), [0] * len(graph.scopes)
    units_of = graph.units_of.tolist()
    # For each unit, how many variables it would assign in each rule.
    shares = [Counter(chain.from_iterable(graph.rules_of[v] for v in unit)) for unit in graph.units]
    order: dict[int, None] = {}
    assigned, met, latest = set[int](), dict[int, int](), {}

    def entry(unit: int) -> tuple[float, int, int, int]:
        growth = 0.0
        for rule, share in shares[unit].items():
            # Nothing renews an entry when a long rule moves on, so that would only add noise.
            if share and graph.near[rule]:
                profile = graph.profiles[rule]
                growth += profile[done[rule] + share] - profile[done[rule]]
        age = met.setdefault(unit, len(order) * oldest)
        latest[unit] = round(growth, 6), age, ranks[unit], unit
        return latest[unit]

    for start in guide.tolist():
        queue = [] if start in order else [entry(start)]
        while queue:
            deadline.check()
            unit = (first := heapq.heappop(queue))[-1]
            if unit in order or first is not latest[unit]:
                continue
            order[unit], touched = None, set()
            for variable in set(graph.units[unit]) - assigned:
                assigned.add(variable)
                touched.update(graph.rules_of[variable])
                for rule in graph.rules_of[variable]:
                    done[rule] += 1
                    for other in units_of[variable]:
                        shares[other][rule] -= 1
            for other in set().union(*(graph.near[rule] for rule in touched)):
                if other not in order:
                    heapq.heappush(queue, entry(other))
    return ints([*order])

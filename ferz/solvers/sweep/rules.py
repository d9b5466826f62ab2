"""The four kinds of rule that a sweep can remember, and what each costs to remember.

A set of a variable's values is a bit mask, in which bit 0 is its lower bound. A *test* is a
variable and the set of values for which the test holds. It stands in for a literal, so an integer's
indicators need no variables of their own.

`settled` narrows the domains by what a rule implies at once, and returns what is left of the rule.
`profile` guesses the bits of information that the rule holds once 0, 1, ... of its variables are
assigned.
"""

from dataclasses import dataclass
from functools import cache
from math import log2

import numpy as np

from ferz.core.normal_form import decided
from ferz.core.operations import Op
from ferz.core.ragged import Ints

Test = tuple[int, int]
Domains = list[int]

# What a node's place in the pairing of path ends adds to its degree, fitted on boards.
PAIRING_BITS = 0.3


def members(values: int) -> list[int]:
    found = []
    while values:
        found.append((values & -values).bit_length() - 1)
        values &= values - 1
    return found


def as_set(values: Ints) -> int:
    return sum(1 << each for each in set(values.tolist()))


@dataclass(frozen=True, slots=True, eq=False)
class Flag:
    """Of the tests, one or more hold if `needed`, and no two if `exclusive`."""

    tests: list[Test]
    needed: bool
    exclusive: bool

    @property
    def variables(self) -> list[int]:
        return [*dict(self.tests)]

    def settled(self, domains: Domains) -> "Flag | None":
        tests = [test for test in self.tests if domains[test[0]] & test[1]]
        for at, (variable, values) in enumerate(tests):
            if not domains[variable] & ~values:
                if self.exclusive:
                    for other, barred in tests[:at] + tests[at + 1 :]:
                        domains[other] &= ~barred
                return None
        if len(tests) > 1:
            return Flag(tests, self.needed, self.exclusive)
        if self.needed:
            variable, values = tests[0] if tests else (0, 0)
            domains[variable] &= values
        return None

    def profile(self, domains: Domains) -> list[float]:
        return [0.0, *[1.0] * (len(self.variables) - 1), 0.0]


@dataclass(frozen=True, slots=True, eq=False)
class Sum:
    """Where the guard holds, the constant plus each variable's amount stands in `relation` to 0.

    With no relation it is the tally: it rules nothing out, and solutions are counted by its value.
    """

    amounts: dict[int, Ints]
    constant: int
    relation: Op | None
    guard: Test | None = None

    @property
    def variables(self) -> list[int]:
        guards = [self.guard[0]] if self.guard and self.guard[0] not in self.amounts else []
        return [*self.amounts, *guards]

    def settled(self, domains: Domains) -> "Sum | None":
        guard, amounts, constant = self.guard, {}, self.constant
        if guard and not domains[guard[0]] & guard[1]:
            return None
        if guard and not domains[guard[0]] & ~guard[1]:
            guard = None
        for variable, each in self.amounts.items():
            if domains[variable].bit_count() == 1:
                constant += int(each[domains[variable].bit_length() - 1])
            else:
                amounts[variable] = each
        if not amounts and not guard:
            amounts[0] = np.zeros(1, np.int64)
        if guard or len(amounts) > 1 or self.relation is None:
            return Sum(amounts, constant, self.relation, guard)
        ((variable, each),) = amounts.items()
        domains[variable] &= as_set(
            decided(self.relation, each + constant, each + constant)[0].nonzero()[0]
        )
        return None

    def profile(self, domains: Domains) -> list[float]:
        count = len(self.variables)
        least = sum(int(each.min()) for each in self.amounts.values()) + self.constant
        most = sum(int(each.max()) for each in self.amounts.values()) + self.constant
        choice = sum(log2(domains[each].bit_count()) for each in self.variables) / count
        sums = [(most - least) * done / count for done in range(count + 1)]
        if self.relation is not None:
            slack = min(abs(least), abs(most)) + (self.guard is not None)
            sums = [min(*pair, slack) for pair in zip(sums, sums[::-1], strict=True)]
        return [min(log2(1 + each), choice * done) for done, each in enumerate(sums)]


@dataclass(frozen=True, slots=True, eq=False)
class Tuples:
    """The variables, which are distinct, spell one of the rows, counted from their lower bounds."""

    variables: list[int]
    rows: Ints

    def settled(self, domains: Domains) -> "Tuples | None":
        rows = self.rows
        for at, variable in enumerate(self.variables):
            rows = rows[np.isin(rows[:, at], members(domains[variable]))]
        for at, variable in enumerate(self.variables):
            domains[variable] = as_set(rows[:, at])
        free = [at for at, each in enumerate(self.variables) if domains[each].bit_count() > 1]
        return Tuples([self.variables[at] for at in free], rows[:, free]) if len(free) > 1 else None

    def profile(self, domains: Domains) -> list[float]:
        count = len(self.variables)
        choice = sum(log2(domains[each].bit_count()) for each in self.variables) / count
        return [min(log2(len(self.rows)), choice * done) for done in range(count)] + [0.0]


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """Two edges of this node are chosen, and the chosen edges of its tour form a single cycle.

    An edge is a test and the number of the node at its other end. Nodes are numbered across tours.
    The nodes of a tour may all be `optional`, and then each has two edges or none.
    """

    number: int
    tour: int
    edges: list[tuple[Test, int]]
    optional: bool

    @property
    def tests(self) -> list[Test]:
        return [test for test, _ in self.edges]

    @property
    def variables(self) -> list[int]:
        return [*dict(self.tests)]

    def settled(self, domains: Domains) -> "Node":
        possible = [test for test in self.tests if domains[test[0]] & test[1]]
        if self.optional and not self.certain(domains):
            return self
        if len(possible) < 2:
            domains[0] = 0
        elif len(possible) == 2:
            for variable, values in possible:
                domains[variable] &= values
        return self

    def certain(self, domains: Domains) -> list[Test]:
        return [test for test in self.tests if not domains[test[0]] & ~test[1]]

    def profile(self, domains: Domains) -> list[float]:
        return _node_profile(len(self.variables), max(0, 2 - len(self.certain(domains))))


@cache
def _node_profile(edges: int, wanted: int) -> list[float]:
    degrees = (min(done, wanted, edges - done) + 1 for done in range(1, edges))
    return [0.0, *(log2(each) + PAIRING_BITS for each in degrees), 0.0]


Rule = Flag | Sum | Tuples | Node


@dataclass(frozen=True, slots=True, eq=False)
class System:
    """Variables keep their numbers from the normal form. Those that are not needed have one value.

    Where there is plainly no solution, there are no rules and variable 0 has no value.
    """

    domains: Domains
    rules: list[Rule]

"""Sums that say no more than a degree or an exactly-one already does, and need no place in a state.

A Hamiltonian path has two for each node: they define whether it is an end.
"""

from collections import defaultdict
from itertools import combinations

from ferz.core.normal_form import decided
from ferz.core.ragged import ints
from ferz.solvers.sweep.rules import Domains, Flag, Node, Rule, Sum

# A choice among more Booleans than this has too many cases to try.
MOST_TRIED = 24


def without_implied(rules: list[Rule], domains: Domains) -> list[Rule]:
    choices: dict[int, list[Flag | Node]] = defaultdict(list)
    for rule in rules:
        if (
            (
                (isinstance(rule, Node) and not rule.optional)
                or (isinstance(rule, Flag) and rule.needed and rule.exclusive)
            )
            and len(rule.variables) == len(rule.tests) <= MOST_TRIED
            and all(domains[variable] == 3 and values in (1, 2) for variable, values in rule.tests)
        ):
            for variable in rule.variables:
                choices[variable].append(rule)
    return [
        rule
        for rule in rules
        if not isinstance(rule, Sum)
        or not any(_implies(choice, rule) for choice in choices[rule.variables[0]])
    ]


def _implies(choice: Flag | Node, rule: Sum) -> bool:
    tests, guard = dict(choice.tests), rule.guard
    if rule.relation is None or not tests.keys() >= set(rule.variables):
        return False
    totals = []
    for chosen in combinations(tests, 2 if isinstance(choice, Node) else 1):
        value = {each: int((tests[each] == 2) == (each in chosen)) for each in rule.variables}
        if guard is None or guard[1] >> value[guard[0]] & 1:
            totals.append(rule.constant + sum(at[value[each]] for each, at in rule.amounts.items()))
    return bool(decided(rule.relation, ints(totals), ints(totals))[0].all())

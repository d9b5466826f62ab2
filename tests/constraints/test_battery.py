"""Every registered operation against the plain Python of its own random cases."""

import math
import os
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from operator import inv, itemgetter, not_
from random import Random

import numpy as np
import pytest

import ferz
from ferz.core.deadline import NEVER
from ferz.core.evaluate import row_values
from ferz.core.linear_relaxation import RULES, linear_facts
from ferz.core.operations import OPERATIONS
from ferz.core.ragged import owners_of
from ferz.core.symmetry import Pairs
from ferz.solvers.engines import ENGINES
from ferz.verification.symmetry import Matcher
from tests.oracles import all_solutions, assignments, flat
from tests.random_models import RandomModel, Twin, both, condition, lifted

CASES = int(os.environ.get("FERZ_RANDOM_CASES", "6"))
# A case meets each engine in one of its uses. A long run takes it through all three.
TURNS = 3 if "FERZ_RANDOM_CASES" in os.environ else 1
# Operands are new variables until there are this many assignments.
ASSIGNMENTS = 250
USES = {
    "required": (lambda case, switch: case, lambda holds, switch: holds),
    "negated": (lambda case, switch: ~case, lambda holds, switch: not holds),
    "implied": (lambda case, switch: switch.implies(case), lambda holds, switch: holds >= switch),
}
every_operation = pytest.mark.parametrize("name", sorted(OPERATIONS))


class SingleCase(RandomModel):
    """One case on variables of its own. An integer is compared with one more variable."""

    def __init__(self, name, seed):
        self.name, self.seed, self.picks, self.model = name, seed, Random(seed), ferz.Model()
        self.switch = self.model.bool_var("switch")
        self.booleans, self.integers = [], []
        self.result = self.fresh(-1, 2) if OPERATIONS[name].bounds else None
        self.expression, self.truths = self.drawn(seed)
        self.has_room = lambda: False

    def drawn(self, seed):
        """One seed gives one shape and one set of constants, with other operands each time."""
        self.random = Random(f"{self.name} {seed}")
        twin = self.case(self.name, 0)
        if self.result:
            twin = both(lambda value, result: value == result, twin, self.result)
        expression, value = condition(twin)
        return expression, {flat(each): bool(value(each)) for each in assignments(self.model)}

    def has_room(self):
        return math.prod(each.hi - each.lo + 1 for each in self.model.declarations) < ASSIGNMENTS

    def fresh(self, *bounds):
        name = f"v{len(self.model.declarations)}"
        declare = self.model.int_var if bounds else self.model.bool_var
        return Twin(declare(name, *bounds), itemgetter(name))

    def integer(self, depth):
        if not self.has_room():
            return self.picks.choice(self.integers or [Twin(self.switch, itemgetter("switch"))])
        self.integers.append(self.fresh(*self.picks.choice([(0, 1), (0, 2), (0, 2), (-1, 2)])))
        scale, shift = self.picks.choice([(1, 0)] * 5 + [(1, -1), (-1, 2), (2, 0)])
        return both(lambda value: scale * value + shift, self.integers[-1])

    variable = integer

    def boolean(self, depth):
        if self.has_room():
            self.booleans.append(self.fresh())
            if self.picks.random() < 0.7:
                return self.booleans[-1]
        variable = self.picks.choice(self.booleans or [Twin(self.switch, itemgetter("switch"))])
        constant = Twin(ferz.array(truth := self.picks.random() < 0.5), lambda values: truth)
        return self.picks.choice([variable, lifted(inv, not_, variable)] * 6 + [constant])

    def used(self, use):
        """A model that uses the case in that way, and its solutions."""
        build, holds = USES[use]
        model = self.model.copy()
        model.add(build(self.expression, self.switch))
        return model, sorted(each for each, truth in self.truths.items() if holds(truth, each[0]))


@cache
def cases(name):
    """The first few that write the operation, and that are true for some values but not all."""
    found, trivial = [], []
    for seed in range(50 * CASES):
        case = SingleCase(name, seed)
        if any(block.op == name for block in case.used("required")[0].statement().blocks):
            (found if len(set(case.truths.values())) == 2 else trivial).append(case)
        if len(found) == CASES:
            return found + trivial[: CASES // 3]
    pytest.fail(f"the random cases of {name} seldom write it, or are seldom both true and false")


@every_operation
@pytest.mark.parametrize("turn", range(TURNS))
@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_finds_exactly_the_solutions(name, turn, engine):
    """Ganak only counts, and takes a process each time. Backtracking takes no required cycle."""
    refused, options = 0, {"backend": engine, "confirm": False, "workers": 1}
    lists = "list" in ENGINES[engine].questions
    uses = islice(cycle(USES), turn + list(ENGINES).index(engine), None)
    for case in cases(name)[: None if lists else len(USES)]:
        model, expected = case.used(next(uses))
        try:
            if lists:
                assert all_solutions(model, **options) == expected, str(model)
            else:
                assert ferz.count(model, **options).count == len(expected), str(model)
        except ferz.UnsupportedError as error:
            refused += "takes no cycle" not in str(error)
    assert refused <= CASES // 6


@every_operation
def test_nodes_that_share_a_block_are_kept_apart(name):
    shared = 0
    for case in cases(name)[: CASES if TURNS > 1 else CASES // 2]:
        others = [case.drawn(case.seed + offset) for offset in (0, 1)]
        expressions, truths = zip((case.expression, case.truths), *others, strict=True)
        told, required = case.model.copy(), case.model.copy()
        told.add(told.bool_var("holds", shape=3) == ferz.array(expressions))
        required.add(expressions[:2])
        values = [(each, [truth[each] for truth in truths]) for each in sorted(case.truths)]
        options = {"backend": "sat", "confirm": False, "workers": 1}
        assert all_solutions(told, **options) == [(*each, *holds) for each, holds in values]
        assert all_solutions(required, **options) == [each for each, (a, b, _) in values if a and b]
        shared += any(each.op == name and len(each) > 1 for each in told.statement().blocks)
    assert shared


@every_operation
def test_the_meaning_is_the_same_after_saving_and_loading(name, tmp_path):
    for case in cases(name):
        model = case.used("required")[0]
        ferz.export(model, tmp_path / "model.json")
        loaded = ferz.load(tmp_path / "model.json")
        statement = loaded.statement()
        values, (root,) = statement.evaluate(np.array(list(case.truths)))[0], statement.roots
        assert (values[root >> 1] != root & 1).tolist() == list(case.truths.values()), str(model)
        assert (statement.lo <= values.T).all() and (statement.hi >= values.T).all()
        assert str(loaded) == str(model)


@every_operation
@pytest.mark.parametrize("use", USES)
def test_the_linear_facts_hold_in_every_solution(name, use):
    for case in cases(name):
        model, expected = case.used(use)
        # These always hold, and give each variable a column for each of its values.
        model.add(ferz.all_different(model[each]) for each in model)
        statement = model.statement()
        facts, solutions = linear_facts(statement), np.array(expected, int)
        solutions = solutions.reshape(len(expected), statement.declared)
        taken = [
            solutions[:, atom - 1] == value
            for atom in facts.names[facts.names[:, 0] == RULES.index("takes"), 1]
            for value in range(statement.lo[atom], statement.hi[atom] + 1)
        ]
        columns = np.vstack([statement.evaluate(solutions)[0], taken]).astype(int)
        values = row_values(facts.rows, columns)
        assert (values <= 0).all() and not values[facts.equal].any(), str(model)
        assert len(np.unique(facts.names, axis=0)) == len(facts)


def on_columns(facts, copies):
    """A model of some independent points that meet the facts, and their columns."""
    m, rows = ferz.Model(), facts.rows
    columns = m.int_var("column", int(facts.lo.min()), int(facts.hi.max()), (copies, len(facts.lo)))
    matrix = np.zeros((len(facts.lo), len(rows)), int)
    matrix[rows.refs >> 1, owners_of(rows.starts)] = rows.coefs
    m.add(columns >= facts.lo, columns <= facts.hi)
    if len(rows):
        sums = columns @ matrix + rows.constants
        m.add(sums <= 0, sums[:, facts.equal] >= 0)
    return m, columns


@every_operation
@pytest.mark.parametrize("use", USES)
def test_the_tied_facts_keep_every_solution_and_if_exact_no_more(name, use):
    for case in cases(name)[: CASES // 2]:
        model, expected = case.used(use)
        statement = model.statement()
        facts, options = linear_facts(statement, tied=True), {"confirm": False, "workers": 1}
        if expected:
            values = statement.evaluate(np.array(Random(0).choices(expected, k=8)))[0].T
            m, columns = on_columns(facts, len(values))
            images = facts.images[: len(statement.lo)]
            m.add(columns[:, images >> 1] == values ^ (images & 1))
            assert ferz.solve(m, **options).status == "satisfiable", str(model)
        if facts.exact and not (facts.cycles or facts.loops):
            m, columns = on_columns(facts, 1)
            own = columns[0, 1 : statement.declared + 1]
            found = ferz.solutions(m, over=own, backend="sat", **options)
            assert sorted(tuple(each[own].tolist()) for each in found) == expected, str(model)


@every_operation
def test_only_true_symmetries_are_matched(name):
    random = Random(0)
    for case in cases(name) * (8 if TURNS > 1 else 4):
        model, expected = case.used("required")
        variables = [model[each] for each in model]
        bounds = [(each.lo, each.hi) for each in model.declarations]
        order = list(range(len(bounds)))
        for kind in sorted(set(bounds)):
            alike = [at for at in order if bounds[at] == kind and at]
            for at, source in zip(alike, random.sample(alike, len(alike)), strict=True):
                order[at] = source
        flips = [random.random() < 0.3 for _ in order]

        def image(values, order=order, flips=flips, bounds=bounds):
            moved = zip(order, flips, bounds, strict=True)
            return [sum(ends) - values[at] if flip else values[at] for at, flip, ends in moved]

        model.symmetry(variables, image(variables))
        statement, (symmetry,) = model.statement(), model.symmetries()
        pairs = Pairs.of(statement, [symmetry])
        matched = not len(Matcher(statement, NEVER).unmatched(pairs, pairs.permutation(symmetry)))
        assert not matched or sorted(tuple(image(each)) for each in expected) == expected


def test_an_operation_cannot_be_incomplete_or_take_the_name_of_another():
    with pytest.raises(TypeError, match="'is_valid', 'evaluate', 'define', and 'random_case'"):
        type(OPERATIONS["and"])(name="new")
    with pytest.raises(ValueError, match="two operations are named"):
        replace(OPERATIONS["inverse"]).register()

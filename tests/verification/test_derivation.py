"""The checker of derivations must say no."""

import json
import zipfile
from dataclasses import replace
from itertools import product
from random import Random

import msgspec
import numpy as np
import pytest

import ferz
from ferz.core.derivation import Case, Derivation, Rounded, Split, Subtour, Sum, Total
from ferz.core.linear_relaxation import RULES, linear_facts
from ferz.core.ragged import ints
from ferz.solvers.engines import BRANCHING, SAT
from ferz.verification.bounds import Premises
from ferz.verification.derivation import check_derivation
from ferz.verification.members import _as_array
from tests import clocks, optima


def derived(model):
    with pytest.MonkeyPatch.context() as patch:
        clocks.speed_up(patch, 0)
        clocks.only_routes(patch, BRANCHING)
        result = ferz.solve(model)
    assert (result.evidence, result.backend) == ("certificate", "branching")
    return result


def check(model, derivation):
    statement = model.statement()
    check_derivation(statement, linear_facts(statement, tied=True), derivation)


def weighted(**weights):
    """`f2=3` is three times fact 2."""
    return Sum(ints([int(name[1:]) for name in weights]), ints(list(weights.values())))


def halves(total=3):
    """Facts 0 and 1 hold in fractions. Fact 2 is the one that an objective would give."""
    m = ferz.Model()
    x = m.int_var("x", 0, 3, shape=2)
    m.add(2 * x.sum() <= total, 2 * x.sum() >= total)
    return m


ROUNDED = Rounded(weighted(f0=1), 2)
BY_ROUNDING = Derivation(None, [ROUNDED], 0, [Case([weighted(f1=1, f3=2)])])
BY_A_TOTAL = Derivation(
    None,
    [Total(ints([1, 2]))],
    0,
    [Case([], Split(5, 1, 1)), Case([weighted(f1=1, f3=2)]), Case([weighted(f0=1, f3=-2)])],
)


@pytest.mark.parametrize("derivation", [BY_ROUNDING, BY_A_TOTAL])
def test_a_derivation_holds_only_of_a_model_with_no_solution(derivation):
    check(halves(3), derivation)
    with pytest.raises(ferz.VerificationError, match="without a contradiction"):
        check(halves(4), derivation)


def squeezed(most):
    """Fact 0 is an equation, and facts 1 and 2 are equations only if `most` is 3."""
    m = ferz.Model()
    x = m.int_var("x", 0, 9, shape=3)
    m.add(2 * x[0] + 2 * x[1] + x[2] == 6, 2 * x[0] <= most, 2 * x[1] + x[2] <= 3)
    return m


def test_a_sum_with_nothing_to_spare_makes_equations_for_a_modular_one():
    tight, odd = weighted(f0=-1, f1=1, f2=1), Sum(ints([1]), ints([1]), 2)
    check(squeezed(3), Derivation(None, [], 0, [Case([tight, odd])]))
    # What one case has shown does not hold in the other.
    apart = [Case([], Split(1, 1, 1)), Case([odd]), Case([tight, odd])]
    for most, cases, message in [
        (5, [Case([tight, odd])], "has an inequality"),
        (3, [Case([odd])], "has an inequality"),
        (
            3,
            [Case([weighted(f0=-1, f1=1, f2=1, f3=0), Sum(ints([3]), ints([1]), 2)])],
            "inequality",
        ),
        (3, apart, "has an inequality"),
        (3, [Case([tight, Sum(ints([2]), ints([1]), 2)])], "no multiple of 2"),
        (3, [Case([tight, Sum(ints([1]), ints([2]), 2)])], "no contradiction"),
        (3, [Case([tight, Sum(ints([1]), ints([1]), -2)])], "out of range"),
    ]:
        with pytest.raises(ferz.VerificationError, match=message):
            check(squeezed(most), Derivation(None, [], 0, cases))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cases": []}, "case 0 is missing"),
        ({"cases": [Case([], Split(1, 1, 0))]}, "missing or used twice"),
        ({"cases": [Case([], Split(1, 1, -2))]}, "missing or used twice"),
        ({"cases": [Case([], Split(-1, 1, 1))]}, "column that does not exist"),
        ({"cases": [Case([weighted(f0=-1)])]}, "negative weight"),
        ({"cases": [Case([weighted(f4=1)])]}, "not established"),
        ({"cases": [Case([Sum(ints([-1]), ints([1]))])]}, "not established"),
        ({"cases": [Case([Sum(ints([0, 1]), ints([1]))])]}, "needs one fact"),
        # In 64 bits this sum would wrap round to a contradiction.
        ({"cases": [Case([weighted(f0=2**62 - 1)])]}, "without a contradiction"),
        ({"lemmas": [Rounded(weighted(f3=1), 2)]}, "not established"),
        ({"lemmas": [Rounded(weighted(f0=1), -2)]}, "not positive"),
        ({"lemmas": [Rounded(weighted(f0=-1), 2)]}, "negative weight"),
        ({"lemmas": [Rounded(weighted(f0=2**61), 1)]}, "too large"),
        ({"lemmas": [Total(ints([1, 1]))]}, "rising order"),
        ({"lemmas": [Subtour(3, ints([0]))]}, "not a required cycle"),
        ({"rounds": -1}, "rounds"),
        ({"best": ints([1, 1])}, "no objective"),
    ],
)
def test_a_bad_step_is_named(change, message):
    with pytest.raises(ferz.VerificationError, match=message):
        check(halves(), msgspec.structs.replace(BY_ROUNDING, **change))


@pytest.mark.parametrize("nodes", [[], range(7), [0, 7], [-1], [*range(7), 0]])
def test_a_subtour_is_a_proper_set_of_nodes(nodes):
    derivation = derived(model := optima.tour()).certificate.grounds
    atom = next(each.atom for each in derivation.lemmas if isinstance(each, Subtour))
    lemmas = [*derivation.lemmas, Subtour(atom, ints(nodes))]
    with pytest.raises(ferz.VerificationError, match="proper set"):
        check(model, msgspec.structs.replace(derivation, lemmas=lemmas))


def test_no_rounding_or_forced_bound_cuts_off_a_solution():
    random, points = np.random.default_rng(0), np.array(list(product(range(-2, 4), repeat=3)))
    for _ in range(150):
        m, coefs, bounds = ferz.Model(), random.integers(-9, 10, (3, 2)), random.integers(-9, 9, 2)
        x = m.int_var("x", -2, 3, shape=3)
        m.add(x @ coefs <= bounds)
        solutions = points[(points @ coefs <= bounds).all(axis=1)]
        if not len(solutions):
            continue
        # With just one solution left, any false lemma on it would be a contradiction.
        m.add(x == random.choice(solutions))
        facts = linear_facts(m.statement(), tied=True)
        total = Sum((~facts.equal).nonzero()[0], random.integers(0, 5, (~facts.equal).sum()))
        lemma = Rounded(total, int(random.integers(1, 12)))
        with pytest.raises(ferz.VerificationError, match="without a contradiction"):
            check(m, Derivation(None, [lemma], 5, [Case([])]))


def places(data):
    """Each number of some decoded JSON, as its holder and its key."""
    for key, each in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(each, int):
            yield data, key
        elif isinstance(each, list | dict):
            yield from places(each)


def second_best(statement):
    every = ferz.solutions(ferz.Model.of(replace(statement, objective=None)), confirm=False)
    solutions = np.array([each.values for each in every], int)
    costs = statement.judge(solutions)[1]
    return solutions[costs == np.unique(costs)[1]][0].tolist()


@pytest.mark.parametrize("build", [optima.knapsack, optima.production, optima.tour, optima.mixed])
def test_no_altered_number_makes_a_false_claim_pass(build):
    """The claim is that the second best is best, so each way of accepting it would be wrong."""
    model, random = build(), Random(0)
    statement, honest = model.statement(), derived(model).certificate.grounds
    facts, data = (
        linear_facts(statement, tied=True),
        msgspec.to_builtins(honest, enc_hook=np.ndarray.tolist),
    )
    data, rejected = json.loads(json.dumps(data)), 0
    for best in (data["best"], second_best(statement)):
        data["best"] = best
        numbers = list(places(data))
        for holder, key in random.sample(numbers, min(len(numbers), 250)):
            old = holder[key]
            holder[key] = random.choice([old + 1, old - 1, -old, 0, 2 * old, old + 1000, 2**62 - 1])
            try:
                altered = msgspec.convert(data, Derivation, dec_hook=_as_array)
                check_derivation(statement, facts, altered)
            except (ferz.VerificationError, ferz.TooLargeError, msgspec.ValidationError):
                rejected += 1
            else:
                assert statement.objective.value(statement.cost(altered.best)) == model.optimum
            holder[key] = old
    assert rejected > min(len(numbers), 250)
    assert facts.hi.tolist() == linear_facts(model.statement(), tied=True).hi.tolist()


def test_between_them_those_derivations_have_every_kind_of_step():
    models = [optima.knapsack(), optima.tour(), optima.mixed()]
    derivations = [derived(each).certificate.grounds for each in models]
    lemmas = {type(lemma) for each in derivations for lemma in each.lemmas}
    assert lemmas == {Rounded, Subtour, Total}
    assert any(case.split for each in derivations for case in each.cases)
    rules = linear_facts(optima.mixed().statement(), tied=True).names[:, 0]
    assert set(rules.tolist()) >= set(range(RULES.index("gate"), RULES.index("part")))


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as file:
        members = {each: file.read(each) for each in file.namelist()}
    change(data := json.loads(members[name]))
    with zipfile.ZipFile(altered := path.with_name("altered.zip"), "w") as file:
        for each, text in (members | {name: json.dumps(data)}).items():
            file.writestr(each, text)
    return altered


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("claim.json", lambda data: data.update(value="1"), "does not support its claim"),
        ("derivation.json", lambda data: data.update(best=None), "without a contradiction"),
        ("derivation.json", lambda data: data.update(best=[1] * 12), "breaks the constraint"),
        ("derivation.json", lambda data: data.update(best=[0] * 12), "without a contradiction"),
        ("derivation.json", lambda data: data.update(best=[0.5] * 12), "malformed"),
        ("derivation.json", lambda data: data.update(best=[2**70] * 12), "malformed"),
        ("derivation.json", lambda data: data["cases"].pop(), "is missing"),
    ],
)
def test_a_saved_derivation_is_checked(tmp_path, name, change, message):
    model = optima.knapsack()
    derived(model).certificate.save(path := tmp_path / "a.zip")
    verified = ferz.verify(path)
    assert (verified.objective, verified.evidence) == (model.optimum, "certificate")
    assert "  the load fits" in verified.argument.sentences
    with pytest.raises(ferz.VerificationError, match=message):
        ferz.verify(rewritten(path, name, change))


@pytest.mark.parametrize("build", [optima.job_shop, optima.project])
def test_a_proof_from_the_bound_is_checked(tmp_path, monkeypatch, build):
    clocks.only_routes(monkeypatch, SAT)
    model, path, name = build(), tmp_path / "a.zip", "parts/0/reasons.json"
    assert ferz.solve(model, save=path).evidence == "proof"
    assert ferz.verify(path).objective == model.optimum
    later = [[each + 1 for each in ferz.solve(model).solution.values.tolist()]]
    for change in ({"rounds": 0}, {"rounds": None}, {"solutions": later}, {"solutions": []}):
        with pytest.raises(ferz.VerificationError):
            ferz.verify(rewritten(path, name, lambda data, change=change: data.update(change)))


def test_only_what_was_checked_is_told_of(tmp_path):
    derived(optima.knapsack()).certificate.save(path := tmp_path / "a.zip")
    unreached = [[[[-99999], [1]]], None]
    longer = rewritten(path, "derivation.json", lambda data: data["cases"].append(unreached))
    assert ferz.verify(longer).argument == ferz.verify(path).argument


def test_a_label_is_named_for_a_fact_from_deep_in_its_constraint():
    m = ferz.Model()
    x = m.int_var("x", 0, 9, shape=2)
    m.add((x @ [2, 4] <= 13) & (x @ [5, 2] <= 17), label="fits\x1b[2J")
    m.maximize(x @ [3, 4])
    text = str(derived(m).certificate)
    assert '2*x[0] + 4*x[1] <= 13 ("fits' in text and "\x1b" not in text


def test_forced_bounds_refuse_sums_that_could_wrap():
    statement = halves().statement()
    premises = Premises.of(statement, linear_facts(statement, tied=True), None)
    with pytest.raises(ferz.TooLargeError):
        replace(premises, hi=premises.hi << 60).forced(1)

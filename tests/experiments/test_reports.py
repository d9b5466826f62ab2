"""What a report says of given runs."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy import stats

from ferz.experiments import cells, inference
from ferz.experiments.notes import first_faults, notes
from tests.experiments.made_up import HUGE, results_of, row, tables_of


def compared(**times):
    rows = [row(name, time) for name, own in times.items() for time in own]
    return {each.name: each for each in results_of(rows).summaries["solve"]}


def test_one_outlier_does_not_turn_the_verdict():
    steady, mostly_quicker = [0.01] * 30, [*np.linspace(0.008, 0.009, 29), "timeout"]
    found = compared(a=steady, b=mostly_quicker)["b"]
    assert (found.verdict, round(found.ratio, 2)) == ("faster", 0.85)
    found = compared(a=mostly_quicker, b=steady)["b"]
    assert (found.verdict, round(1 / found.ratio, 2)) == ("slower", 0.85)


@pytest.mark.parametrize("seed", range(30))
def test_the_ratio_is_the_median_of_pairwise_means_and_agrees_with_the_verdict(seed):
    random = np.random.default_rng(seed)
    logs = (random.standard_cauchy(random.integers(1, 60)) / 4 + random.normal() / 3).clip(-4, 4)
    unsolved = ["timeout"] * seed * 3
    found = compared(a=[1.0] * len(logs) + unsolved, b=[*np.exp(logs), *unsolved])["b"]
    means = [(a + b) / 2 for a, b in combinations_with_replacement(logs, 2)]
    assert found.ratio == pytest.approx(np.exp(np.median(means)))
    allowed = ["noise", "too few runs"] if found.p >= 0.05 else []
    assert found.verdict in (allowed or ["faster" if found.ratio < 1 else "slower"])


@pytest.mark.parametrize(
    ("pairs", "rivals", "all_one_way", "mixed"),
    [
        (1, 1, "too few runs", "too few runs"),
        (5, 1, "too few runs", "too few runs"),
        (6, 1, "faster", "noise"),
        (6, 2, "too few runs", "too few runs"),
        (7, 3, "faster", "noise"),
        (7, 4, "too few runs", "too few runs"),
    ],
)
def test_too_few_runs_are_not_called_noise(pairs, rivals, all_one_way, mixed):
    quick = np.linspace(0.1, 0.2, pairs)
    for times, verdict in [(quick, all_one_way), (quick ** (-1) ** np.arange(pairs), mixed)]:
        others = {f"b{at}": [*times, "timeout"] for at in range(rivals)}
        assert compared(a=[1.0] * pairs + ["timeout"], **others)["b0"].verdict == verdict


def test_runs_that_measure_nothing_give_no_ratio():
    late, fine, broken = ["timeout"] * 9, [1.0] * 9, ["refused"] * 8 + ["crash"]
    for a, b, verdict in [
        (late, late, "too few runs"),
        (fine, broken, "failed"),
        (broken, fine, "no baseline"),
    ]:
        found = compared(a=a, b=b)["b"]
        assert (found.ratio, found.p, found.verdict) == (None, None, verdict)


def test_a_shared_run_is_evidence_once():
    rows = [row("ab"[at % 2], 2.0 - at % 2, instance=at // 2, key=at % 2) for at in range(40)]
    assert results_of(rows).summaries["solve"][1].verdict == "too few runs"


def test_rounding_does_not_contradict_the_verdict():
    assert (cells.rounded(0.9998, 3, 1), cells.rounded(0.0496, 2, 0.05)) == ("0.9998", "0.0496")
    assert (cells.rounded(1, 3, 1), cells.rounded(12345.6, 3, 1)) == ("1.00", "12300")


@pytest.mark.parametrize("count", [6, 7, 12, 31, 50, 51, 200])
def test_a_ratio_s_interval_ends_where_scipy_s_test_begins_to_reject(count):
    values = np.random.default_rng(count).normal(size=count)
    _, (low, high) = inference.shift(values)
    shifts = low - 1e-9, low + 1e-9, high - 1e-9, high + 1e-9
    rejected = [stats.wilcoxon(values - each).pvalue < 0.05 for each in shifts]
    assert rejected == [True, False, False, True]


@pytest.mark.parametrize("count", [6, 9, 21, 400])
def test_a_median_s_interval_is_scipy_s(count):
    values = np.random.default_rng(count).lognormal(size=count)
    median = stats.quantile_test(values).confidence_interval()
    assert inference.median_interval(values) == (median.low, median.high)


def test_a_mean_s_interval_is_near_scipy_s_where_samples_are_many():
    values = np.random.default_rng(0).lognormal(size=400)
    mean = stats.bootstrap([values], np.mean, n_resamples=3000, rng=1).confidence_interval
    found = inference.mean_interval(3 * values, np.full(400, 3), 1e9)
    assert found == pytest.approx(mean, abs=(mean.high - mean.low) / 12)


def test_a_mean_s_interval_bears_skewed_times_and_time_outs():
    draws = np.random.default_rng(0).lognormal(size=(200, 12))
    ends = np.array([inference.mean_interval(each, np.ones(12), 1e9) for each in draws])
    assert 0.88 < np.mean((ends[:, 0] < np.exp(0.5)) & (np.exp(0.5) < ends[:, 1])) < 0.99
    assert inference.mean_interval(np.full(9, 120.0), np.ones(9), 120) == pytest.approx((120, 120))
    low, high = inference.mean_interval(np.array([1.0] * 8 + [120]), np.ones(9), 120)
    assert low < 128 / 9 < high == pytest.approx(120)


def test_five_samples_give_no_interval():
    found = compared(a=[1.0, 2.0, 3.0, 4.0, 5.0], b=[2.0] * 4 + [9.0])["b"]
    assert (found.par2_interval, found.ratio_interval, found.median[1]) == (None, None, 0)


def test_the_correction_for_many_comparisons():
    assert inference.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def seeded(factors, seeds):
    """On each instance b takes this factor of a's time, nearly alike for every seed."""
    return [
        row(name, time, instance=f"i{at}", seed=seed)
        for at, factor in enumerate(factors)
        for seed in range(seeds)
        for name, time in [("a", 1.0), ("b", factor * (1 + seed / 1e6))]
    ]


def test_more_seeds_of_the_same_instances_are_no_more_evidence():
    factors = [0.5, 0.6, 0.7, 0.8, 0.45, 0.9, 1.3, 1.6]
    once, often = (results_of(seeded(factors, n)).summaries["solve"][1] for n in (1, 20))
    assert once.p == often.p == stats.wilcoxon(np.log(factors)).pvalue
    assert often.verdict == "noise"
    assert often.ratio_interval == pytest.approx(once.ratio_interval, rel=1e-4)
    assert often.par2_interval == pytest.approx(once.par2_interval, rel=1e-4)


@pytest.mark.parametrize(("instances", "limited"), [(1, True), (5, True), (6, False)])
def test_a_verdict_on_few_instances_says_that_it_is_about_those_alone(instances, limited):
    results = results_of(seeded(np.linspace(0.5, 0.6, instances), 14))
    assert results.summaries["solve"][1].verdict == "faster"
    # In both captions and in the method.
    assert " ".join(str(results).split()).count("these instances only") == 3 * limited


def test_families_and_their_virtual_best():
    times = {"x": [(1.0, 3.0), (4.0, 2.0)], "y": [(5.0, "timeout"), ("memout", "timeout")]}
    rows = [
        row(name, time, family=family, instance=f"{family}{at}")
        for family, own in times.items()
        for at, pair in enumerate(own)
        for name, time in zip("ab", pair, strict=True)
    ]
    found = tables_of(rows)
    assert found["solve-families"] == [
        ["a", "2.50", "*62.5 (1)*", ""],
        ["b", "2.50", "120 (2)", ""],
        ["virtual best", "1.50", "62.5 (1)", ""],
    ]
    assert found["solve-summary"][0] == ["a", "*3/4*", "*32.5*", "", "*4.50*", "", "1 memout"]
    assert found["solve-comparison"][1][-3:] == ["too few runs", "0%", "1 tied"]
    assert found["solve-instances"][2:] == [
        ["y0", "satisfiable", "*5.00*", "timeout", ""],
        ["y1", "", "memout", "timeout", ""],
    ]


def counts(value, backend="sat", evidence="unconfirmed"):
    status = "infeasible" if value == "0" else "satisfiable"
    return {"task": "count", "status": status, "value": value} | {
        "backend": backend,
        "evidence": evidence,
    }


def optimum(value, maximize):
    return {"status": "optimal", "value": value, "maximize": maximize}


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([{}, {"status": "infeasible"}], ["", "wrong"]),
        ([counts("4"), counts("3"), counts("0")], ["", "wrong", "wrong"]),
        ([counts("4"), counts("3", "sweep")], ["", "wrong"]),
        ([counts("4"), counts("5", "sweep")], ["disputed"] * 2),
        ([counts("4"), counts("5", "auto")], ["disputed"] * 2),
        ([counts("4"), counts("5", "auto", "proof")], ["wrong", ""]),
        ([counts("0"), counts("5", "sweep")], ["disputed"] * 2),
        ([counts("4"), counts("5", "sweep"), counts("3")], ["disputed", "disputed", "wrong"]),
        ([counts(HUGE, "sweep"), counts(HUGE, "auto")], ["", ""]),
        ([counts(HUGE + "1"), counts(HUGE + "0", "sweep")], ["", "wrong"]),
        ([optimum("-1", False), optimum("0", False)], ["", "wrong"]),
        ([optimum("-1", True), optimum("0", True)], ["wrong", ""]),
        ([optimum("7", True), {"task": "prove"}, {"status": "timeout"}], ["", "", ""]),
    ],
)
def test_who_is_at_fault(answers, expected):
    results = results_of([row(f"c{at}", **each) for at, each in enumerate(answers)])
    assert list(results.to_frame().fault) == expected
    assert bool(results.faults) == any(expected)
    assert replace(results).rows == results.rows


def test_a_report_in_which_everyone_is_wrong(tmp_path):
    results = results_of([row("a", "wrong", note="it breaks a constraint")])
    results.write(tmp_path)
    assert results.summaries["solve"][-1].solved == 0
    assert not list(tmp_path.glob("*.pdf"))


def test_what_weakens_a_comparison_is_noted():
    unchecked = row("a", hardware="one", note="the proof went unchecked: timeout")
    text = str(results_of([unchecked, row("b", hardware="another")]))
    assert "different machines" in text
    assert "the proof went unchecked" in text


def test_a_wrong_configuration_gives_no_instance_its_answer():
    rows = [row("good"), row("good", "timeout", instance="b")]
    rows += [row("bad", status="infeasible", instance=each) for each in "ab"]
    assert [each[1] for each in tables_of(rows)["solve-instances"]] == ["satisfiable", ""]


def test_a_sweep_s_identical_formulas_are_one_note():
    """A group that holds all n literals makes no difference."""
    rows = [
        row(f"g{size}", instance=f"n{n}", encodings={"amo": size}, formula=f"{min(n, size)}")
        for n in range(5, 25)
        for size in range(2, 22)
    ]
    assert notes(results_of(rows).rows) == [
        "Two or more of g5, g6, g7, g8, g9, g10, g11, g12 and 9 more gave the identical formula "
        "on 16 of 20 instances, and all on 1. runs.csv shows which."
    ]


def test_models_with_one_formula_are_noted_and_solvers_are_not():
    rows = [row(name, model=name, formula="1") for name in "abc"]
    rows += [row(name, formula="2") for name in "de"]
    assert notes(rows) == ["a, b and c gave the identical formula on 1 of 1 instances."]


def test_one_trouble_or_fault_does_not_crowd_out_another():
    rows = [row(f"c{at}", "refused", note=f"TooLargeError: {at}") for at in range(30)]
    crash, refusal = notes([*rows, row("last", "crash", note="a bug")])
    assert crash == "last, crash: a bug"
    assert refusal.endswith("c7 and 22 more, refused: such as TooLargeError: 0")
    rows = [row(name, "wrong", instance=f"i{at}") for name in "ab" for at in range(30)]
    assert [each.split()[0] for each in first_faults(rows)] == ["a", "a", "b", "b", "56"]


def test_the_method_names_what_was_used():
    facts = {"versions": "ferz 9", "hardware": "an abacus", "memory_limit": 2**31}
    rows = [row(name, instance=f"i{at}", seed=4, **facts) for at in range(3) for name in "ab"]
    text = " ".join(str(results_of(rows)).split())
    assert "2 configurations on 3 instances with 1 seed: 6 runs" in text
    assert "60 s and 2 GiB" in text
    assert "cadical195" in text
    assert "ferz 9 on an abacus" in text
    assert "Borda" not in text
    assert "proof" not in text
    assert "checked for 1 run." in " ".join(str(results_of([row("a", evidence="proof")])).split())

"""The recount against brute force, in any order, and against faults planted in the sweep."""

import inspect
import json
import os
import random
import sys
import tracemalloc
import zipfile
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import product
from types import ModuleType

import numpy as np
import pytest

import ferz
from ferz.core import kernels
from ferz.core.claim import Itinerary
from ferz.core.deadline import NEVER
from ferz.core.symmetry import Group, Pairs
from ferz.lowering import expand, lower
from ferz.models import knight, queens, tiling
from ferz.search.policy import tuning
from ferz.solvers import backtrack, sweep
from ferz.solvers.protocol import Task
from ferz.verification import recount
from ferz.verification.recount import layers
from tests.oracles import assignments, brute_force, flat, is_one_cycle
from tests.random_models import NoValue, RandomModel
from tests.solvers import test_sweep as models
from tests.solvers.test_sweep_random import random_tour

MODELS = int(os.environ.get("FERZ_RANDOM_MODELS", "100"))


def recounted(model, draw, over=None, threads=1, memory=1 << 30):
    """In a random order, which may repeat atoms, leave some out and name some that are none."""
    form = lower(model.statement())
    atoms = [*range(-1, len(expand(form, NEVER, lambda compound: False).lo) + 1), 1]
    draw.shuffle(atoms)
    size = draw.choice([1, 1, 2])
    steps = [atoms[at : at + size] for at in range(2, len(atoms), size)]
    over = np.arange(form.declared) if over is None else over
    limits = recount.Limits(NEVER.within(2).check, threads, memory)
    return +recount.recount(form, over, Itinerary(steps, draw.random() < 0.7), limits).counts


def check_plain(twin, expected):
    assert recounted(twin.model, twin.random) == +Counter({0: len(expected)})


def check_costs(twin, expected):
    aimed, costs, solutions = twin.model.copy(), Counter(), set(expected)
    aimed.minimize(twin.objective.expression)
    for values in (each for each in assignments(twin.model) if flat(each) in solutions):
        try:
            costs[twin.objective.value(values)] += 1
        except (NoValue, ZeroDivisionError):
            continue
    assert recounted(aimed, twin.random) == costs


def check_projection(twin, expected):
    columns = twin.model.statement().declared
    over = np.delete(np.arange(columns), twin.random.randrange(columns))
    shadows = {tuple(each[at] for at in over) for each in expected}
    assert recounted(twin.model, twin.random, over) == +Counter({0: len(shadows)})


def test_random_models_in_random_orders(monkeypatch):
    """A bad order may need too much memory, which the limit cuts short."""
    answered = Counter()
    monkeypatch.setattr(layers, "MOST_TRIES", 1 << 12)
    monkeypatch.setattr(recount.Limits, "__init__", small(recount.Limits.__init__))
    for seed in range(MODELS):
        twin = RandomModel(random.Random(seed))
        expected = brute_force(twin.model, twin.holds)
        for check in (check_plain, check_costs, check_projection):
            try:
                check(twin, expected)
                answered[check] += 1
            except (ferz.UnsupportedError, ferz.TimeLimitError):
                continue
            except AssertionError as failure:
                failure.add_note(f"the seed is {seed}")
                raise
    assert min(answered[check_plain], answered[check_costs]) > 0.7 * MODELS
    assert answered[check_projection] > 0.2 * MODELS


def small(start):
    """Limits that give up after some thousands of calls."""

    def limited(limits, check, threads, memory):
        calls = iter(range(2000))
        start(
            limits, lambda: next(calls, None) is None and NEVER.within(0).check(), threads, memory
        )

    return limited


def test_tours_that_share_and_repeat_literals():
    variables, satisfiable = 8, 0
    for seed in range(MODELS // 4):
        draw, model = random.Random(seed), ferz.Model()
        x = model.bool_var("x", shape=variables)
        literals, expected = ferz.array([*x, *~x, True]), list(product((0, 1), repeat=variables))
        for graph, columns in [random_tour(draw, variables) for _ in range(draw.choice([1, 1, 2]))]:
            model.add(ferz.hamiltonian_cycle(graph, literals[columns]))
            chosen = (
                (each, np.array([*each, *np.subtract(1, each), 1])[columns]) for each in expected
            )
            expected = [e for e, on in chosen if on.sum() == len(graph) and is_one_cycle(graph, on)]
        assert recounted(model, draw) == +Counter({0: len(expected)}), seed
        satisfiable += bool(expected)
    assert satisfiable > MODELS // 20


@pytest.mark.parametrize("source", models.PUBLISHED)
def test_published_counts_are_confirmed(source, monkeypatch):
    monkeypatch.setattr(tuning, "RECOUNT_SECONDS", 100)
    build, expected = models.PUBLISHED[source]
    result = ferz.count(build(), backend="sweep")
    assert result.count == expected
    assert result.evidence in ("certificate", "proof", "recount")


@pytest.mark.parametrize("backend", ["sweep", "backtrack"])
def test_many_bins_batches_and_threads_change_nothing(monkeypatch, backend):
    for name, value in {
        "BATCH": 256,
        "SMALL_BATCH": 64,
        "BREADTH": 999,
        "BIN": 64,
        "UNMERGED": 1e-6,
    }.items():
        monkeypatch.setattr(layers, name, value)
    monkeypatch.setattr("ferz.search.policy.checking._listing_may_confirm", lambda *given: False)
    result = ferz.count(queens(10), backend=backend, workers=3)
    assert (result.count, result.evidence) == (724, "recount")


def test_each_check_draws_a_new_prime():
    primes = {recount._fresh_prime() for _ in range(20)}
    assert len(primes) == 20
    assert all(2**61 < each < 2**62 and pow(3, each - 1, each) == 1 for each in primes)
    # The least strong pseudoprime to the first eleven prime bases (OEIS A014233).
    assert not all(recount._passes(3825123056546413051, base) for base in recount.BASES)


@pytest.mark.parametrize("error", [1, 2**61 - 1, 2**64, -(2**200)])
def test_a_count_that_is_off_by_anything_is_caught(monkeypatch, error):
    honest = sweep.count
    monkeypatch.setattr(sweep, "count", lambda *given: honest(*given) + error)
    with pytest.raises(ferz.VerificationError, match="but a recount"):
        ferz.count(models.non_empty_sets(300), backend="sweep")


def test_what_it_cannot_afford_stays_unconfirmed(monkeypatch):
    monkeypatch.setattr(tuning, "RECOUNT_FACTOR", 0)
    monkeypatch.setattr(tuning, "RECOUNT_SECONDS", 1e-9)
    assert ferz.count(knight(6, 7), backend="sweep").evidence == "unconfirmed"
    assert ferz.count(knight(6, 7), backend="sweep", confirm="require").evidence == "recount"


def test_it_keeps_to_its_memory():
    form = lower(queens(13).statement())
    steps = np.arange(1, 170).reshape(13, 13).tolist()
    count = partial(
        recount.recount, form, np.arange(169), limits=recount.Limits(NEVER.check, 1, 4 << 20)
    )
    with pytest.raises(ferz.MemoryLimitError):
        count(Itinerary(steps, merging=True))
    count(Itinerary(steps, merging=False)).check({0: 73712})


def test_depth_first_takes_little_memory_however_many_moves_a_step_has():
    model = ferz.Model()
    model.add(model.int_var("x", 0, 249, shape=3).sum() != 5)
    form, limits = lower(model.statement()), recount.Limits(NEVER.check, 2, 1 << 30)
    tracemalloc.start()
    try:
        residues = recount.recount(form, np.arange(3), Itinerary([], merging=False), limits)
        assert tracemalloc.get_traced_memory()[1] < 30 << 20
    finally:
        tracemalloc.stop()
    residues.check({0: 250**3 - 21})


def weighted():
    model = ferz.Model()
    x = model.int_var("x", 0, 3, shape=12)
    model.add(x @ np.arange(1, 13) <= 100, (x[0] == 1).implies(x[1:].sum() >= 14))
    return model


def tabled():
    model = ferz.Model()
    x = model.int_var("x", 0, 2, shape=20)
    rows = [each for each in product(range(3), repeat=3) if each[0] + each[2] != 2 * each[1] + 1]
    model.add(ferz.table(x[at : at + 3], rows[1:]) for at in range(18))
    return model


def dominoes():
    return tiling(8, pieces="domino")


def tours():
    return knight(6, 6)


def latin():
    return models.latin_squares(5)


def with_a_queen():
    return queens(12, place="a3")


# The module, some of its text, what that becomes, and a model that shows it.
FAULTS = {
    "a cycle may close early": (
        "successors",
        "return clash == 0\n    # An",
        "return True\n    # An",
        tours,
    ),
    "a carry is lost": (
        "records",
        "carry >> LIMB_BITS\n",
        "0\n",
        lambda: models.non_empty_sets(99),
    ),
    "a limb is misplaced": (
        "records",
        "limb << LIMB_BITS * at",
        "limb << 63 * at",
        lambda: models.non_empty_sets(99),
    ),
    "a flag's bit is not cleared": ("steps", "dropped = ending & real", "dropped = 0", dominoes),
    "a needed flag is not asked for": ("steps", "(last == now and flag.needed)", "0", dominoes),
    "a value is left out": (
        "reading",
        "self.lo[atom] + self.sizes[atom]):",
        "self.lo[atom] + self.sizes[atom] - 2):",
        latin,
    ),
    "a sum is off by one": (
        "automata",
        "ints([rule.constant])",
        "ints([rule.constant + 1])",
        weighted,
    ),
    "a guard is forgotten": ("automata", "np.where(excused, MET, added)", "added", weighted),
    "a table loses a row": ("automata", "rule.rows.tolist()", "rule.rows[1:].tolist()", tabled),
    "a certain choice bars no other": ("rules", "domains[other] &= ~barred", "pass", with_a_queen),
}


def plant(patch, name, before, after):
    """Each name that the module defines is replaced, wherever in the sweep it was imported."""
    honest = sys.modules[f"{sweep.__name__}.{name}"]
    source, faulty = inspect.getsource(honest), ModuleType(honest.__name__)
    assert source.count(before) == 1
    patch.setattr(kernels, "inner", partial(kernels.Kernel, _nrt=False))
    # Code with no file cannot be cached, which changes the notice.
    patch.setattr(kernels._Notice, "outlook", kernels._Notice.outlook)
    if name in ("records", "successors"):
        exec(source.replace(before, after), vars(faulty))
        changed = {key: value for key, value in vars(faulty).items() if callable(value)}
        for module in [m for key, m in sys.modules.items() if key.startswith(sweep.__name__)]:
            for key in changed.keys() & vars(module).keys():
                if vars(module)[key] is vars(honest)[key] and module is not honest:
                    patch.setattr(module, key, changed[key])
        return
    # Other modules know the classes of this one, so only the code of a method changes.
    exec(source.replace(before, after), namespace := vars(faulty))
    for key, kind in vars(honest).items():
        for method, function in vars(kind).items() if inspect.isclass(kind) else ():
            if inspect.isfunction(function) and function.__code__.co_filename == honest.__file__:
                patch.setattr(function, "__code__", vars(namespace[key])[method].__code__)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_sweep_is_caught(monkeypatch, fault):
    *change, build = FAULTS[fault]
    right = ferz.count(build(), backend="sweep")
    assert right.evidence == "recount"
    plant(monkeypatch, *change)
    assert ferz.count(build(), backend="sweep", confirm=False).count != right.count
    monkeypatch.setattr("ferz.search.policy.checking._proof_goes_first", lambda *given: False)
    with pytest.raises(ferz.VerificationError, match="but a recount"):
        ferz.count(build(), backend="sweep")


def by_orbits(puzzle):
    statement = puzzle.statement()
    form, over, symmetries = (
        lower(statement, NEVER),
        np.arange(statement.declared),
        puzzle.symmetries(),
    )
    group = Group(Pairs.of(statement, symmetries), over)
    for each in symmetries:
        group.extend(each, NEVER)
    itinerary = backtrack.itinerary(Task(form, over, group=group))
    limits = recount.Limits(NEVER.check, 1, 1 << 28)
    return itinerary, lambda own, group=group: recount.recount(
        form, over, own, limits, group
    ).counts[0]


@pytest.mark.parametrize(
    "puzzle",
    [
        lambda: ferz.models.tiling(4, pieces="L3,I1:1"),
        lambda: ferz.models.tiling("2x2x4", pieces="L3,T4:1"),
        lambda: ferz.models.tiling("triangle:4", pieces="I3,I1:1,lozenge"),
        lambda: ferz.models.queens(7),
    ],
)
def test_one_case_of_each_orbit_stands_for_all(puzzle):
    itinerary, count = by_orbits(puzzle())
    assert itinerary.orbits and count(itinerary) == count(replace(itinerary, orbits=[])) > 0
    for wrong in itinerary.orbits[1:], [*itinerary.orbits, itinerary.orbits[0]]:
        with pytest.raises(ferz.VerificationError, match="no exactly-one"):
            count(replace(itinerary, orbits=wrong))
    with pytest.raises(ferz.VerificationError, match="need symmetries"):
        count(itinerary, None)


def test_a_saved_recount_by_orbits_holds_its_symmetries(tmp_path):
    puzzle = ferz.models.tiling(5, 12, pieces="pentominoes")
    ferz.count(puzzle, backend="backtrack", save=tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as file:
        assert json.loads(file.read("recount.json"))["orbits"]
    assert ferz.verify(tmp_path / "a.zip").count == 4040

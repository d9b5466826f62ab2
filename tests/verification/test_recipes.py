"""Defaults may change without harm to stored evidence, and no recipe changes what is true."""

import json
import sys
import zipfile
from contextlib import contextmanager
from dataclasses import asdict, replace
from unittest.mock import patch

import msgspec
import numpy as np
import pytest

import ferz
from ferz.core import limits, ragged
from ferz.core.deadline import NEVER
from ferz.core.linear_relaxation import linear_facts
from ferz.core.recipe import DEFAULT, VERSION_1, Recipe
from ferz.core.symmetry import Group, Pairs
from ferz.encodings.cnf import encode
from ferz.lowering import lower
from ferz.models import knight, packing, queens, tiling
from ferz.verification.symmetry import with_symmetry_broken
from tests import optima, stored_models
from tests.stored_files import CLAIMS, STORED, claim_of

RANGES = {each.name: each.type for each in msgspec.inspect.type_info(Recipe).fields}
LEAST = {name: each.ge for name, each in RANGES.items()}
MOST = {name: each.le for name, each in RANGES.items()}
ONE_AT_A_TIME = [pytest.param({name: value}, id=name) for name, value in LEAST.items()]
ALL_AT_ONCE = [pytest.param(LEAST, id="least"), pytest.param(MOST, id="most")]


@contextmanager
def defaults(values):
    """As if the source gave these defaults. `PIECE` changes along with the recipe's piece."""
    before, piece = asdict(DEFAULT), values.get("piece", limits.PIECE)
    users = [each for name, each in sys.modules.items() if name.startswith("ferz.")]

    def assign(fields, piece):
        for name, value in fields.items():
            object.__setattr__(DEFAULT, name, value)
        for module in (each for each in users if "PIECE" in vars(each)):
            module.PIECE = piece

    usual = limits.PIECE
    assign(values, piece)
    try:
        with patch.object(ragged.pieces, "__defaults__", (piece,)):
            yield
    finally:
        assign(before, usual)


@pytest.mark.parametrize("values", ONE_AT_A_TIME + ALL_AT_ONCE)
def test_stored_evidence_verifies_under_other_defaults(values):
    """Small files meet all the least values, and a sixth of them each alone. All meet the most."""
    small = [name for name in CLAIMS if not name.startswith("large")]
    names = small if len(values) > 1 else small[[*RANGES].index(*values) % 6 :: 6]
    names = CLAIMS if values is MOST else names
    with defaults(values):
        assert {name: claim_of(name) for name in names} == {name: CLAIMS[name] for name in names}


def wide():
    m = ferz.Model()
    x = m.int_var("x", 0, 1100, shape=2)
    m.add(ferz.all_different(x), x[0] != x[1] + 1, x.sum() <= 4, (x[0] <= 1) | (x[1] == 0))
    return m


def with_a_heavy_term():
    m = ferz.Model()
    m.add(m.bool_var("b", shape=4) @ [1, 2, 1, 1] == 1)
    return m


def with_a_dense_table():
    m = ferz.Model()
    m.add(
        ferz.table(
            m.int_var("x", 0, 2, shape=3), [each for each in np.ndindex(3, 3, 3) if sum(each) % 2]
        )
    )
    return m


def with_groups():
    m, weights = ferz.Model(), np.random.default_rng(0).integers(1, 200, (3, 3))
    b = m.bool_var("b", shape=(3, 3))
    m.add(b.sum(axis=1) <= 1, (b * weights).sum() <= 250)
    return m


def with_a_light_sum_in_groups():
    m = ferz.Model()
    b = m.bool_var("b", shape=(8, 3))
    m.add(b.sum(axis=1) <= 1, (b * [1, 2, 3]).sum() <= 9)
    return m


def counts():
    m = ferz.Model()
    b = m.bool_var("b", shape=40)
    m.add(ferz.at_most_one(b[:36]), b[33:].sum() <= 2, b[34:].sum() >= 2)
    return m


@pytest.mark.parametrize("values", ONE_AT_A_TIME + ALL_AT_ONCE)
def test_evidence_saved_under_other_defaults_verifies_with_the_true_answer(tmp_path, values):
    """Every count meets the changes to all fields, and a third of them meet each alone."""
    cases = [
        (stored_models.reified(), 162),
        (stored_models.interchangeable(20, 3), 21),
        (wide(), 9),
        (counts(), 34 * 6 + 2 * 4),
        (queens(6), 4),
        (knight(3, 10), 16),
        (tiling(4, 4, pieces="L3", free=1), 16),
    ]
    cases = cases if len(values) > 1 else cases[[*RANGES].index(*values) % 3 :: 3]
    with defaults(values):
        for at, (model, _) in enumerate(cases):
            ferz.count(model, save=tmp_path / f"{at}.zip", backend="sat", workers=1)
        ferz.prove(tiling(10, pieces="T4")).certificate.save(tmp_path / "puzzle.zip")
        ferz.prove(stored_models.pigeons(9)).certificate.save(tmp_path / "pigeons.zip")
    for at, (model, count) in enumerate(cases):
        verified = ferz.verify(tmp_path / f"{at}.zip")
        assert (verified.count, verified.puzzle) == (count, getattr(model, "title", None))
    assert ferz.verify(tmp_path / "puzzle.zip").puzzle == "tiling of 10x10 by T4"
    assert ferz.verify(tmp_path / "pigeons.zip").status == "infeasible"


def schedules_with_helpers():
    m = ferz.Model()
    start, length = m.int_var("start", 0, 5, (2, 3)), m.int_var("length", 1, 2, (2, 3))
    m.add(ferz.no_overlap(2 * start, length))
    return m


def shaped_by(recipe, model):
    statement = model.statement(recipe=recipe)
    if symmetries := model.symmetries():
        group = Group(Pairs.of(statement, symmetries), np.arange(statement.declared))
        for each in symmetries:
            group.extend(each, NEVER)
        statement = with_symmetry_broken(statement, group, NEVER, recipe)
    matrices = encode(lower(statement, NEVER, recipe), {}).clauses.matrices
    facts = linear_facts(statement, NEVER, recipe, tied=True)
    return b"".join(each.tobytes() for each in matrices), facts.names.tobytes()


@pytest.fixture(scope="module")
def usual_shapes():
    models = [
        stored_models.interchangeable(20, 3),
        stored_models.interchangeable(150),
        stored_models.pigeons(9),
        stored_models.narrow_thresholds(),
        stored_models.totalizer_budget(),
        stored_models.tables(),
        optima.project(),
        optima.job_shop(),
        optima.tour(),
        schedules_with_helpers(),
        with_a_heavy_term(),
        with_groups(),
        with_a_light_sum_in_groups(),
        with_a_dense_table(),
        packing(5, pieces="L3"),
    ]
    return [(each, shaped_by(DEFAULT, each)) for each in models]


@pytest.mark.parametrize("values", ONE_AT_A_TIME)
def test_each_field_shapes_some_formula_or_facts(values, usual_shapes):
    changed = replace(DEFAULT, **values)
    assert any(shaped_by(changed, each) != usual for each, usual in usual_shapes)


def test_the_recipe_of_version_1_has_not_changed():
    """The stored files fix the other fields exactly, and these only roughly."""
    first = VERSION_1
    assert (first.piece, first.binomial_clauses, first.symmetry_bits_least) == (2**18, 64, 16)
    assert (first.totalizer_clauses, first.totalizer_clauses_each) == (50_000, 200)
    assert (first.relaxed_values_each, first.relaxed_values_in_all) == (4096, 2_000_000)


def verified_with(path, **claim):
    with zipfile.ZipFile(STORED / "optimum.zip") as old, zipfile.ZipFile(path, "w") as new:
        for name in set(old.namelist()) - {"claim.json"}:
            new.writestr(name, old.read(name))
        new.writestr("claim.json", json.dumps(json.loads(old.read("claim.json")) | claim))
    return ferz.verify(path)


def test_a_new_file_holds_every_field(tmp_path):
    ferz.count(queens(4), save=tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        claim = json.loads(archive.read("claim.json"))
    assert (claim["version"], claim["recipe"]) == (2, asdict(DEFAULT))


def test_a_field_that_a_file_lacks_has_its_first_value(tmp_path):
    with defaults(LEAST):
        assert verified_with(tmp_path / "a.zip", version=2, recipe={}).objective == 9


@pytest.mark.parametrize(
    ("version", "recipe", "reason"),
    [
        (2, {"sorting_networks": 1}, "'sorting_networks', which needs a later ferz"),
        (2, None, "has a recipe from version 2"),
        (1, {}, "has a recipe from version 2"),
        (2, [], "malformed"),
        *((2, {"piece": odd}, "malformed") for odd in (None, True, 4096.0, "4096", [1], 10**40)),
        *((2, {name: value - 1}, name) for name, value in LEAST.items()),
        *((2, {name: value + 1}, name) for name, value in MOST.items()),
        (2, {"factor_values": 1}, "proof|not the formula"),
    ],
)
def test_a_wrong_recipe_is_refused(tmp_path, version, recipe, reason):
    with pytest.raises(ferz.VerificationError, match=reason):
        verified_with(tmp_path / "a.zip", version=version, recipe=recipe)

"""Saved counts that rest on no listing: each verifies, and no longer once it is changed."""

import json
import zipfile
from io import BytesIO

import pytest

import ferz
from ferz.cli.main import run
from ferz.models import knight, pawns, queens, tiling
from tests.search.test_structure import lights_out, ordered_pairs
from tests.solvers.test_sweep import non_empty_sets


def with_free_variables():
    model = ordered_pairs(3, 5)
    model.int_var("free", 1, 10**15, shape=300)
    return model


SAVED = {
    "sweep": (knight(6, 7), {}, "recount", 1_067_638),
    "backtrack": (queens(13), {"backend": "backtrack"}, "recount", 73_712),
    "large": (non_empty_sets(200), {}, "recount", 2**200 - 1),
    "rank": (lights_out(19), {}, "certificate", 65_536),
    "parts": (pawns(8, 8), {}, "recount", 12_988_816**2),
    "small parts": (with_free_variables(), {}, "proof", 10**4503),
    "classes": (
        tiling(8, pieces="domino"),
        {"up_to_symmetry": True, "backend": "sweep"},
        "recount",
        1_629_189,
    ),
    "classes of parts": (
        pawns(4, 4),
        {"up_to_symmetry": True, "backend": "sweep"},
        "recount",
        None,
    ),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("counts"), {}

    def members(name):
        if name not in made:
            model, options, evidence, count = SAVED[name]
            result = ferz.count(model, save=folder / "count.zip", **options)
            assert result.evidence == evidence and count in (None, result.count)
            with zipfile.ZipFile(folder / "count.zip") as file:
                made[name] = {each: file.read(each) for each in file.namelist()}
        return made[name].copy()

    return members


def zipped(members, file):
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file


def changed(members, name, **fields):
    return members | {name: json.dumps(json.loads(members[name]) | fields)}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_count_verifies_and_no_other_does(saved, name, tmp_path):
    model, options, evidence, count = SAVED[name]
    members, path = saved(name), tmp_path / "a.zip"
    checked = ferz.verify(zipped(members, path))
    count = count or ferz.count(model, up_to_symmetry=True, backend="sat").count
    assert checked.count == count and checked.evidence == evidence
    assert checked.puzzle == getattr(model, "title", None)
    value = json.loads(members["claim.json"])["value"]
    for fields in (
        {"value": value + "0"},
        {"value": "-" + value},
        {"value": "1e3"},
        {"value": None, "claim": "infeasible"},
        {"claim": "optimal"},
        {"up_to_symmetry": "up_to_symmetry" not in options},
    ):
        with pytest.raises(ferz.VerificationError):
            ferz.verify(zipped(changed(members, "claim.json", **fields), path))


def test_the_order_of_a_recount_is_only_advice(saved, tmp_path):
    members = changed(saved("large"), "recount.json", steps=[[7, 7, 10**9], [], [-1]])
    assert run(["verify", str(zipped(members, tmp_path / "a.zip"))]) == 0
    members = changed(members, "recount.json", steps=[[*range(200)]])
    with pytest.raises(ferz.VerificationError, match="too many cases"):
        ferz.verify(zipped(members, tmp_path / "a.zip"))


def test_the_counts_that_one_rests_on_are_checked(saved, tmp_path):
    members, path = saved("classes"), tmp_path / "a.zip"
    one, other, *_ = (name for name in members if name.startswith("counts/"))
    with pytest.raises(ferz.VerificationError, match="another question"):
        ferz.verify(zipped(members | {one: members[other]}, path))
    with zipfile.ZipFile(BytesIO(members[one])) as file:
        inner = {each: file.read(each) for each in file.namelist()}
    inner = zipped(changed(inner, "claim.json", value="12988824"), BytesIO()).getvalue()
    with pytest.raises(ferz.VerificationError, match="but a recount"):
        ferz.verify(zipped(members | {one: inner}, path))
    parts = changed(saved("small parts"), "reduction.json", parts=[0, 1] + [2] * 304)
    with pytest.raises(ferz.VerificationError, match="share a constraint"):
        ferz.verify(zipped(parts, path))


def test_a_recount_replaces_the_proofs_of_a_listing_that_was_dropped(monkeypatch, tmp_path):
    monkeypatch.setattr("ferz.search.policy.tuning.MOST_SOLUTIONS", 40)
    monkeypatch.setattr("ferz.search.policy.tuning.UNDISTURBED", 0.3)
    result = ferz.count(knight(6, 7), save=tmp_path / "a.zip", workers=1)
    assert (result.evidence, result.stats["cubes"] > 2) == ("recount", True)
    assert ferz.verify(tmp_path / "a.zip").count == 1_067_638


@pytest.mark.parametrize("backend", ["auto", "sat", "cpsat", "sweep", "backtrack", "ganak"])
@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("size", [3, 6])
def test_whatever_an_engine_saves_verifies(backend, classes, size, tmp_path):
    options = {"backend": backend, "up_to_symmetry": classes, "save": tmp_path / "a.zip"}
    expected = (size == 6) * (1 if classes else 4)
    assert ferz.count(queens(size), **options).count == expected
    assert ferz.verify(options["save"]).count == expected
    if backend == "ganak" or (backend == "backtrack" and classes):
        with pytest.raises(ferz.UnsupportedError, match="list"):
            ferz.for_each(queens(size), print, **options)
    else:
        assert ferz.for_each(queens(size), repr, **options).count == expected
        assert ferz.verify(options["save"]).count == expected


def test_classes_under_a_symmetry_of_values(tmp_path):
    model = ferz.Model()
    x = model.bool_var("x", shape=2)
    model.add(ferz.array([x[0] == each, x[1] != each]).sum() == 1 for each in (0, 1))
    model.symmetry(x, values={0: 1, 1: 0})
    ferz.count(model, up_to_symmetry=True, backend="sweep", save=tmp_path / "a.zip")
    assert ferz.verify(tmp_path / "a.zip").count == 1

import hashlib

import pytest

import ferz
from ferz.formats.model_json import write_model
from ferz.formats.version_1 import first_statement
from ferz.models import queens, tiling
from tests import stored_models
from tests.stored_files import CLAIMS, STORED, claim_of


@pytest.mark.parametrize("name", sorted(each.name for each in STORED.glob("*.zip")))
def test_stored_evidence_still_verifies(name):
    assert claim_of(name) == CLAIMS[name]


def test_a_puzzle_of_several_pieces_is_stated_as_it_was():
    written = write_model(first_statement(tiling(182, 182, pieces="L3")), None, [])
    assert hashlib.sha256(written).hexdigest().startswith("5bb5553baa88174215ab436474643bbf")


@pytest.mark.parametrize(
    ("name", "build", "up_to_symmetry", "count"),
    [
        ("checkpoint.json", lambda: queens(9), False, 352),
        ("checkpoint-of-classes.json", lambda: queens(11), True, 341),
        ("checkpoint-of-inverse.json", stored_models.permutations, False, 795),
    ],
)
def test_a_checkpoint_of_version_1_still_resumes(tmp_path, name, build, up_to_symmetry, count):
    (path := tmp_path / name).write_bytes((STORED / name).read_bytes())
    assert ferz.count(build(), None, up_to_symmetry, checkpoint=path, workers=1).count == count


@pytest.mark.parametrize(("name", "count"), [("required", 18), ("negated", 234), ("reified", 162)])
def test_every_operation_of_version_1_still_loads(name, count):
    model = ferz.load(STORED / f"operations-{name}.json.xz")
    assert ferz.count(model, backend="sat", workers=1).count == count


def test_a_model_of_version_2_still_loads():
    model = ferz.load(STORED / "model-version-2.json")
    assert str(model).splitlines()[-3:-1] == ["7*x[0] - x[1] >= 3", "x[0] + 1 < x[2] + 4"]
    assert ferz.solve(model).objective == (8, -1)


def test_all_else_that_a_model_of_version_1_holds_still_loads():
    assert ferz.count(ferz.load(STORED / "model.json"), up_to_symmetry=True).count == 2
    model = ferz.load(STORED / "annotated.json")
    note = model.statement().notes[0]
    assert (note.label, note.encodings) == ("two of three", {"cardinality": "sequential"})
    assert note.places.tolist() == [[0, 0], [1, 0]]
    assert ferz.solve(model).objective == 44032

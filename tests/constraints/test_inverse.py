"""`inverse` stays whole up to the engine, and loses nothing that its decomposition gave."""

import hashlib
import json
import shutil
from itertools import permutations
from pathlib import Path
from random import Random

import numpy as np
import pytest

import ferz
from ferz.constraints.inverse import Inverse
from ferz.core.deadline import NEVER
from ferz.core.normal_form import Basic
from ferz.core.symmetry import Pairs
from ferz.formats.model_json import write_model
from ferz.formats.version_1 import first_statement
from ferz.lowering import expand, lower
from ferz.solvers.engines import CPSAT, SAT
from ferz.verification.symmetry import Matcher
from tests.constraints.inverse_models import derangements, tangle
from tests.oracles import all_solutions

STORED = Path(__file__).parent / "stored"


def permutation(size, lo=0, hi=None):
    m = ferz.Model()
    f, g = m.int_var("x", lo, size - 1 if hi is None else hi, shape=(2, size))
    return m, f, g


def test_it_is_one_node_and_one_primitive_unless_expanded(tmp_path):
    m, f, g = permutation(3)
    m.add(holds := ferz.inverse(f, g))
    assert [block.op for block in m.statement().blocks] == ["inverse"]
    assert repr(holds) == str(m).splitlines()[-1] == "inverse(x[0], x[1])"
    form = lower(m.statement())
    assert [type(each) for each in expand(form, NEVER, CPSAT.takes).constraints] == [Inverse]
    assert all(isinstance(each, Basic) for each in expand(form, NEVER, SAT.takes).constraints)
    ferz.export(m, tmp_path / "model.pbtxt")
    assert (tmp_path / "model.pbtxt").read_text().count("f_direct") == 3


@pytest.mark.parametrize("shift", [0, 1, -1, 2**31, -(2**40), 2**58])
def test_shifted_operands_that_can_leave_the_range(backend, shift):
    m, f, g = permutation(3, shift - 1, shift + 3)
    m.add(ferz.inverse(f - shift, g - shift))
    expected = [np.append(each, np.argsort(each)) + shift for each in permutations(range(3))]
    assert all_solutions(m, backend=backend) == sorted(map(tuple, expected))


def test_repeated_constant_and_broadcast_operands(backend):
    m, f, g = permutation(5)
    m.add(ferz.inverse(f, f), ferz.inverse([[1, 2, 0, 3, 4]] * 2, g))
    # The involutions of five things: OEIS A000085.
    assert ferz.count(m, backend=backend).count == 26


def test_its_range_serves_a_certificate():
    m, f, g = permutation(4, -9, 9)
    m.add(ferz.inverse(f, g), f.sum() - g[0] > 12)
    assert ferz.prove(m).evidence == "certificate"


@pytest.mark.parametrize(
    ("images", "matched"),
    [
        (lambda f, g: [g, f], True),
        (lambda f, g: [f[::-1], 3 - g], True),
        (lambda f, g: [3 - f[::-1], 3 - g[::-1]], True),
        (lambda f, g: [f[::-1], g[::-1]], False),
        (lambda f, g: [3 - f, g], False),
    ],
)
def test_its_symmetries_are_matched_without_a_search(images, matched):
    m, f, g = permutation(4)
    m.add(ferz.inverse(f, g))
    m.symmetry([f, g], images(f, g))
    pairs = Pairs.of(statement := m.statement(), m.symmetries())
    left = Matcher(statement, NEVER).unmatched(pairs, pairs.permutation(*m.symmetries()))
    assert len(left) == (not matched)


def test_the_first_statement_is_the_one_that_release_0_1_0_gave():
    for seed, digest in enumerate(json.loads((STORED / "inverse-digests.json").read_text())):
        model = tangle(Random(seed))
        before = str(model)
        written = write_model(first_statement(model), None, [])
        assert hashlib.sha256(written).hexdigest()[:12] == digest, seed
        assert str(model) == before


def test_a_checkpoint_of_release_0_1_0_resumes(tmp_path):
    path = shutil.copy(STORED / "inverse-checkpoint.json", tmp_path)
    state = json.loads(Path(path).read_text())["state"]
    assert state["pieces"] and 0 < sum(state["tally"].values()) < 14833
    # The derangements of eight things: OEIS A000166.
    assert ferz.count(derangements(), checkpoint=path, confirm=False, workers=1).count == 14833

"""Damaged files get a clear error or a true answer: no traceback, and no false "verified"."""

import json
import os
import random
import re
import zipfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import ferz
from ferz.formats.drat import read_drat
from ferz.formats.model_json import read_model
from ferz.verification.clausal import check_refutation

ROUNDS = int(os.environ.get("FERZ_FUZZ_ROUNDS", "75"))
STORED = Path(__file__).parents[1] / "verification" / "stored"
NUMBERS = [
    0,
    1,
    -1,
    2,
    7,
    255,
    2**31 - 1,
    2**31,
    -(2**31),
    2**40,
    2**60 - 1,
    2**63,
    -(2**63),
    10**40,
]
SCRAPS = [
    *(bytes([each]) for each in b'\0\r\n\t -+;,%*#~"xcpd.\x1a\x80\xff'),
    "\u0663\u00b2".encode(),
]
SAMPLES = {
    **{each.name: each.read_bytes() for each in sorted(Path(__file__).parent.glob("samples/*"))},
    "plain.txt": b"A title\n.##.\n##.# // a hole\n##..\n",
    "sheet.csv": b'"1",0,1\r\n1,,1.0\r\n1,1,1\r\n',
}


def garbled(data, draw):
    for _ in range(draw.choice([1, 1, 2, 5])):
        at, span = draw.randrange(len(data) + 1), draw.choice([0, 1, 1, 4, 40, len(data)])
        numbers = list(re.finditer(rb"-?\d+", data))
        if numbers and draw.random() < 0.4:
            old = draw.choice(numbers)
            new = draw.choice([draw.choice(NUMBERS), int(old[0]) + 1, -int(old[0])])
            data = data[: old.start()] + b"%d" % new + data[old.end() :]
        else:
            scrap = draw.choice(
                [b"", draw.choice(SCRAPS), draw.randbytes(2), data[at : at + span] * 2]
            )
            data = data[:at] + scrap + data[at + span :]
    return data


def reshaped(data, draw):
    """Valid JSON with one part changed, which gets further than garbled text."""
    holder, key = (root := [json.loads(data)]), 0
    while isinstance(part := holder[key], dict | list) and part and draw.random() < 0.93:
        holder, key = part, draw.choice(list(part) if isinstance(part, dict) else range(len(part)))
    options = [draw.choice(NUMBERS), draw.choice([None, True, "", "le", [], {}, [[]], 1.5])]
    if isinstance(part, list):
        options += [part[1:], part + part[:1], part[::-1]]
    if isinstance(part, int):
        options += [part + 1, part - 1, part ^ 1, not part]
    holder[key] = draw.choice(options)
    return json.dumps(root[0]).encode()


@pytest.mark.parametrize("name", [*SAMPLES, "a.json"])
def test_a_damaged_model_or_drawing_is_read_or_refused(name, tmp_path):
    path, outcomes = tmp_path / name, Counter()
    with zipfile.ZipFile(STORED / "whole-language.zip") as archive:
        sample = SAMPLES.get(name) or archive.read("model.json")
    for seed in range(ROUNDS):
        change = reshaped if name == "a.json" else garbled
        path.write_bytes(change(sample, random.Random(seed)))
        try:
            if path.suffix in (".txt", ".csv"):
                model = ferz.models.tiling(ferz.read_board(path), pieces=[ferz.read_piece(path)])
            else:
                model = ferz.load(path)
            outcomes[ferz.solve(model, time_limit=0.1, confirm=False).status] += 1
        except ferz.InputError as error:
            assert len(str(error)) < 400, seed
            outcomes["refused"] += 1
    assert 0 < outcomes["refused"] < ROUNDS


@pytest.mark.parametrize("binary", [False, True])
def test_no_damaged_proof_refutes_a_satisfiable_formula(binary):
    """Of the eight clauses on three variables, the last is left out, and the proof needs it."""
    clauses = [[*signs * np.arange(1, 4), 0] for signs in product((1, -1), repeat=3)]
    proof = b"a\2\4\0a\2\0d\2\4\0a\4\0a\0" if binary else b"1 2 0\n1 0\nd 1 2 0\n2 0\n0\n"
    check_refutation(3, np.ravel(clauses), read_drat(proof, binary))
    for seed in range(20 * ROUNDS):
        with pytest.raises(ferz.VerificationError):
            damaged = read_drat(garbled(proof, random.Random(seed)), binary)
            check_refutation(3, np.ravel(clauses[:-1]), damaged)


def truth(members, classes):
    """What an engine makes of the model in some evidence."""
    model = ferz.Model.of(*read_model(members["model.json"]))
    if model.has_objective:
        return None, ferz.solve(model, backend="cpsat", confirm=False).objective
    return ferz.count(model, up_to_symmetry=classes, confirm=False).count, None


@pytest.mark.parametrize(
    "name", ["modular-weights", "refutation-with-cuts", "count-of-classes", "optimum", "bishops"]
)
def test_damaged_evidence_is_refused_or_still_true(name, tmp_path):
    path, refused = tmp_path / "a.zip", 0
    if name == "bishops":
        ferz.solve(ferz.models.pieces(4, 4, piece="bishop"), save=path)
    whole = (path if path.exists() else STORED / f"{name}.zip").read_bytes()
    for seed in range(ROUNDS):
        draw = random.Random(seed)
        path.write_bytes(whole)
        with zipfile.ZipFile(path) as archive:
            members = {each: archive.read(each) for each in archive.namelist()}
        if seed % 5:
            member = draw.choice(list(members))
            change = reshaped if member.endswith(".json") and seed % 5 > 1 else garbled
            members[member] = change(members[member], draw)
            with zipfile.ZipFile(path, "w") as archive:
                for each in members.items():
                    archive.writestr(*each)
        else:
            path.write_bytes(garbled(whole, draw))
        try:
            checked = ferz.verify(path)
        except ferz.VerificationError:
            refused += 1
            continue
        count, objective = truth(members, checked.up_to_symmetry)
        assert checked.objective == objective, seed
        assert checked.count in (count, None) or (count, objective, checked.count) == (
            None,
            None,
            0,
        ), seed
    assert refused > ROUNDS // 2

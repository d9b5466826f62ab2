import json
import subprocess
import sys
import zipfile

import dratify
import pytest

import ferz
from ferz.models import knight, queens, tiling
from tests.stored_files import STORED


def shortest():
    m = ferz.Model()
    x = m.int_var("x", 0, 20, shape=3)
    m.add(ferz.all_different(x), x[0] * x[1] >= 12)
    m.minimize(x.sum() + 2)
    return m


def test_each_kind_of_answer_is_saved_and_verified(tmp_path, backend, monkeypatch):
    monkeypatch.setattr("ferz.search.policy.tuning.MOST_SOLUTIONS", 5)
    path = tmp_path / "evidence.zip"
    for model in (tiling(8, 8, pieces="domino", remove="a1,h8"), knight(4, 5), shortest()):
        result = ferz.solve(model, backend=backend)
        result.certificate.save(path)
        checked = ferz.verify(path)
        assert (checked.status, checked.evidence, checked.objective) == (
            result.status,
            result.evidence,
            result.objective,
        )
    for model, over in (
        (queens(9), None),
        (knight(3, 10), None),
        (queens(3), None),
        (puzzle := queens(6), puzzle.queens[0]),
    ):
        assert (
            ferz.count(model, over, backend=backend, save=path, workers=1).count
            == ferz.verify(path).count
        )
    assert ferz.solve(queens(5), backend=backend, save=path).evidence == "witness"
    assert ferz.verify(path).claim == "5 queens: a solution exists"


def test_nothing_is_saved_for_a_count_cut_short(tmp_path):
    assert ferz.count(queens(18), save=tmp_path / "a.zip", time_limit=0.3).count is None
    assert not list(tmp_path.iterdir())


def test_verifying_loads_no_solver():
    code = f"import sys, ferz; ferz.verify({str(STORED / 'optimum.zip')!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ferz.verification.clausal" in loaded
    assert not {"pysolvers", "ortools"} & set(loaded)


def test_the_clausal_files_are_standard():
    with zipfile.ZipFile(STORED / "refutation-with-cuts.zip") as archive:
        formula, proof = (
            archive.read(f"parts/0/{name}").decode() for name in ("formula.cnf", "proof.drat")
        )
    assert dratify.check_proof(dratify.parse_dimacs(formula, strict=True), proof).ok


def members(name):
    with zipfile.ZipFile(STORED / f"{name}.zip") as archive:
        return {each: archive.read(each) for each in archive.namelist()}


def verified(files, path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return ferz.verify(path)


def edited(member, change):
    def tamper(files):
        content = json.loads(files[member])
        change(content)
        files[member] = json.dumps(content)

    return tamper


def without_last_part(files):
    claim = json.loads(files["claim.json"])
    for name in ("reasons.json", "formula.cnf", "proof.drat"):
        del files[f"parts/{claim['parts'] - 1}/{name}"]
    files["claim.json"] = json.dumps(claim | {"parts": claim["parts"] - 1})


def with_false_formula(files):
    files["parts/0/formula.cnf"] = b"p cnf 1 2\n1 0\n-1 0\n"


def swap_two_pairs(model):
    pairs = model["symmetries"][0]["pairs"]
    for at in (0, 1):
        pairs[at][2], pairs[at + 2][2] = pairs[at + 2][2], pairs[at][2]


REASONS = "parts/0/reasons.json"


@pytest.mark.parametrize(
    ("name", "tamper", "reason"),
    [
        (
            "modular-weights",
            edited("weights.json", lambda w: w.update(modulus=4)),
            "no contradiction",
        ),
        ("modular-weights", edited("weights.json", lambda w: w["weights"].pop()), "no multiple"),
        (
            "modular-weights",
            edited("model.json", lambda m: m["constraints"].__setitem__(0, 0)),
            "does not follow",
        ),
        (
            "modular-weights",
            edited("claim.json", lambda c: c.update(claim="count", value="7")),
            "does not support",
        ),
        ("modular-weights", edited("claim.json", lambda c: c.update(version=3)), "later ferz"),
        ("modular-weights", lambda files: files.pop("model.json"), "members"),
        ("modular-weights", lambda files: files.update({"run.py": b""}), "members"),
        ("refutation-with-cuts", with_false_formula, "not the formula of the model"),
        (
            "refutation-with-cuts",
            lambda files: files.update({"parts/0/proof.drat": b"0\n"}),
            "proof",
        ),
        (
            "refutation-with-cuts",
            edited(REASONS, lambda r: r["cuts"].append([0, []])),
            "proper set",
        ),
        (
            "refutation-with-cuts",
            edited(REASONS, lambda r: r["cuts"].clear()),
            "is not the formula",
        ),
        (
            "refutation-with-cuts",
            edited(REASONS, lambda r: r["cube"].append([0, 7, True])),
            "outside",
        ),
        (
            "count-in-cubes",
            edited("claim.json", lambda c: c.update(value="353")),
            "does not support",
        ),
        ("count-in-cubes", without_last_part, "do not cover"),
        ("count-of-classes", edited(REASONS, lambda r: r["solutions"].pop()), "is not the formula"),
        (
            "count-of-classes",
            edited(REASONS, lambda r: r["solutions"].append(r["solutions"][0])),
            "twice",
        ),
        ("count-of-classes", edited(REASONS, lambda r: r["solutions"].append([0] * 64)), "breaks"),
        ("count-of-classes", edited("model.json", swap_two_pairs), "not a symmetry"),
        ("optimum", edited("claim.json", lambda c: c.update(value="8")), "does not support"),
        (
            "optimum",
            edited(REASONS, lambda r: r.update(solutions=[[3, 5, 0]])),
            "is not the formula",
        ),
    ],
)
def test_tampering_is_rejected_with_the_reason(tmp_path, name, tamper, reason):
    files = members(name)
    tamper(files)
    with pytest.raises(ferz.VerificationError, match=reason):
        verified(files, tmp_path / "a.zip")


def test_a_puzzle_is_named_only_if_it_gives_the_model(tmp_path):
    for arguments in ({"rows": 12}, {"pieces": ["L4"]}, {"nosuch": 1}, {"rows": "board.txt"}):
        files = members("modular-weights")
        edited("claim.json", lambda claim, new=arguments: claim["puzzle"]["arguments"].update(new))(
            files
        )
        checked = verified(files, tmp_path / "a.zip")
        assert (checked.puzzle, checked.claim.startswith("a model of")) == (None, True)


def test_an_oversized_file_is_rejected_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("ferz.verification.members.MAX_FILE_BYTES", 1000)
    with pytest.raises(ferz.VerificationError, match="more than the limit"):
        ferz.verify(STORED / "optimum.zip")


@pytest.mark.parametrize("folder", ["", "proof/", "My files/proof/", "proof\\"])
def test_evidence_that_was_zipped_again_verifies(tmp_path, folder):
    files = {folder + name: content for name, content in members("optimum").items()}
    litter = [f"{folder}parts/", f"{folder}.DS_Store", f"__MACOSX/{folder}._claim.json"]
    assert verified(files | dict.fromkeys(litter, b""), tmp_path / "a.zip").objective == 9


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ("b/claim.json", "2 claims"),
        ("a/claim.json", "2 claims"),
        ("__MACOSX/claim.json", "2 claims"),
        ("model.json", "members"),
        ("a/model.json", "members"),
        ("a\\model.json", "members"),
    ],
)
def test_an_archive_with_two_readings_is_refused(tmp_path, extra, reason):
    files, path = members("optimum"), tmp_path / "a.zip"
    assert verified({f"a/{name}": content for name, content in files.items()}, path).objective == 9
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(extra, files["claim.json" if "claim" in extra else "model.json"])
    with pytest.raises(ferz.VerificationError, match=reason):
        ferz.verify(path)


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("first", ["eq", "lex_less_equal"])
def test_symmetry_is_broken_alike_when_saving_and_verifying(tmp_path, first, loaded):
    m = ferz.Model()
    x = m.int_var("x", 0, 2, shape=6)
    if first == "eq":
        m.add(ferz.sum(x == value) == 2 for value in range(3))
        m.symmetry(x, 2 - x)
    else:
        m.add(ferz.lex_less_equal([x[:2], x[2:4]], x[4:]))
        m.symmetry(x, x[[2, 3, 0, 1, 4, 5]])
    if loaded:
        ferz.export(m, tmp_path / "model.json")
        m = ferz.load(tmp_path / "model.json")
    assert m.statement().blocks[0].op == first
    ferz.count(m, save=tmp_path / "a.zip", workers=1)
    # 6! / 2**3, and the sum of the first nine squares.
    assert ferz.verify(tmp_path / "a.zip").count == {"eq": 90, "lex_less_equal": 285}[first]

import json
import re

import pytest


def test_classify_draws_saves_and_verifies(ferz, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hook.txt").write_text("#.\n##\n")
    ran = ferz("classify --piece hook.txt --picture a.svg --save a.zip")
    assert ran.status == 0 and "Primes: 2x3, 5x9." in ran.out and "rules out 3 x odd" in ran.out
    names = re.findall(r"<!-- (.*?) -->", (tmp_path / "a.svg").read_text())
    assert {"Tileable", "Prime", "Area mod 3", "Edge", "Strips", "5x9"} <= {*names}
    assert ferz("verify a.zip").out.splitlines()[:-1] == ran.out.splitlines()[:-1]
    report = json.loads(ferz("verify a.zip --json").out)
    assert report.items() >= {"status": "complete", "primes": [[2, 3], [5, 9]], "open": []}.items()


def test_an_open_size_is_a_limit_reached(ferz):
    ran = ferz("classify L3 --no-turn --time-limit 0 --json")
    assert (ran.status, json.loads(ran.out)["open"][:3]) == (3, [[1, 1], [1, 2], [2, 1]])


def test_sequence(ferz):
    report = json.loads(ferz("sequence tiling 3xN --piece domino --terms 4 --json").out)
    expected = {"terms": ["0", "3", "0", "11"], "recurrence": ["0", "4", "0", "-1"], "from": 5}
    assert report.items() >= (expected | {"evidence": "certificate"}).items()
    assert ferz("sequence pieces 1xN --piece king --any-number --terms 3").out == "1 2\n2 3\n3 5\n"
    assert ferz("sequence tiling Nx2 --piece I2 --latex").out.startswith(r"\[ a_n = a_{n-1} + a_")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify", "at least one piece"),
        ("classify --piece T4:3", "number of copies"),
        ("classify --piece Y5 --save a.txt", "saved as .zip, .md or .tex"),
        ("classify --piece Y5 --picture a.gif", ".pdf or .tex"),
        ("sequence knight 3xN --no-flip", "does not apply"),
        ("sequence pawns 3xN", "choose from"),
        ("sequence knight 3xN --terms 3 --latex", "each say what to print"),
    ],
)
def test_mistakes(ferz, line, message):
    ran = ferz(line)
    assert ran.status == 2 and message in ran.err

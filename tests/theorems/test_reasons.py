"""Each "So" in a theorem's reasons must follow from what is shown before it."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import ferz
from ferz.theorems.wording import statement
from tests.theorems.statements import meets


def total(weights, m, n):
    return np.tile(weights, (m, n))[:m, :n].sum()


@pytest.mark.parametrize(
    ("pieces", "ending"),
    [
        ("2x2,3x3", "So (2 divides m or 3 divides n) and (3 divides m or 2 divides n)."),
        ("I4", "So, with the reasons above, 4 divides a side."),
        ("1x6", "So, with the reasons above, 6 divides a side."),
        ("L4", "So, with the reasons above, 8 divides mn."),
    ],
)
def test_a_colouring_gives_just_what_is_concluded(pieces, ending):
    theorem = ferz.classify(pieces, workers=1)
    [reason] = (each for each in theorem.reasons if each.startswith("Colouring"))
    text, *rows = reason.split("\n")
    weights = np.array([row.split() for row in reversed(rows)], int)
    modulus, area = int(re.search(r"\d+", text)[0]), len(theorem.pieces[0].shape)
    assert text.endswith(ending) and "Gluing." in str(theorem)
    boards = re.findall(r"(\d+)x(\d+) \(total (\d+)\)", text)
    assert boards and all(total(weights, int(m), int(n)) == int(t) for m, n, t in boards)
    for so in re.finditer(r"So(, with the reasons above,)? (.*?)\.", text):
        turned = "turned a quarter" in text[: so.start()]
        for m, n in product(range(1, 14), repeat=2):
            fails = total(weights, m, n) % modulus or (turned and total(weights, n, m) % modulus)
            assert meets(so[2], m, n, True) == (not fails and not (so[1] and m * n % area))


def test_a_further_exclusion_does_not_read_as_an_exemption():
    findings = ferz.classify("L3", workers=1)._findings
    text = statement("L3", False, replace(findings, rectangles=[]))
    needed = re.search(r"necessary that (.*?)\.", text)[1]
    assert needed.endswith("at least 2, and the size is none of 3 x odd")
    for size in product(range(1, 9), repeat=2):
        assert meets(needed, *size, True) == (size in findings.tileable)

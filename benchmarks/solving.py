"""Building and solving with default encodings, against CPMpy on the same SAT solver.

A run is cut off at 20 s.
"""

from functools import partial
from statistics import geometric_mean

import ferz
from benchmarks import shared_models as models
from benchmarks.measure import Row, faster, limited

LIMIT = 20
JOBS = [
    (models.latin_square, 25),
    (models.queens, 60),
    (models.tetromino_cover, 18),
    (models.tetromino_cover, 40),
    (models.colouring, 100),
    (models.schur, 44),
    (models.open_shop, 9),
    (models.roster, 10),
    (models.magic_square, 5),
    (models.golomb, 9),
]


def with_ferz(model, size):
    built = models.built(models.Ferz, model, False, size)
    return ferz.solve(built, solver="cadical195", confirm=False).status == "satisfiable"


def with_cpmpy(model, size):
    return models.built(models.Cpmpy, model, False, size).solve(solver="pysat:cadical195")


def rows():
    ratios = []
    assert with_ferz(models.magic_square, 3) and with_cpmpy(models.magic_square, 3)
    for model, size in JOBS:
        (ours, answer), (theirs, other) = (
            limited(partial(each, model, size), LIMIT) for each in (with_ferz, with_cpmpy)
        )
        assert None in (answer, other) or answer == other
        ratios.append(theirs / ours)
        yield faster(f"{model.__name__}({size})", ours, "CPMpy", theirs)
    mean = geometric_mean(ratios)
    yield Row("geometric mean", "", "", f"{mean:.3g}x as fast", "1x", mean >= 1)

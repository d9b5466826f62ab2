"""Verbs, formats and pictures, as whole processes and as calls, with confirmation on.

Each job is run at two sizes, the second with about ten times the cells, clauses or solutions, and
once only. The target is for the growth of the call's time.
"""

from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import ferz
from benchmarks.measure import Row, command, seconds, shown
from ferz.models import knight, pawns, pieces, queens, tiling

GROWTH = 20
SIDES, CLAUSES = (60, 190), (20_000, 200_000)


def drawn(n, *shapes):
    return tiling(ferz.read_board(f"holes{n}.txt"), pieces=shapes)


def converted(source, target):
    return lambda n: ferz.export(ferz.load(source.format(n)), target.format(n))


def pictured(build, path):
    return lambda n: ferz.solve(build(n)).solution.save_picture(path)


def cornerless(n):
    return tiling(n, pieces="domino", remove=[(0, 0), (n - 1, n - 1)])


JOBS = [
    (
        "solve tiling holes{0}.txt --piece L3 --piece domino",
        SIDES,
        lambda n: ferz.solve(drawn(n, "L3", "domino")),
    ),
    (
        "solve tiling {0} --piece L3 --piece I3 --surface torus",
        (30, 96),
        lambda n: ferz.solve(tiling(n, pieces="L3,I3", surface="torus")),
    ),
    ("solve knight {0} --open", (31, 99), lambda n: ferz.solve(knight(n, open=True))),
    ("solve pawns {0}", SIDES, lambda n: ferz.solve(pawns(n))),
    ("solve pieces {0} --piece rook", (40, 126), lambda n: ferz.solve(pieces(n, piece="rook"))),
    ("solve clauses{0}.cnf", CLAUSES, lambda n: ferz.solve(ferz.load(f"clauses{n}.cnf"))),
    ("solve sums{0}.opb", (3000, 30_000), lambda n: ferz.solve(ferz.load(f"sums{n}.opb"))),
    ("count knight 5x{0}", (30, 300), lambda n: ferz.count(knight(5, n))),
    (
        "count pieces 8x{0} --piece king --by-number",
        (8, 80),
        lambda n: ferz.distribution(
            kings := pieces(8, n, piece="king", any_number=True), kings.occupied.sum()
        ),
    ),
    (
        "list tiling 4x{0} --piece domino",
        (8, 10),
        lambda n: [each.notation for each in ferz.solutions(tiling(4, n, pieces="domino"))],
    ),
    (
        "prove tiling holes{0}.txt --piece domino --save {0}.zip",
        SIDES,
        lambda n: ferz.prove(drawn(n, "domino"), save=f"{n}.zip"),
    ),
    ("verify {0}.zip", SIDES, lambda n: ferz.verify(f"{n}.zip")),
    (
        "check knight {0} tour{0}.txt",
        SIDES,
        lambda n: knight(n).check(Path(f"tour{n}.txt").read_text()),
    ),
    (
        "explain queens {0} --place a1,b2",
        (12, 38),
        lambda n: ferz.explain(queens(n, place="a1,b2")),
    ),
    (
        "explain tiling cornerless{0}.txt --piece domino",
        (6, 18),
        lambda n: ferz.explain(cornerless(n)),
    ),
    (
        "solve tiling {0} --piece I3 --free 1 --where-free",
        (5, 16),
        lambda n: ferz.where_free(tiling(n, pieces="I3", free=1)),
    ),
    ("export clauses{0}.cnf -o {0}.json", CLAUSES, converted("clauses{}.cnf", "{}.json")),
    ("export {0}.json -o {0}.cnf", CLAUSES, converted("{}.json", "{}.cnf")),
    ("export {0}.json -o {0}.opb", CLAUSES, converted("{}.json", "{}.opb")),
    ("export {0}.json -o {0}.pbtxt", CLAUSES, converted("{}.json", "{}.pbtxt")),
    ("solve knight {0} --picture a.svg", SIDES, pictured(knight, "a.svg")),
    (
        "solve tiling {0} --piece domino --picture a.png",
        SIDES,
        pictured(partial(tiling, pieces="domino"), "a.png"),
    ),
]


def write_inputs():
    def write(name, lines):
        Path(name).write_text("\n".join(lines) + "\n")

    random = np.random.default_rng(0)
    for n in SIDES:
        # An odd number of holes, on a board of even size.
        holes = np.isin(np.arange(n * n), random.choice(n * n, n // 4 | 1, replace=False))
        write(f"holes{n}.txt", map("".join, np.where(holes, ".", "#").reshape(n, n)))
        write(f"tour{n}.txt", [ferz.solve(knight(n)).solution.notation])
    for n in (6, 18):
        write(
            f"cornerless{n}.txt", ["#" * (n - 1) + ".", *["#" * n] * (n - 2), "." + "#" * (n - 1)]
        )
    for n in CLAUSES:
        literals = random.integers(1, n // 3, (n, 3)) * random.choice([-1, 1], (n, 3))
        write(
            f"clauses{n}.cnf", [f"p cnf {n // 3} {n}", *(f"{a} {b} {c} 0" for a, b, c in literals)]
        )
    for n in (3000, 30_000):
        terms = random.integers(1, [9, n], (n, 5, 2))
        write(f"sums{n}.opb", (" ".join(f"+{w} x{v}" for w, v in row) + " >= 5 ;" for row in terms))


def rows():
    with TemporaryDirectory() as folder, chdir(folder):
        write_inputs()
        for line, sizes, call in JOBS:
            whole = [seconds(partial(command, line.format(n)), 1, warm=False) for n in sizes]
            small, large = (seconds(partial(call, n), 1, warm=n == sizes[0]) for n in sizes)
            yield Row(
                f"`{line.format('N')}`, N = {sizes[0]} and {sizes[1]}",
                f"{shown(small)} and {shown(large)}",
                f"as a process, {shown(whole[0])} and {shown(whole[1])}",
                f"{large / small:.3g}x the time",
                f"{GROWTH}x",
                large <= GROWTH * small,
            )

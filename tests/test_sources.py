"""Each claim of the sources, beside the code that establishes it.

They are E. I. Ignatiev's "V tsarstve smekalki", problems 156 and 157, and E. Gik's notes in
"Kvant", 1971, numbers 8 and 9. The code for each of `EXHIBITS` is in `ferz.cli.exhibits`.
"""

import re
from collections import Counter

import ferz
from ferz.api import calls
from ferz.cli.exhibits import exhibits
from ferz.cli.main import run
from ferz.models import knight, pawns, queens, tiling

EXHIBITS = {
    "Eight queens": "92 solutions",
    "Queens, by symmetry": "12 classes",
    "A closed tour of 8x8": "found",
    "Closed tours of 6x6": "9,862 in all",
    "The frame method": "832 in all",
    "The quadrant method": "2,007,200 in all",
    **{f"10x10 by {piece}": "impossible" for piece in ("T4", "L4", "I4", "S4")},
    "Mutilated 8x8, dominoes": "impossible",
    "21 trominoes on 8x8": "1,424; free: c3 c6 f3 f6",
    "9x8 less 12, trominoes": "impossible",
    "7x9 pawns, all step aside": "impossible",
    "7x9 pawns, any moves": "impossible",
    "Rook polynomial": "1,441,729 in all",
    "The wheat": f"{2**64 - 1:,} in all",
    "King's routes a1-h8": "1 of 7 moves",
    "King's routes a1-a8": "127 of 7 moves",
    "King's routes e1-e8": "393 of 7 moves",
    "Bishop on a cylinder": "56 cells",
    # All but the one that it stands on.
    "Rook on a sphere": "63 cells",
    # And the two outer cells of its lines.
    "Rook, projective": "14 cells",
    # These two are not the source's. tests/boards/test_surfaces.py has an oracle for such counts.
    "Dominoes, mobius": "539 in all",
    "Dominoes, klein": "2,704 in all",
    "Mates by queen, flat": "364 in all",
    "Mates by queen, cylinder": "160 in all",
    "Mates by queen, torus": "impossible",
    "Mates by rook, flat": "216 in all",
    "Mates by rook, cylinder": "80 in all",
    "Mates by rook, torus": "impossible",
    "Forcing by rook, flat": "forced",
    "Forcing by rook, cylinder": "not forced",
    "Forcing by queen, torus": "not forced",
}


def test_the_demo_establishes_its_claims(tmp_path, capsys, monkeypatch):
    # The quadrant method's recount takes as long as all the rest, and `EXHIBITS` checks its answer.
    count, slow = calls.count, knight(8, method="quadrants").title

    def sparing(model, *given, **options):
        spared = {"confirm": False} if getattr(model, "title", None) == slow else {}
        return count(model, *given, **options | spared)

    monkeypatch.setattr(calls, "count", sparing)
    assert run(["demo", "--html", str(tmp_path / "demo.html")]) == 0
    printed, page = capsys.readouterr().out, (tmp_path / "demo.html").read_text()
    assert [each.name for each in exhibits()] == list(EXHIBITS)
    for name, answer in EXHIBITS.items():
        rows = [line for line in printed.splitlines() if line.startswith(f"{name} ")]
        assert rows and all(f" {answer} " in row for row in rows), name
        assert answer != "impossible" or all("proof" in r or "certificate" in r for r in rows)
    for shown in (
        "15863724",
        "84136275",
        "1, 64, 1568, 18816, 117600, 376320, 564480, 322560, 40320",
    ):
        assert shown in printed and shown in page
    assert page.count("<img") >= 12
    links = re.findall(r'href="#(.*?)"', page)
    assert len(links) == len(EXHIBITS) + 1 and links == re.findall(r'<h3 id="(.*?)"', page)


def test_queens():
    found = {each.notation: each for each in ferz.solutions(queens(8))}
    assert (min(found), max(found)) == ("15863724", "84136275")
    assert ferz.count(queens(8), up_to_symmetry=True).class_sizes == {8: 11, 4: 1}
    turns = [found["68241753"].turned(at).notation for at in (1, 2, 3)]
    assert turns == ["26174835", "64285713", "46152837"]
    assert found["46827135"].turned(2) == found["46827135"]
    assert all(each.reflected() != each.turned(at) for each in found.values() for at in range(4))


def test_tours():
    """docs/benchmarks.md has the count for 8x8, and test_tours.py has Schwenk's theorem."""
    assert str(ferz.solve(knight(8, start="e5")).solution.answer[0]) == "e5"
    assert ferz.count(knight(6), up_to_symmetry=True).count == 1245
    for method in ("frame", "quadrants"):
        tour = ferz.solve(knight(8, method=method)).solution
        assert knight(8).check(tour.notation) is None


def test_bertrands_rule():
    assert [list(map(str, each)) for each in knight(8).bertrand("a1 b3 d4 c2 e3 f5")] == [
        ["a1", "b3", "d4", "f5", "e3", "c2"]
    ]
    tour = ferz.solve(knight(8)).solution.answer
    paths = knight(8).bertrand(tour)
    assert paths and not any(map(knight(8, open=True).broken_rule, paths))


def test_the_colouring_against_t_tetrominoes():
    certificate = ferz.prove(tiling(10, pieces="T4")).certificate
    assert certificate.grounds.modulus == 8
    assert sorted(certificate.argument.weights.values()) == [1] * 50 + [5] * 50


def test_trominoes():
    free = Counter(
        str(each.answer.free[0]) for each in ferz.solutions(tiling(8, pieces="I3", free=1))
    )
    assert free == dict.fromkeys(["c3", "c6", "f3", "f6"], 356)
    for size, total, status in [((9, 8), 63, "satisfiable"), ((8, 9), 28, "infeasible")]:
        puzzle = tiling(*size, pieces="I3", free=12)
        puzzle.add(puzzle.uncovered @ (puzzle.board.places[:, 0] + 1) == total)
        assert ferz.solve(puzzle).status == status


def test_pawns(no_pool):
    assert ferz.count(pawns(4)).count == ferz.count(tiling(4, pieces="domino")).count ** 2 == 1296
    assert ferz.count(pawns(7, 9, keep_neighbours=True)).count == 1
    assert ferz.count(pawns(7, 9, keep_neighbours=True, free_corners=True)).count == 4

"""The certificate finder, its checker, and the arguments that come of them."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

import ferz
from ferz.boards.pieces import as_piece
from ferz.boards.polyforms import normalised
from ferz.core.deadline import NEVER
from ferz.core.evaluate import row_values
from ferz.core.linear_relaxation import RULES, Weights, linear_facts
from ferz.models import knight, pawns, tiling
from ferz.solvers.weights import find_weights
from ferz.solvers.weights.lattice import integer_weights
from ferz.verification.weights import check_weights
from tests.oracles import pigeons
from tests.seeds import seeds


def found(model):
    steps = find_weights(model.statement(), NEVER)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def words(result):
    return " ".join(str(result.certificate).split())


def holes(rows, columns, rank_sum):
    puzzle = tiling(rows, columns, pieces="I3", free=12)
    puzzle.add(puzzle.uncovered @ (puzzle.board.places[:, 0] + 1) == rank_sum)
    return puzzle


@pytest.mark.parametrize(
    "build",
    [
        *(lambda piece=piece: tiling(10, 10, pieces=piece) for piece in ("T4", "L4", "I4", "S4")),
        lambda: tiling(30, 30, pieces="L4"),
        lambda: tiling(102, 102, pieces="L4"),
        lambda: tiling(200, 200, pieces="domino", remove=[(0, 0), (199, 199)]),
        lambda: tiling(8, 8, pieces="I3", remove="a1"),
        lambda: tiling(8, 8, pieces="T4:15,O4:1"),
        lambda: tiling(7, 7, pieces="O4", free=9),
        lambda: tiling(3, 3, pieces="domino"),
        lambda: tiling(2, 2, pieces="I3"),
        lambda: tiling(4, 4, pieces="T4:3"),
        lambda: pawns(7, 9),
        lambda: pawns(101, 101),
        lambda: holes(9, 8, 64),
        lambda: holes(8, 9, 28),
        lambda: knight(51, 51),
        lambda: knight(3, 3),
    ],
)
def test_certificates(build):
    result = ferz.prove(build())
    assert (result.status, result.evidence, result.backend) == (
        "infeasible",
        "certificate",
        "weights",
    )
    assert len(set(result.certificate.grounds.weights.tolist())) <= 3


def test_where_no_weights_exist_a_proof_is_given():
    assert ferz.prove(tiling(8, 10, pieces="T4")).evidence == "proof"


def test_the_classic_arguments_come_out_as_in_the_books():
    mutilated = ferz.prove(tiling(8, 8, pieces="domino", remove="a1,h8"))
    assert "exactly as many o cells as X cells. But the board has 32 X cells and only 30" in words(
        mutilated
    )
    assert "32 X cells and only 31 o cells" in words(ferz.prove(pawns(7, 9)))
    tees = ferz.prove(tiling(10, 10, pieces="T4")).certificate
    colours = {(sum(cell) % 2, weight) for cell, weight in tees.argument.weights.items()}
    assert (colours, tees.grounds.modulus) == ({(0, 1), (1, 5)}, 8)


def test_a_local_obstacle_is_shown_locally():
    puzzle = tiling(8, 8, pieces="domino", remove="a2,b2,c2,d1,g5,e7")
    assert "no room for a domino that covers c1" in words(ferz.prove(puzzle))


@pytest.mark.parametrize("call", [ferz.solve, ferz.count])
@pytest.mark.parametrize("side", [10, 62])
def test_nobody_waits_on_a_search_for_what_a_colouring_settles(call, side):
    result = call(tiling(side, side, pieces="L4"), time_limit=60)
    assert (result.status, result.evidence) == ("infeasible", "certificate")


def test_models_that_are_no_puzzles():
    permutation, system, fractions, prime = (ferz.Model() for _ in range(4))
    permutation.add(ferz.all_different(permutation.int_var("x", 1, 29, shape=30)))
    x = system.int_var("x", -(10**6), 10**6, shape=3)
    system.add(x @ [27, 9, 1] == 5, x @ [0, 9, 28] == 14, label="the sums")
    y = fractions.int_var("y", 0, 100, shape=2)
    fractions.add(3 * y[0] + 2 * y[1] <= 11, 7 * y[0] - y[1] >= 30)
    prime.add(prime.int_var("z", 0, 10**6, shape=2) @ [1_000_003, 2_000_006] == 10**9)
    results = [ferz.prove(each) for each in (permutation, system, fractions, prime)]
    assert [each.evidence for each in results] == ["certificate"] * 4
    assert [each.certificate.grounds.modulus for each in results] == [0, 27, 0, 1_000_003]
    assert '== 5 ("the sums")' in words(results[1])


def test_pigeons_in_sums_and_in_clauses():
    m = ferz.Model()
    sits = m.bool_var("sits", shape=(40, 39))
    m.add(sits.any(axis=1), ferz.at_most_one(sits, axis=0))
    assert ferz.prove(m).evidence == "certificate"
    assert found(pigeons(5)) is None


def test_the_lattice_agrees_with_a_search_for_integer_solutions():
    random, verdicts = np.random.default_rng(0), []
    for _ in range(300):
        matrix = random.integers(-4, 5, size=random.integers(1, 5, size=2)) * random.integers(1, 4)
        solvable = random.random() < 0.3
        target = (
            matrix @ random.integers(-9, 9, matrix.shape[1])
            if solvable
            else random.integers(-9, 9, len(matrix))
        )
        vectors = [
            {at: c for at, c in enumerate(each.tolist()) if c} for each in (*matrix.T, target)
        ]
        answer = integer_weights(vectors[:-1], vectors[-1], NEVER)
        verdicts.append(answer is None)
        if answer is not None:
            weights = np.array([answer[0].get(at, 0) for at in range(len(matrix))])
            sums = np.append(weights @ matrix, weights @ target)
            sums = sums % answer[1] if answer[1] else sums
            assert (sums[:-1].any(), sums[-1] > 0, solvable) == (False, True, False)
        elif not solvable:
            m = ferz.Model()
            m.add(matrix @ m.int_var("x", -(10**5), 10**5, shape=matrix.shape[1]) == target)
            assert ferz.solve(m, backend="cpsat").status == "satisfiable"
    assert 60 < sum(verdicts) < 240


def can_be_tiled(cells, shapes, free):
    @cache
    def search(left, spare):
        if not left:
            return not spare
        row, column = first = min(left)
        tiles = ({(row + r - s[0][0], column + c - s[0][1]) for r, c in s} for s in shapes)
        fitted = any(tile <= left and search(left - tile, spare) for tile in tiles)
        return fitted or (spare > 0 and search(left - {first}, spare - 1))

    return search(frozenset(cells), free)


def test_random_regions_are_refuted_only_if_they_have_no_tiling():
    random, seen = np.random.default_rng(0), []
    for _ in seeds(50):
        rows, columns = random.integers(2, 7, size=2).tolist()
        removed = [cell for cell in product(range(rows), range(columns)) if random.random() < 0.12]
        drawn = normalised(map(tuple, np.unique(random.integers(3, size=(3, 2)), axis=0).tolist()))
        names = random.choice(
            ["domino", "I3", "L3", "T4", "L4", "S4"], random.integers(1, 3), replace=False
        )
        pieces, free = (
            [*map(as_piece, names), drawn][: 1 + random.integers(3)],
            int(random.choice([0, 0, 1, 2])),
        )
        limits = {"no_flip": random.random() < 0.3, "no_turn": random.random() < 0.2}
        puzzle = tiling(rows, columns, pieces=pieces, remove=removed, free=free, **limits)
        shapes = [shape for each in puzzle.shapes.values() for shape in each]
        result = ferz.prove(puzzle)
        assert (result.status == "satisfiable") == can_be_tiled(puzzle.board.cells, shapes, free)
        seen.append(result.evidence)
    assert min(seen.count("witness"), seen.count("certificate")) > len(seen) / 6


def test_every_rule_gives_facts_that_hold_in_every_solution():
    m = ferz.Model()
    x, b = m.int_var("x", [0, 1, 3], shape=3), m.bool_var("b", shape=3)
    m.add(ferz.all_different(x * [1, -2, 1] + 1), ferz.all_different(x[:2], except_value=0))
    m.add(ferz.all_different(m.int_var("p", 1, 2, shape=2)), ~(x[0] > x[2] + 2), ~(x.sum() != 4))
    m.add(b[0] | (x[1] == 1) | (x[2] != 0), ~(b[1] & ~b[2]), ~b[0])
    m.add(ferz.circuit([1 + b[1], 2 - 2 * b[1], b[1]]))
    statement, facts = m.statement(), linear_facts(m.statement())
    assert {RULES[rule] for rule in facts.names[:, 0]} == set(RULES[: RULES.index("gate")])
    solutions = np.array([each.values for each in ferz.solutions(m)])
    taken = [
        solutions[:, at] == v for at, values in [(0, 4), (1, 4), (2, 4)] for v in range(values)
    ]
    taken += [solutions[:, at] == v for at in (6, 7) for v in (1, 2)]
    values = row_values(
        facts.rows, np.vstack([statement.evaluate(solutions)[0], taken]).astype(int)
    )
    assert len(solutions) > 4
    assert (values <= 0).all()
    assert not values[facts.equal].any()


def test_a_comparison_that_is_false_for_want_of_a_value_is_no_fact():
    m = ferz.Model()
    x = m.int_var("x", 0, 0)
    m.add(~(1 // x <= 5), ~(1 // x >= 5))
    assert (found(m), ferz.prove(m).status) == (None, "satisfiable")


def test_the_checker_says_no():
    statement = tiling(10, 10, pieces="T4").statement()
    good = found(tiling(10, 10, pieces="T4"))
    check_weights(statement, good)
    m = ferz.Model()
    m.add(2 * m.int_var("x", 0, 9) <= 3)
    inequality = linear_facts(m.statement()).names
    for model, wrong, message in [
        (statement, replace(good, modulus=4), "no contradiction"),
        (statement, replace(good, modulus=16), "no multiple of 16"),
        (statement, replace(good, modulus=0), "no contradiction"),
        (statement, replace(good, modulus=-8), "negative"),
        (statement, replace(good, weights=good.weights + (np.arange(100) == 40)), "no multiple"),
        (statement, replace(good, weights=good.weights[1:]), "name of one fact"),
        (statement, replace(good, names=good.names + 1), "does not follow"),
        (tiling(10, 10, pieces="L4").statement(), good, "does not follow|no multiple"),
        (m.statement(), Weights(inequality, np.array([1]), 2), "only an equation"),
        (m.statement(), Weights(inequality, np.array([-1]), 0), "only an equation"),
        # In 64 bits the constant would wrap to a positive number.
        (m.statement(), Weights(inequality, np.array([2**62 - 1]), 0), "no contradiction"),
    ]:
        with pytest.raises(ferz.VerificationError, match=message):
            check_weights(model, wrong)


def test_weights_are_checked_against_the_board_too(monkeypatch):
    """A model that forgets the vertical dominoes has a certificate that the board does not."""
    placements = ferz.boards.board.Board.placements
    monkeypatch.setattr(
        "ferz.boards.board.Board.placements", lambda self, shape: placements(self, [(0, 0), (0, 1)])
    )
    with pytest.raises(ferz.VerificationError, match="are not the board's"):
        ferz.prove(tiling(2, 3, pieces="domino"))


@pytest.mark.parametrize("build", [lambda: knight(6), lambda: pawns(4)])
def test_moves_are_checked_against_the_board_too(monkeypatch, build):
    pairs = ferz.boards.board.Board.pairs
    monkeypatch.setattr("ferz.boards.board.Board.pairs", lambda *given: pairs(*given)[2:])
    with pytest.raises(ferz.VerificationError, match="are not the board's"):
        ferz.prove(build())

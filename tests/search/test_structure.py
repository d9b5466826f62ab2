"""Counts from structure: independent parts, parity systems and Burnside's lemma."""

import operator
import random
from collections import Counter
from functools import reduce
from itertools import product

import numpy as np
import pytest

import ferz
from ferz.core.deadline import NEVER
from ferz.core.parity import Rank
from ferz.core.symmetry import Group, Pairs
from ferz.models import knight, pawns, queens, tiling
from ferz.search import structure
from ferz.verification.classes import class_sizes
from ferz.verification.parts import FREE, product_of_parts
from ferz.verification.rank import check_rank
from tests.oracles import all_solutions, brute_force
from tests.seeds import seeds
from tests.solvers.test_sweep import latin_squares


def ordered_pairs(count, width):
    model = ferz.Model()
    x = model.int_var("x", 1, width, shape=(count, 2))
    model.add(x[:, 0] < x[:, 1])
    return model


@pytest.mark.parametrize("backend", ["auto", "sat", "cpsat", "sweep", "backtrack", "ganak"])
def test_parts_multiply_and_free_variables_are_a_factor(backend):
    model = ordered_pairs(12, 6)
    model.int_var("free", -(10**17), 10**17, shape=3)
    result = ferz.count(model, backend=backend)
    assert (result.count, result.evidence) == (15**12 * (2 * 10**17 + 1) ** 3, "proof")
    assert ferz.count(model, over=[model["x"][0], model["x"][1, 0]], backend="sat").count == 75


def test_a_model_with_no_constraint_needs_no_engine():
    model = ferz.Model()
    model.int_var("x", 1, 10**9, shape=2000)
    result = ferz.count(model)
    assert (result.count, result.backend, result.evidence) == (10**18000, "parts", "certificate")


def test_many_parts_are_lumped(monkeypatch):
    monkeypatch.setattr(structure, "LUMP", 500)
    model = ordered_pairs(1000, 4)
    assert 16 < structure.parts_of(model.statement()).max() < 32
    result = ferz.count(model)
    assert (result.count, result.evidence) == (6**1000, "recount")


def test_a_hard_part_hides_neither_an_impossible_one_nor_what_was_found():
    model = ferz.Model()
    x, y = model.int_var("x", 0, 24, shape=25), model.bool_var("y", shape=200)
    model.add(ferz.all_different(x), ferz.all_different(x + np.arange(25)), y.sum() >= 150)
    result = ferz.count(model, time_limit=2)
    assert (result.status, result.count) == ("satisfiable", None) and result.found
    model.add(y.sum() <= 100)
    assert ferz.count(model, time_limit=50).count == 0


def test_an_impossible_part_leaves_the_whole_its_certificate():
    puzzle = tiling(8, pieces="domino", remove="a1,h8")
    puzzle.add(puzzle.bool_var("other", shape=2).any())
    result = ferz.count(puzzle)
    assert (result.count, result.evidence) == (0, "certificate") and result.certificate
    puzzle.add(False)
    assert ferz.count(puzzle, confirm=False).count == 0


@pytest.mark.parametrize("labels", [[0, 1, 1, 1], [0, 0, FREE, FREE], [0, 0, 1], [0, 0, 9, 9]])
def test_parts_that_share_a_constraint_are_refused(labels):
    statement, over = ordered_pairs(2, 3).statement(), np.arange(4)
    assert product_of_parts(statement, over, np.array([0, 0, 1, 1]), lambda *given: 3) == 9
    with pytest.raises(ferz.VerificationError):
        product_of_parts(statement, over, np.array(labels), lambda *given: 3)


def lights_out(size, lit=1):
    model = ferz.Model()
    pressed, cells = model.bool_var("pressed", shape=size * size), np.indices((size, size))
    apart = np.abs(cells.reshape(2, -1, 1) - cells.reshape(2, 1, -1)).sum(axis=0)
    lights = np.broadcast_to(lit, size * size).tolist()
    model.add(pressed[near <= 1].sum() % 2 == on for near, on in zip(apart, lights, strict=True))
    return model


def test_lights_out():
    # Two to the power of OEIS A159257.
    for size, nullity in {5: 2, 19: 16, 20: 0, 39: 32}.items():
        result = ferz.count(lights_out(size))
        assert (result.count, result.backend, result.evidence) == (
            2**nullity,
            "parity",
            "certificate",
        )
    assert ferz.solve(lights_out(39)).backend == "parity"
    found = ferz.solutions(lights_out(9))
    assert (len(set(found)), found.result.evidence) == (256, "certificate")


def test_an_odd_sum_refutes_a_system(tmp_path):
    certificate = ferz.prove(lights_out(19, [1] + [0] * 360)).certificate
    assert "yet it should be odd" in str(certificate)
    certificate.save(tmp_path / "dark.zip")
    checked = ferz.verify(tmp_path / "dark.zip")
    assert (checked.status, checked.evidence) == ("infeasible", "certificate") and checked.argument


def random_parities(draw):
    model, size, tests = ferz.Model(), draw.randint(2, 7), []
    b = model.bool_var("b", shape=size)
    for _ in range(draw.randint(1, size)):
        at, k, other = (
            draw.choices(range(size), k=draw.randint(2, 4)),
            draw.randint(0, 1),
            draw.randrange(size),
        )
        weights = np.array([draw.randint(-3, 3) for _ in at])
        kinds = [
            lambda b, at=at, k=k: reduce(operator.xor, b[at]) == k,
            lambda b, at=at, k=k, w=weights: (b[at] @ w + 1) % 2 != k,
            lambda b, at=at, other=other: b[at].sum() % 2 == b[other],
            lambda b, at=at, other=other: (b[at].sum() % 2 < 1) & (b[other] == 1),
            # These two are no parities.
            lambda b, at=at, other=other: b[at].sum() % 2 <= b[other],
            lambda b, at=at, k=k: b[at].sum() % 3 == k,
        ]
        tests += draw.choices(kinds, [4, 4, 4, 2, 1, 1])
        model.add(tests[-1](b))
    return model, lambda b: all(test(b) for test in tests)


def test_random_systems_against_brute_force():
    backends = Counter()
    for seed in seeds(60):
        model, holds = random_parities(draw := random.Random(seed))
        expected, b = brute_force(model, holds), model["b"]
        kept = draw.sample(range(len(b)), draw.randint(1, len(b)))
        assert all_solutions(model) == expected, seed
        result = ferz.count(model, over=b[kept])
        assert result.count == len({tuple(each[at] for at in kept) for each in expected}), seed
        assert len(list(ferz.solutions(model, over=b[kept]))) == result.count
        assert (ferz.solve(model).solution is not None) == bool(expected)
        backends[result.backend] += 1
    assert 8 / 15 < backends["parity"] / backends.total() < 14 / 15


@pytest.mark.parametrize("sums", [[1], [1, 2, 3], [1, 1], [1, 2, 8], [0], []])
def test_a_wrong_rank_is_refused(sums):
    model = ferz.Model()
    b = model.bool_var("b", shape=4)
    model.add(b[0] ^ b[1], b[1] ^ b[2], ~(b[0] ^ b[2]))
    assert check_rank(model.statement(), np.arange(4), Rank([1, 2])) == 4
    with pytest.raises(ferz.VerificationError):
        check_rank(model.statement(), np.arange(4), Rank(sums))


def test_published_classes():
    dominoes = ferz.count(tiling(8, pieces="domino"), up_to_symmetry=True)
    assert (dominoes.count, dominoes.evidence) == (1_629_189, "recount")
    # OEIS A004003 and A002562, and Jelliss's Knight's Tour Notes.
    assert sum(size * number for size, number in dominoes.class_sizes.items()) == 12_988_816
    assert ferz.count(queens(13), up_to_symmetry=True, backend="backtrack").count == 9233
    tours = ferz.count(knight(6, 6), up_to_symmetry=True, backend="sweep")
    assert tours.class_sizes == {8: 1223, 4: 17, 2: 5}


def coloured_ring():
    model = ferz.Model()
    x = model.int_var("x", 0, 3, shape=6)
    model.add(x != x[[1, 2, 3, 4, 5, 0]])
    model.symmetry(x, x[[1, 2, 3, 4, 5, 0]])
    model.symmetry(x, values={0: 1, 1: 0})
    model.symmetry(x, values={0: 1, 1: 2, 2: 3, 3: 0})
    return model


def complemented():
    model = ferz.Model()
    b, same = model.bool_var("b", shape=5), model.int_var("same", 0, 1)
    model.add(b.sum() + same == 3)
    model.symmetry(ferz.array([*b, same]), ferz.array([*~b, 1 - same]))
    model.symmetry(ferz.array([b[0], same]), ferz.array([same, b[0]]))
    return model


def transposed():
    model = latin_squares(4)
    model.symmetry(model["square"], model["square"].T)
    model.symmetry(model["square"], 5 - model["square"])
    return model


SYMMETRIC = [
    queens(5, surface="torus"),
    tiling(4, 4, pieces="domino", surface="cylinder"),
    tiling(5, 5, pieces="I3", free=1),
    pawns(3, 4),
    knight(5, 5, open=True),
    coloured_ring(),
    complemented(),
    transposed(),
]


@pytest.mark.parametrize("model", SYMMETRIC)
def test_burnside_gives_the_classes_of_a_listing(model):
    listed = ferz.count(model, up_to_symmetry=True, backend="sat", confirm=False)
    counted = ferz.count(model, up_to_symmetry=True, backend="sweep")
    assert counted.class_sizes == listed.class_sizes and counted.evidence != "unconfirmed"


def test_few_classes_under_many_subgroups_are_listed():
    model = ferz.Model()
    b = model.bool_var("b", shape=(7, 2))
    model.add(b.sum() <= 6)
    for row in b:
        model.symmetry(row, row[::-1])
    expected = sum(sum(each) <= 6 for each in product(range(3), repeat=7))
    assert ferz.count(model, up_to_symmetry=True, backend="sweep", time_limit=50).count == expected


@pytest.mark.parametrize(("everything", "fixed"), [(5, 2), (2, 4)])
def test_counts_that_make_no_whole_classes_are_refused(everything, fixed):
    model, over = ordered_pairs(2, 3), np.arange(4)
    model.symmetry(model["x"], model["x"][::-1])
    statement = model.statement()
    group = Group(Pairs.of(statement, model.symmetries()), over)
    group.extend(*model.symmetries(), NEVER)

    def sizes(*counts):
        return class_sizes(statement, group, over, lambda _, some: counts[len(some) < 4], NEVER)

    assert sizes(9, 3) == {1: 3, 2: 3}
    with pytest.raises(ferz.VerificationError, match="whole classes"):
        sizes(everything, fixed)


@pytest.mark.parametrize("relation", [operator.eq, operator.ge])
def test_a_helper_does_not_stall_the_classes(relation):
    puzzle = tiling(6, 8, pieces="domino")
    expected = ferz.count(puzzle, up_to_symmetry=True).class_sizes
    puzzle.add(relation(puzzle.int_var("helper", 0, 9), puzzle.placed[:9].sum()))
    assert ferz.count(puzzle, up_to_symmetry=True, time_limit=50).class_sizes == expected


def test_a_helper_may_break_a_symmetry_for_just_a_few_solutions():
    puzzle = tiling(4, 4, pieces="domino")
    first = ferz.solve(puzzle, backend="sat").solution[puzzle.placed]
    helper = puzzle.int_var("helper", 0, 7)
    puzzle.add(helper == puzzle.placed[first].sum())
    plain = tiling(4, 4, pieces="domino")
    plain.add(plain.placed[first].sum() <= 7)
    results = [ferz.count(each, up_to_symmetry=True) for each in (puzzle, plain)]
    assert results[0].class_sizes == results[1].class_sizes
    assert results[0].stats["symmetries"] < 8

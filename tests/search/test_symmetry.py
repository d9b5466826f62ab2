from collections import Counter
from random import Random

import numpy as np
import pytest

import ferz
from ferz.models import knight, pawns, queens, tiling
from ferz.search import driver
from tests import clocks
from tests.oracles import all_solutions
from tests.random_models import RandomModel
from tests.seeds import seeds


def classes(model, **options):
    result = ferz.count(model, up_to_symmetry=True, **options)
    assert result.count == sum(result.class_sizes.values())
    assert result.evidence in ("proof", "recount")
    return result.class_sizes


def test_queens_classes(backend):
    # OEIS A002562.
    assert [sum(classes(queens(n), backend=backend).values()) for n in (1, 4, 5, 6, 7, 9)] == [
        1,
        1,
        2,
        1,
        6,
        46,
    ]
    assert classes(queens(8), backend=backend) == {8: 11, 4: 1}


def test_tour_classes():
    # Jelliss, Knight's Tour Notes.
    assert classes(knight(6, 6)) == {8: 1223, 4: 17, 2: 5}


@pytest.mark.parametrize(
    "puzzle",
    [
        tiling(4, 4, pieces="domino"),
        tiling(4, 5, pieces="L3,domino:1", remove="a1,e4"),
        tiling(4, 4, pieces="L4", no_flip=True),
        tiling(3, 3, pieces="domino", free=1),
        pawns(2, 4),
        pawns(3, 3, keep_neighbours=True, free_corners=True),
        knight(5, 5, start="c3", open=True),
    ],
    ids=lambda puzzle: puzzle.title,
)
def test_classes_are_the_orbits_of_the_plain_solutions(puzzle, backend):
    def orbit(solution):
        images = set()
        for move in [(turns, flip) for turns in range(4) for flip in (False, True)]:
            try:
                images.add(solution._transformed(*move))
            except ferz.InputError:
                continue
        return frozenset(images)

    every = set(ferz.solutions(puzzle, limit=10**6, backend=backend))
    assert sorted(every, key=hash) == sorted(ferz.solutions(puzzle, backend=backend), key=hash)
    chosen = list(ferz.solutions(puzzle, up_to_symmetry=True, backend=backend))
    assert Counter(map(orbit, chosen)) == Counter(set(map(orbit, every)))
    assert all(each.class_size == len(orbit(each)) for each in chosen)


@pytest.mark.parametrize("seed", seeds(12))
def test_auto_gives_classes_whatever_the_clock_says(seed, monkeypatch):
    random = Random(seed)
    puzzle = random.choice([queens(7), tiling(4, pieces="domino"), pawns(2, 4)])
    sizes = classes(puzzle, backend="sat")
    clocks.at_random(monkeypatch, random)
    monkeypatch.setattr(driver, "has_compiled", lambda name: seed % 3 > 0)
    options = {"up_to_symmetry": True, "confirm": random.random() < 0.5}
    assert Counter(each.class_size for each in ferz.solutions(puzzle, **options)) == sizes
    assert ferz.count(puzzle, **options).class_sizes == sizes


def test_classes_of_a_listing_that_a_loaded_counter_takes_over():
    ferz.count(queens(6), backend="backtrack")
    # OEIS A002562.
    assert len(list(ferz.solutions(queens(10), up_to_symmetry=True))) == 92


def test_solutions_turn_and_reflect():
    # Ignatiev, V tsarstve smekalki.
    by_digits = {each.notation: each for each in ferz.solutions(queens(8))}
    turns = [by_digits["68241753"].turned(quarters).notation for quarters in (1, 2, 3)]
    assert turns == ["26174835", "64285713", "46152837"]
    assert by_digits["68241753"].reflected().notation == "35714286"
    assert by_digits["46827135"].turned(2) == by_digits["46827135"]


def test_a_side_constraint_drops_the_symmetries_that_it_breaks():
    cornered, kept = queens(8), queens(8)
    cornered.add(cornered.queens[0, 0])
    assert (ferz.count(cornered).count, classes(cornered)) == (4, {2: 2})
    # It holds anyway, which matching the constraints cannot show.
    kept.add(kept.queens[0, :3].sum() + kept.queens[0, 5] <= 1)
    assert (ferz.count(kept).count, classes(kept)) == (92, {8: 11, 4: 1})


def test_a_helper_variable_does_not_hide_a_symmetry():
    puzzle = queens(6)
    puzzle.add(puzzle.int_var("k", 0, 5) == puzzle.queens[0] @ np.arange(6))
    assert (ferz.count(puzzle).count, classes(puzzle)) == (4, {4: 1})
    m, q = ranks(6)
    m.add(m.int_var("first", 0, 5) == q[0])
    m.symmetry(q, q[::-1])
    assert (ferz.count(m, over=q).count, classes(m, over=q)) == (4, {2: 2})


def test_pentomino_classes():
    # mathschallenge.net/full/pentominoes.
    puzzle = tiling(6, 10, pieces="pentominoes")
    result = ferz.count(puzzle, up_to_symmetry=True, backend="sweep", confirm=False)
    assert result.class_sizes == {4: 2339}


def ranks(n):
    m = ferz.Model()
    q, i = m.int_var("q", 0, n - 1, shape=n), np.arange(n)
    m.add(ferz.all_different(q), ferz.all_different(q + i), ferz.all_different(q - i))
    return m, q


def test_declared_symmetries_of_variables_values_and_pairs(backend):
    m, q = ranks(8)
    plain = all_solutions(m, backend=backend)
    m.symmetry(q, q[::-1])
    m.symmetry(q, 7 - q)
    assert classes(m, backend=backend) == {4: 22, 2: 2}
    m.symmetry(q, pairs=lambda index, value: (value, index))
    assert classes(m, backend=backend) == {8: 11, 4: 1}
    assert all_solutions(m, backend=backend) == plain


def test_renaming_colours(backend):
    m = ferz.Model()
    colour, flag = m.int_var("colour", 1, 3, shape=5), m.bool_var("flag")
    m.add(colour != colour[[1, 2, 3, 4, 0]])
    m.symmetry(colour, values={1: 2, 2: 1})
    m.symmetry(colour, values={1: 2, 2: 3, 3: 1})
    m.symmetry(flag, ~flag)
    assert classes(m, backend=backend) == {12: 5}
    assert classes(m, over=colour[:3], backend=backend) == {6: 2}


@pytest.mark.parametrize("up_to_symmetry", [False, True])
def test_a_false_symmetry_is_an_error(up_to_symmetry):
    m, q = ranks(6)
    m.symmetry(q[:2], q[1::-1])
    with pytest.raises(ferz.InputError, match="symmetry 1 is false"):
        ferz.count(m, up_to_symmetry=up_to_symmetry)
    m = ferz.Model()
    m.symmetry(m.int_var("x", 0, 2, shape=3), pairs=lambda index, value: (value, index))
    with pytest.raises(ferz.InputError, match="symmetry 1 is false"):
        ferz.count(m, up_to_symmetry=up_to_symmetry)


def test_a_false_symmetry_is_an_error_with_files_too(tmp_path):
    m, q = ranks(6)
    m.symmetry(q[:2], q[1::-1])
    for option in ("save", "checkpoint"):
        with pytest.raises(ferz.InputError, match="symmetry 1 is false"):
            ferz.count(m, **{option: tmp_path / "a.zip"})


def test_a_symmetry_must_keep_what_is_counted():
    m, q = ranks(6)
    m.symmetry(q, q[::-1])
    assert ferz.count(m, over=q[0]).count == 4
    with pytest.raises(ferz.InputError, match="into or out of"):
        ferz.count(m, over=q[0], up_to_symmetry=True)


def test_an_undecided_symmetry_is_not_used(monkeypatch):
    monkeypatch.setattr("ferz.search.policy.tuning.SYMMETRY_SECONDS", 0)
    m, q = ranks(6)
    m.symmetry(q[:2], q[1::-1])
    result = ferz.count(m)
    assert (result.count, result.stats["symmetries"]) == (4, 1)


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda m, q: m.symmetry(q[[0, 0]], q[:2]), "not a permutation"),
        (lambda m, q: m.symmetry(q, q + 1), "outside"),
        (lambda m, q: m.symmetry(q[:2], q[2:]), "outside"),
        (lambda m, q: m.symmetry(q, 2 * q), "takes variables"),
        (lambda m, q: m.symmetry(q, q[:2]), "images of that shape"),
        (lambda m, q: m.symmetry(q, values={0: 1}), "not a permutation"),
    ],
)
def test_what_is_no_permutation_is_refused_at_once(declare, message):
    with pytest.raises(ferz.InputError, match=message):
        declare(*ranks(4))


@pytest.mark.parametrize("seed", seeds(50))
def test_random_permutations_are_used_just_when_they_are_symmetries(seed):
    random = Random(seed)
    m = RandomModel(random).model
    expected, b = set(all_solutions(m)), m["b"]
    order = random.sample(range(len(b)), len(b))
    flips = np.array([random.random() < 0.2 for _ in order])
    m.symmetry(b, b[order] ^ flips)
    images = {
        (*(each[at] ^ flip for at, flip in zip(order, flips, strict=True)), *each[len(b) :])
        for each in expected
    }
    if images == expected:
        assert all_solutions(m) == sorted(expected)
    else:
        with pytest.raises(ferz.InputError, match="is false"):
            ferz.count(m)

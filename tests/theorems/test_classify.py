import math
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import ferz
from ferz.core.deadline import NEVER, Allowance
from ferz.core.sizes import NO_SIZE, Sizes
from ferz.theorems import classification
from ferz.theorems.conditions import condition
from ferz.theorems.schedule import Schedule
from ferz.theorems.tasks import Kind, Known, Task
from ferz.verification.theorem import Reason
from ferz.verification.theorem.colouring import Colouring
from ferz.verification.theorem.shapes import images
from tests.oracles import tilings_exist
from tests.theorems.published import BRICKS, PRIMES, Y5_PRIMES, made_of
from tests.theorems.statements import meets, random_pieces, stated

MANUAL = Path(__file__).parents[2] / "docs" / "theorems.md"
SIZES = [*product(range(1, 33), repeat=2)]


@pytest.mark.parametrize("name", PRIMES)
def test_published_primes(name, tmp_path):
    # A second core would only try other methods while the one for T4 runs.
    theorem = ferz.classify([name], workers=1 if name == "T4" else None)
    assert (theorem.complete, theorem.primes, theorem.possible_primes) == (True, PRIMES[name], [])
    made = made_of(PRIMES[name], 32)
    assert [theorem.tiles(*size) for size in SIZES] == [size in made for size in SIZES]
    assert all(stated(theorem, *size) == (size in made) for size in SIZES[::7])
    theorem.save(tmp_path / "a.zip")
    assert str(ferz.verify(tmp_path / "a.zip").theorem) == str(theorem)
    if row := re.search(rf"^\| (?:\w+, )*{name}\b[^|]*\| (.*?) \|", MANUAL.read_text(), re.M):
        assert theorem.statement.endswith(f"{row[1]}.".replace("never", "no rectangle"))


@pytest.mark.parametrize("name", ["I6", "4x6", "5x6"])
def test_huge_bricks_follow_de_bruijn_and_klarner(name):
    theorem, (a, b) = ferz.classify(name), BRICKS[name]
    for m, n in product([*range(1, 21), *range(10**30, 10**30 + 30)], repeat=2):
        sums = all(
            any((side - i * a) % b == 0 for i in range(b) if i * a <= side) for side in (m, n)
        )
        assert theorem.tiles(m, n) == (sums and all(m % c == 0 or n % c == 0 for c in (a, b)))


@pytest.mark.parametrize(
    ("pieces", "keywords", "statement"),
    [
        (
            "L3",
            {},
            "L3 tiles m x n exactly when 3 divides mn and both sides are at least 2, "
            "except 3 x odd.",
        ),
        ("I4", {}, "I4 tiles m x n exactly when 4 divides a side."),
        ("I30", {}, "I30 tiles m x n exactly when 30 divides a side."),
        ("S4", {}, "S4 tiles no rectangle."),
        ("I1", {}, "I1 tiles every rectangle."),
        (
            "2x3",
            {"no_turn": True},
            "2x3, unturned, tiles m x n exactly when 2 divides m and 3 divides n.",
        ),
        ("I2,I3", {}, "I2 and I3 tile m x n exactly when the size is none of 1 x 1."),
    ],
)
def test_statements(pieces, keywords, statement):
    assert ferz.classify(pieces, **keywords).statement == statement


@pytest.mark.parametrize("seed", range(int(os.environ.get("FERZ_RANDOM_SETS", 10))))
def test_random_pieces_against_brute_force(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("ferz.theorems.wording.LONGEST_STATEMENT", math.inf)
    keywords = random_pieces(seed)
    theorem = ferz.classify(**keywords, time_limit=0.3)
    for size in product(range(1, 7), repeat=2):
        assert theorem.tiles(*size) in (None, tilings_exist(ferz.models.tiling(*size, **keywords)))
    assert all(stated(theorem, *size) == theorem.tiles(*size) for size in SIZES[::3])
    for size in [size for size in SIZES[::97] if theorem.tiles(*size)][:3]:
        assert sum(map(len, theorem.tiling(*size).answer.tiles)) == math.prod(size)
    theorem.save(tmp_path / "a.zip")
    assert str(ferz.verify(tmp_path / "a.zip").theorem) == str(theorem)


@pytest.mark.parametrize("seed", range(60))
def test_any_set_of_sizes_is_worded_exactly(seed):
    draw, turned = np.random.default_rng(seed), seed % 2
    periods, starts = (
        draw.integers(1, 5, 2)[[0, 1 - turned]],
        draw.integers(0, 4, 2)[[0, 1 - turned]],
    )
    table = draw.random(periods + starts) < draw.choice([0.15, 0.5, 0.9])
    table[0, 0] = True
    table = np.pad(table, (1, 0))
    table[0, 0] = seed % 3 == 0
    sizes = Sizes.of(table | table.T if turned else table, tuple(periods.tolist()))
    text = condition(sizes, turned)
    assert all(
        meets(text, *size, turned) == (size in sizes) for size in product(range(1, 14), repeat=2)
    )


def test_a_tiling_of_any_size():
    theorem = ferz.classify("L3")
    assert theorem.tiles(5, 10**9 + 2) and len(theorem.tiling(11, 15).answer.tiles) == 55
    assert theorem.tiling(2, 3003).puzzle.title == "tiling of 2x3003 by L3"
    for size, message in ((3, 5), "cannot be tiled"), ((0, 3), "at least 1"), ((3, 10**9), "limit"):
        with pytest.raises(ferz.InputError, match=message):
            theorem.tiling(*size)


def test_what_is_not_reached_stays_open():
    started = time.monotonic()
    theorem = ferz.classify("Y5", time_limit=1.5)
    assert time.monotonic() - started < 10
    assert not theorem.complete and theorem.tiles(15, 18) is None and theorem.tiles(3, 7) is False
    assert (5, 10) in theorem.primes and {*theorem.primes} < {*Y5_PRIMES}
    made = made_of(Y5_PRIMES, 32)
    assert all(theorem.tiles(*size) in (None, size in made) for size in SIZES)
    assert all(stated(theorem, *size) == theorem.tiles(*size) for size in SIZES)
    assert [theorem.tiles(*size) for size in theorem.open_sizes(3)] == [None] * 3
    with pytest.raises(ferz.InputError, match="is open"):
        theorem.tiling(15, 18)
    assert ferz.classify("L3", time_limit=0).tiles(2, 3) is None


def attempted(name, task, memory=1 << 30, open=~NO_SIZE):
    shapes = images([ferz.models.tiling(1, pieces=name).pieces[0].shape], True, True)
    return shapes, classification.attempt(task, Known(shapes, True, NO_SIZE, open), 60, memory)


def test_a_strip_keeps_to_its_memory_and_loses_nothing():
    _, outcome = attempted("Y5", Task(Kind.STRIP, 10), memory=400_000)
    sizes = [each.size for each in outcome.rectangles]
    assert outcome.finished and sizes[0] == (10, 5) and (10, 27) not in sizes
    assert (10, 6) in outcome.reasons[0].excluded and (10, 22) not in outcome.reasons[0].excluded


def test_profiles_wider_than_a_word():
    shapes, outcome = attempted("I40", Task(Kind.STRIP, 3))
    outcome.rectangles[0].check(shapes)
    assert [n for n in range(1, 130) if (3, n) not in outcome.reasons[0].excluded] == [40, 80, 120]


def test_a_size_is_prime_only_once_its_parts_are_excluded():
    shapes, outcome = attempted("L3", Task(Kind.RECTANGLE, 4, columns=3))
    findings = classification._with(classification.Findings(True), outcome, shapes)
    assert ([each.size for each in findings.rectangles], findings.primes) == ([(3, 4)], [])
    _, outcome = attempted("L3", Task(Kind.STRIP, 2))
    assert classification._with(findings, outcome, shapes).seeds == {(2, 3), (3, 2)}


def test_a_tiling_is_kept_where_no_period_suits():
    shapes, outcome = attempted("60x61", Task(Kind.STRIP, 60))
    reasons = [Reason(area := Colouring([[1]], 61), area.excluded(shapes, Allowance(NEVER, 0)))]
    findings = classification._with(classification.Findings(True, [], 1, reasons), outcome, shapes)
    assert (61, 60) in findings.tileable and (120, 610) in findings.tileable


def test_widths_go_to_an_executor():
    class Counting(ThreadPoolExecutor):
        tasks = ()

        def submit(self, function, task, *more):
            self.tasks += (task,)
            return super().submit(function, task, *more)

    with Counting(2) as executor:
        assert ferz.classify("L5", executor=executor, workers=2).primes == PRIMES["L5"]
    assert Task(Kind.STRIP, 7) in executor.tasks


def test_an_unfinished_task_comes_again_with_more_time_and_lets_others_pass():
    schedule, started = Schedule(), []
    known = Known([], True, NO_SIZE, Sizes.only(np.eye(3, dtype=bool)))
    for _ in range(400):
        task = schedule.start(known)
        started.append((task, seconds := schedule.seconds(task)))
        schedule.end(task, seconds, finished=task != Task(Kind.STRIP, 1) or seconds > 10)
        if len([each for each, _ in started if each.kind is Kind.STRIP]) == 6:
            break
    strips = [(task.side, seconds) for task, seconds in started if task.kind is Kind.STRIP]
    assert sorted(strips) == [(1, 0.25), (1, 1), (1, 4), (1, 16), (2, 0.25), (3, 0.25)]
    assert strips[-1] == (1, 16)


@pytest.mark.parametrize(
    ("pieces", "keywords", "message"),
    [
        ("L3:4", {}, "number of copies"),
        ("pentominoes", {}, "number of copies"),
        ([], {}, "at least one piece"),
        ("I0", {}, "no cells"),
        ("I101", {}, "limit is 100"),
        ("999x999", {}, "limit"),
        ("L3", {"time_limit": -1}, "time limit"),
        ("L3", {"memory_limit": "lots"}, "amount of memory"),
    ],
)
def test_refusals(pieces, keywords, message):
    with pytest.raises(ferz.InputError, match=message):
        ferz.classify(pieces, **keywords)

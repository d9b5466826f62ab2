"""The sweep against published counts, and its orders, distributions, samples and listings."""

import math
import subprocess
import sys
from collections import Counter
from itertools import islice, product

import networkx as nx
import numpy as np
import pytest

import ferz
from ferz.boards.board import SIDE_STEPS, Board
from ferz.models import knight, pawns, queens, tiling
from ferz.solvers import sweep
from ferz.solvers.sweep import records, steering, successors
from ferz.solvers.sweep.rules import Sum
from ferz.verification.witness import check_solutions
from tests.oracles import KNIGHT_MOVES, all_solutions
from tests.solvers.test_sweep_random import listed, planned, sampled


def counted(model):
    return sweep.count(planned(model), sweep.Resources(workers=2))


def on_edges(graph, constraint, **ends):
    model = ferz.Model()
    model.add(constraint(graph, model.bool_var("edges", shape=len(graph.edges)), **ends))
    return model


def knights_paths(**ends):
    graph = Board(5, 5).graph(KNIGHT_MOVES).to_directed()
    return on_edges(graph, ferz.hamiltonian_path, **ends)


def rook_tours(n):
    return on_edges(Board(n, n).graph(SIDE_STEPS), ferz.hamiltonian_cycle)


def peaceful_knights(n):
    model = ferz.Model()
    on = model.bool_var("on", shape=n * n)
    one, other = Board(n, n).pairs(KNIGHT_MOVES).T
    model.add(~on[one] | ~on[other])
    return model


def latin_squares(n):
    model = ferz.Model()
    square = model.int_var("square", 1, n, shape=(n, n))
    model.add(ferz.all_different(line) for line in [*square, *square.T])
    return model


def magic_squares(n):
    model, i = ferz.Model(), np.arange(n)
    square = model.int_var("square", 1, n * n, shape=(n, n))
    lines = [*square, *square.T, square[i, i], square[i, n - 1 - i]]
    model.add(ferz.all_different(square.reshape(-1)))
    model.add(line.sum() == n * (n * n + 1) // 2 for line in lines)
    return model


def dominating_queens(n, count):
    model = ferz.Model()
    on = model.bool_var("on", shape=n * n)
    for cell in product(range(n), repeat=2):
        down, across = np.abs(np.indices((n, n)).reshape(2, -1).T - cell).T
        model.add(on[(down == 0) | (across == 0) | (down == across)].any())
    model.add(on.sum() == count)
    return model


def non_empty_sets(cells):
    model = ferz.Model()
    model.add(model.bool_var("chosen", shape=cells).any())
    return model


def pentominoes(rows, columns):
    return tiling(rows, columns, pieces=[f"{letter}5:1" for letter in "FILNPTUVWXYZ"])


# A source that is a letter and six digits is a sequence of the OEIS.
PUBLISHED = {
    "A000170, 3 queens": (lambda: queens(3), 0),
    "A000170, 12 queens": (lambda: queens(12), 14200),
    "A001230, 4x4": (lambda: knight(4, 4), 0),
    "A001230, 6x6": (lambda: knight(6, 6), 9862),
    "A175881, 6x5": (lambda: knight(6, 5), 8),
    "A175881, 6x7": (lambda: knight(6, 7), 1067638),
    "A175881, 6x8": (lambda: knight(6, 8), 55488142),
    "A193055, 8x5": (lambda: knight(8, 5), 44202),
    "A165134, 5x5": (knights_paths, 1728),
    "A165134, 5x5 from a corner": (lambda: knights_paths(start=0), 304),
    "A165134, 5x5 from the centre": (lambda: knights_paths(start=12), 64),
    "A003763, 12x12": (lambda: rook_tours(12), 1076226888605605706),
    "A004003, 16x16": (lambda: tiling(16, pieces=["domino"]), 2444888770250892795802079170816),
    "A004003 squared, pawns": (lambda: pawns(8, 8), 12988816**2),
    "A251073, 9x12": (lambda: tiling(9, 12, pieces=["I3"]), 1876855),
    "A351322, 9x9": (lambda: tiling(9, 9, pieces=["L3"]), 1193600),
    "A351322, 11x12": (lambda: tiling(11, 12, pieces=["L3"]), 124693887784),
    "Kvant 1971 no. 9, T-tetrominoes": (lambda: tiling(10, 10, pieces=["T4"]), 0),
    "Goodger's Polyform Puzzler, 3x20 in 4 images": (lambda: pentominoes(3, 20), 2 * 4),
    "A141243, 9x9": (lambda: peaceful_knights(9), 50929053498909),
    "A002564, 7x7": (lambda: dominating_queens(7, 4), 86),
    "A002860, order 5": (lambda: latin_squares(5), 161280),
    "A006052, order 4 in 8 images": (lambda: magic_squares(4), 880 * 8),
}


@pytest.mark.parametrize("source", [key for key, (_, count) in PUBLISHED.items() if count < 10_000])
def test_published_counts(source):
    """test_recount.py has the sweep count the larger ones too."""
    build, expected = PUBLISHED[source]
    assert counted(build()) == expected


@pytest.mark.parametrize("cells", [1, 61, 62, 63, 64, 124, 125, 700])
def test_counts_are_exact_across_limbs(cells):
    assert counted(non_empty_sets(cells)) == 2**cells - 1


def test_a_model_with_no_variables_has_one_solution():
    assert listed(planned(ferz.Model()), sweep.Resources()) == [()]


def test_steps_of_more_than_64_moves():
    model = ferz.Model()
    model.add(ferz.all_different(model.int_var("x", 1, 150, shape=3)))
    assert counted(model) == 150 * 149 * 148
    model = ferz.Model()
    model.add(ferz.exactly_one(model.bool_var("b", shape=200)))
    assert counted(model) == 200


def test_nodes_of_high_degree():
    assert (
        counted(on_edges(nx.complete_graph(13), ferz.hamiltonian_cycle)) == math.factorial(12) / 2
    )
    model = ferz.Model()
    model.add(ferz.circuit(model.int_var("successor", 0, 10, shape=11)))
    assert counted(model) == math.factorial(10)


def test_a_table_of_indicators():
    model = ferz.Model()
    x = model.int_var("x", 0, 5, shape=2)
    model.add(ferz.table([x[0] == 2, x[0] <= 3, x[1]], allowed=[(1, 1, 0), (0, 1, 4), (0, 0, 5)]))
    expected = [(0, 4), (1, 4), (2, 0), (3, 4), (4, 5), (5, 5)]
    assert listed(planned(model), sweep.Resources()) == expected


def shuffled_tour(random, rows, columns):
    edges = random.permutation(rows * columns)[Board(rows, columns).pairs(KNIGHT_MOVES)]
    graph = nx.empty_graph(rows * columns)
    graph.add_edges_from(random.permutation(edges).tolist())
    return on_edges(graph, ferz.hamiltonian_cycle)


def shuffled_cover(random, rows, columns):
    placements = random.permutation(tiling(rows, columns, pieces=["L3"]).placements.tolist())
    model = ferz.Model()
    placed = model.bool_var("placed", shape=len(placements))
    for cell in random.permutation(rows * columns):
        model.add(ferz.exactly_one(placed[(placements == cell).any(axis=1)]))
    return model


def shuffled_queens(random, rows, columns):
    model = ferz.Model()
    on = model.bool_var("on", shape=rows * columns)
    rank, file = np.divmod(random.permutation(rows * columns), columns)
    model.add(ferz.at_most_one(ferz.groups(on, by=each)) for each in (rank + file, rank - file))
    model.add(ferz.exactly_one(ferz.groups(on, by=each)) for each in (rank, file))
    return model


@pytest.mark.parametrize(
    ("plain", "shuffled", "size"),
    [
        (knight, shuffled_tour, (5, 12)),
        (knight, shuffled_tour, (6, 7)),
        (lambda *size: tiling(*size, pieces=["L3"]), shuffled_cover, (9, 30)),
        (lambda n, _: queens(n), shuffled_queens, (11, 11)),
    ],
)
def test_turning_and_shuffling_keep_the_count_and_the_frontier(plain, shuffled, size):
    random, counts, peaks = np.random.default_rng(0), set(), []
    for model in [plain(*size), plain(*size[::-1]), *(shuffled(random, *size) for _ in range(4))]:
        resources = sweep.Resources(memory_limit=1 << 28)
        counts.add(sweep.count(planned(model), resources))
        peaks.append(resources.stats["peak_states"])
    assert len(counts) == 1
    assert max(peaks) <= 3 * min(peaks)


def test_a_large_sweep_finds_a_better_order(monkeypatch):
    plan, plain, steered = planned(knight(6, 8)), sweep.Resources(), sweep.Resources()
    monkeypatch.setattr(steering, "WORK_A_STATE", 0)
    assert sweep.count(plan, plain) == 55488142
    monkeypatch.setattr(steering, "WORK_A_STATE", 2000)
    monkeypatch.setattr(steering, "FIRST_LOOK", 10_000)
    assert sweep.count(plan, steered) == 55488142
    assert steered.stats["peak_states"] < 0.7 * plain.stats["peak_states"]
    puzzle = knight(6, 8)
    check_solutions(puzzle.statement(), sampled(plan, sweep.Resources(), 5, 0))


def test_the_ends_of_a_path_take_no_room_in_the_state():
    assert not any(isinstance(rule, Sum) for rule in planned(knight(5, 5, open=True)).system.rules)


def test_a_sum_over_a_long_strip_does_not_spoil_the_order():
    kings = ferz.models.pieces(8, 80, piece="king")
    assert planned(kings).program.words == 1


def test_the_rook_polynomial():
    model = ferz.Model()
    rooks = model.bool_var("rooks", shape=(8, 8))
    model.add(ferz.at_most_one(rooks, axis=0), ferz.at_most_one(rooks, axis=1))
    model.minimize(rooks.sum())
    # OEIS A144084.
    expected = [1, 64, 1568, 18816, 117600, 376320, 564480, 322560, 40320]
    assert [*sweep.distribution(planned(model), sweep.Resources()).items()] == [
        *enumerate(expected)
    ]


def test_costs_may_be_far_apart_and_their_counts_large():
    model = ferz.Model()
    model.minimize(7 - 10**12 * model.bool_var("b", shape=100).sum())
    expected = {7 - 10**12 * k: math.comb(100, k) for k in range(101)}
    assert sweep.distribution(planned(model), sweep.Resources()) == expected


def test_a_tally_in_a_later_word():
    model = peaceful_knights(12)
    on = model["on"]
    model.add(on.sum() <= 2)
    model.minimize(on.sum())
    plan, attacks = planned(model), len(Board(12, 12).pairs(KNIGHT_MOVES))
    assert plan.program.words > 1
    expected = {0: 1, 1: 144, 2: math.comb(144, 2) - attacks}
    assert sweep.distribution(plan, sweep.Resources()) == expected


def test_samples_are_uniform():
    """The 92 solutions are far from evenly spread over the first queen's cells."""
    plan, each = planned(queens(8)), 200
    drawn = Counter(map(tuple, sampled(plan, sweep.Resources(), 92 * each, seed=1).tolist()))
    assert sorted(drawn) == all_solutions(queens(8), confirm=False)
    # With 91 degrees of freedom, chi-squared leaves this range about once in 1,000 seeds.
    assert 53 < sum((seen - each) ** 2 / each for seen in drawn.values()) < 142


def test_samples_are_uniform_past_64_bits():
    """In a random row with no two neighbours true, Fibonacci numbers give each cell's chance."""
    length, draws, model = 200, 4000, ferz.Model()
    row = model.bool_var("row", shape=length)
    model.add(~row[:-1] | ~row[1:])
    ways = [1, 1]
    while len(ways) < length + 2:
        ways.append(ways[-1] + ways[-2])
    assert counted(model) == ways[-1] > 2**128
    chances = np.array([ways[at] * ways[length - 1 - at] / ways[-1] for at in range(length)])
    drawn = sampled(planned(model), sweep.Resources(), draws, seed=2)
    assert not (drawn[:, :-1] & drawn[:, 1:]).any()
    deviations = (drawn.mean(axis=0) - chances) / np.sqrt(chances * (1 - chances) / draws)
    assert np.abs(deviations).max() < 4.5
    assert 0.7 < deviations.std() < 1.3


def test_the_seed_decides_the_sample():
    plan = planned(knight(6, 6))
    one, same, other = (sampled(plan, sweep.Resources(), 5, seed) for seed in (3, 3, 4))
    assert one.tolist() == same.tolist() != other.tolist()


def test_empty_samples_keep_their_columns():
    assert sampled(planned(queens(3)), sweep.Resources(), 5, 0).shape == (0, 9)
    assert sampled(planned(queens(4)), sweep.Resources(), 0, 0).shape == (0, 16)


def test_listing_is_lazy_and_batched():
    batches = [*islice(sweep.listing(planned(non_empty_sets(200)), sweep.Resources()), 3)]
    assert [batch.shape for batch in batches] == [(sweep.BATCH, 200)] * 3
    rows = np.concatenate(batches)
    assert rows.any(axis=1).all()
    assert len(np.unique(rows, axis=0)) == len(rows)


def test_warming_up_leaves_nothing_to_compile():
    kernels = [successors.successors, records.deal, records.merge, records.gather, records.descend]
    sweep.warm_up()
    assert [len(each.compiled.signatures) for each in kernels] == [2, 2, 2, 1, 1]
    for model in (knight(5, 6), magic_squares(3), queens(1), knights_paths()):
        sampled(planned(model), sweep.Resources(), 2, 0)
    assert [len(each.compiled.signatures) for each in kernels] == [2, 2, 2, 1, 1]


def test_planning_loads_no_numba():
    script = (
        "import sys, ferz; from ferz.lowering import lower; from ferz.solvers import sweep\n"
        "sweep.plan(lower(ferz.models.knight(8, 8).statement()), range(168))\n"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0

"""Exact counts by the sweep, against Graphillion and Ganak, and slow published counts.

Graphillion gets its edges along the longer side, longest first, the best such order tried: rank by
rank, 6x8 takes it over 21 GB. The first ratio is for `backend="sweep"` with confirmation off, and
the second for the defaults, where `auto` chooses and a recount confirms.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations
from time import perf_counter

import networkx as nx

import ferz
from benchmarks.measure import Row, command, faster, seconds, shown
from ferz.boards.board import SIDE_STEPS, Board
from ferz.models import knight, queens, tiling
from tests.oracles import KNIGHT_MOVES
from tests.solvers import test_sweep as models
from tests.solvers.test_sweep_random import planned


def with_sweep(build):
    result = ferz.count(build(), backend="sweep", confirm=False)
    return result.count, result.stats


def confirmed(build):
    result = ferz.count(build())
    assert result.evidence == "recount"
    return result.count


def whole_process():
    """The count is from OEIS A193054."""
    assert "34524432316" in command("count knight 7x8 --no-confirm").stdout


def graph_sets(edges):
    from graphillion import GraphSet

    GraphSet.set_universe([tuple(edge) for edge in edges], traversal="as-is")
    return GraphSet


def row_by_row(rows, columns, moves):
    """The edges along the board's longer side. Longest first was the best such order tried."""
    pairs = Board(max(rows, columns), min(rows, columns)).pairs(moves).tolist()
    return sorted(map(sorted, pairs), key=lambda edge: (edge[0], -edge[1]))


def graphillion_tours(rows, columns):
    return graph_sets(row_by_row(rows, columns, KNIGHT_MOVES)).cycles(is_hamilton=True).len()


def guided_tours(rows, columns):
    """Graphillion in the order that the sweep finds, which shows how much the order is worth."""
    puzzle = knight(rows, columns)
    atoms = [atom for step, _ in planned(puzzle).program.assignments for atom in step if atom]
    return (
        graph_sets(puzzle.edges[atom - 1].tolist() for atom in atoms).cycles(is_hamilton=True).len()
    )


def graphillion_dominoes(rows, columns):
    return graph_sets(row_by_row(rows, columns, SIDE_STEPS)).perfect_matchings().len()


def loops(rows, columns):
    m, grid = ferz.Model(), nx.grid_2d_graph(rows, columns)
    m.add(ferz.cycle(grid, m.bool_var("edges", shape=len(grid.edges))))
    return m


def graphillion_loops(rows, columns):
    """Shortest first was the best of seven orders tried, with its own `bfs` and `greedy`."""
    return graph_sets(sorted(row_by_row(rows, columns, SIDE_STEPS))).cycles().len()


def ganak_trominoes(rows, columns):
    """The cover in plain clauses, with no helper variables to project away."""
    import pyganak

    tiles = tiling(rows, columns, pieces=["L3"]).placements.tolist()
    counter = pyganak.Counter()
    for cell in range(rows * columns):
        over = [number for number, tile in enumerate(tiles, 1) if cell in tile]
        counter.add_clauses([over, *([-one, -other] for one, other in combinations(over, 2))])
    return counter.count()


def timed(peer, size):
    """A first run on a small board leaves imports and compilation out of the time."""
    peer(5, 6)
    started = perf_counter()
    return peer(*size), perf_counter() - started


dominoes, trominoes = partial(tiling, pieces=["domino"]), partial(tiling, pieces=["L3"])
RACES = [
    ("closed tours", knight, (6, 7), "Graphillion", graphillion_tours, 20),
    ("closed tours", knight, (6, 8), "Graphillion", graphillion_tours, 20),
    ("closed tours", knight, (6, 8), "Graphillion in the sweep's order", guided_tours, None),
    ("domino tilings", dominoes, (18, 18), "Graphillion", graphillion_dominoes, 20),
    ("loops in the grid", loops, (12, 12), "Graphillion", graphillion_loops, 2),
    ("L-tromino tilings", trominoes, (9, 9), "Ganak", ganak_trominoes, 50),
]

PUBLISHED = [
    ("closed tours of 6x16", lambda: knight(6, 16), "A175881", 16378998506224697063588),
    ("15 queens", lambda: queens(15), "A000170", 2279184),
    (
        "Hamiltonian cycles of the 16x16 grid",
        lambda: models.rook_tours(16),
        "A003763",
        65882516522625836326159786165530572,
    ),
    ("Latin squares of order 6", lambda: models.latin_squares(6), "A002860", 812851200),
    ("5 dominating queens on 8x8", lambda: models.dominating_queens(8, 5), "A002564", 4860),
    (
        "peaceful knights on 10x10",
        lambda: models.peaceful_knights(10),
        "A141243",
        48988729226134301,
    ),
]


def overrun(limit):
    """How long after its time limit a hopeless count stops."""
    result = ferz.count(knight(10, 10), backend="sweep", time_limit=limit)
    assert result.timed_out
    return result.stats["seconds"] - limit


def rows():
    for backend in ("sweep", "backtrack"):
        ferz.count(queens(11), backend=backend)
    larger = seconds(whole_process, 3)
    for what, puzzle, size, name, peer, at_least in RACES:
        job, build = f"{what} of {size[0]}x{size[1]}", partial(puzzle, *size)
        ours, usual = seconds(partial(with_sweep, build), 3), seconds(partial(confirmed, build), 3)
        # A process of its own gives the peer's memory back.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            count, theirs = pool.submit(timed, peer, size).result()
        assert count == with_sweep(build)[0], job
        yield faster(job, ours, name, theirs, at_least)
        if at_least:
            yield faster(f"{job}, recounted", usual, name, theirs, 10 if at_least > 10 else None)
        if size == (6, 8) and peer is not guided_tours:
            yield faster(
                "`ferz count knight 7x8 --no-confirm`", larger, f"{name} on 6x8", theirs, 1
            )
    for job, build, source, expected in PUBLISHED:
        started = perf_counter()
        count, stats = with_sweep(build)
        result = f"{count:,}, with {stats['peak_states']:,} states at the peak"
        took = shown(perf_counter() - started)
        took += (
            f"; by default {shown(seconds(partial(confirmed, build), 1, warm=False))}, recounted"
        )
        yield Row(job, took, f"OEIS {source}", result, "equal", count == expected)
    late = overrun(5)
    yield Row("stopping at a time limit of 5 s", shown(late), "", "", "1 s", late < 1)

"""Exact counts by the sweep, against Graphillion, Ganak and xcover, and slow published counts.

Graphillion gets its edges along the longer side, longest first, the best such order tried: rank by
rank, 6x8 takes it over 21 GB. `auto` is given in brackets, and the ratio for queens is for `auto`.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations, product
from time import perf_counter

import ferz
from benchmarks.measure import Row, command, faster, seconds, shown
from ferz.boards.board import KNIGHT_MOVES, SIDE_STEPS, Board
from ferz.models import knight, queens, tiling
from ferz.solvers import sweep
from tests.solvers import test_sweep as models
from tests.solvers.test_sweep_random import planned


def with_sweep(build, backend="sweep"):
    result = ferz.count(build(), backend=backend, confirm=False)
    return result.count, result.stats


def whole_process():
    """The count is from OEIS A193054."""
    assert "34524432316" in command("count knight 7x8").stdout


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


def ganak_trominoes(rows, columns):
    """The cover in plain clauses, with no helper variables to project away."""
    import pyganak

    tiles = tiling(rows, columns, pieces=["L3"]).placements.tolist()
    counter = pyganak.Counter()
    for cell in range(rows * columns):
        over = [number for number, tile in enumerate(tiles, 1) if cell in tile]
        counter.add_clauses([over, *([-one, -other] for one, other in combinations(over, 2))])
    return counter.count()


def xcover_queens(rows, columns):
    """Ranks and files come middle first, which shrinks the search."""
    import xcover

    cells = product(range(rows), range(columns))
    options = [[f"r{r}", f"f{f}", f"a{r + f}", f"b{r - f}"] for r, f in cells]
    lines = sorted(range(rows), key=lambda line: abs(2 * line - rows + 1))
    primary = [f"{kind}{line}" for line in lines for kind in "rf"]
    return sum(1 for _ in xcover.covers(options, primary=primary))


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
    ("L-tromino tilings", trominoes, (9, 9), "Ganak", ganak_trominoes, 50),
    ("queens", lambda n, _: queens(n), (14, 14), "xcover", xcover_queens, 1),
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
    sweep.warm_up()
    larger = seconds(whole_process, 3)
    for what, puzzle, size, name, peer, at_least in RACES:
        job, build = f"{what} of {size[0]}x{size[1]}", partial(puzzle, *size)
        ours, auto = (seconds(partial(with_sweep, build, each), 3) for each in ("sweep", "auto"))
        ours = auto if what == "queens" else ours
        # A process of its own gives the peer's memory back.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            count, theirs = pool.submit(timed, peer, size).result()
        assert count == with_sweep(build)[0], job
        yield faster(f"{job} (`auto`: {shown(auto)})", ours, name, theirs, at_least)
        if size == (6, 8) and peer is not guided_tours:
            yield faster("`ferz count knight 7x8`", larger, f"{name} on 6x8", theirs, 1)
    for job, build, source, expected in PUBLISHED:
        started = perf_counter()
        count, stats = with_sweep(build)
        result = f"{count:,}, with {stats['peak_states']:,} states at the peak"
        took = shown(perf_counter() - started)
        yield Row(job, took, f"OEIS {source}", result, "equal", count == expected)
    late = overrun(5)
    yield Row("stopping at a time limit of 5 s", shown(late), "", "", "1 s", late < 1)

"""Everyday jobs against CPMpy, with every setting at its default on both sides.

So ferz confirms its answers, and the result shows their evidence. A puzzle is also solved by hand,
on CP-SAT if it has an objective and on CaDiCaL otherwise. A job's target is twice CPMpy's time plus
0.25 s, and the budget besides if it ends unconfirmed. A run is cut off at 10 s, and all answers
must agree. `FERZ_DRAW` picks other instances of about 50 of the jobs.
"""

import re
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import cpmpy

import ferz
from benchmarks import shared_models as shared, survey_models as models
from benchmarks.measure import Row, limited, shown
from benchmarks.survey_globals import GLOBALS
from benchmarks.survey_optima import DRAW, OPTIMA
from benchmarks.survey_puzzles import by_hand, holes, in_cpmpy
from ferz.core.deadline import NEVER
from ferz.models import knight, pawns, pieces, queens, tiling
from ferz.search.policy.tuning import budget_for
from ferz.solvers.engines import BRANCHING, HIGHS, RC2

LIMIT, GRACE = 10, 0.25


def with_loops(model):
    return lambda m, size: model(m, True, size)


MODELS = {
    "solve": [
        ("Latin square", with_loops(shared.latin_square), (11, 33)),
        ("Boolean queens", with_loops(shared.queens), (70,)),
        ("integer queens", models.integer_queens, (14, 90)),
        ("sudoku, boxes of", models.sudoku, (3, 4)),
        ("magic square", with_loops(shared.magic_square), (4, 7)),
        ("open shop", with_loops(shared.open_shop), (7,)),
        ("roster", with_loops(shared.roster), (5,)),
        ("Costas array", models.costas, (12,)),
        ("all-interval series", models.all_interval, (16,)),
        ("Langford pairs", models.langford, (12, 27)),
        ("nonogram", models.nonogram, (10, 30)),
        ("tables", models.tables, (20, 120)),
        ("inverse", models.derangement, (60,)),
        ("triple system", models.block_design, (9, 13)),
        ("circuit", models.sparse_circuit, (20, 150)),
        ("factors of", models.factors, (10403, 29_989 * 30_011)),
        ("divisible digits", models.digits, (9,)),
        ("pigeons", models.pigeons, (7, 25)),
        ("3-SAT", models.clauses, (50, 230)),
        ("parities", models.parities, (200,)),
        ("knapsack", models.knapsack, (20, 400)),
        ("salesman", models.salesman, (10, 35)),
        ("assignment", models.assignment, (8, 40)),
        ("job shop", models.job_shop, (5, 10)),
        ("project schedule", models.project, (12, 40)),
        ("Golomb ruler", models.shortest_ruler, (8,)),
        ("set cover", models.set_cover, (40, 600)),
        ("bin packing", models.bin_packing, (24,)),
        ("chromatic number", models.chromatic_number, (45,)),
        ("maximum cut", models.maximum_cut, (36,)),
        *OPTIMA,
    ],
    "count": [
        ("Latin square", with_loops(shared.latin_square), (4,)),
        ("integer queens", models.integer_queens, (7, 11)),
        ("magic square", with_loops(shared.magic_square), (3, 4)),
        ("Costas array", models.costas, (9,)),
        ("subset sums", models.subsets, (14, 25)),
    ],
    "list": [
        ("integer queens", models.integer_queens, (10,)),
        ("all-interval series", models.all_interval, (10,)),
        ("Langford pairs", models.langford, (8,)),
        ("subset sums", models.subsets, (23,)),
    ],
}
PUZZLES = {
    "solve": [
        partial(queens, 27),
        partial(queens, 170),
        partial(knight, 7, 10),
        partial(knight, 22, 26, remove=holes(22, 26, 12, True)),
        partial(tiling, 50, 70, pieces="domino", remove=holes(50, 70, 40, True)),
        partial(tiling, 25, 25, pieces="L3", remove=holes(25, 25, 7)),
        partial(tiling, 36, 36, pieces="T4"),
        partial(tiling, 15, 15, pieces="Y5"),
        partial(tiling, 11, 11, pieces="I4", free=9),
        partial(tiling, 6, 10, pieces="pentominoes"),
        partial(pawns, 30, 41),
        partial(pieces, 13, 13, piece="bishop"),
        partial(pieces, 31, 37, piece="king"),
        partial(pieces, 20, 20, piece="knight", remove=holes(20, 20, 30)),
        partial(pieces, 40, 40, piece="rook", remove=holes(40, 40, 500)),
        partial(pieces, 7, 7, piece="queen", dominate=True),
        partial(pieces, 9, 9, piece="knight", dominate=True),
    ],
    "count": [
        partial(queens, 11),
        partial(knight, 5, 6),
        partial(tiling, 7, 8, pieces="domino", remove=holes(7, 8, 6, True)),
        partial(tiling, 4, 15, pieces="pentominoes"),
        partial(pieces, 6, 6, piece="king", count=9),
    ],
    "list": [
        partial(queens, 9),
        partial(tiling, 6, 9, pieces="L3"),
        partial(tiling, 3, 20, pieces="pentominoes"),
        partial(pawns, 4, 5),
        partial(pieces, 6, 6, piece="queen", dominate=True, count=4),
    ],
}


def with_ferz(verb, build):
    """The answer, its evidence, and whether it is an optimum."""
    model = build()
    if verb == "list":
        listing = ferz.solutions(model)
        return sum(1 for _ in listing), listing.result.evidence, False
    if verb == "count":
        return (result := ferz.count(model)).count, result.evidence, False
    if (result := ferz.solve(model)).status == "optimal":
        return result.objective, result.evidence, True
    return int(result.status == "satisfiable"), result.evidence, False


def with_cpmpy(verb, build):
    model = build()
    if verb != "solve":
        return model.solveAll(display=(lambda: None) if verb == "list" else None)
    return int(model.solve()) and (model.objective_value() if model.has_objective() else 1)


def built(library, model, size):
    m = library()
    model(m, size)
    return m.model


class Timing(NamedTuple):
    row: Row
    ratio: float
    evidence: str
    is_optimum: bool


def timed(verb, title, ours, theirs, own=None):
    time, outcome = limited(partial(with_ferz, verb, ours), LIMIT)
    answer, evidence, is_optimum = outcome or (None, "cut off", ours().has_objective)
    runs = {"CPMpy": partial(with_cpmpy, verb, theirs)} | ({"by hand": own} if own else {})
    peers = {name: limited(run, LIMIT) for name, run in runs.items()}
    assert len({answer, *(each for _, each in peers.values())} - {None}) <= 1, (title, peers)
    against = "; ".join(
        f"{name} {'over ' * (each >= LIMIT)}{shown(each)}" for name, (each, _) in peers.items()
    )
    peer = peers["CPMpy"][0]
    target = 2 * peer + GRACE + budget_for(peer) * (evidence == "unconfirmed")
    result, met = f"{peer / time:.3g}x CPMpy, {evidence}", time <= target and time < LIMIT
    row = Row(f"{verb} {title}", shown(time), against, result, shown(target), met)
    return Timing(row, peer / time, evidence, is_optimum)


def summary(timings):
    optima = [each for each in timings if each.is_optimum]
    for name, some, least in (("jobs", timings, 3), ("optimisation jobs", optima, 2)):
        mean, lost = (
            geometric_mean(each.ratio for each in some),
            sum(each.ratio < 1 for each in some),
        )
        ours, result = f"{len(some)} of draw {DRAW}", f"{mean:.3g}x CPMpy, geometric mean"
        yield Row(f"all {name}", ours, f"CPMpy wins {lost}", result, f"{least}x", mean >= least)
    due = [each.evidence for each in timings if each.evidence != "witness"]
    share = sum(each in ("certificate", "proof", "recount", "agreement") for each in due) / len(due)
    kinds = ", ".join(f"{due.count(each)} {each}" for each in sorted(set(due)))
    yield Row("answers to confirm", kinds, "", f"{share:.1%} of {len(due)}", "95%", share >= 0.95)
    slow = sum(not each.row.met for each in timings)
    yield Row("jobs past their target", "", "", str(slow), "0", not slow)


def jobs():
    for verb, entries in (*MODELS.items(), *GLOBALS.items()):
        for name, model, sizes in entries:
            for size in sizes:
                both = (partial(built, each, model, size) for each in (shared.Ferz, shared.Cpmpy))
                yield verb, f"{name} {size}", *both
    for verb, builds in PUZZLES.items():
        for build in builds:
            puzzle = build()
            own = None if isinstance(puzzle, knight) else partial(by_hand, puzzle, verb != "solve")
            title = re.sub(r"F5:1.*", "the pentominoes", puzzle.title)
            yield verb, title, build, partial(in_cpmpy, puzzle), own


def warm():
    ferz.prove(tiling(6, 6, pieces="domino", remove="a1,b3"))
    for backend in ("sat", "cpsat", "sweep"):
        ferz.count(queens(5), backend=backend)
    for model in (models.knapsack, models.job_shop):
        ferz.solve(built(shared.Ferz, model, 3))
    ferz.count(queens(11), backend="sat")
    for engine in (BRANCHING, HIGHS, RC2):
        engine.load(NEVER)
    cpmpy.Model(cpmpy.boolvar()).solve()


def rows():
    warm()
    timings = []
    for job in jobs():
        timings.append(timed(*job))
        yield timings[-1].row
    yield from summary(timings)

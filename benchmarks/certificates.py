"""Refuting coverings, model building included, against CP-SAT at its best.

That is one worker with `linearization_level=2`. The last rows show what looking for a certificate
costs where there is a solution.
"""

import subprocess
import sys
from functools import partial

from ortools.sat.python import cp_model

import ferz
from benchmarks.measure import Row, faster, seconds, shown
from ferz.models import knight, pawns, queens, tiling


def mutilated(side):
    return tiling(side, side, pieces="domino", remove=[(0, 0), (side - 1, side - 1)])


def twelve_holes():
    puzzle = tiling(9, 8, pieces="I3", free=12)
    puzzle.add(puzzle.uncovered @ (puzzle.board.places[:, 0] + 1) == 64)
    return puzzle


LARGE = {
    "30x30 by L4": lambda: tiling(30, 30, pieces="L4"),
    "102x102 by L4": lambda: tiling(102, 102, pieces="L4"),
    "mutilated 200x200": lambda: mutilated(200),
    "pawns 101x101": lambda: pawns(101, 101),
    "9x8 less any 12 cells": twelve_holes,
}
SATISFIABLE = {
    "8 queens": lambda: queens(8),
    "60 queens": lambda: queens(60),
    "12x12 by T4": lambda: tiling(12, 12, pieces="T4"),
    "40x40 by L4": lambda: tiling(40, 40, pieces="L4"),
    "100x100 by domino": lambda: tiling(100, 100, pieces="domino"),
    "tour of 40x40": lambda: knight(40, 40),
}


def certified(build):
    assert ferz.prove(build()).evidence == "certificate"


def by_hand(puzzle):
    tiles, m = puzzle.placements.tolist(), cp_model.CpModel()
    covering = [[] for _ in puzzle.board.cells]
    for tile in tiles:
        placed = m.new_bool_var("")
        for cell in tile:
            covering[cell].append(placed)
    for choices in covering:
        m.add_exactly_one(choices)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.linearization_level = 1, 2
    assert solver.solve(m) == cp_model.INFEASIBLE


def peak_bytes(name):
    code = f"from benchmarks.certificates import *; certified(LARGE[{name!r}])"
    code += "; from benchmarks.measure import peak_bytes; print(peak_bytes())"
    return int(subprocess.check_output([sys.executable, "-c", code]))


def rows():
    peers = []
    for job, build, target in (
        ("10x10 by L4", partial(tiling, 10, 10, pieces="L4"), 100),
        ("mutilated 100x100", partial(mutilated, 100), 20),
    ):
        peers.append(seconds(partial(by_hand, build()), 1, warm=False))
        yield faster(job, seconds(partial(certified, build)), "CP-SAT", peers[-1], target)
    for job, build in LARGE.items():
        time, peak = seconds(partial(certified, build), 3), peak_bytes(job)
        ours, limit = f"{shown(time)}, {peak / 1e9:.2f} GB", f"{shown(peers[0])}, 2 GB"
        yield Row(job, ours, "", "", limit, time <= peers[0] and peak < 2e9)
    for job, build in SATISFIABLE.items():
        auto, plain = (
            seconds(partial(ferz.solve, build(), backend=each), 3) for each in ("auto", "sat")
        )
        limit, against = 1.1 * plain + 0.05, f"no finder, {shown(plain)}"
        yield Row(f"solve {job}, auto", shown(auto), against, "", shown(limit), auto < limit)

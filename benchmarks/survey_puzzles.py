"""The puzzles as a user of CPMpy, or of a solver, would write them. ferz lends only the board."""

from itertools import combinations

import cpmpy
import numpy as np
from ortools.sat.python import cp_model
from pysat.card import CardEnc
from pysat.solvers import Solver

from ferz.models import knight, pawns, pieces, queens, tiling


def holes(rows, columns, count, alternating=False):
    """Random cells. If they alternate in colour, dominoes and knights are not ruled out at once."""
    cells = np.random.default_rng(rows * columns).permutation(list(np.ndindex(rows, columns)))
    if alternating:
        cells = np.vstack([cells[cells.sum(axis=1) % 2 == each][: count // 2] for each in (0, 1)])
    return list(map(tuple, cells[:count].tolist()))


def counts(puzzle):
    """The puzzle's Booleans, and lists of them with the least and the most that may be true."""
    if isinstance(puzzle, queens):
        cells = np.arange(len(puzzle.board)).reshape(puzzle.board.rows, -1)
        slants = range(2 - len(cells), len(cells) - 1)
        diagonals = [each.diagonal(k).tolist() for each in (cells, cells[::-1]) for k in slants]
        lines = [(line, 1, 1) for line in [*cells.tolist(), *cells.T.tolist()]]
        return cells.size, lines + [(line, 0, 1) for line in diagonals]
    if isinstance(puzzle, tiling):
        tiles = puzzle.placements.tolist()
        spare = range(len(tiles), len(tiles) + len(puzzle.board) * bool(puzzle.free))
        over = [[*spare[cell : cell + 1]] for cell in range(len(puzzle.board))]
        for at, tile in enumerate(tiles):
            for cell in tile:
                over[cell].append(at)
        rules = [(each, 1, 1) for each in over] + [([*spare], puzzle.free, puzzle.free)] * bool(
            spare
        )
        for piece in (each for each in puzzle.pieces if each.copies is not None):
            first = {
                tuple(each)
                for shape in puzzle.shapes[piece]
                for each in puzzle.board.placements(shape).tolist()
            }
            own = [at for at, tile in enumerate(tiles) if tuple(tile) in first]
            rules.append((own, piece.copies, piece.copies))
        return len(tiles) + len(spare), rules
    if isinstance(puzzle, pawns):
        ends = [[] for _ in range(2 * len(puzzle.board))]
        for at, (old, new) in enumerate(puzzle.steps.tolist()):
            ends[old].append(at)
            ends[len(puzzle.board) + new].append(at)
        return len(puzzle.steps), [(each, 1, 1) for each in ends]
    assert isinstance(puzzle, pieces)
    cells, rules = len(puzzle.board), []
    if puzzle.independent:
        rules += [(line, 0, 1) for each in puzzle._cliques() for line in each.tolist()]
    if puzzle.dominate:
        guards = [[cell] for cell in range(cells)]
        for source, target in puzzle.piece.moves(puzzle.board).tolist():
            guards[target].append(source)
        rules += [(each, 1, len(each)) for each in guards]
    if puzzle.count is not None:
        rules.append(([*range(cells)], puzzle.count, puzzle.count))
    return cells, rules


def in_cpmpy(puzzle):
    if isinstance(puzzle, knight):
        cells = len(puzzle.board)
        follows, reach = cpmpy.intvar(0, cells - 1, shape=cells), [[] for _ in range(cells)]
        for one, other in puzzle.edges.tolist():
            reach[one].append(other)
            reach[other].append(one)
        model = cpmpy.Model(cpmpy.Circuit(follows), follows[0] == reach[0][0])
        return model.add([cpmpy.InDomain(*each) for each in zip(follows, reach, strict=True)])
    size, rules = counts(puzzle)
    x, model = cpmpy.boolvar(shape=size), cpmpy.Model()
    for members, least, most in rules:
        total = cpmpy.sum(x[members])
        model.add(
            total == most if least == most else cpmpy.any(x[members]) if least else total <= most
        )
    if puzzle.has_objective:
        (model.minimize if puzzle.dominate else model.maximize)(x.sum())
    return model


def by_hand(puzzle, every):
    """An optimum goes to CP-SAT, and all else to CaDiCaL."""
    size, rules = counts(puzzle)
    if puzzle.has_objective:
        model, solver = cp_model.CpModel(), cp_model.CpSolver()
        x = [model.new_bool_var("") for _ in range(size)]
        for members, least, _ in rules:
            (model.add_bool_or if least else model.add_at_most_one)([x[at] for at in members])
        (model.minimize if puzzle.dominate else model.maximize)(cp_model.LinearExpr.sum(x))
        assert solver.solve(model) == cp_model.OPTIMAL
        return round(solver.objective_value)
    with Solver(name="cadical195") as solver:
        top = size
        for members, least, most in rules:
            literals = [at + 1 for at in members]
            if least == 1:
                solver.add_clause(literals)
            if most == 1 and len(literals) <= 30:
                solver.append_formula(combinations([-each for each in literals], 2))
            elif most < len(literals):
                encode = CardEnc.equals if least > 1 else CardEnc.atmost
                formula = encode(literals, most, top)
                top = max(top, formula.nv)
                solver.append_formula(formula.clauses)
        found = 0
        while (every or not found) and solver.solve():
            found += 1
            solver.add_clause([-each for each in solver.get_model()[:size] if each > 0])
        return found

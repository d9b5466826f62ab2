"""Unlike models, each written once for ferz and CPMpy, with arrays and with plain loops."""

from itertools import combinations, product

import cpmpy
import numpy as np

import ferz
from benchmarks.peer_globals import InCpmpy, InFerz
from ferz.boards.board import Board
from ferz.boards.pieces import as_piece
from ferz.boards.polyforms import orientations


class Ferz(InFerz):
    sum, any, all_different = map(staticmethod, (ferz.sum, ferz.any, ferz.all_different))
    table, regular, inverse = map(staticmethod, (ferz.table, ferz.regular, ferz.inverse))
    circuit, element, maximum = map(staticmethod, (ferz.circuit, ferz.element, ferz.maximum))
    no_overlap, cumulative = map(staticmethod, (ferz.no_overlap, ferz.cumulative))
    lex_less_equal = staticmethod(ferz.lex_less_equal)

    def __init__(self):
        self.model = ferz.Model()
        self.add, self.booleans, self.integers = (
            self.model.add,
            self.model.bool_var,
            self.model.int_var,
        )

    def rows_differ(self, matrix):
        return ferz.all_different(matrix, axis=1)

    def sums_by(self, members, keys):
        return ferz.groups(members, by=keys).sum()


class Cpmpy(InCpmpy):
    sum, any, all_different = map(staticmethod, (cpmpy.sum, cpmpy.any, cpmpy.AllDifferent))
    table, regular, inverse = map(staticmethod, (cpmpy.Table, cpmpy.Regular, cpmpy.Inverse))
    circuit, element, maximum = map(staticmethod, (cpmpy.Circuit, cpmpy.Element, cpmpy.max))
    no_overlap, lex_less_equal = map(staticmethod, (cpmpy.NoOverlap, cpmpy.LexLessEq))

    def __init__(self):
        self.model = cpmpy.Model()
        self.add = self.model.add

    def booleans(self, name, shape):
        return cpmpy.boolvar(shape=shape, name=name)

    def integers(self, name, lo, hi, shape):
        return cpmpy.intvar(lo, hi, shape=shape or 1, name=name)

    def rows_differ(self, matrix):
        return [cpmpy.AllDifferent(row) for row in matrix]

    def cumulative(self, starts, durations, demands, capacity):
        return cpmpy.Cumulative(starts, durations, demand=demands, capacity=capacity)

    def sums_by(self, members, keys):
        order = keys.ravel().argsort(kind="stable")
        cuts = np.flatnonzero(np.diff(keys.ravel()[order])) + 1
        return cpmpy.cpm_array([cpmpy.sum(part) for part in np.split(members.ravel()[order], cuts)])


def latin_square(m, loops, n):
    x = m.integers("x", 1, n, (n, n))
    if not loops:
        m.add([m.rows_differ(x), m.rows_differ(x.T)])
        return
    for i in range(n):
        m.add(m.all_different([x[i, j] for j in range(n)]))
        m.add(m.all_different([x[j, i] for j in range(n)]))


def queens(m, loops, n):
    b = m.booleans("b", (n, n))
    rank, file = np.indices((n, n))
    if not loops:
        m.add([b.sum(axis=0) == 1, b.sum(axis=1) == 1])
        m.add([m.sums_by(b, rank + file) <= 1, m.sums_by(b, rank - file) <= 1])
        return
    for i in range(n):
        m.add(m.sum([b[i, j] for j in range(n)]) == 1)
        m.add(m.sum([b[j, i] for j in range(n)]) == 1)
    for d in range(1, 2 * n - 2):
        cells = [(i, d - i) for i in range(n) if 0 <= d - i < n]
        m.add(m.sum([b[i, j] for i, j in cells]) <= 1)
        m.add(m.sum([b[i, n - 1 - j] for i, j in cells]) <= 1)


def tetromino_cover(m, loops, n):
    board = Board(n, n)
    tiles = np.vstack([board.placements(shape) for shape in orientations(as_piece("T4").shape)])
    placed = m.booleans("placed", len(tiles))
    if not loops:
        m.add(m.sums_by(placed[np.arange(len(tiles)).repeat(4)], tiles.ravel()) == 1)
        return
    covering = [[] for _ in range(n * n)]
    for at, tile in enumerate(tiles.tolist()):
        for cell in tile:
            covering[cell].append(placed[at])
    for choices in covering:
        m.add(m.sum(choices) == 1)


def colouring(m, loops, n):
    edges = np.random.default_rng(n).integers(n, size=(int(6.3 * n), 2))
    edges = edges[edges[:, 0] != edges[:, 1]]
    colour = m.integers("colour", 1, 5, n)
    if not loops:
        m.add(colour[edges[:, 0]] != colour[edges[:, 1]])
        return
    for one, other in edges.tolist():
        m.add(colour[one] != colour[other])


def schur(m, loops, n, colours=4):
    has = m.booleans("has", (n + 1, colours))
    triples = [(a, b, a + b) for a in range(1, n) for b in range(a, n - a + 1)]
    if not loops:
        a, b, c = np.array(triples).T
        m.add([has.sum(axis=1) == 1, ~has[a] | ~has[b] | ~has[c]])
        return
    for number in range(n + 1):
        m.add(m.sum([has[number, k] for k in range(colours)]) == 1)
    for (a, b, c), k in product(triples, range(colours)):
        m.add(~has[a, k] | ~has[b, k] | ~has[c, k])


def open_shop(m, loops, n):
    """Every job visits every machine, within the load of the busiest job or machine."""
    length = np.random.default_rng(n).integers(1, 4, size=(n, n))
    horizon = int(max(length.sum(axis=0).max(), length.sum(axis=1).max()))
    start, length = m.integers("start", 0, horizon, n * n), length.ravel()
    pairs = [(a, b) for a, b in combinations(range(n * n), 2) if a // n == b // n or a % n == b % n]
    if not loops:
        a, b = np.array(pairs).T
        m.add(start + length <= horizon)
        m.add((start[a] + length[a] <= start[b]) | (start[b] + length[b] <= start[a]))
        return
    length = length.tolist()
    for task in range(n * n):
        m.add(start[task] + length[task] <= horizon)
    for a, b in pairs:
        m.add((start[a] + length[a] <= start[b]) | (start[b] + length[b] <= start[a]))


def roster(m, loops, n):
    """Four of each twelve staff work each day, and nobody more than three days in any seven."""
    works = m.booleans("works", (n, 12, 28))
    windows = np.arange(22)[:, None] + np.arange(7)
    if not loops:
        m.add([works.sum(axis=1) == 4, works[:, :, windows].sum(axis=3) <= 3])
        return
    for ward, day in product(range(n), range(28)):
        m.add(m.sum([works[ward, person, day] for person in range(12)]) == 4)
    for ward, person, first in product(range(n), range(12), range(22)):
        m.add(m.sum([works[ward, person, first + day] for day in range(7)]) <= 3)


def magic_square(m, loops, n):
    x, total = m.integers("x", 1, n * n, (n, n)), n * (n * n + 1) // 2
    m.add([m.all_different(x), x.sum(axis=0) == total, x.sum(axis=1) == total])
    m.add([x.diagonal().sum() == total, x[::-1].diagonal().sum() == total])


def golomb(m, loops, n):
    """A ruler of n marks, a little longer than need be."""
    marks = m.integers("marks", 0, n * n * 5 // 8, n)
    earlier, later = np.triu_indices(n, 1)
    m.add([marks[0] == 0, marks[:-1] < marks[1:], m.all_different(marks[later] - marks[earlier])])


def built(library, model, loops, size):
    m = library()
    model(m, loops, size)
    return m.model

"""Two jobs for each global constraint that the other models of the survey leave out."""

from itertools import combinations, pairwise

import networkx as nx
import numpy as np

from benchmarks.survey_optima import distances, edges, random


def magic_sequence(m, n):
    x = m.integers("x", 0, n - 1, n)
    m.add([m.global_cardinality(x, dict(enumerate(x))), (x * np.arange(n)).sum() == n])


def shifts(m, n):
    """Each day has enough staff on three shifts, all get some days off, and none a short night."""
    on = m.integers("on", 0, 3, (n, 14))
    for day in on.T:
        m.add(m.global_cardinality(day, {1: n // 3, 2: n // 4, 3: n // 6}))
    for days in on:
        m.add(m.global_cardinality(days, {0: (3, 5), 3: (1, 4)}))
        m.add([(today != 3) | (tomorrow != 1) for today, tomorrow in pairwise(days)])


def fewest_colours(m, n):
    colour = m.integers("colour", 0, 7, n)
    m.add([colour[a] != colour[b] for a, b in edges(random(n), n, 0.25)])
    m.model.minimize(m.n_values(colour))


def fewest_sites(m, n):
    draw, site = random(n), m.integers("site", 0, n // 2 - 1, n)
    for each in site:
        m.add(m.any([each == k for k in draw.choice(n // 2, 4, replace=False).tolist()]))
    m.model.minimize(m.n_values(site))


def equal_teams(m, n):
    strength, plays = random(n).integers(1, 40, n), m.booleans("plays", (4, n))
    strength[0] += -strength.sum() % 4
    m.add([plays.sum(axis=0) == 1, m.all_equal([(team * strength).sum() for team in plays])])


def semimagic(m, n):
    x = m.integers("x", 0, 3, (n, n))
    m.add(m.all_equal([line.sum() for line in (*x, *x.T)]))


def lights_out(m, n):
    pressed, grid = m.booleans("pressed", (n, n)), nx.grid_2d_graph(n, n)
    m.add([m.parity([pressed[each] for each in (cell, *grid[cell])]) for cell in grid])


def decoding(m, n):
    """The lightest error that explains a syndrome."""
    draw, wrong = random(n), m.booleans("wrong", n)
    hidden = draw.random(n) < 0.12
    for _ in range(n // 2):
        bits = draw.choice(n, 6, replace=False)
        odd = m.parity(list(wrong[bits]))
        m.add(odd if hidden[bits].sum() % 2 else ~odd)
    m.model.minimize(wrong.sum())


def partitions(m, n):
    parts = m.integers("parts", 0, n, 8)
    m.add([m.increasing(parts), parts.sum() == n])


def isotonic(m, n):
    """The rising sequence that is nearest to a noisy one."""
    noisy, fit = np.arange(n) + random(n).integers(-12, 13, n), m.integers("fit", 0, n, n)
    m.add(m.increasing(fit))
    m.model.minimize(m.sum([abs(fit[at] - int(noisy[at])) for at in range(n)]))


def lyndon_words(m, n):
    x = m.booleans("x", n)
    m.add([m.lex_less(x, x[np.roll(np.arange(n), -turn)]) for turn in range(1, n)])


def code(m, n):
    """So many words of 10 bits, at distance 4 or more."""
    words = m.booleans("words", (n, 10))
    m.add([m.lex_less(one, other) for one, other in pairwise(words)])
    m.add([m.sum([*(one != other)]) >= 4 for one, other in combinations(words, 2)])


def double_lex(m, n):
    x = m.booleans("x", (n, n))
    m.add([m.lex_chain(x), m.lex_chain(x.T), x.sum(axis=0) == 3, x.sum(axis=1) == 3])


def covering_array(m, n):
    """Every two of the columns show all pairs of three values, in 13 rows."""
    x = m.integers("x", 0, 2, (13, n))
    m.add([m.lex_chain(x), m.lex_chain(x.T)])
    for one, other in combinations(x.T, 2):
        m.add([m.any([*((one == a) & (other == b))]) for a in range(3) for b in range(3)])


def set_partitions(m, n):
    m.add(m.value_precede(m.integers("block", 0, n - 1, n), list(range(n))))


def schur_in_order(m, n):
    colour = m.integers("colour", 0, 3, n + 1)
    m.add([colour[0] == 0, m.value_precede(colour[1:], [0, 1, 2, 3])])
    for a in range(1, n):
        for b in range(a, n - a + 1):
            m.add((colour[a] != colour[b]) | (colour[a] != colour[a + b]))


def prize_tour(m, n):
    """Leaving a city out costs its prize."""
    draw, follows = random(n), m.integers("follows", 0, n - 1, n)
    costs = distances(draw, n) + np.diag(draw.integers(50, 400, n))
    m.add([m.subcircuit(follows), follows[0] != 0])
    m.model.minimize(m.sum([m.element(costs[city], follows[city]) for city in range(n)]))


def subtours(m, n):
    m.add(m.subcircuit(m.integers("follows", 0, n - 1, n)))


def slitherlink(m, n):
    """The clues are those of a random blob's outline."""
    draw, grid, inside = random(n), nx.grid_2d_graph(n + 1, n + 1), np.zeros((n + 2, n + 2), int)
    for row in range(1, n + 1):
        inside[row, draw.integers(1, n // 2 + 1) : draw.integers(n // 2 + 2, n + 2)] = 1
    drawn, at = m.booleans("drawn", len(grid.edges)), {e: k for k, e in enumerate(grid.edges)}
    for r, c in np.argwhere(draw.random((n, n)) < 0.5).tolist():
        corners = (r, c), (r, c + 1), (r + 1, c + 1), (r + 1, c), (r, c)
        around = inside[[r, r + 2, r + 1, r + 1], [c + 1, c + 1, c, c + 2]]
        sides = [drawn[at[min(each), max(each)]] for each in pairwise(corners)]
        m.add(m.sum(sides) == int((around != inside[r + 1, c + 1]).sum()))
    m.add(m.cycle(grid, drawn))


def longest_cycle(m, n):
    graph = nx.gnm_random_graph(n, 3 * n // 2, seed=int(random(n).integers(1000)))
    chosen = m.booleans("chosen", len(graph.edges))
    m.add(m.cycle(graph, chosen))
    m.model.maximize(chosen.sum())


def corner_paths(m, n):
    grid = nx.grid_2d_graph(n, n)
    m.add(m.path(grid, m.booleans("chosen", len(grid.edges)), (0, 0), (n - 1, n - 1)))


def route_in_time(m, n):
    """The cheapest way across a grid, within a limit on time."""
    grid = nx.grid_2d_graph(n, n)
    chosen = m.booleans("chosen", len(grid.edges))
    costs, times = random(n).integers(1, 30, (2, len(grid.edges)))
    m.add([m.path(grid, chosen, (0, 0), (n - 1, n - 1)), (chosen * times).sum() <= 24 * n])
    m.model.minimize((chosen * costs).sum())


def light_tree(m, n):
    """The lightest spanning tree with no more than three edges at a node."""
    draw = random(n)
    graph = nx.connected_watts_strogatz_graph(n, 6, 0.3, seed=int(draw.integers(1000)))
    chosen = m.booleans("chosen", len(graph.edges))
    m.add(m.spanning_tree(graph, chosen))
    for node in graph:
        m.add(m.sum([chosen[at] for at, edge in enumerate(graph.edges) if node in edge]) <= 3)
    m.model.minimize((chosen * draw.integers(1, 100, len(graph.edges))).sum())


def mazes(m, n):
    grid = nx.grid_2d_graph(3, n)
    m.add(m.spanning_tree(grid, m.booleans("open", len(grid.edges))))


def flexible_shop(m, n):
    """Each of a job's three tasks may run on any of four machines."""
    lengths, ends = random(n).integers(2, 20, (4, 3 * n)), []
    start, on = m.integers("start", 0, 20 * n, 3 * n), m.booleans("on", (4, 3 * n))
    m.add(
        [on.sum(axis=0) == 1, *(m.optional_no_overlap(start, lengths[k], on[k]) for k in range(4))]
    )
    for task in range(3 * n):
        end = start[task] + (on[:, task] * lengths[:, task]).sum()
        (ends.append(end) if task % 3 == 2 else m.add(end <= start[task + 1]))
    m.model.minimize(m.maximum(ends))


def _offers(m, n):
    draw = random(n)
    lengths, opens = draw.integers(2, 12, n), draw.integers(0, 3 * n, n)
    start, taken = m.integers("start", 0, 4 * n + 20, n), m.booleans("taken", n)
    m.add([start >= opens, start <= opens + draw.integers(0, 15, n)])
    m.model.maximize((taken * draw.integers(1, 20, n)).sum())
    return draw, start, lengths, taken


def orders(m, n):
    """The most valuable orders that one machine can do in their windows."""
    m.add(m.optional_no_overlap(*_offers(m, n)[1:]))


def bookings(m, n):
    draw, start, lengths, taken = _offers(m, n)
    m.add(m.optional_cumulative(start, lengths, draw.integers(1, 6, n), 6, taken))


def two_sites(m, n):
    draw = random(n)
    lengths, demands = draw.integers(1, 8, (2, n)), draw.integers(1, 6, n)
    start, here = m.integers("start", 0, 4 * n, n), m.booleans("here", n)
    m.add(m.optional_cumulative(start, lengths[0], demands, 7, here))
    m.add(m.optional_cumulative(start, lengths[1], demands, 5, ~here))
    m.model.minimize(m.maximum(start + lengths[1] + here * (lengths[0] - lengths[1])))


def squares(m, n):
    """The squares of sides 1 to n, in a square with a seventh of its area to spare."""
    sides = np.arange(n, 0, -1)
    room = int(np.ceil(np.sqrt((sides**2).sum() * 7 / 6)))
    x, y = (m.integers(name, 0, room, n) for name in "xy")
    m.add([x + sides <= room, y + sides <= room, m.no_overlap_2d(x, y, sides, sides)])


def strip(m, n):
    widths, heights = random(n).integers(2, 9, (2, n))
    x, y = m.integers("x", 0, 12, n), m.integers("y", 0, int(heights.sum()), n)
    m.add([x + widths <= 12, m.no_overlap_2d(x, y, widths, heights)])
    m.model.minimize(m.maximum(y + heights))


def tight_bins(m, n):
    sizes = random(n).integers(10, 60, n)
    count = int(sizes.sum() // 96) + 1
    m.add(m.bin_packing(m.integers("bin", 0, count - 1, n), sizes, [100] * count))


def balanced_load(m, n):
    sizes, load = random(n).integers(10, 200, n), m.integers("load", 0, 200 * n, ())
    m.add(m.bin_packing(m.integers("bin", 0, 3, n), sizes, [load] * 4))
    m.model.minimize(load)


def _rules(m, x, draw, tables, tuples):
    hidden = draw.integers(5, size=len(x))
    for _ in range(tables):
        scope = draw.choice(len(x), 6, replace=False)
        rows = np.vstack([hidden[scope], draw.integers(5, size=(tuples, 6))]).astype(object)
        rows[draw.random(rows.shape) < 0.55] = m.ANY
        m.add(m.wildcard_table(x[scope], rows.tolist()))


def configuration(m, n):
    _rules(m, m.integers("x", 0, 4, n), random(n), 2 * n, 60)


def configurations(m, n):
    _rules(m, m.integers("x", 0, 4, n), random(n), 2 * n, 20)


def _containing(word):
    """An automaton that guesses where the word starts. None stands for any of three symbols."""
    moves = [(end, mark, end) for end in (0, len(word)) for mark in range(3)]
    return moves + [
        (at, k, at + 1) for at, mark in enumerate(word) for k in range(3) if mark in (None, k)
    ]


def superstring(m, n):
    draw, text = random(n), m.integers("text", 0, 2, 4 * n)
    for word in draw.integers(3, size=(n, 5)).tolist():
        m.add(m.nondeterministic(text, _containing(word), 0, [5]))


def gapped_motifs(m, n):
    draw, text = random(n), m.integers("text", 0, 2, 2 * n)
    for a, b, c in draw.integers(3, size=(n, 3)).tolist():
        m.add(m.nondeterministic(text, _containing([a, *[None] * 7, b, None, c]), 0, [11]))
    m.model.minimize(text.sum())


def sums_of_powers(m, n):
    exponents = m.integers("exponents", 0, 9, 5)
    powers = [m.power(base, exponents[at], 9) for at, base in enumerate((2, 3, 5, 6, 7))]
    m.add(m.sum(powers) % n == 0)


def nearest_powers(m, n):
    exponents = m.integers("exponents", 0, 12, 4)
    total = m.sum([m.power(base, exponents[at], 12) for at, base in enumerate((2, 3, 4, 5))])
    m.model.minimize(abs(total - n))


GLOBALS = {
    "solve": [
        ("magic sequence", magic_sequence, (60,)),
        ("shifts", shifts, (24,)),
        ("fewest colours", fewest_colours, (35,)),
        ("fewest sites", fewest_sites, (50,)),
        ("equal teams", equal_teams, (30,)),
        ("Lights Out", lights_out, (15,)),
        ("decoding", decoding, (60,)),
        ("isotonic fit", isotonic, (60,)),
        ("binary code", code, (20,)),
        ("covering array", covering_array, (6,)),
        ("Schur colouring", schur_in_order, (40,)),
        ("prize tour", prize_tour, (18,)),
        ("Slitherlink", slitherlink, (15,)),
        ("longest cycle", longest_cycle, (40,)),
        ("route in time", route_in_time, (8,)),
        ("light tree", light_tree, (14,)),
        ("flexible shop", flexible_shop, (6,)),
        ("orders", orders, (30,)),
        ("bookings", bookings, (25,)),
        ("two sites", two_sites, (12,)),
        ("squares", squares, (14,)),
        ("strip packing", strip, (8,)),
        ("tight bins", tight_bins, (40,)),
        ("balanced load", balanced_load, (18,)),
        ("configuration", configuration, (25,)),
        ("superstring", superstring, (8,)),
        ("gapped motifs", gapped_motifs, (9,)),
        ("nearest powers", nearest_powers, (1_234_567,)),
    ],
    "count": [
        ("semimagic squares", semimagic, (3,)),
        ("partitions", partitions, (45,)),
        ("Lyndon words", lyndon_words, (16,)),
        ("double lex", double_lex, (7,)),
        ("set partitions", set_partitions, (9,)),
        ("subtours", subtours, (8,)),
        ("corner paths", corner_paths, (5,)),
        ("mazes", mazes, (5,)),
        ("configurations", configurations, (9,)),
        ("sums of powers", sums_of_powers, (101,)),
    ],
}

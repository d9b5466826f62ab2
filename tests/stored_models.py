"""The models behind verification/stored. Those before `LATER` are in the language of 0.1.0."""

import networkx as nx
import numpy as np

import ferz

ROADS = nx.complete_graph(4)
ONE_WAY = nx.DiGraph([(0, 1), (1, 2), (2, 0), (1, 0), (2, 1), (0, 2)])
EVEN = [("even", 0, "even"), ("even", 1, "odd"), ("odd", 0, "odd"), ("odd", 1, "even")]

# Each is a constraint on three integers in 0..2 and six Booleans, which some values meet and
# others do not.
OPERATIONS = {
    "and": lambda x, b: b[0] & b[1] & ~b[2],
    "or": lambda x, b: b[0] | ~b[1] | (x[0] > 1),
    "xor": lambda x, b: b[0] ^ (x[1] == 2),
    "le": lambda x, b: 2 * x[0] - 3 * x[1] + x[2] <= 1,
    "eq": lambda x, b: x[0] + 2 * x[1] == x[2] + 1,
    "ne": lambda x, b: x[0] + x[1] != 2 * x[2],
    "count": lambda x, b: b.sum() <= 2,
    "exactly one": lambda x, b: ferz.exactly_one(b),
    "all different": lambda x, b: ferz.all_different(x),
    "all different but 0": lambda x, b: ferz.all_different(x, except_value=0),
    "table": lambda x, b: ferz.table(x, [(0, 1, 2), (2, 2, 0), (1, 0, 1), (5, 0, 0)]),
    "pairs": lambda x, b: ferz.allowed_pairs(x[0], x[1] + 1, [(0, 1), (1, 3), (2, 2)]),
    "listed": lambda x, b: ferz.table(x[:1], [(0,), (2,)]),
    "forbidden": lambda x, b: ferz.table(x[:2], forbidden=[(0, 1), (2, 2)]),
    "lex": lambda x, b: ferz.lex_less_equal(x, x[::-1]),
    "inverse": lambda x, b: ferz.inverse(x, x[[1, 2, 0]]),
    "regular": lambda x, b: ferz.regular(x, EVEN, "even", ["even"]),
    "cumulative": lambda x, b: ferz.cumulative(x, [1, 2, x[0]], [2, x[1], 1], 2),
    "no overlap": lambda x, b: ferz.no_overlap(x, [1, 1, 2]),
    "cycle": lambda x, b: ferz.hamiltonian_cycle(ROADS, b),
    "directed cycle": lambda x, b: ferz.hamiltonian_cycle(ONE_WAY, b),
    "path": lambda x, b: ferz.hamiltonian_path(ROADS, b, start=0),
    "circuit": lambda x, b: ferz.circuit(x),
    "connected": lambda x, b: ferz.connected(nx.path_graph(4), b[:4], b[3:]),
    "mul": lambda x, b: (x[0] - 1) * x[1] >= x[2],
    "div": lambda x, b: (x[0] + 3) // (x[1] - 1) > x[2],
    "mod": lambda x, b: (3 * x[0] - 2) % (x[1] + x[2]) == 1,
    "abs": lambda x, b: abs(x[0] - x[1]) == x[2],
    "minimum": lambda x, b: ferz.minimum(x) < 1,
    "maximum": lambda x, b: ferz.maximum(x) < 2,
    "if": lambda x, b: ferz.if_then_else(b[0], x[0], x[1] + 1) == x[2],
    "element": lambda x, b: x[x[0] + b[0]] == 1,
    "lookup": lambda x, b: ferz.element([4, -1, 7], x[0] + b[1]) > 3,
}


def operations(negated):
    """Each operation on variables of its own."""
    m = ferz.Model()
    xs, bs = (
        m.int_var("x", 0, 2, shape=(len(OPERATIONS), 3)),
        m.bool_var("b", shape=(len(OPERATIONS), 6)),
    )
    for (name, build), x, b in zip(OPERATIONS.items(), xs, bs, strict=True):
        m.add(~build(x, b) if negated else build(x, b), label=name)
    m.decisions = [xs[[3, 15]]]
    return m


def reified():
    m = ferz.Model()
    x, b = m.int_var("x", 0, 2, shape=3), m.bool_var("b", shape=6)
    holds = m.bool_var("holds", shape=len(OPERATIONS))
    m.add([flag == build(x, b) for flag, build in zip(holds, OPERATIONS.values(), strict=True)])
    m.add(b[3:] == b[:3], b[0] | b[1])
    return m


def impossible():
    """A model that unit propagation refutes, so that whatever is added, the proof is short."""
    m = ferz.Model()
    a, b = m.bool_var("a"), m.bool_var("b")
    m.add(a, a.implies(b), ~a | ~b)
    return m


def narrow_thresholds():
    """A constraint on either side of each threshold on a number of literals or values."""
    m = impossible()
    b = m.bool_var("bits", shape=60)
    for size in (32, 33, 54, 57):
        m.add(ferz.at_most_one(b[:size]))
    for size, bound in ((32, 30), (33, 31), (6, 2), (7, 3), (8, 2), (9, 2), (11, 9), (12, 9)):
        m.add(b[:size].sum() <= bound)
    for values in (64, 65):
        factors = m.int_var(f"factors of {values}", 1, values, shape=2)
        m.add(factors[0] * (b[0] + 2) <= 100, factors[0] * factors[1] != 77)
    for most in (24, 25):
        m.add(ferz.all_different(m.int_var(f"up to {most}", 0, most, shape=3), except_value=most))
    return m


def wide_integers():
    m = impossible()
    for span in (1024, 1025):
        x = m.int_var(f"span {span}", 0, span, shape=(3, 2))
        m.add(ferz.all_different(x[0]), x[1, 0] != x[1, 1] + 1, (x[2, 0] == 5) | m["a"])
    for span in (4096, 4097):
        x = m.int_var(f"span {span}", 0, span, shape=3)
        m.add((x[0] <= 77) | m["a"], x[1] + 2 * m["b"] <= 4000)
    huge = m.int_var("huge", -(10**12), 10**12, shape=2)
    m.add(3 * huge[0] - 7 * huge[1] == 10**11, huge[0] != 5)
    return m


def totalizer_budget():
    """The sums are the largest that get a totalizer, and the least that get an adder."""
    m = impossible()
    for span in (222, 223):
        m.add(m.int_var(f"span {span}", 0, span, shape=3).sum() <= span)
    bits = m.bool_var("bits", shape=800)
    m.add(bits[:300].sum() <= 20, bits.sum() <= 400)
    return m


def long_lists():
    """Past `narrow`, an all_different goes by value only if its list is long enough."""
    m = impossible()
    for last in (1032, 1033):
        x, y = m.int_var(f"x{last}", 0, 1, shape=128), m.int_var(f"y{last}", 0, last, shape=1)
        m.add(ferz.all_different(ferz.concatenate([x + 2 * np.arange(128), y])))
    return m


def tables():
    m = impossible()
    x = m.int_var("x", 0, 6, shape=(500, 3))
    m.add(ferz.table(x, [each for each in np.ndindex(7, 7, 7) if sum(each) % 3]))
    return m


def templates():
    m = impossible()
    m.add(m.bool_var("bits", shape=(50, 300)).sum(axis=1) <= 20)
    return m


def unequal_pairs():
    m = impossible()
    x = m.int_var("x", 0, 300, shape=43)
    first, second = np.triu_indices(43, 1)
    m.add(x[first] != x[second] + 1)
    return m


def many_values():
    """More than a piece of values in all_different, and of values to link between views."""
    m = impossible()
    x = m.int_var("x", 0, 999, shape=(135, 2))
    m.add(ferz.all_different(x), (x <= 500) | m["a"])
    return m


def many_permutations():
    m = impossible()
    m.add(ferz.all_different(m.int_var("x", 0, 61, shape=(70, 62)), axis=1))
    return m


def many_comparisons():
    """More than a piece of comparisons in one decomposition."""
    m = impossible()
    x = m.int_var("x", 0, 1, shape=425)
    m.add(~ferz.all_different(x))
    return m


def mirrored_clauses():
    """A block of more than a piece, which breaking the symmetry cuts up again."""
    m = impossible()
    bits = m.bool_var("bits", shape=520)
    m.add(ferz.any(bits[np.add.outer(np.arange(520), np.arange(510)) % 520], axis=1))
    m.symmetry(bits, bits[::-1])
    return m


def interchangeable(variables, values=2):
    """Five groups of variables that may be put in any order, so that there are 120 symmetries."""
    m = ferz.Model()
    x = m.int_var("x", 0, values - 1, shape=(5, variables // 5))
    m.add(x[:, 1:] == x[:, :-1], x[:, 0].sum() <= 2)
    m.symmetry(x, x[[1, 0, 2, 3, 4]])
    m.symmetry(x, x[[1, 2, 3, 4, 0]])
    return m


def pigeons(*lasts):
    """Three pigeons in two holes, after an all_different of two variables for each range given."""
    m = ferz.Model()
    for at, last in enumerate(lasts):
        m.add(ferz.all_different(m.int_var(f"wide {at}", 0, last, shape=2)))
    m.add(ferz.all_different(m.int_var("hole", 0, 1, shape=3)))
    return m


def permutations():
    m = ferz.Model()
    there, back = m.int_var("there", 0, 6, shape=7), m.int_var("back", 0, 6, shape=7)
    m.add(ferz.inverse(there, back), there != np.arange(7), there[0] < back[0])
    return m


# Like `OPERATIONS`, for those that came later.
LATER = {
    "power": lambda x, b: (x[0] - 1) ** (x[1] - b[0]) + 2 ** x[2] + (-b[1]) ** (70 * x[0]) == 3,
    "cardinality": lambda x, b: ferz.global_cardinality(x, {0: x[1], 2: (1, 2)}),
    "values": lambda x, b: ferz.n_values(x) == ferz.n_values(40 * x, except_value=0),
    "all equal": lambda x, b: ferz.all_equal(x),
    "parity": lambda x, b: ferz.parity(b),
    "increasing": lambda x, b: ferz.increasing(x),
    "chain": lambda x, b: ferz.lex_chain(b.reshape(3, 2), strict=True),
    "precede": lambda x, b: ferz.value_precede(x, [1, 0, 2]),
    "bins": lambda x, b: ferz.bin_packing(x, [2, 2, 1], [3, 2]),
    "far bins": lambda x, b: ferz.bin_packing(40 * x, [2, 2, 1], 3),
    "wildcards": lambda x, b: ferz.table(x, [(0, ferz.ANY, 1), (2, 2, ferz.ANY)]),
    "forbidden wildcards": lambda x, b: ferz.table(x, forbidden=[(0, ferz.ANY, 1)]),
    "choices": lambda x, b: ferz.regular(b, FIFTH_LAST, 0, [5]),
    "optional": lambda x, b: ferz.cumulative(x, [1, 2, 2], [2, 1, 1], 2, present=b[:3]),
    "rectangles": lambda x, b: ferz.no_overlap_2d(x, b[:3], [1, 2, x[0]], 1),
    "subcircuit": lambda x, b: ferz.subcircuit(x),
    "loop": lambda x, b: ferz.cycle(ROADS, b),
    "directed loop": lambda x, b: ferz.cycle(ONE_WAY, b),
    "path": lambda x, b: ferz.path(ROADS, b, start=0),
    "directed path": lambda x, b: ferz.path(ONE_WAY, b, 0, 2),
    "tree": lambda x, b: ferz.spanning_tree(ROADS, b),
}
FIFTH_LAST = [
    (0, 0, 0),
    (0, 1, 0),
    (0, 1, 1),
    *((s, k, s + 1) for s in range(1, 5) for k in (0, 1)),
]


def later_operations():
    """Each on variables of its own, both required and negated."""
    m = impossible()
    for name, build in LATER.items():
        x, b = m.int_var(f"x of {name}", 0, 2, (2, 3)), m.bool_var(f"b of {name}", (2, 6))
        m.add(build(x[0], b[0]), ~build(x[1], b[1]), label=name)
    return m


def later_facts():
    """An optimum whose derivation cites the facts of each later operation that has any."""
    m, cost = ferz.Model(), 0
    names = ["cardinality", "all equal", "increasing", "precede", "bins", "subcircuit"]
    for at, name in enumerate([*names, "loop", "directed loop", "path", "directed path", "tree"]):
        x, b = m.int_var(f"x{at}", 0, 2, 3), m.bool_var(f"b{at}", 6)
        m.add(LATER[name](x, b))
        cost += x @ [-3, 1, 2] + b @ [-2, -3, 4, -2, 1, 3]
    m.minimize(cost)
    return m

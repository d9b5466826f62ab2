"""The classes of solutions under a group, from how many solutions each subgroup fixes.

A solution that a subgroup H fixes has H or a larger subgroup as its stabiliser. So going down from
the largest, subtraction leaves how many have just H: that is Möbius inversion. Their classes have
|G| / |H| members each. Conjugate subgroups fix equally many, so one of them is counted for all.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.errors import expect
from ferz.core.limits import check_size
from ferz.core.operations import NO_DATA, Block, Op
from ferz.core.ragged import Ints, Ragged, ints
from ferz.core.rows import Rows, renumbered
from ferz.core.statement import Statement, assemble
from ferz.core.symmetry import Group
from ferz.verification.parts import Count

MAX_ORDER, MAX_SUBGROUPS = 512, 20_000

Subgroup = frozenset[int]


def class_sizes(
    statement: Statement, group: Group | None, over: Ints, count: Count, deadline: Deadline
) -> Counter[int]:
    """How many classes there are of each size."""
    if group is None:
        return +Counter({1: count(statement, over)})
    check_size(len(group.elements), MAX_ORDER, "symmetries for Burnside's lemma")
    table = _multiplication(group)
    inverses = table.argmin(axis=1)
    fixed: dict[Subgroup, int] = {}
    # Each subgroup with its generators. Past one that fixes nothing there is no need to look.
    pending = [(frozenset({0}), list[int]())]
    for subgroup, generators in pending:
        if subgroup in fixed:
            continue
        number = count(*_fixed_by(statement, group, generators))
        conjugates = table[table[:, [*subgroup]], inverses[:, None]].tolist()
        fixed |= dict.fromkeys(map(frozenset, conjugates), number)
        check_size(len(fixed), MAX_SUBGROUPS, "subgroups for Burnside's lemma")
        for element in np.unique(table[[*subgroup]].min(axis=0))[1:].tolist() if number else ():
            deadline.check()
            pending.append((_generated(table, [*generators, element]), [*generators, element]))
    exactly: dict[Subgroup, int] = {}
    solutions = Counter[int]()
    for subgroup in sorted(fixed, key=len, reverse=True):
        deadline.check()
        if number := fixed[subgroup] - sum(n for other, n in exactly.items() if subgroup < other):
            exactly[subgroup] = number
            solutions[len(table) // len(subgroup)] += number
    whole = min(exactly.values(), default=1) > 0 and not any(
        n % size for size, n in solutions.items()
    )
    expect(whole, "the counts of fixed solutions do not add up to whole classes")
    return Counter({size: number // size for size, number in solutions.items()})


def _multiplication(group: Group) -> Ints:
    """Elements are told apart by where they take a few pairs."""
    elements, telling, kinds = np.stack(group.elements), [0], 0
    for pair in range(elements.shape[1]):
        if kinds < (more := len(np.unique(elements[:, [*telling, pair]], axis=0))):
            telling, kinds = [*telling, pair], more
        if kinds == len(elements):
            break
    number = {tuple(each): at for at, each in enumerate(elements[:, telling].tolist())}
    return ints(
        [[number[tuple(each)] for each in one[elements[:, telling]].tolist()] for one in elements]
    )


def _generated(table: Ints, generators: list[int]) -> Subgroup:
    members, newest = {0}, {0}
    while newest := {*table[np.ix_([*newest], generators)].ravel().tolist()} - members:
        members |= newest
    return frozenset(members)


def _fixed_by(statement: Statement, group: Group, generators: list[int]) -> tuple[Statement, Ints]:
    """The solutions whose counted values the generators keep, and the columns that tell them apart.

    Variables that must be equal are replaced by one of them, which engines do better with.
    """
    if not generators:
        return statement, group.over
    pairs, leader = group.pairs, np.arange(statement.declared)
    boolean = np.repeat(*ints([(each.boolean, each.size) for each in statement.declarations]).T)
    counted, copied = np.isin(pairs.columns, group.over), []
    for permutation in (group.elements[each] for each in generators):
        sources = pairs.plain_sources(permutation)
        if sources is not None and (boolean[sources] == boolean[pairs.columns]).all():
            copied.append((pairs.columns[counted], sources[counted]))
        else:
            moved = np.isin(pairs.pairs[:, 0], group.over) & (permutation != group.elements[0])
            statement = _holding_together(
                statement, pairs.pairs[moved], pairs.pairs[permutation[moved]]
            )
    while any((leader[targets] != leader[sources]).any() for targets, sources in copied):
        for targets, sources in copied:
            leader[targets] = np.minimum(leader[targets], leader[sources])
    refs = 2 * np.arange(len(statement.lo))
    refs[1 : len(leader) + 1] = 2 * (leader + 1)
    blocks = (b.over(b.rows.naming(renumbered(b.rows.refs, refs))) for b in statement.blocks)
    fixing = replace(
        statement, blocks=tuple(blocks), roots=renumbered(statement.roots, refs), notes=()
    )
    return fixing, np.unique(leader[group.over])


def _holding_together(statement: Statement, these: Ints, those: Ints) -> Statement:
    """Add that each (column, value) holds just if its partner does.

    Saved evidence names the result by its hash, so it is built here and not by the language.
    """
    if not len(these):
        return statement
    columns, values = np.stack([these, those], axis=1).reshape(-1, 2).T
    tests = len(statement.lo) + np.arange(len(columns))
    unlike = tests[-1] + 1 + np.arange(len(these))
    gaps, partners = Rows.of_refs(2 * (columns + 1)).shifted(-values), 2 * tests.reshape(-1, 2)
    blocks = (
        Block(Op.EQ, tests, np.arange(len(tests) + 1), gaps, NO_DATA),
        Block(
            Op.XOR,
            unlike,
            np.arange(len(unlike) + 1),
            Rows.of_sums(Ragged.of_matrix(partners)),
            NO_DATA,
        ),
    )
    roots = np.append(statement.roots, 2 * unlike + 1)
    return assemble(statement.declarations, statement.blocks + blocks, roots, (), None)

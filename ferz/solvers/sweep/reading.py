"""From the normal form to a system of rules."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ferz.constraints.cumulative import Schedule
from ferz.constraints.cycle import Loop
from ferz.core.deadline import Deadline
from ferz.core.errors import TooLargeError, UnsupportedError
from ferz.core.normal_form import (
    AllDifferent,
    AtMostOne,
    Circuit,
    Clauses,
    Indicators,
    Linear,
    NormalForm,
    Primitive,
    Table,
)
from ferz.core.operations import Op
from ferz.core.ragged import Ints, ints, owners_of
from ferz.core.rows import TRUE
from ferz.lowering import expand
from ferz.solvers.engines import SWEEP
from ferz.solvers.projection import check_projection, uses_of
from ferz.solvers.sweep.redundancy import without_implied
from ferz.solvers.sweep.rules import Domains, Flag, Node, Rule, Sum, System, Test, Tuples

# Plans are made in Python, a term at a time.
MAX_TERMS = 200_000
# Rules are right whether or not they are settled, so long chains of consequences can be left.
SETTLING_ROUNDS = 8


def read(form: NormalForm, over: Ints, deadline: Deadline) -> System:
    form = _expanded(form, deadline)
    primitives = form.constraints + form.ties
    uses = uses_of(form)
    _check_terms(int(uses.sum()) + len(form.lo))
    for table in (each for each in primitives if isinstance(each, Table)):
        _check_terms(table.variables.size * len(table.allowed) // 8)
    reader = _Reader(form, uses, check_projection(form, over, uses, "the sweep"))
    rules: list[Rule] = []
    for primitive in primitives:
        for rule in reader.rules(primitive):
            deadline.check()
            rules.append(rule)
    rules = without_implied(rules, reader.domains)
    return _settled(reader.domains, rules + reader.tally(), deadline)


def _expanded(form: NormalForm, deadline: Deadline) -> NormalForm:
    tasks = (len(each.starts) for each in form.constraints if isinstance(each, Schedule))
    _check_terms(len(form.lo) + sum(each**2 for each in tasks))
    try:
        return expand(form, deadline, SWEEP.takes)
    except TooLargeError as error:
        raise UnsupportedError(f"the model is too large to sweep: {error}") from None


def _check_terms(terms: int) -> None:
    if terms > MAX_TERMS:
        raise UnsupportedError(
            f"the model is too large to sweep: {terms:,} terms, and the limit is {MAX_TERMS:,}"
        )


def _settled(domains: Domains, rules: list[Rule], deadline: Deadline) -> System:
    for _ in range(SETTLING_ROUNDS):
        before, left = domains.copy(), []
        for rule in rules:
            deadline.check()
            if settled := rule.settled(domains):
                left.append(settled)
        rules = left
        if not all(domains):
            return System([0] + [1] * (len(domains) - 1), [])
        if domains == before:
            break
    return System(domains, rules)


class _Reader:
    def __init__(self, form: NormalForm, uses: Ints, idle: Ints) -> None:
        self.form, self.nodes = form, 0
        self.lo: list[int] = form.lo.tolist()
        self.cost_row = _cost_row(form, uses)
        sizes = form.hi - form.lo + 1
        sizes[idle] = 1
        if form.objective and self.cost_row:
            sizes[form.objective[0]] = 1
        if sizes.max() > SWEEP.most_values:
            widest = int(sizes.argmax())
            what = "a variable" if widest <= form.declared else "an intermediate result"
            raise UnsupportedError(
                f"a domain is too wide to sweep: {what} takes {sizes[widest]:,} values, "
                f"and the limit is {SWEEP.most_values:,}"
            )
        self.terms = 0
        self.spend(int(sizes.sum()) // 4)
        self.sizes: list[int] = sizes.tolist()
        self.domains = [(1 << size) - 1 for size in self.sizes]
        self.indicators: dict[int, Test] = {}
        tables = (each for each in form.constraints + form.ties if isinstance(each, Table))
        self.tabled = {atom for table in tables for atom in table.variables.ravel().tolist()}

    def equals(self, atom: int, value: int) -> Test:
        if atom not in self.indicators:
            return atom, 1 << (value - self.lo[atom]) if value >= self.lo[atom] else 0
        variable, values = self.indicators[atom]
        return variable, values if value else ~values & ((1 << self.sizes[variable]) - 1)

    def test(self, literal: int) -> Test:
        return self.equals(literal >> 1, 1 - (literal & 1))

    def amounts(self, atoms: list[int], coefs: list[int]) -> dict[int, Ints]:
        amounts: dict[int, Ints] = {}
        for atom, coef in zip(atoms, coefs, strict=True):
            if atom in self.indicators:
                variable, holds = self.indicators[atom]
                values = ints([holds >> at & 1 for at in range(self.sizes[variable])])
            else:
                variable, values = atom, np.arange(self.sizes[atom]) + self.lo[atom]
            self.spend(1 + len(values) // 32)
            amounts[variable] = amounts.get(variable, 0) + coef * values
        return amounts

    def spend(self, terms: int) -> None:
        """Count the terms that arise from spelling out domains."""
        self.terms += terms
        _check_terms(self.terms)

    def rules(self, primitive: Primitive) -> Iterator[Rule]:
        match primitive:
            case Clauses() | AtMostOne():
                needed = isinstance(primitive, Clauses) or primitive.exactly
                for literals in primitive.literals.tolist():
                    yield Flag([*map(self.test, literals)], needed, type(primitive) is AtMostOne)
            case Linear():
                for at in range(len(primitive.guards)):
                    if (primitive, at) != self.cost_row:
                        yield self.sum(primitive, at)
            case Indicators():
                yield from self.indicate(primitive)
            case AllDifferent():
                yield from self.all_different(primitive)
            case Table():
                for atoms, offsets in zip(primitive.variables, primitive.offsets, strict=True):
                    yield self.tuples(atoms, primitive.allowed - offsets)
            case Circuit() | Loop():
                yield from self.circuit(primitive)

    def sum(self, linear: Linear, at: int) -> Sum:
        rows = linear.rows
        terms = slice(rows.starts[at], rows.starts[at + 1])
        amounts = self.amounts((rows.refs[terms] >> 1).tolist(), rows.coefs[terms].tolist())
        guard = self.test(int(linear.guards[at]))
        return Sum(amounts, int(rows.constants[at]), linear.relation, guard)

    def tally(self) -> list[Rule]:
        if self.form.objective is None:
            return []
        atom, offset = self.form.objective
        if self.cost_row is None:
            return [Sum(self.amounts([atom], [1]), offset, None)]
        row = self.sum(*self.cost_row)
        del row.amounts[atom]
        return [Sum(row.amounts, row.constant + offset, None)]

    def indicate(self, indicators: Indicators) -> Iterator[Rule]:
        columns = (indicators.helpers, indicators.variables, indicators.values)
        for helper, variable, value in np.column_stack(columns).tolist():
            bit = 1 << (value - self.lo[variable])
            test = variable, bit if indicators.relation is Op.EQ else 2 * bit - 1
            if helper in self.tabled:
                # A table's column must be a variable in its own right.
                yield Flag([test, self.equals(helper, 0)], needed=True, exclusive=True)
            else:
                self.indicators[helper], self.domains[helper] = test, 1

    def all_different(self, primitive: AllDifferent) -> Iterator[Rule]:
        atoms, offsets = primitive.variables.items.tolist(), primitive.offsets.tolist()
        self.spend(sum(self.sizes[atom] for atom in atoms))
        for first, last in pairwise(primitive.variables.starts.tolist()):
            takers = defaultdict(list)
            for atom, offset in zip(atoms[first:last], offsets[first:last], strict=True):
                for value in range(self.lo[atom], self.lo[atom] + self.sizes[atom]):
                    takers[value + offset].append(self.equals(atom, value))
            for tests in takers.values():
                yield Flag(tests, needed=len(takers) <= last - first, exclusive=True)

    def tuples(self, atoms: Ints, allowed: Ints) -> Tuples:
        rows = allowed - self.form.lo[atoms]
        variables, first, same = np.unique(atoms, return_index=True, return_inverse=True)
        consistent = (rows == rows[:, first[same]]).all(axis=1)
        return Tuples(variables.tolist(), rows[consistent][:, first])

    def circuit(self, circuit: Circuit | Loop) -> Iterator[Rule]:
        graph, tests = circuit.graph, [*map(self.test, circuit.literals.tolist())]
        optional = isinstance(circuit, Loop)
        if graph.directed:
            # With one arc into and one out of each node, direction plays no further part.
            for arcs in graph.degree_groups()[0].tolist():
                yield Flag([tests[at] for at in arcs], needed=not optional, exclusive=True)
        first, self.nodes = self.nodes, self.nodes + graph.nodes
        nodes = [Node(number, first, [], optional) for number in range(first, self.nodes)]
        for test, tail, head in zip(tests, graph.tails.tolist(), graph.heads.tolist(), strict=True):
            if self.sizes[test[0]] == 1:
                # A constant of its own lets the edge wait until the sweep comes by.
                test = len(self.domains), test[1]
                self.domains.append(1)
            nodes[tail].edges.append((test, first + head))
            nodes[head].edges.append((test, first + tail))
        yield from (node for node in nodes if node.edges)


def _cost_row(form: NormalForm, uses: Ints) -> tuple[Linear, int] | None:
    """The equation that does nothing but name the cost. Its sum can be tallied at any width."""
    if form.objective is None or form.objective[0] <= form.declared:
        return None
    cost = form.objective[0]
    for each in form.constraints:
        if uses[cost] == 1 and isinstance(each, Linear) and each.relation is Op.EQ:
            naming = (each.rows.refs == 2 * cost) & (each.rows.coefs == -1)
            for at in owners_of(each.rows.starts)[naming].tolist():
                least, most = each.rows.keep(~naming).bounds(form.lo, form.hi)
                within = form.lo[cost] <= least[at] and most[at] <= form.hi[cost]
                if within and each.guards[at] == TRUE:
                    return each, at
    return None

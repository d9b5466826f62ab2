"""The normal form, as the recount reads it: marks, sums and cycles over choices.

A *choice* is one value of one variable. They are numbered, so a rule is just what each choice
contributes to it. An indicator is no variable here, but another reading of the one that it tests.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain, pairwise

from ferz.constraints.cycle import Loop
from ferz.core.errors import UnsupportedError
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
from ferz.core.ragged import Ints
from ferz.core.rows import TRUE

MOST_VALUES, MOST_CHOICES = 1 << 13, 1 << 21


@dataclass(eq=False)
class Mark:
    """Of these choices, one is made if `needed`, and no two are if `exclusive`."""

    choices: list[int]
    needed: bool
    exclusive: bool


@dataclass(eq=False)
class Sum:
    """The constant plus the amounts of the choices made stands in `relation` to 0.

    With no relation it is the tally, and must only lie within `bounds`.
    """

    constant: int
    relation: Op | None
    # For each variable, the amount of each of its choices.
    amounts: dict[int, dict[int, int]] = field(default_factory=dict)
    # The choices of one variable under which its guard fails.
    exemptions: list[int] = field(default_factory=list)
    bounds: tuple[int, int] = (0, 0)
    # For a table: for each allowed row, the amount that it takes from each variable.
    rows: list[dict[int, int]] | None = None


@dataclass(eq=False)
class Cycle:
    """The edges of the choices made, each a choice and two nodes, are one cycle through all.

    If the nodes are `optional`, they are one cycle through some, or there are none.
    """

    nodes: int
    edges: list[tuple[int, int, int]]
    optional: bool


class Rules:
    def __init__(self, form: NormalForm, check: Callable[[], None]) -> None:
        """The form has no compound but loops. If it has an objective, that is the tally."""
        primitives = form.constraints + form.ties
        self._lo: list[int] = form.lo.tolist()
        self._hi: list[int] = form.hi.tolist()
        self._tests: dict[int, tuple[int, Op, int]] = {}
        self._readings: dict[int, tuple[int, dict[int, int]]] = {}
        self._literals: dict[int, list[int]] = {}
        # The choices of each variable that a rule reads, and the variable of each choice.
        self.choices: dict[int, range] = {}
        self.variable_of: list[int] = []
        self.marks: list[Mark] = []
        self.sums: list[Sum] = []
        self.cycles: list[Cycle] = []
        for each in primitives:
            if isinstance(each, Indicators):
                columns = each.helpers.tolist(), each.variables.tolist(), each.values.tolist()
                for helper, variable, value in zip(*columns, strict=True):
                    self._tests[helper] = variable, each.relation, value
        self._cost = form.objective[0] if form.objective else None
        # The equations that might do nothing but name the cost.
        self._namings: list[tuple[dict[int, int], int]] = []
        self._check = check
        for each in primitives:
            self._add(each)
        if self._cost is not None:
            self._add_tally(self._cost)

    def unread(self) -> list[int]:
        """The variables that no rule reads."""
        read = self.choices.keys() | self._tests.keys() | {self._cost}
        return [each for each in range(len(self._lo)) if each not in read]

    def _reading(self, atom: int) -> tuple[int, dict[int, int]]:
        """The variable that decides an atom, and the atom's value under each of its choices."""
        if atom in self._readings:
            return self._readings[atom]
        if atom in self._tests:
            tested, relation, bound = self._tests[atom]
            variable, values = self._reading(tested)
            values = {
                choice: int(value == bound if relation is Op.EQ else value <= bound)
                for choice, value in values.items()
            }
        else:
            variable, size, first = atom, self._hi[atom] - self._lo[atom] + 1, len(self.variable_of)
            if size > MOST_VALUES or first > MOST_CHOICES:
                raise UnsupportedError("the variables have too many values to recount")
            self.choices[atom] = range(first, first + size)
            self.variable_of += [atom] * size
            values = {first + at: self._lo[atom] + at for at in range(size)}
        self._readings[atom] = variable, values
        return variable, values

    def _making_true(self, literal: int) -> list[int]:
        if literal not in self._literals:
            values = self._reading(literal >> 1)[1].items()
            self._literals[literal] = [each for each, value in values if value != literal & 1]
        return self._literals[literal]

    def _mark(self, literals: list[int], needed: bool, exclusive: bool) -> None:
        self._check()
        for literal in {*literals} - self._literals.keys():
            self._making_true(literal)
        choices = [*chain.from_iterable(map(self._literals.__getitem__, literals))]
        self.marks.append(Mark(choices, needed, exclusive))

    def _add(self, primitive: Primitive) -> None:
        match primitive:
            case Clauses():
                for literals in primitive.literals.tolist():
                    self._mark(literals, needed=True, exclusive=False)
            case AtMostOne():
                for literals in primitive.literals.tolist():
                    self._mark(literals, needed=primitive.exactly, exclusive=True)
            case AllDifferent():
                self._all_different(primitive)
            case Linear():
                self._linear(primitive)
            case Table():
                for atoms, offsets in zip(primitive.variables, primitive.offsets, strict=True):
                    self._table(atoms.tolist(), primitive.allowed - offsets)
            case Circuit() | Loop():
                self._circuit(primitive)
            case _:
                assert isinstance(primitive, Indicators), primitive

    def _all_different(self, primitive: AllDifferent) -> None:
        operands = [
            *zip(primitive.variables.items.tolist(), primitive.offsets.tolist(), strict=True)
        ]
        for first, last in pairwise(primitive.variables.starts.tolist()):
            takers = defaultdict(list)
            for atom, offset in operands[first:last]:
                for choice, value in self._reading(atom)[1].items():
                    takers[value + offset].append(choice)
            # With no more values than operands, each value must be taken.
            self.marks += [
                Mark(each, len(takers) <= last - first, True) for each in takers.values()
            ]

    def _sum(self, terms: dict[int, int], constant: int, relation: Op | None) -> Sum:
        self._check()
        self.sums.append(rule := Sum(constant, relation))
        for atom, coef in terms.items():
            variable, values = self._reading(atom)
            amounts = rule.amounts.setdefault(variable, dict.fromkeys(values, 0))
            for choice, value in values.items():
                amounts[choice] += coef * value
        return rule

    def _linear(self, linear: Linear) -> None:
        rows = linear.rows
        pairs = [*zip((rows.refs >> 1).tolist(), rows.coefs.tolist(), strict=True)]
        spans, guards = pairwise(rows.starts.tolist()), linear.guards.tolist()
        for (first, last), constant, guard in zip(
            spans, rows.constants.tolist(), guards, strict=True
        ):
            terms = dict(pairs[first:last])
            if linear.relation is Op.EQ and guard == TRUE and terms.get(self._cost) == -1:
                self._namings.append((terms, constant))
            else:
                self._sum(terms, constant, linear.relation).exemptions = self._making_true(
                    guard ^ 1
                )

    def _add_tally(self, cost: int) -> None:
        """A cost that only one equation reads needs no choices, and so can be of any width."""
        tested = {variable for variable, *_ in self._tests.values()}
        if len(self._namings) == 1 and cost not in {*self._readings, *self._tests, *tested}:
            terms, constant = self._namings.pop()
            del terms[cost]
        else:
            terms, constant = {cost: 1}, 0
        for each in self._namings:
            self._sum(*each, Op.EQ)
        self._sum(terms, constant, None).bounds = self._lo[cost], self._hi[cost]

    def _table(self, atoms: list[int], allowed: Ints) -> None:
        """Each variable is a digit of one number, and the rows say which numbers may be spelled."""
        rule, rows, unit = Sum(0, Op.LE), [dict[int, int]() for _ in allowed], 1
        self._check()
        readings = [self._reading(atom) for atom in atoms]
        for variable in dict(readings):
            own = [at for at, (each, _) in enumerate(readings) if each == variable]
            spelled = {
                choice: tuple(readings[at][1][choice] for at in own)
                for choice in self.choices[variable]
            }
            digits = {each: at * unit for at, each in enumerate(dict.fromkeys(spelled.values()))}
            rule.amounts[variable] = {choice: digits[each] for choice, each in spelled.items()}
            for row, values in zip(rows, allowed[:, own].tolist(), strict=True):
                row[variable] = digits.get(tuple(values), -1)
            unit *= len(digits)
        if unit >= 2**61:
            raise UnsupportedError("a table has too many columns to recount")
        rule.rows = [row for row in rows if -1 not in row.values()]
        self.sums.append(rule)

    def _circuit(self, circuit: Circuit | Loop) -> None:
        """Where no two arcs enter a node, the arcs of a cycle all run the same way round it."""
        graph, literals, optional = circuit.graph, circuit.literals, isinstance(circuit, Loop)
        for node in range(graph.nodes) if graph.directed else ():
            self._mark(literals[graph.heads == node].tolist(), needed=not optional, exclusive=True)
        edges = zip(literals.tolist(), graph.tails.tolist(), graph.heads.tolist(), strict=True)
        chosen = [(each, a, b) for literal, a, b in edges for each in self._making_true(literal)]
        self.cycles.append(Cycle(graph.nodes, chosen, optional))

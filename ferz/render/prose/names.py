"""The model's own terms: its labels, its variables' names, and its constraints."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from ferz.constraints.comparisons import as_relation
from ferz.core.declarations import Declaration
from ferz.core.linear_relaxation import RULES
from ferz.core.notation import SHOWN, Notation, Text, printable
from ferz.core.operations import Block, Op
from ferz.core.ragged import Ints, ints
from ferz.core.rows import Rows
from ferz.core.spelling import AT_LEAST, GREATER, Sides
from ferz.render.prose.argument import Untold
from ferz.render.prose.grammar import both
from ferz.render.prose.steps import Reading

# The rules whose facts are the constraints themselves.
STATED = [RULES.index(each) for each in ("linear", "clause", "fixed")]
DEGREE, PART = RULES.index("degree"), RULES.index("part")


class Names(Notation):
    """It names the columns for values too."""

    sliced = 4

    def __init__(
        self, reading: Reading, own: Callable[[int], str | None] = lambda column: None
    ) -> None:
        """`own` may have a better name for a column than its variable's."""
        super().__init__(reading.statement.blocks, reading.statement.declarations)
        self.reading, self._statement, self._own = reading, reading.statement, own

    def name_of(self, atom: int) -> str | None:
        return self._own(atom) or self._column(atom)

    def shown(self, node: Block) -> Text:
        """A constraint that is to be added up reads as a sum."""
        is_comparison = node.op in (Op.LE, Op.EQ, Op.NE)
        return as_relation(self, node) if is_comparison else super().shown(node)

    def _column(self, column: int) -> str | None:
        statement, reading = self._statement, self.reading
        if column < len(statement.lo) - (reading.best is not None):
            return statement.name_of(column)
        for fact in np.flatnonzero(reading.names[:, 0] == RULES.index("takes")).tolist():
            if column in (own := reading.columns(fact)):
                atom = reading.names[fact, 1]
                return f"({statement.name_of(atom)} == {statement.lo[atom] + column - own[0]})"
        raise Untold

    def is_stated(self, fact: int) -> bool:
        """Whether it comes from a constraint, and not from what some part of one means."""
        rule, constraint = self.reading.names[fact, 0], self.reading.origins.constraints[fact]
        return bool(rule in (*STATED, DEGREE) or constraint >= 0)

    def fact(self, fact: int) -> str:
        """The constraint that it comes from as that was written, or else a relation."""
        reading, (rule, atom, part) = self.reading, self.reading.names[fact].tolist()
        if rule == DEGREE or not self.is_stated(fact) or reading.is_objective(fact):
            return self.related(reading.rows.take(ints([fact])), reading.start.equal[fact])
        if rule in STATED:
            # A part says that the node is false, unless the node has several.
            return str(self.ref(2 * atom + (part == 1 and self._statement.forced()[2 * atom + 1])))
        return str(self.ref(int(self._statement.roots[reading.origins.constraints[fact]])))

    def written(self, fact: int, row: Rows) -> str | None:
        """The constraint, if it is a comparison that is written the same way round as the row."""
        rule, atom, part = self.reading.names[fact].tolist()
        if RULES[rule] != "linear" or part or self.reading.is_objective(fact) or not len(row.refs):
            return None
        node = self.node_of(atom)
        assert node is not None
        stated = node.rows
        turned = Sides.of(node.spelling).form in (AT_LEAST, GREATER)
        rises = not turned if node.spelling and node.op == Op.LE else stated.coefs[0] > 0
        is_alike = rises == (row.coefs[0] > 0) and not (stated.refs & 1).any()
        return str(self.ref(2 * atom)) if is_alike and not self.name_of(atom) else None

    def related(self, row: Rows, equal: bool) -> str:
        return str(self.relation(row, "==" if equal else "<="))

    def source(self, fact: int) -> str:
        """A fact's label in quotation marks, or else the fact."""
        if self.reading.is_objective(fact):
            return "a better solution"
        return (
            f'"{label}"'
            if (label := self.reading.label(fact))
            else f"the constraint {self.fact(fact)}"
        )

    def cited(self, fact: int, text: str) -> str:
        if self.reading.is_objective(fact):
            return f"{text} (in a better solution)"
        is_part = self.reading.names[fact, 0] == PART and text != self.fact(fact)
        return f"{text} ({self.source(fact)})" if self.reading.label(fact) or is_part else text

    def ranges(self, facts: Ints) -> list[str]:
        """What values the variables of some facts have."""
        reading, statement = self.reading, self._statement
        atoms = np.append(reading.rows.take(facts).refs >> 1, reading.names[facts, 1])
        for block in reversed(statement.blocks):
            atoms = np.append(atoms, block.where(np.isin(block.atoms, atoms)).rows.refs >> 1)
        used = np.zeros(max(len(statement.lo), atoms.max(initial=0) + 1), bool)
        used[atoms] = True
        alike: dict[str, list[Declaration]] = defaultdict(list)
        for each in statement.declarations:
            if used[each.first : each.first + each.size].any():
                whole = "a whole number from {} to {}".format(*each.hull)
                whole += ", within bounds of its own" * (not each.is_uniform)
                alike["true or false (1 or 0)" if each.boolean else whole].append(each)
        return [
            f"{'each of ' if own[1:] else 'each element of ' * bool(own[0].shape)}"
            f"{both((printable(each.name) for each in own), SHOWN)} is {values}"
            for values, own in alike.items()
        ]

    def bound(self, column: int, bound: int, rises: bool) -> str:
        """That a column is now at least, or at most, a number."""
        statement, name, (lo, hi, _) = (
            self._statement,
            str(self.ref(2 * column)),
            self.reading.start,
        )
        declared = (each for each in statement.declarations if 0 <= column - each.first < each.size)
        if (lo[column], hi[column]) != (0, 1) or any(not each.boolean for each in declared):
            is_fixed = bound == (hi if rises else lo)[column]
            return f"{name} {'==' if is_fixed else '>=' if rises else '<='} {bound}"
        if name.startswith("(") and self._column(column):
            return name[1:-1] if rises else " != ".join(name[1:-1].rsplit(" == ", 1))
        return f"{name} to be {'true' if rises else 'false'}"

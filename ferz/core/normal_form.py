"""The normal form: the handful of primitives that every engine reads.

Variables are numbered like a statement's atoms: 0 is the constant 1, then come the declared
variables, then helpers. References and literals are as in `rows`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ferz.core.operations import Block, Graph, Op
from ferz.core.ragged import Ints, Mask, Ragged
from ferz.core.recipe import DEFAULT, Recipe
from ferz.core.rows import Rows
from ferz.core.statement import Statement


@dataclass(frozen=True, slots=True, eq=False)
class Clauses:
    """Each list holds a true literal. No literal is constant."""

    literals: Ragged


@dataclass(frozen=True, slots=True, eq=False)
class AtMostOne:
    """Each list holds at most, or exactly, one true literal. Its variables are distinct."""

    literals: Ragged
    exactly: bool


@dataclass(frozen=True, slots=True, eq=False)
class Linear:
    """Where a guard is true, its row is at most, equal to, or unequal to zero.

    Rows are as `Rows.merged` leaves them, none is empty, and bounds alone decide none.
    """

    relation: Op
    guards: Ints
    rows: Rows


@dataclass(frozen=True, slots=True, eq=False)
class AllDifferent:
    """Within each list, the values of variable plus offset are distinct."""

    variables: Ragged
    offsets: Ints


@dataclass(frozen=True, slots=True, eq=False)
class Indicators:
    """Each helper is true exactly when its variable equals, or is at most, its value.

    No variable is Boolean, bounds alone decide none, and no earlier primitive uses a helper.
    """

    relation: Op
    helpers: Ints
    variables: Ints
    values: Ints


@dataclass(frozen=True, slots=True, eq=False)
class Runs:
    """Says that a table's rows are an automaton's steps: a state, a symbol, and the next state.

    The rows `starts[i]:starts[i + 1]` lead from state 0 to an accepting one. Nothing but that rule
    reads the states, so an engine that takes automata whole can do without them.
    """

    starts: Ints
    accepting: Ints


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """Each row of the matrix `variables + offsets` is a row of `allowed`, which is not empty."""

    variables: Ints
    offsets: Ints
    allowed: Ints
    runs: Runs | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Circuit:
    """The edges whose literals are true form one cycle through all nodes.

    The graph has three nodes or more and no loop, and every node has edges enough for its degree.
    """

    graph: Graph
    literals: Ints


class Compound(ABC):
    """A primitive with a name. An engine takes it whole, or `lowering.expand` decomposes it."""

    name: ClassVar[str]

    @abstractmethod
    def decompose(self, form: Any) -> None:
        """Add to a `FormBuilder` other primitives that say the same."""


@dataclass(frozen=True, slots=True, eq=False)
class Nodes:
    """Nodes as they were stated, for an engine that takes their operation: see `lowering.lower`.

    Each has a value, which is that of its reference in `results`. A row is one variable plus an
    offset.
    """

    block: Block
    results: Ints


Basic = Clauses | AtMostOne | Linear | Indicators | AllDifferent | Table | Circuit
Primitive = Basic | Compound | Nodes


@dataclass(frozen=True, slots=True, eq=False)
class NormalForm:
    """The solutions of `constraints`, cut down to the declared variables, are the model's.

    With `ties` as well, every helper is a function of the declared variables. An engine that cannot
    project needs them to count; others leave them out.
    """

    lo: Ints
    hi: Ints
    declared: int
    constraints: tuple[Primitive, ...]
    ties: tuple[Primitive, ...]
    # The encodings that the user named for single constraints, by position in `constraints`.
    choices: Mapping[int, Mapping[str, str]]
    # The cost to minimise, as a variable and an offset.
    objective: tuple[int, int] | None
    # What it was lowered by, and is to be encoded by.
    recipe: Recipe = DEFAULT
    # What it was lowered from, unless it is only a part of that.
    statement: Statement | None = None

    @property
    def circuits(self) -> list[Circuit]:
        return [each for each in self.constraints if isinstance(each, Circuit)]

    def without_choices(self) -> "NormalForm":
        return replace(self, choices={})


def decided(relation: Op, least: Ints, most: Ints) -> tuple[Mask, Mask]:
    """Where bounds alone make a comparison with zero true, and where false."""
    if relation is Op.LE:
        return most <= 0, least > 0
    equal, unequal = (least == 0) & (most == 0), (least > 0) | (most < 0)
    return (equal, unequal) if relation is Op.EQ else (unequal, equal)

"""The operations that a model is made of, and the one table of them.

A *node* applies an operation to some rows. Like nodes are held together in a `Block`. Each module
of `ferz.constraints` registers its operations here.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

import numpy as np

from ferz.core.ragged import Ints, Mask, Ragged, select, sizes_of, starts_of
from ferz.core.rows import Rows

NO_DATA = np.zeros((0, 2), np.int64)
# A row as a value that can be compared: its (atom, coefficient) pairs in order, and its constant.
RowKey = tuple[tuple[tuple[int, int], ...], int]


class Op(StrEnum):
    """The names of the operations that an expression's operators and methods write."""

    AND = "and"
    OR = "or"
    XOR = "xor"
    PARITY = "parity"
    LE = "le"
    EQ = "eq"
    NE = "ne"
    MUL = "mul"
    DIV = "div"
    MOD = "mod"
    POW = "power"
    ABS = "abs"
    MIN = "minimum"
    MAX = "maximum"
    IF = "if_then_else"
    ELEMENT = "element"
    LOOKUP = "lookup"
    TABLE = "table"


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """Node `i` is the atom `atoms[i]`: `op` applied to the rows `starts[i]:starts[i + 1]`."""

    op: str
    atoms: Ints
    starts: Ints
    rows: Rows
    data: Ints
    # How each node was typed, if that is known of any: see `core/spelling.py`.
    spellings: Ints | None = None

    @staticmethod
    def stacked(parts: Sequence["Block"]) -> "Block":
        if len(parts) == 1:
            return parts[0]
        spellings = [0 * each.atoms if each.spellings is None else each.spellings for each in parts]
        return Block(
            parts[0].op,
            np.concatenate([part.atoms for part in parts]),
            starts_of(np.concatenate([part.sizes for part in parts])),
            Rows.stacked([part.rows for part in parts]),
            parts[0].data,
            known(np.concatenate(spellings)),
        )

    def __len__(self) -> int:
        return len(self.atoms)

    @property
    def operation(self) -> "Operation":
        return OPERATIONS[self.op]

    @property
    def spelling(self) -> int:
        """That of the first node."""
        return 0 if self.spellings is None else int(self.spellings[0])

    @property
    def sizes(self) -> Ints:
        """How many rows each node has."""
        return sizes_of(self.starts)

    @property
    def terms(self) -> Ragged:
        """The references in all the rows of each node."""
        return Ragged(self.rows.refs, self.rows.starts[self.starts])

    def operand(self, position: int) -> Rows:
        """The row at one position of each node."""
        return self.rows.take(self.starts[:-1] + position)

    def take(self, chosen: Ints) -> "Block":
        at = select(self.starts, chosen)
        spellings = None if self.spellings is None else self.spellings[chosen]
        rows = self.rows.take(at.items)
        return Block(self.op, self.atoms[chosen], at.starts, rows, self.data, spellings)

    def where(self, chosen: Mask) -> "Block":
        return self if chosen.all() else self.take(chosen.nonzero()[0])

    def over(self, rows: Rows, atoms: Ints | None = None) -> "Block":
        """The same nodes with other rows, and perhaps on other atoms."""
        atoms = self.atoms if atoms is None else atoms
        return Block(self.op, atoms, self.starts, rows, self.data, self.spellings)


def known(spellings: Ints) -> Ints | None:
    return spellings if spellings.any() else None


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Operation:
    """All that ferz knows of an operation. Each function works on a whole block.

    Where an argument is `Any`, its class belongs to a module that imports this one.
    """

    # Files hold it, and it orders the blocks of one depth, so it can never change.
    name: str
    # Whether a block from a file is one that the other functions can take, given which atoms are
    # Boolean.
    is_valid: Callable[[Block, Mask], bool | np.bool_]
    # The meaning: the values of the nodes from those of the rows, with a column for each solution.
    evaluate: Callable[[Block, Ints], Ints]
    # The decomposition. Given a `FormBuilder`, it returns a reference that equals each node. With
    # `undefined` it returns a pair: those, and the literal for each node having a value.
    define: Callable[[Any, Block], Ints | tuple[Ints, Ints]]
    # Given a `Draw`, a `Case` for the tests: both are in `constraints/cases.py`. A user's has none.
    random_case: Callable[[Any], tuple[Any, ...]] | None

    # For an operation that gives integers: the nodes' bounds from those of the rows.
    bounds: Callable[[Block, Ints, Ints], tuple[Ints, Ints]] | None = None
    # Where the nodes have no value although their rows have. `evaluate` gives a stand-in there.
    undefined: Callable[[Block, Ints], Mask] | None = None
    # A better decomposition for nodes that are true in every solution.
    require: Callable[[Any, Block], None] | None = None
    # A decomposition by halves: it makes guards imply the nodes or, given 1, their negations.
    # `define` may then return OPEN in place of any literal.
    imply: Callable[[Any, Block, Ints, int], None] | None = None
    # Given a `Relaxation`, the `NamedRows` that hold in every solution.
    facts: Callable[[Any, Block], Iterable[Any]] | None = None
    # Whether those need a column for each value of each variable that a required node reads.
    facts_by_value: bool = False
    # Like `facts`, further ones for derivations, which tie the nodes to their operands. Any node
    # that it leaves untied, it passes over with `Relaxation.only`.
    ties: Callable[[Any, Block], Iterable[Any]] | None = None
    # For matching symmetries, a key for each node from its rows. Nodes with one key must mean the
    # same. By default it is the data and the rows in order.
    keys: Callable[[Block, list[list[RowKey]]], Iterable[Hashable]] | None = None
    # Given a `Notation` and one node, the `Text` to print in place of `name(rows)`.
    show: Callable[[Any, Block], Any] | None = None

    def register(self) -> None:
        if OPERATIONS.setdefault(self.name, self) is not self:
            raise ValueError(f"two operations are named {self.name!r}")


class OwnName(str):
    """The name of a user's operation, which it carries, into other processes too.

    It equals only itself, so a model keeps its meaning when the name is registered again.
    """

    # All that a name in a file may stand for, the latest first.
    every: ClassVar[dict[str, list["OwnName"]]] = {}

    operation: Operation
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__

    @staticmethod
    def registered(operation: Operation) -> "OwnName":
        name = OwnName(operation.name)
        name.operation = operation
        OwnName.every.setdefault(operation.name, []).insert(0, name)
        return name


class _Operations(dict[str, Operation]):
    def __missing__(self, name: str) -> Operation:
        if isinstance(name, OwnName):
            return name.operation
        raise KeyError(f"the module of {name!r} must end with `Operation(...).register()`")


OPERATIONS = _Operations()


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    nodes: int
    tails: Ints
    heads: Ints
    directed: bool

    def degree_groups(self) -> tuple[Ragged, int]:
        """Sets of edges, and how many edges of each set a cover by cycles takes."""
        edges = np.tile(np.arange(len(self.tails)), 2)
        apart = self.nodes if self.directed else 0
        ends = np.concatenate([self.tails, self.heads + apart])
        return Ragged.grouped(edges, ends, self.nodes + apart), 1 if self.directed else 2

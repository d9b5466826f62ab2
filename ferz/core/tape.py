"""The append-only record of a model's variables and nodes.

Array expressions write whole blocks and scalar expressions write single nodes. Both go on a page
for their operation and depth, so that a Python loop ends up as one block, like the array it could
have been. A node's depth exceeds that of every node that it reads.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ferz.core.errors import InputError
from ferz.core.limits import MAX_DEPTH, check_size
from ferz.core.operations import NO_DATA, Block, Op
from ferz.core.ragged import Ints, ints
from ferz.core.rows import Rows


@dataclass(frozen=True, slots=True)
class Declaration:
    """One variable, or an array of them on consecutive atoms."""

    name: str
    shape: tuple[int, ...]
    lo: int
    hi: int
    boolean: bool
    first: int
    size: int

    def __str__(self) -> str:
        values = "Boolean" if self.boolean else f"{self.lo}..{self.hi}"
        return (
            f"{self.name}: {values}, shape {self.shape}" if self.shape else f"{self.name}: {values}"
        )

    def moved(self, first: int) -> "Declaration":
        if first == self.first:
            return self
        return Declaration(self.name, self.shape, self.lo, self.hi, self.boolean, first, self.size)

    @staticmethod
    def name_among(declarations: Sequence["Declaration"], atom: int) -> str | None:
        """The name of the variable on an atom, if there is one."""
        after = bisect_right(declarations, atom, key=lambda each: each.first)
        if not after or atom >= (found := declarations[after - 1]).first + found.size:
            return None
        index = ", ".join(map(str, np.unravel_index(atom - found.first, found.shape)))
        return f"{found.name}[{index}]" if found.shape else found.name


@dataclass(slots=True)
class Page:
    data: Ints
    blocks: list[Block] = field(default_factory=list)
    # Single nodes. `terms` alternates references and coefficients, and `term_ends` counts both.
    atoms: list[int] = field(default_factory=list)
    row_ends: list[int] = field(default_factory=lambda: [0])
    term_ends: list[int] = field(default_factory=lambda: [0])
    terms: list[int] = field(default_factory=list)
    constants: list[int] = field(default_factory=list)

    def block(self, op: Op) -> Block:
        if not self.atoms:
            return Block.stacked(self.blocks)
        terms = ints(self.terms)
        rows = Rows(ints(self.term_ends) >> 1, terms[::2], terms[1::2], ints(self.constants))
        singles = Block(op, ints(self.atoms), ints(self.row_ends), rows, self.data)
        return Block.stacked([*self.blocks, singles])


class Tape:
    def __init__(self) -> None:
        self.size = 1
        # The levels that a loaded model takes up, one for each of its blocks.
        self.loaded = 0
        self.declarations: list[Declaration] = []
        self.pages: dict[tuple[int, Op, bytes], Page] = {}

    def declare(self, declaration: Declaration) -> None:
        self.declarations.append(declaration)
        self.size += declaration.size

    def page(self, depth: int, op: Op, data: Ints = NO_DATA) -> Page:
        key = (depth, op, b"" if data is NO_DATA else b"%d " % data.shape[1] + data.tobytes())
        page = self.pages.get(key)
        if page is None:
            check_size(
                depth - self.loaded, MAX_DEPTH, "levels of nesting", "reduce a list in one call"
            )
            page = self.pages[key] = Page(data)
        return page

    def name_of(self, atom: int) -> str | None:
        return Declaration.name_among(self.declarations, atom)


def write_node(tape: Tape, depth: int, op: Op, terms: list[int], constant: int) -> int:
    """Record one node with one row, and return its reference."""
    page = tape.pages.get((depth, op, b"")) or tape.page(depth, op)
    atom = tape.size
    tape.size = atom + 1
    page.atoms.append(atom)
    page.terms += terms
    page.term_ends.append(len(page.terms))
    page.constants.append(constant)
    page.row_ends.append(len(page.constants))
    return 2 * atom


def write_wide_node(tape: Tape, depth: int, op: Op, rows: Iterable[tuple[list[int], int]]) -> int:
    """Record one node with any number of rows, each given as its terms and its constant."""
    page = tape.page(depth, op)
    for terms, constant in rows:
        page.terms += terms
        page.term_ends.append(len(page.terms))
        page.constants.append(constant)
    page.atoms.append(tape.size)
    page.row_ends.append(len(page.constants))
    tape.size += 1
    return 2 * page.atoms[-1]


def write_nodes(tape: Tape, depth: int, op: Op, starts: Ints, rows: Rows, data: Ints) -> Ints:
    """Record a block, and return the references of its nodes."""
    atoms = np.arange(len(starts) - 1) + tape.size
    tape.page(depth, op, data).blocks.append(Block(op, atoms, starts, rows, data))
    tape.size += len(atoms)
    return 2 * atoms


def foreign(what: object) -> InputError:
    return InputError(f"{what} belongs to another model; use the variables that this one declares")

"""The append-only record of a model's variables and nodes.

Array expressions write whole blocks and scalar expressions write single nodes. Both go on a page
for their operation and depth, so that a Python loop ends up as one block, like the array it could
have been. A node's depth exceeds that of every node that it reads.

Copies of a model share a tape, on any thread. So a writer first takes atoms that nobody else will,
and then records its nodes in one call of a list's method: an interrupt or another thread sees all
of them or none. Atoms that are taken and never recorded do no harm. Readers work on a `snapshot`.
"""

import threading
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.declarations import Declaration, name_among
from ferz.core.errors import InputError
from ferz.core.limits import MAX_DEPTH, check_size
from ferz.core.notation import Notation
from ferz.core.operations import NO_DATA, Block, Op, known
from ferz.core.ragged import Ints, ints, pieces, ranges
from ferz.core.recipe import DEFAULT, Recipe
from ferz.core.rows import Rows, renumbered
from ferz.core.statement import Note, Objective, Statement, assemble

# No reference, coefficient or constant is this.
ROW = -(2**63)
# The name of nodes that only tapes hold. `a & padding` is `a`, but takes the depth and the place in
# chains that a conjunction would. formats/version_1.py needs that.
PADDING = "padding"

_taking = threading.Lock()


@dataclass(slots=True)
class Page:
    data: Ints
    blocks: list[Block] = field(default_factory=list)
    # Single nodes. Each row is ROW, its node's atom and spelling, its constant, then references
    # and coefficients in turn.
    singles: list[int] = field(default_factory=list)

    def short_rows(self, first: int, last: int) -> Iterator[list[int]]:
        """The atom, constant, reference and coefficient of the singles there that have one term."""
        singles = [*self.singles[first:last], ROW]
        at = 0
        while at < last - first:
            end = singles.index(ROW, at + 4)
            if end == at + 6:
                yield [singles[at + 1], *singles[at + 3 : end]]
            at = end

    def block(self, op: str) -> Block:
        if not self.singles:
            return Block.stacked(self.blocks)
        flat = ints(self.singles)
        heads, is_term = (flat == ROW).nonzero()[0], np.ones(len(flat), bool)
        is_term[heads] = is_term[heads + 1] = is_term[heads + 2] = is_term[heads + 3] = False
        terms, atoms = flat[is_term], flat[heads + 1]
        starts = np.append(heads - 4 * np.arange(len(heads)), len(terms)) >> 1
        rows = Rows(starts, terms[::2], terms[1::2], flat[heads + 3])
        firsts = np.append(True, atoms[1:] != atoms[:-1]).nonzero()[0]
        starts, spellings = np.append(firsts, len(heads)), known(flat[heads[firsts] + 2])
        singles = Block(op, atoms[firsts], starts, rows, self.data, spellings)
        return Block.stacked([*self.blocks, singles])


class Tape:
    def __init__(self) -> None:
        self.size = 1
        # The levels that a loaded model takes up, one for each of its blocks.
        self.loaded = 0
        self.declarations: list[Declaration] = []
        self.pages: dict[tuple[int, str, bytes], Page] = {}
        # For users' constraints, by operation and arguments. It only saves working them out again.
        self.digests: dict[tuple[Any, ...], int] = {}

    def take(self, atoms: int) -> int:
        """The first of so many new atoms."""
        # On one line, so that not even a debugger can stop between taking and releasing the lock.
        with _taking: end = self.size = self.size + atoms  # noqa: E701  # fmt: skip
        return end - atoms

    def declare(self, declaration: Declaration) -> None:
        insort(self.declarations, declaration, key=lambda each: each.first)

    def page(self, depth: int, op: str, data: Ints = NO_DATA) -> Page:
        key = (depth, op, b"" if data is NO_DATA else b"%d " % data.shape[1] + data.tobytes())
        if (page := self.pages.get(key)) is not None:
            return page
        check_size(depth - self.loaded, MAX_DEPTH, "levels of nesting", "reduce a list in one call")
        return self.pages.setdefault(key, Page(data))

    def snapshot(self) -> "Tape":
        """All that was recorded before this call, on a tape that nobody writes to."""
        still = Tape()
        for key, page in self.pages.copy().items():
            if page.blocks or page.singles:
                still.pages[key] = Page(page.data, page.blocks.copy(), page.singles.copy())
        still.declarations, still.loaded = self.declarations.copy(), self.loaded
        still.size = self.size
        return still

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.snapshot())

    def name_of(self, atom: int) -> str | None:
        return name_among(self.declarations, atom)


def write_node(
    tape: Tape, depth: int, op: str, terms: list[int], constant: int, spelling: int
) -> int:
    """Record one node with one row, and return its reference."""
    page = tape.pages.get((depth, op, b"")) or tape.page(depth, op)
    atom = tape.take(1)
    page.singles.extend([ROW, atom, spelling, constant, *terms])
    return 2 * atom


def write_wide_node(tape: Tape, depth: int, op: str, rows: Iterable[tuple[list[int], int]]) -> int:
    """Record one node with one row or more, each given as its terms and its constant."""
    atom, record = tape.take(1), []
    for terms, constant in rows:
        record += [ROW, atom, 0, constant, *terms]
    tape.page(depth, op).singles.extend(record)
    return 2 * atom


def write_nodes(
    tape: Tape,
    depth: int,
    op: str,
    starts: Ints,
    rows: Rows,
    data: Ints,
    spellings: Ints | None = None,
) -> Ints:
    """Record a block, and return the references of its nodes."""
    atoms = np.arange(len(starts) - 1) + tape.take(len(starts) - 1)
    tape.page(depth, op, data).blocks.append(Block(op, atoms, starts, rows, data, spellings))
    return 2 * atoms


def foreign(what: object) -> InputError:
    return InputError(f"{what} belongs to another model; use the variables that this one declares")


def notation_of(tape: Tape | None) -> Notation:
    tape = tape.snapshot() if tape else Tape()
    blocks = [page.block(key[1]) for key, page in tape.pages.items()]
    if any(block.op == PADDING for block in blocks):
        blocks = _unpadded(blocks, tape.size)[0]
    return Notation(blocks, tape.declarations)


def declared_atoms(declarations: Sequence[Declaration]) -> Ints:
    sizes = ints([each.size for each in declarations])
    return ranges(ints([each.first for each in declarations]), sizes).items


def freeze(
    tape: Tape,
    declarations: Sequence[Declaration],
    roots: Ints,
    notes: Sequence[Note] = (),
    objective: Objective | None = None,
    deadline: Deadline = NEVER,
    recipe: Recipe = DEFAULT,
) -> Statement:
    """The part of a tape that the references `roots` reach, with all of `declarations`."""
    tape = tape.snapshot()
    reached = np.zeros(tape.size, bool)
    reached[roots >> 1] = True
    if objective:
        reached[objective.costs.refs >> 1] = True
    blocks: list[Block] = []
    for key in sorted(tape.pages, reverse=True):
        for block in reversed(_in_pieces(tape.pages[key].block(key[1]), recipe.piece, deadline)):
            deadline.check()
            block = block.where(reached[block.atoms])
            if len(block):
                reached[block.rows.refs >> 1] = True
                blocks.append(block)
    blocks.reverse()

    variables, same = declared_atoms(declarations), None
    if any(block.op == PADDING for block in blocks):
        for block in blocks:
            reached[block.atoms] = False
        blocks, same = _unpadded(blocks, tape.size)
        blocks = [block.where(same[block.atoms] == block.atoms) for block in blocks]
        blocks = [block for block in blocks if len(block)]
    kept = np.concatenate([[0], variables, *(block.atoms for block in blocks)])
    reached[kept] = False
    if reached.any():
        raise foreign(tape.name_of(int(reached.argmax())))
    number = np.zeros(tape.size, np.int64)
    number[kept] = 2 * np.arange(len(kept))
    if same is not None:
        number = number[same]

    def renamed(rows: Rows) -> Rows:
        deadline.check()
        return rows.naming(renumbered(rows.refs, number))

    return assemble(
        declarations,
        [block.over(renamed(block.rows), number[block.atoms] >> 1) for block in blocks],
        renumbered(roots, number),
        notes,
        objective and objective.over(renamed(objective.costs)),
        deadline,
    )


def _in_pieces(block: Block, size: int, deadline: Deadline) -> list[Block]:
    if len(block.rows.refs) + len(block) <= size:
        return [block]
    parts = []
    for nodes in pieces(block.terms.starts, size):
        deadline.check()
        parts.append(block.take(nodes))
    return parts


def _unpadded(blocks: list[Block], size: int) -> tuple[list[Block], Ints]:
    """The blocks without padding, and what each atom is: itself, or the `a` of `a & padding`."""
    padding, same, kept = np.zeros(size, bool), np.arange(size), []
    for block in blocks:
        padding[block.atoms] = block.op == PADDING
    for block in blocks:
        if block.op == Op.AND:
            rows = block.rows.keep(~padding[block.rows.refs >> 1])
            alone = (rows.sizes == 1) & (block.rows.sizes == 2)
            same[block.atoms[alone]] = rows.where(alone).refs >> 1
            kept.append(block.over(rows))
        elif block.op != PADDING:
            kept.append(block)
    return kept, same

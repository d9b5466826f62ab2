"""The nodes of one expression, copied from a tape in a time that does not grow with the tape.

A loop that builds an expression for each solution lengthens the tape each time, so it cannot afford
to have `freeze` go through all of it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ferz.core.operations import Block, Op
from ferz.core.ragged import Ints, ints
from ferz.core.rows import Rows
from ferz.language.tape import Page, Tape, foreign

COMPARISONS = Op.LE, Op.EQ, Op.NE


@dataclass(frozen=True, eq=False)
class Part:
    """Some nodes of one page."""

    page: tuple[int, str, bytes]
    block: Block

    @cached_property
    def _order(self) -> Ints:
        return self.block.atoms.argsort()

    def nodes(self, atoms: list[int]) -> Block:
        """Those on some of its atoms, in the order of the page."""
        if len(atoms) == len(self.block):
            return self.block
        at = self._order[self.block.atoms.searchsorted(atoms, sorter=self._order)]
        return self.block.take(np.sort(at))


@dataclass(frozen=True, slots=True, eq=False)
class Excerpt:
    """Some rows and the nodes that they reach, on atoms below `size`."""

    rows: Rows
    parts: list[Part]
    size: int

    def key(self) -> Hashable:
        """Excerpts with equal keys mean the same. An expression that is built again keeps it."""
        blocks = (
            (part.page, part.block.atoms.tobytes(), part.block.starts.tobytes())
            for part in self.parts
        )
        return _key(self.rows), *blocks, *(_key(part.block.rows) for part in self.parts)

    def renamed(self, new: Callable[[Ints], Ints]) -> "Excerpt":
        """On other references."""

        def moved(part: Part) -> Part:
            old = part.block
            rows = old.rows.naming(new(old.rows.refs))
            return Part(part.page, old.over(rows, new(2 * old.atoms) >> 1))

        return Excerpt(self.rows.naming(new(self.rows.refs)), [*map(moved, self.parts)], self.size)

    def tape(self, original: Tape) -> Tape:
        tape = Tape()
        tape.size, tape.declarations = self.size, original.declarations
        for part in self.parts:
            tape.pages.setdefault(part.page, Page(part.block.data)).blocks.append(part.block)
        return tape


def _key(rows: Rows) -> Hashable:
    return (
        rows.starts.tobytes(),
        rows.refs.tobytes(),
        rows.coefs.tobytes(),
        rows.constants.tobytes(),
    )


class Index:
    """Where each node of a tape is. The atoms below `kept` keep their numbers in an excerpt."""

    def __init__(self, tape: Tape, kept: int) -> None:
        self._tape, self._kept = tape, kept
        self._parts: dict[int, Part] = {}
        # How many blocks and singles of each page are indexed. It is set last, so an interrupt or
        # another thread can only cause some to be indexed twice.
        self._read: dict[Hashable, tuple[int, int]] = {}
        # How far `comparisons` has gone through the singles on variables.
        keys = ((1, str(op), b"") for op in COMPARISONS)
        self._scanned = {
            key: len(tape.pages[key].singles) if key in tape.pages else 0 for key in keys
        }

    def _catch_up(self) -> None:
        for key, page in self._tape.pages.copy().items():
            blocks, singles = self._read.get(key, (0, 0))
            if len(page.blocks) > blocks or len(page.singles) > singles:
                new = Page(page.data, page.blocks[blocks:], page.singles[singles:])
                part = Part(key, new.block(key[1]))
                self._parts.update(dict.fromkeys(part.block.atoms.tolist(), part))
                self._read[key] = blocks + len(new.blocks), singles + len(new.singles)

    def comparisons(self, atoms: set[int]) -> dict[int, tuple[str, int, int, int]]:
        """Of those that compare one term with zero: the relation, atom, factor and constant."""
        found: dict[int, tuple[str, int, int, int]] = {}
        # Most were just written one by one, and are quickest read from there.
        for key, first in self._scanned.items() if atoms else ():
            if page := self._tape.pages.get(key):
                last = self._scanned[key] = len(page.singles)
                for atom, constant, ref, coef in page.short_rows(first, last):
                    if not ref & 1:
                        found[atom] = key[1], ref >> 1, coef, constant
        if not (atoms := atoms.difference(found)):
            return found
        if not atoms <= self._parts.keys():
            self._catch_up()
        for part in {self._parts[atom] for atom in atoms & self._parts.keys()}:
            if (block := part.block).op in COMPARISONS:
                block = (
                    block
                    if len(block) <= len(atoms)
                    else block.where(np.isin(block.atoms, [*atoms]))
                )
                rows = block.rows
                refs, coefs, starts = rows.refs.tolist(), rows.coefs.tolist(), rows.starts.tolist()
                nodes = block.atoms.tolist(), starts, starts[1:], rows.constants.tolist()
                for atom, first, last, constant in zip(*nodes, strict=False):
                    if last == first + 1 and not refs[first] & 1:
                        found[atom] = block.op, refs[first] >> 1, coefs[first], constant
        return found

    def _reached(self, refs: Ints) -> tuple[list[Part], set[int]]:
        """The nodes that some references reach, and all the atoms."""
        self._catch_up()
        parts, seen, named = [], set[int](), set((refs >> 1).tolist())
        while new := named - seen:
            seen |= new
            named, wanted = set(), defaultdict(list)
            for atom in sorted(new):
                if part := self._parts.get(atom):
                    wanted[part].append(atom)
                elif atom >= self._kept:
                    raise foreign(self._tape.name_of(atom))
            for part, atoms in wanted.items():
                parts.append(Part(part.page, block := part.nodes(atoms)))
                named.update((block.rows.refs >> 1).tolist())
        return parts, seen

    def excerpt(self, rows: Rows) -> Excerpt:
        (parts, atoms), kept = self._reached(rows.refs), self._kept
        later = 2 * ints(sorted(atom for atom in atoms if atom >= kept))

        def closed_up(refs: Ints) -> Ints:
            moved = 2 * (kept + later.searchsorted(refs & ~1)) + (refs & 1)
            return np.minimum(refs, moved)

        return Excerpt(rows, parts, kept + len(later)).renamed(closed_up)

    def alone(self, rows: Rows) -> tuple[Ints, Excerpt]:
        """The variables that some rows read, and an excerpt that has just those, from atom 1 on."""
        parts, atoms = self._reached(rows.refs)
        nodes = [atom for part in parts for atom in part.block.atoms.tolist()]
        variables = sorted(atoms.difference(nodes, [0]))
        old = ints([0, *variables, *nodes])
        order = old.argsort()

        def closed_up(refs: Ints) -> Ints:
            return 2 * order[old.searchsorted(refs >> 1, sorter=order)] + (refs & 1)

        return ints(variables), Excerpt(rows, parts, len(old)).renamed(closed_up)

"""The pieces of a tiling, by name or by their cells, and how many of each there are."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from ferz.boards.drawable import Drawable
from ferz.boards.lattices import CUBIC, HEXAGONAL, SQUARE, TRIANGULAR, Lattice, as_lattice
from ferz.boards.polyforms import Shape, normalised, orientations, polyforms
from ferz.boards.regions import EXAMPLES, REGIONS, as_region
from ferz.core.errors import InputError, unknown_name
from ferz.core.limits import MAX_CELLS, MAX_PIECE_CELLS, check_size, whole_number

# Rows from the top, with `/` between them.
DRAWINGS = {
    "L3": "#./##",
    "O4": "##/##",
    "T4": "###/.#.",
    "L4": "#./#./##",
    "S4": ".##/##.",
    "F5": ".##/##./.#.",
    "L5": "#./#./#./##",
    "N5": "##../.###",
    "P5": "##/##/#.",
    "T5": "###/.#./.#.",
    "U5": "#.#/###",
    "V5": "#../#../###",
    "W5": "#../##./.##",
    "X5": ".#./###/.#.",
    "Y5": ".#../####",
    "Z5": "##./.#./.##",
}
PENTOMINOES = [f"{letter}5" for letter in "FILNPTUVWXYZ"]
BARS = {"monomino": 1, "domino": 2, "lozenge": 2}
# A bar such as I7, or a brick of two or three sides.
BRICK = re.compile(r"I\d{1,18}|\d{1,18}(\s*[x\u00d7]\s*\d{1,18}){1,2}", re.IGNORECASE | re.ASCII)


class Family(NamedTuple):
    """A set of pieces. Its name means each of them once, and `member:3` the third."""

    member: str
    lattice: Lattice
    sizes: tuple[int, ...]
    bricks: bool = True

    def shapes(self) -> list[Shape]:
        every = [shape for size in self.sizes for shape in polyforms(size, self.lattice)]
        return [each for each in every if self.bricks or len(each) < math.prod(np.ptp(each, 0) + 1)]


def _families(members: str, plural: str, lattice: Lattice) -> dict[str, Family]:
    return {
        member + plural: Family(member, lattice, (size,))
        for size, member in enumerate(members.split(), 3)
    }


FAMILIES = {
    **_families("tromino tetromino pentomino hexomino heptomino octomino", "es", SQUARE),
    **_families("triamond tetriamond pentiamond hexiamond heptiamond octiamond", "s", TRIANGULAR),
    **_families("trihex tetrahex pentahex hexahex heptahex", "es", HEXAGONAL),
    **_families("tricube tetracube pentacube hexacube", "s", CUBIC),
    "soma": Family("soma", CUBIC, (3, 4), bricks=False),
}
MEMBERS = {each.member: each for each in FAMILIES.values()}
NAMES = (*BARS, *DRAWINGS, *FAMILIES)
WORDS = {each.lower(): each for each in (*NAMES, *MEMBERS, *REGIONS)}


@dataclass(frozen=True, slots=True)
class Piece(Drawable):
    name: str
    shape: Shape
    # Exactly this many are used; None allows any number.
    copies: int | None = None
    lattice: Lattice = SQUARE
    # The set that it came in, which a title names in its place.
    family: str | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return self.name if self.copies is None else f"{self.name}:{self.copies}"

    @property
    def is_named(self) -> bool:
        return is_name(self.name)

    def as_argument(self) -> Any:
        """Plain data that `as_pieces` takes back. A set's members all give the set."""
        if self.is_named:
            return self.family or str(self)
        return {"cells": self.shape, "copies": self.copies}


def is_name(text: str) -> bool:
    """Whether it begins as the name of a piece or a set does."""
    word = text.partition(":")[0].strip()
    return word.lower() in WORDS or bool(BRICK.fullmatch(word))


def as_piece(piece: Any, lattice: Any = SQUARE) -> Piece:
    """A name such as "T4" or "T4:15", a list of cells, or either with a number of copies."""
    lattice = as_lattice(lattice)
    if isinstance(piece, Piece):
        return _brought_to(lattice, replace(piece, family=None))
    if isinstance(piece, str):
        return _brought_to(lattice, _named(piece, lattice))
    if isinstance(piece, dict) and piece.keys() == {"cells", "copies"}:
        copies = None if piece["copies"] is None else whole_number(piece["copies"], "copies", 0)
        inner = piece["cells"]
        if isinstance(inner, str) and inner.strip().lower() in FAMILIES:
            raise InputError(f"{inner} means each of them once, and takes no number")
        own_piece = as_piece(inner, lattice)
        if isinstance(inner, str) and None not in (copies, own_piece.copies):
            raise InputError(f"{inner} has its number of copies already")
        return replace(own_piece, copies=copies)
    try:
        cells = {tuple(whole_number(each, "a coordinate") for each in cell) for cell in piece}
    except (TypeError, ValueError):
        cells = set()
    if {*map(len, cells)} not in ({2}, {3}):
        raise InputError(
            f"{piece!r} is not a piece; each is a name, or a list of (row, column) pairs"
        )
    check_size(len(cells), MAX_PIECE_CELLS, "cells in a piece")
    own = CUBIC if len(min(cells)) == 3 else SQUARE if lattice is CUBIC else lattice
    shape = normalised(cells, own)
    check_size(max(map(max, shape)), MAX_CELLS, "rows or columns for a piece")
    return _brought_to(lattice, Piece(f"{len(cells)}-cell piece", shape, None, own))


def _brought_to(lattice: Lattice, piece: Piece) -> Piece:
    """In a box, a flat piece is one layer thick."""
    if (piece.lattice, lattice) == (SQUARE, CUBIC):
        return replace(piece, shape=tuple((*cell, 0) for cell in piece.shape), lattice=CUBIC)
    if piece.lattice is not lattice:
        raise InputError(
            f"{piece.family or piece.name} belongs to the {piece.lattice} lattice, and the board "
            f"to the {lattice}"
        )
    return piece


def _named(text: str, lattice: Lattice) -> Piece:
    typed, *rest = (part.strip() for part in text.split(":"))
    if not is_name(typed):
        others = ["a bar such as I7", "a brick such as 2x3 or 1x2x4", *EXAMPLES[:2]]
        raise unknown_name("piece", typed, [*NAMES, *others])
    name = WORDS.get(typed.lower(), typed)
    if name in FAMILIES and name not in MEMBERS:
        raise InputError(f"{name} means each of them once, and takes no number")
    if name in MEMBERS or name in REGIONS:
        name = f"{name}:{rest.pop(0) if rest else ''}"
    if rest and not (len(rest) == 1 and rest[0].isdecimal() and len(rest[0]) < 18):
        raise InputError(f"in {text!r}, the colon must be followed by a number of copies")
    return replace(_made(name, lattice), copies=int(rest[0]) if rest else None)


def _made(name: str, lattice: Lattice) -> Piece:
    word, _, number = name.partition(":")
    if name in DRAWINGS:
        lines = enumerate(DRAWINGS[name].split("/"))
        cells = [(-r, c) for r, line in lines for c, mark in enumerate(line) if mark == "#"]
        return Piece(name, normalised(cells))
    if family := MEMBERS.get(word):
        shapes = family.shapes()
        if number not in map(str, range(1, len(shapes) + 1)):
            raise InputError(f"{word} needs a number from 1 to {len(shapes)}, as in {word}:1")
        return Piece(name, shapes[int(number) - 1], None, family.lattice)
    if name in BARS or name[0] in "Ii":
        length = BARS.get(name) or int(name[1:])
        own = TRIANGULAR if name == "lozenge" else lattice
        region, name = as_region(f"1x{length}", own), name if name in BARS else f"I{length}"
    else:
        fits = word in REGIONS and lattice in REGIONS[word].lattices
        region = as_region(name, lattice if fits else None)
        name = region.name or "x".join(map(str, region.sides))
    if not region.room:
        raise InputError(f"the piece {name} has no cells")
    check_size(region.room, MAX_CELLS, "cells round a piece")
    check_size(len(places := np.argwhere(region.mask())), MAX_PIECE_CELLS, "cells in a piece")
    shape = normalised(map(tuple, places.tolist()), region.lattice)
    return Piece(name, shape, None, region.lattice)


def _listed(item: Any, lattice: Lattice, counted: bool) -> list[Piece]:
    name = item.strip().lower() if isinstance(item, str) else ""
    if not (family := FAMILIES.get(name)):
        piece = as_piece(item, lattice)
        if not counted and piece.copies is not None:
            raise InputError(f"{piece} has a number of copies, and here only the shapes matter")
        return [piece]
    if name == "pentominoes":
        members = [*map(_made, PENTOMINOES, repeat(SQUARE))]
    else:
        shapes = enumerate(family.shapes(), 1)
        members = [Piece(f"{family.member}:{at}", own, None, family.lattice) for at, own in shapes]
    # Saved claims list the twelve pentominoes by their letters.
    title = None if counted and name == "pentominoes" else name
    copies = 1 if counted else None
    return [_brought_to(lattice, replace(each, copies=copies, family=title)) for each in members]


def as_pieces(
    pieces: Any,
    turn: bool = True,
    flip: bool = True,
    lattice: Lattice = SQUARE,
    counted: bool = True,
) -> list[Piece]:
    """Pieces of different shapes. Copies are alike, so naming a shape again adds nothing.

    Unless they are `counted`, a set just lists its shapes.
    """
    if isinstance(pieces, Mapping):
        pieces = [
            each if copies is None else {"cells": each, "copies": copies}
            for each, copies in pieces.items()
        ]
    if not isinstance(pieces, Iterable | Piece):
        raise InputError(f'pieces must be a list such as ["T4"], not {pieces!r}')
    items: list[Any] = []
    for each in [pieces] if isinstance(pieces, str | Piece) else pieces:
        # A comma before a bare number is one between the sides of a region.
        items += re.split(r",(?!\s*\d+\s*(?:[,:]|$))", each) if isinstance(each, str) else [each]
    by_shape: dict[Shape, Piece] = {}
    for piece in (piece for item in items for piece in _listed(item, lattice, counted)):
        first = by_shape.setdefault(orientations(piece.shape, turn, flip, lattice)[0], piece)
        if first is not piece and (first.copies, piece.copies) != (None, None):
            raise InputError(f"{first} and {piece} are one shape; give it once, with its number")
    if not by_shape:
        raise InputError("a tiling needs at least one piece, such as domino or T4")
    return list(by_shape.values())

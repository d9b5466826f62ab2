"""What the puzzles share that lay pieces on a region: the pieces, and every place for one."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypedDict, Unpack

import numpy as np

from ferz.boards.board import Board
from ferz.boards.cells import Cell, file_name
from ferz.boards.drawings import read_piece
from ferz.boards.lattices import LATTICES, SQUARE, Lattice
from ferz.boards.picture import Picture
from ferz.boards.pieces import NAMES, Piece, as_pieces, is_name
from ferz.boards.polyforms import Shape, normalised, orientations
from ferz.core.errors import InputError, unknown_name
from ferz.core.limits import MAX_TERMS, check_size
from ferz.core.ragged import Ints, Mask, Ragged, owners_of, starts_of
from ferz.language.functions import groups
from ferz.models.places import check_places
from ferz.models.puzzle import REMOVE, SURFACE, Move, Parameter, Puzzle, Read, carried, chosen
from ferz.models.vocabulary import Kind, Vocabulary

PIECES = Parameter(
    "pieces",
    "--piece",
    "A piece such as T4, I7 or 2x3, or a file that draws one; T4:15 is exactly 15.",
    list,
    "NAME",
    NAMES,
)
LATTICE = Parameter("lattice", "--lattice", f"{', '.join(LATTICES)}.", str, "NAME", tuple(LATTICES))
NO_FLIP = Parameter("no_flip", "--no-flip", "Pieces may not be reflected.", bool)
NO_TURN = Parameter("no_turn", "--no-turn", "Pieces may not be turned.", bool)

Tile = tuple[Cell, ...]


class Tiles(NamedTuple):
    tiles: tuple[Tile, ...]
    # The cells that none of them covers.
    free: tuple[Cell, ...]


class LayingKeywords(TypedDict, total=False):
    pieces: Any
    remove: str | Iterable[Any]
    no_flip: bool
    no_turn: bool
    surface: str | None
    lattice: str | None


class Laying(Puzzle):
    """List `i` of `placements` is the numbers of the cells that one tile would cover."""

    parameters: ClassVar[tuple[Parameter, ...]] = (
        PIECES,
        REMOVE,
        NO_FLIP,
        NO_TURN,
        SURFACE,
        LATTICE,
    )
    any_lattice = True
    counts_copies: ClassVar[bool] = True

    def __init__(
        self,
        rows: int | str | Board,
        columns: int | None = None,
        layers: int | None = None,
        **keywords: Unpack[LayingKeywords],
    ) -> None:
        for keyword in keywords.keys() - LayingKeywords.__annotations__.keys():
            raise TypeError(unknown_name("keyword", keyword, (p.keyword for p in self.parameters)))
        remove, surface, lattice = (
            keywords.get("remove", ()),
            *map(keywords.get, ("surface", "lattice")),
        )
        super().__init__(board := Board.of(rows, columns, remove, surface, layers, lattice))
        no_turn, no_flip = bool(keywords.get("no_turn")), bool(keywords.get("no_flip"))
        if no_turn and board.surface.has_apex:
            raise InputError(
                "a piece turns as it slides round a cone, so no-turn has no meaning there"
            )
        if (no_turn or no_flip) and board.surface.twists:
            raise InputError(
                f"a piece comes back upside down round a {board.surface} board, so no-turn and "
                "no-flip have no meaning there"
            )
        self._allowed = not no_turn, not no_flip, board.lattice
        self.pieces = as_pieces(keywords.get("pieces", ()), *self._allowed, self.counts_copies)
        self.shapes = {piece: orientations(piece.shape, *self._allowed) for piece in self.pieces}
        # A set stands once for all its members.
        named = {piece.family or piece: piece for piece in self.pieces}
        self.arguments["pieces"] = [piece.as_argument() for piece in named.values()]
        self.arguments |= {"no_flip": no_flip, "no_turn": no_turn}
        self.title = f"{self.name} of {board} by {', '.join(map(str, named))}"
        self.title += ", unturned" * no_turn + ", unflipped" * no_flip
        self.placements, self.piece_of = self._placements()

    def _placements(self) -> tuple[Ragged, Ints]:
        """Every place for a tile, from the bottom left up, and the piece that goes there."""
        shapes = [(at, shape) for at, each in enumerate(self.shapes.values()) for shape in each]
        check_size(sum(len(shape) for _, shape in shapes) * len(self.board), MAX_TERMS, "terms")
        found = [self.board.placements(shape) for _, shape in shapes]
        counts = [len(each) for each in found]
        sizes = np.repeat([len(shape) for _, shape in shapes], counts)
        tiles = Ragged(np.concatenate(found, axis=None), starts_of(sizes))
        order = tiles.items[tiles.starts[:-1]].argsort(kind="stable")
        owners = np.repeat([at for at, _ in shapes], counts)
        if self.board.surface.is_glued:
            order = order[self._distinct(tiles.take(order), owners[order])]
        return tiles.take(order), owners[order]

    def _distinct(self, tiles: Ragged, owners: Ints) -> list[int]:
        """Round a narrow board, different shapes can cover the same cells."""
        firsts: dict[tuple[int, ...], int] = {}
        for at, tile in enumerate(tiles):
            one, other = (self.pieces[owners[i]] for i in (firsts.setdefault(tuple(tile), at), at))
            if one is not other and (one.copies, other.copies) != (None, None):
                raise InputError(
                    f"on this {self.board.surface}, {one.name} and {other.name} can cover "
                    "the same cells, so their copies cannot be counted apart"
                )
        return list(firsts.values())

    @classmethod
    def keywords_from_text(cls, parameters: Mapping[str, Any]) -> dict[str, Any]:
        lattice = parameters.get("lattice") or "square"
        pieces = [_drawn_or_named(each, lattice) for each in parameters.get("pieces", ())]
        return {**parameters, "pieces": pieces}

    def check_model(self) -> None:
        check_places(self.board, chain(*self.shapes.values()), self.placements)

    def setting(self) -> list[Picture]:
        return super().setting() + drawn_pieces(self.pieces)


class Placing(Laying):
    """`placed[i]` says whether a tile lies on list `i` of `placements`. An answer is `Tiles`."""

    to_be_counted = "give each piece its number of copies, as in T4:15"

    def _place(self) -> Any:
        """Declare the variables, and give those of the tiles on each cell."""
        self.placed = self.bool_var("placed", shape=len(self.placements))
        self.decisions = [self.placed]
        tile, cell = owners_of(self.placements.starts), self.placements.items
        return groups(self.placed[tile], by=cell, count=len(self.board))

    def _keep_to_the_copies(self) -> None:
        for at, piece in enumerate(self.pieces):
            if piece.copies is not None:
                own = self.placed[self.piece_of == at]
                self.add(own.sum() == piece.copies, label=f"copies of {piece}")

    def _vocabulary(self, *rules: str) -> Vocabulary:
        kinds = []
        for at, piece in enumerate(self.pieces):
            own, draw = np.flatnonzero(self.piece_of == at), partial(sketch, piece)
            tiles = self.placements.take(own)
            is_known = piece.is_named and ":" not in piece.name
            kinds.append(Kind("placed", own, tiles, piece.name, "tile", "cover", draw, is_known))
        labels = *rules, *(f"copies of {piece}" for piece in self.pieces)
        return Vocabulary(kinds, dict.fromkeys(labels, ""))

    def placing(self, tiles: Sequence[Sequence[int]]) -> Mask:
        """Which placements are among some tiles, each given as its cells' numbers in order."""
        placed = np.zeros(len(self.placements), bool)
        placed[self.placements.positions_of(Ragged.of_lists(tiles))] = True
        return placed

    def _images(self, cells: Ints) -> Ints:
        """The placement to which each goes, or -1."""
        return self.placements.positions_of(self.placements.holding(cells[self.placements.items]))

    def moved(self, cells: Ints) -> Move | None:
        return carried(self.placed, self._images(cells))

    def _tiles(self, read: Read) -> list[tuple[Tile, ...]]:
        cell = self.board.cells.__getitem__
        return chosen(
            read(self.placed),
            lambda at: [tuple(map(cell, own)) for own in self.placements.take(at)],
        )

    def decode(self, read: Read) -> list[Tiles]:
        cells = self.board.cell_set
        return [Tiles(own, tuple(sorted(cells.difference(*own)))) for own in self._tiles(read)]

    def _misfit(self, tiles: Iterable[Tile]) -> str | None:
        """What is wrong with the shapes or the numbers of some tiles."""
        shapes = map(self._unrolled, tiles) if self.board.surface.is_glued else tiles
        used = Counter(_free_shape(shape, *self._allowed) for shape in shapes)
        for piece, shape in self._free_shapes:
            if piece.copies not in (None, copies := used.pop(shape, 0)):
                return f"{piece.name} is used {copies} times, not {piece.copies}"
        return "a tile is not one of the pieces" if used else None

    @cached_property
    def _free_shapes(self) -> list[tuple[Piece, Shape]]:
        return [(piece, _free_shape(piece.shape, *self._allowed)) for piece in self.pieces]

    def _unrolled(self, tile: Tile) -> Shape:
        """The shape of a piece that covers just these cells. If none does, the cells."""
        for shape in chain.from_iterable(self.shapes.values()):
            for up, right in shape:
                ends = (
                    self.board.step(tile[0], (row - up, column - right)) for row, column in shape
                )
                if len(shape) == len(tile) and {end and end[0] for end in ends} == set(tile):
                    return shape
        return tile

    def notation(self, answer: Tiles) -> str:
        tiles = " ".join("+".join(map(str, tile)) for tile in answer.tiles)
        free = f" free: {' '.join(map(str, answer.free))}" if answer.free else ""
        return (tiles + free).strip()

    def picture(self, answer: Tiles) -> Picture:
        tiles = {cell: at for at, tile in enumerate(answer.tiles) for cell in tile}
        marks = dict.fromkeys(answer.free, "*")
        # The parts of a tile that a seam or a layer divides share a letter.
        whole = set(chain.from_iterable(self.shapes.values()))
        if self.board.surface.is_glued:
            parted = [each for each in answer.tiles if normalised(each) not in whole]
        else:
            parted = [*answer.tiles] * (self.board.lattice.dimensions == 3)
        for at, tile in enumerate(parted):
            marks |= dict.fromkeys(tile, file_name(at).upper())
        return Picture(self.board, marks, tiles)


def piece_picture(piece: Piece) -> Picture:
    board = Board.holding(piece.shape, piece.lattice)
    return Picture(board, tiles=dict.fromkeys(board.cells, 0), caption=piece.name)


def sketch(piece: Piece) -> Picture:
    board = Board.holding(piece.shape, piece.lattice)
    marks, shades = dict.fromkeys(board.cells, "#"), dict.fromkeys(board.cells, 1)
    return Picture(board, marks, shades=shades, caption=piece.name, is_piece=True)


def drawn_pieces(pieces: Iterable[Piece]) -> list[Picture]:
    """Those that have no name, as they were read."""
    pictures = []
    for piece in (each for each in pieces if not each.is_named):
        own = piece_picture(piece).board
        board = Board(own.rows, own.columns) if own.lattice is SQUARE else own
        pictures.append(Picture(board, dict.fromkeys(own.cells, "#"), caption=piece.name))
    return pictures


@lru_cache(1 << 14)
def _free_shape(cells: Shape, turn: bool, flip: bool, lattice: Lattice) -> Shape:
    """One shape that stands for all shifts of some cells, and all images that are allowed."""
    return orientations(normalised(cells, lattice), turn, flip, lattice)[0]


def _drawn_or_named(text: str, lattice: Any) -> Any:
    path, colon, copies = text.rpartition(":")
    numbered = colon and copies.isdecimal() and len(copies) < 18
    path, number = (path, int(copies)) if numbered else (text, None)
    is_file = not is_name(path) and (Path(path).suffix or os.path.isfile(path))
    return read_piece(path, number, lattice) if is_file else text

"""Importing this lets a board or a piece draw itself."""

from dataclasses import replace

from ferz.boards.board import Board
from ferz.boards.drawable import Drawable
from ferz.boards.picture import Picture
from ferz.boards.pieces import Piece
from ferz.models.laying import sketch
from ferz.render.files import save_pictures, svg_of


def _bare(shape: Board | Piece) -> Picture:
    """A board is not chequered, since that can give away the answer."""
    if isinstance(shape, Piece):
        return replace(sketch(shape), caption="")
    return Picture(shape, shades=dict.fromkeys(shape.cells, 0))


Drawable._save = lambda shape, path: save_pictures([_bare(shape)], path)
Drawable._repr_svg_ = lambda shape: svg_of([_bare(shape)])

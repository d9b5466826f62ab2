"""The puzzles. Each is a `Model`, so it takes side constraints and goes to any call."""

from ferz.models.blockings import Blocking as blocking
from ferz.models.chess_pieces import Pieces as pieces
from ferz.models.chess_questions import mates, routes
from ferz.models.coverings import Covering as covering
from ferz.models.endgames import forced_mate
from ferz.models.knights_tour import Knight as knight
from ferz.models.n_queens import Queens as queens
from ferz.models.packings import Packing as packing
from ferz.models.pawn_moves import Pawns as pawns
from ferz.models.puzzle import Puzzle
from ferz.models.tilings import Tiling as tiling

PUZZLES: dict[str, type[Puzzle]] = {
    each.name: each for each in (queens, knight, tiling, packing, covering, blocking, pawns, pieces)
}
"""Each kind of `Puzzle` by the name that the command line and studies use."""

__all__ = [
    "PUZZLES",
    "Puzzle",
    "blocking",
    "covering",
    "forced_mate",
    "knight",
    "mates",
    "packing",
    "pawns",
    "pieces",
    "queens",
    "routes",
    "tiling",
]

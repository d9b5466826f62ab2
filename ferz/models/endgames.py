"""Whether a king and one piece can force mate on a bare king, as Horn clauses."""

from typing import Any

import numpy as np

from ferz.boards.board import Board
from ferz.boards.cells import as_cells
from ferz.boards.chessmen import CHESSMEN, Chessman, as_chessman
from ferz.constraints import any as any_of
from ferz.core.errors import InputError
from ferz.core.limits import MAX_TERMS, check_size, whole_number
from ferz.core.ragged import Ints, Mask, ints
from ferz.language.functions import groups
from ferz.language.model import Model

MAX_ENDGAME_CELLS = 144


def forced_mate(
    board: Board | int, piece: Any, moves: int | None = None, start: Any = None
) -> Model:
    """A model with **no** solution just if a king and one piece can force mate on a bare king.

    White is to move, and must mate within `moves` if that is given: from every legal position, or
    from the `start` cells of the king, the piece and the bare king.

    `wins` and `loses` have a Boolean for each position with White to move, and with Black, up to
    the board's symmetry. Each that truly wins or loses must be true. So a solution is Black's
    defence: keep to the positions that are false.

    >>> print(ferz.prove(ferz.models.forced_mate(4, "rook")).status)
    infeasible
    """
    game, model = Endgame(Board.of(board, None, ()), as_chessman(piece)), Model()
    (white, after_white), (black, after_black) = game.white_moves(), game.black_moves()
    # A round for each of White's moves. With no limit, one round rests on itself.
    rounds = 1 if moves is None else whole_number(moves, "the number of moves", 1)
    check_size(rounds * (2 * len(white) + len(black)), MAX_TERMS, "terms")
    wins = model.bool_var("wins", shape=(rounds, len(game.white)))
    loses = model.bool_var("loses", shape=(rounds, len(game.black)))

    model.add(loses[:, game.is_mate], label="mate")
    for now in range(rounds):
        model.add(loses[now, after_white].implies(wins[now, white]), label="White has a move")
        if moves is None or now + 1 < rounds:
            escapes = any_of(groups(~wins[now, after_black], by=black, count=len(game.black)))
            lost = loses[(now + 1) % rounds] | escapes
            model.add(lost[game.must_move], label="Black has no defence")
    asked = wins[-1] if start is None else wins[-1, [game.position(start)]]
    model.add((~asked).any(), label="White does not win")
    return model


class Endgame:
    """A *position* is the cells of White's king, White's piece and the bare king.

    `white` and `black` list one of each class of the legal positions with that side to move.
    """

    def __init__(self, board: Board, man: Chessman) -> None:
        check_size(cells := len(board), MAX_ENDGAME_CELLS, "cells")
        self._board, self._beside = board, np.zeros((cells, cells), bool)
        self._beside[*CHESSMEN["king"].moves(board).T] = True
        # By the king's cell, the piece's and any other. The bare king shields no cell from itself.
        self._attacks = np.zeros((cells,) * 3, bool)
        for at, cell in enumerate(board.cells):
            for ray in man.rays(board, cell):
                clear = np.ones(cells, bool)
                for number in map(board.number, ray):
                    clear[number] = False
                    self._attacks[clear, at, number] = True
        king, piece, bare = np.indices(self._attacks.shape, sparse=True)
        legal = (king != piece) & (king != bare) & (piece != bare) & ~self._beside[king, bare]
        self._first = self._first_of_class()
        self._legal = legal & ~self._attacks, legal
        is_first = self._first == np.arange(cells**3).reshape(legal.shape)
        self.white, self.black = (np.argwhere(own & is_first) for own in self._legal)

        if not len(self.white):
            raise InputError(f"no legal position with White to move fits on {board}")
        king, piece, bare = self.black.T
        self._flights = self._beside[bare] & ~self._beside[king] & ~self._attacks[king, piece]
        can_move, can_take = self._flights.any(axis=1), self._flights[np.arange(len(piece)), piece]
        # Stalemate is a draw, and so is taking the piece.
        self.is_mate: Mask = ~can_move & self._attacks[king, piece, bare]
        self.must_move: Mask = can_move & ~can_take

    def _first_of_class(self) -> Ints:
        """For each position, the least number of one that the board's motions make of it."""
        every = np.arange(self._attacks.size).reshape(self._attacks.shape)
        moved = map(self._board.transformed, self._board.motions(False))
        images = [np.ix_(cells, cells, cells) for cells in moved if cells is not None]
        while True:
            before = every
            for image in images:
                every = np.minimum(every, every[image])
            if (every == before).all():
                return every
            every = every.ravel()[every]

    def _places(self, listed: Ints, king: Ints, piece: Ints, bare: Ints) -> Ints:
        """Where the classes of some positions stand in a list."""
        places: Ints = self._first[*listed.T].searchsorted(self._first[king, piece, bare])
        return places

    def white_moves(self) -> tuple[Ints, Ints]:
        """For each move, its position in `white` and the one in `black` that follows."""
        king, piece, bare = self.white.T
        free = np.arange(len(self._beside)) != piece[:, None]
        at, to = (self._beside[king] & ~self._beside[bare] & free).nonzero()
        by_king = self._places(self.black, to, piece[at], bare[at])
        # The bare king is not attacked, so it is in the way of no move.
        other, to = self._attacks[king, piece].nonzero()
        by_piece = self._places(self.black, king[other], to, bare[other])
        return np.append(at, other), np.append(by_king, by_piece)

    def black_moves(self) -> tuple[Ints, Ints]:
        """For each move that Black must choose from, likewise."""
        at, to = (self._flights & self.must_move[:, None]).nonzero()
        return at, self._places(self.white, self.black[at, 0], self.black[at, 1], to)

    def position(self, start: Any) -> int:
        cells = ints([*map(self._board.number, as_cells(start))])
        if len(cells) != 3 or not self._legal[0][*cells]:
            raise InputError(
                "a start is three cells, for the king, the piece and the bare king, with the kings "
                "apart and Black not in check"
            )
        return int(self._places(self.white, *cells))

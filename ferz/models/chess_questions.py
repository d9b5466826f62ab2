"""Plain models of how chess pieces move, on any board and surface."""

from typing import Any

from ferz.boards.board import Board
from ferz.boards.chessmen import CHESSMEN, as_chessman
from ferz.constraints import allowed_pairs, any as any_of, at_most_one, exactly_one
from ferz.core.limits import check_size, whole_number
from ferz.language.functions import array
from ferz.language.model import Model

MAX_MATING_CELLS = 2500


def routes(board: Board | int, piece: Any, moves: int, start: Any, end: Any = None) -> Model:
    """A lone piece makes exactly `moves` moves. `at[i]` numbers its cell after `i` of them.

    >>> ferz.count(ferz.models.routes(8, "knight", 2, start="a1", end="d4")).count
    2
    """
    board, man, model = Board.of(board, None, ()), as_chessman(piece), Model()
    stations, stops = man.stations(board), whole_number(moves, "the number of moves", 0) + 1
    at = model.int_var("at", 0, len(stations) - 1, shape=stops)
    model.add(at[0] == board.station(start), label="the start")
    model.add(allowed_pairs(at[:-1], at[1:], man.moves(board)), label=f"moves of a {man.name}")
    if end is not None:
        model.add(at[-1] == board.station(end), label="the end")
    return model


def mates(board: Board | int, piece: Any) -> Model:
    """A king and one piece have mated a bare king. Each man has a Boolean for each cell.

    >>> ferz.count(ferz.models.mates(3, "rook")).count
    16
    """
    board = Board.of(board, None, ())
    check_size(len(board), MAX_MATING_CELLS, "cells")
    man, model = as_chessman(piece), Model()
    king, other, bare = (
        model.bool_var(name, shape=len(board)) for name in ("king", "piece", "bare")
    )
    men, (cell, beside) = array([king, other, bare]), CHESSMEN["king"].moves(board).T

    def attacked(at: int) -> Any:
        """The bare king shields no cell, since it would be the one to move there."""
        attackers = [king[beside[cell == at]].any()]
        for ray in man.rays(board, board.cells[at]):
            seen: Any = False
            for number in map(board.number, reversed(ray)):
                seen = other[number] | (~king[number] & seen)
            attackers.append(seen)
        return any_of(attackers)

    unsafe = array([attacked(at) for at in range(len(board))])
    model.add(exactly_one(men, axis=1), at_most_one(men, axis=0), label="three men on three cells")
    model.add(~(king[cell] & bare[beside]), label="the kings are apart")
    model.add(bare.implies(unsafe), label="check")
    model.add(bare[cell].implies(unsafe[beside]), label="no escape")
    return model

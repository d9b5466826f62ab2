"""Why a tiling cannot leave some cells free, from weights on the cells."""

import numpy as np

from ferz.boards.picture import Picture
from ferz.core.ragged import Ints, Mask, totals
from ferz.models.tilings import Tiling
from ferz.render.prose.argument import Argument, Passage
from ferz.render.prose.grammar import BOUNDS, a, sentence, there_are, values
from ferz.render.prose.pieces import nouns


def free_cell_argument(tiling: Tiling, weights: Ints) -> tuple[Argument, Mask] | None:
    """The free cells must make up what the pieces cannot cover, which limits their weights."""
    board, tiles, free, covered = tiling.board, tiling.placements, tiling.free, 0
    under = totals(weights.astype(object)[tiles.items], tiles.starts)
    sentences = ["Give each cell the weight shown."]
    names, exact = nouns([each.name for each in tiling.pieces]), True
    for at, (piece, noun) in enumerate(zip(tiling.pieces, names, strict=True)):
        if sums := sorted(set(under[tiling.piece_of == at])):
            copies = piece.copies
            if copies is None and len(tiling.pieces) == 1:
                copies = (len(board) - free) // len(piece.shape) if sums[-1] else None
            if copies is None and sums[-1] > 0:
                return None
            covered += sums[-1] * (copies or 0)
            exact &= copies == 0 or (len(sums) == 1 and (copies is not None or not sums[0]))
            sentences.append(
                f"Wherever {a(noun)} is, the weights under it add up to {values(sums)}."
            )
            sentences += [] if copies is None else [sentence(there_are(0, copies, noun))]
    total, heaviest = sum(weights.tolist()), int(weights.max())
    least = total - covered - (free - 1) * heaviest
    others = f", and no cell weighs more than {heaviest}" * (free > 1)
    fixed = exact and free == 1
    cover, weigh = BOUNDS[0 if exact else 1], BOUNDS[0 if fixed else -1]
    sentences.append(
        f"So the tiles cover {cover} {covered:,} in all. The board's weights "
        f"add up to {total:,}{others}, so a free cell must weigh {weigh} {least}."
    )
    shades = dict(zip(board.cells, weights.tolist(), strict=True))
    picture = Picture(board, {cell: str(each) for cell, each in shades.items()}, shades=shades)
    excluded = weights != least if fixed else weights < least
    return Argument([Passage(sentences, [picture], shades)]), np.asarray(excluded)

"""Some classic proofs, as ferz finds and tells them. Its output is the manual's docs/gallery.md."""

import ferz
from ferz.models import knight, packing, pieces, queens, tiling

holes = tiling(9, 8, pieces="I3", free=12)
holes.add(
    holes.uncovered @ (holes.board.places[:, 0] + 1) == 64,
    label="the free cells' ranks total 64",
)

PUZZLES = [
    tiling(7, 7, pieces="T4"),
    tiling(5, 5, pieces="X5"),
    tiling(8, 8, pieces="S4"),
    tiling(3, 9, pieces="L3"),
    tiling(10, 10, pieces="T4"),
    holes,
    tiling(14, 15, pieces="hexominoes"),
    tiling(6, 6, pieces="domino", fault_free=True),
    packing(10, 10, pieces="I4"),
    pieces(8, 8, piece="king", count=17),
    pieces(8, 8, piece="bishop"),
    pieces(8, 8, piece="knight"),
    knight(8, 8, piece=(1, 3)),
    knight(4, 8),
    queens(6, surface="torus"),
    queens(9, surface="torus"),
]

if __name__ == "__main__":
    print("# Gallery\n")
    print("ferz found, checked and worded each [argument](arguments.md) here.")
    print("`python examples/gallery.py` prints this page. A piece such as T4 or X5 is named by the")
    print("letter that it looks like and its number of cells, and may be turned and turned over.")
    print("Free cells are left uncovered. A (1,3) leaper moves 1 cell one way and 3 the other.")
    for puzzle in PUZZLES:
        result = ferz.solve(puzzle) if puzzle.has_objective else ferz.prove(puzzle)
        print(f"\n#{result.certificate.markdown}", end="")

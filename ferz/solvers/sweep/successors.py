"""The kernel that takes states through a step.

`layout` explains a state, and `records` the rows that hold one with its count.
"""

from ferz.core.kernels import inner, trailing_zeros, uint64
from ferz.core.ragged import Ints
from ferz.solvers.sweep.layout import FIRST_NAME, PASSED, UNTOUCHED
from ferz.solvers.sweep.steps import Step

# The number of words in a state, with None for one. That common case gets a compilation of its
# own, in which the loops over words are gone.
Width = int | None


@inner
def words_of(width: Width) -> int:
    if width is None:
        return 1
    return width


@inner
def _get(state: Ints, place: int, mask: int, width: Width) -> int:
    word = 0 if width is None else place >> 6
    field: int = state[uint64(word)] >> (place & 63) & mask
    return field


@inner
def _put(state: Ints, place: int, mask: int, value: int, width: Width) -> None:
    word, shift = uint64(0 if width is None else place >> 6), place & 63
    state[word] = state[word] & ~(mask << shift) | value << shift


@inner
def _fitting_moves(step: Step, state: Ints, first: int, width: Width) -> int:
    """A bit for each of 64 moves from `first` on, set if it suits the flags and the degrees."""
    fitting = 0
    for bit in range(min(64, len(step.cares) - first)):
        move, clash = uint64(first + bit), 0
        for word in range(words_of(width)):
            clash |= state[word] & step.cares[move, word] ^ step.wants[move, word]
        fitting |= (clash == 0) << bit
    for node in range(len(step.nodes)):
        code = min(_get(state, step.nodes[node], step.node_mask, width), FIRST_NAME)
        fitting &= step.sieves[uint64(first >> 6), node, uint64(code)]
    return fitting


@inner
def _join(step: Step, state: Ints, edge: int, width: Width) -> bool:
    """Add an edge between nodes that have room for it. False if it closes a cycle too soon."""
    one, other, mask = step.edges[edge, 0], step.edges[edge, 1], step.node_mask
    here, there = step.places[uint64(one)], step.places[uint64(other)]
    end, other_end = _get(state, here, mask, width), _get(state, there, mask, width)
    _put(state, here, mask, PASSED, width)
    _put(state, there, mask, PASSED, width)
    if end == other:
        closing, clash = step.closings[step.edges[edge, 2]], 0
        for word in range(words_of(width)):
            clash |= state[word] & closing[0, word] ^ closing[1, word]
            state[word] |= closing[2, word]
        return clash == 0
    # An untouched node is a path by itself.
    end = one if end == UNTOUCHED else end
    other_end = other if other_end == UNTOUCHED else other_end
    _put(state, step.places[uint64(end)], mask, other_end, width)
    _put(state, step.places[uint64(other_end)], mask, end, width)
    return True


@inner
def _make_move(step: Step, parent: Ints, move: int, child: Ints, width: Width) -> bool:
    for word in range(words_of(width)):
        child[word] = parent[word]
    for edge in range(step.edge_starts[move], step.edge_starts[uint64(move + 1)]):
        if not _join(step, child, uint64(edge), width):
            return False
    for word in range(words_of(width)):
        child[word] = child[word] & step.kept[word] | step.marks[move, word]
    for at in range(len(step.fields)):
        before = _get(parent, step.fields[at, 0], step.fields[at, 1], width)
        after = step.transitions[uint64(step.symbols[move, at] + before)]
        if after < 0:
            return False
        _put(child, step.fields[at, 2], 0, after, width)
    return True


@inner
def successors(
    step: Step, parents: Ints, children: Ints, origins: Ints, width: Width
) -> tuple[int, int]:
    """Write the children of the first parents, as many as fit, and return how many of each.

    A child has its parent's count, cut or padded to fit. Its origin is its parent's position times
    the number of moves, plus its move.
    """
    moves, made = len(step.cares), 0
    for at in range(len(parents)):
        if made + moves > len(children):
            return at, made
        parent = parents[at]
        for first in range(0, moves, 64):
            fitting = _fitting_moves(step, parent, first, width)
            while fitting:
                move, child = first + trailing_zeros(fitting), children[uint64(made)]
                fitting &= fitting - 1
                if _make_move(step, parent, uint64(move), child, width):
                    for limb in range(uint64(words_of(width)), uint64(len(child))):
                        child[limb] = parent[limb] if limb < uint64(len(parent)) else 0
                    origins[uint64(made)] = at * moves + move
                    made += 1
    return len(parents), made

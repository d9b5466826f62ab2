"""The layout of a state.

A state is a few 64-bit words, and a *place* is the number of a bit in them. It has a field for each
rule that is *open*, with some variables assigned and some not. No field spans two words, and all
other bits are 0.

- A flag has one bit: whether one of its tests has held.
- A sum or a table has the number of its automaton's state.
- A node has UNTOUCHED or PASSED for no edge or two. With one it ends a path, and has the *name* of
  the node at the other end. Names start at FIRST_NAME, each has its own place, and they are reused.
- A tour whose nodes are optional has one bit: whether its cycle has closed.
"""

from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from ferz.core.errors import UnsupportedError
from ferz.solvers.sweep.rules import Domains, Node, Rule

UNTOUCHED, PASSED, FIRST_NAME = 0, 1, 2
MAX_WORDS = 32
MAX_BITS = 64 * MAX_WORDS

# The first and the last step that touch each rule.
Spans = dict[Rule, tuple[int, int]]


def too_wide() -> UnsupportedError:
    return UnsupportedError(
        f"the state is too wide to sweep: the best order found needs over {MAX_BITS:,} bits"
    )


class Space:
    """Hands out the bits of a state."""

    def __init__(self) -> None:
        self.taken, self.words = 0, 1

    def take(self, width: int) -> int:
        if not width:
            return 0
        for word in range(MAX_WORDS):
            fits = free = ~(self.taken >> 64 * word) & ((1 << 64) - 1)
            for shift in range(1, width):
                fits &= free >> shift
            if fits:
                place = 64 * word + (fits & -fits).bit_length() - 1
                self.taken |= ((1 << width) - 1) << place
                self.words = max(self.words, word + 1)
                return place
        raise too_wide()


class Move(NamedTuple):
    """One assignment to the variables of a step."""

    values: tuple[int, ...]
    # The flags of which a test holds, and the pairs of nodes that are joined.
    hits: int
    edges: tuple[tuple[int, int], ...]


class Tours:
    """Follows which nodes are open, and under what names."""

    def __init__(self, spans: Spans, steps: int, space: Space, domains: Domains) -> None:
        self.nodes = {rule.number: rule for rule in spans if isinstance(rule, Node)}
        self.unseen = Counter(node.tour for node in self.nodes.values())
        self.domains, self.assigned = domains, set[int]()
        changes = [0] * (steps + 1)
        for node in self.nodes.values():
            changes[spans[node][0]] += 1
            changes[spans[node][1] + 1] -= 1
        count = max(accumulate(changes))
        width = (FIRST_NAME + count - 1).bit_length()
        self.mask = (1 << width) - 1
        self.places = [0] * FIRST_NAME + [space.take(width) for _ in range(count)]
        self.names: dict[int, int] = {}
        self._spare = list(range(FIRST_NAME, FIRST_NAME + count))
        self._space, self._unfinished = space, self.unseen.copy()
        # For each open tour, its bit for having closed, or 0 if it needs none.
        self.closed: dict[int, int] = {}

    def open(self, node: Node) -> None:
        self.names[node.number] = self._spare.pop()
        self.unseen[node.tour] -= 1
        if node.tour not in self.closed:
            self.closed[node.tour] = 1 << self._space.take(1) if node.optional else 0

    def close(self, node: Node) -> int:
        """Returns the bits of its field, and its tour's if it is the last."""
        self._spare.append(self.names.pop(node.number))
        self._unfinished[node.tour] -= 1
        closed = 0 if self._unfinished[node.tour] else self.closed.pop(node.tour)
        self._space.taken &= ~closed
        return self.mask << self.places[self._spare[-1]] | closed

    def sieve(self, node: Node, moves: list[Move]) -> list[int]:
        """For each code, the moves that let the node end with two edges, or none if it may."""
        by_degree = [0, 0, 0]
        later = [test for test in node.tests if test[0] not in self.assigned]
        most = sum(bool(self.domains[variable] & values) for variable, values in later)
        least = sum(test in later for test in node.certain(self.domains))
        for at, move in enumerate(moves):
            added = sum(node.number in edge for edge in move.edges)
            for degree in range(max(0, 2 - added - most), 3 - added - least):
                by_degree[degree] |= 1 << at
            by_degree[0] |= (node.optional and not added + least) << at
        return [by_degree[0], by_degree[2], by_degree[1]]

    def closing(self, tour: int) -> list[int]:
        """A mask, what the state must be under it for a cycle to close, and the bits then set.

        A cycle is the tour if every node has been seen, and the open ones are all passed. Among
        optional nodes it need only be the first, with no other path begun.
        """
        closed = self.closed[tour]
        if self.unseen[tour] and not closed:
            return [0, 1, 0]
        names = (name for number, name in self.names.items() if self.nodes[number].tour == tour)
        ones = sum(1 << self.places[name] for name in names)
        if closed:
            return [ones * (self.mask - PASSED) | closed, 0, closed]
        return [ones * self.mask, ones * PASSED, 0]

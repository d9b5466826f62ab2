"""Bounds that facts force, and a statement narrowed by them. All sums are exact."""

from dataclasses import dataclass, replace

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import TooLargeError, VerificationError
from ferz.core.linear_relaxation import Facts
from ferz.core.ragged import Ints, Mask, ints, owners_of, totals
from ferz.core.rows import Rows
from ferz.core.statement import Statement
from ferz.verification.witness import check_solutions

# A row whose terms' magnitudes add up to less than this is safe in 64 bits.
SAFE = 2**62
MOST_ROUNDS = 1000


@dataclass(frozen=True, slots=True, eq=False)
class Premises:
    """Merged rows that are at most zero, or zero, on columns within bounds."""

    rows: Rows
    equal: Mask
    lo: Ints
    hi: Ints

    @staticmethod
    def of(statement: Statement, facts: Facts, best: Ints | None) -> "Premises":
        """The facts, and then that the cost is less than this solution's: `0 <= 0` without one."""
        better = Rows.of_constants(ints([0]))
        if best is not None:
            if statement.objective is None:
                raise VerificationError("the evidence is for an optimum, but there is no objective")
            [cost] = check_solutions(statement, best[None])
            better = facts.in_columns(statement.objective.cost).shifted(1 - cost)
        rows, equal = Rows.stacked([facts.rows, better]), np.append(facts.equal, False)
        return Premises(rows, equal, facts.lo, facts.hi)

    def magnitudes(self) -> Ints:
        magnitudes = self.rows.magnitudes(self.lo, self.hi)
        if magnitudes.max(initial=0) >= SAFE:
            raise TooLargeError("a linear fact of the model reaches 2**62")
        return magnitudes

    def forced(self, rounds: int, deadline: Deadline = NEVER) -> tuple[Ints, Ints] | None:
        """The bounds after some rounds, or None if some row cannot hold within them."""
        if not 0 <= rounds <= MOST_ROUNDS:
            raise VerificationError(f"bounds are forced in at most {MOST_ROUNDS:,} rounds")
        self.magnitudes()
        rows, lo, hi = Rows.stacked([self.rows, -self.rows.where(self.equal)]), self.lo, self.hi
        columns, owners, rising = rows.refs >> 1, owners_of(rows.starts), rows.coefs > 0
        steps = np.abs(rows.coefs)
        for _ in range(rounds):
            deadline.check()
            lows, highs = lo[columns], hi[columns]
            least = rows.constants + totals(rows.coefs * np.where(rising, lows, highs), rows.starts)
            if (least > 0).any():
                return None
            # How far each term can go from its least end, if all the others stay at theirs.
            room = -least[owners] // steps
            if not (narrowed := room < highs - lows).any():
                break
            lo, hi, up, down = lo.copy(), hi.copy(), narrowed & rising, narrowed & ~rising
            np.minimum.at(hi, columns[up], lows[up] + room[up])
            np.maximum.at(lo, columns[down], highs[down] - room[down])
            if (lo > hi).any():
                return None
        return lo, hi


def narrowed(statement: Statement, best: Ints, lo: Ints, hi: Ints) -> Statement:
    """A statement whose solutions are the better ones, given bounds that all those keep.

    Variables of two values keep their bounds, as lowering needs of a literal.
    """
    better, own = statement.improving_on(best), np.arange(statement.declared + 1)
    own, new_lo, new_hi = own[(statement.hi - statement.lo)[own] > 1], better.lo, better.hi
    new_lo[own], new_hi[own] = lo[own], hi[own]
    return replace(better, objective=None)

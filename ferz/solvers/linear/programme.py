"""The facts that still matter as a linear programme, held in integers and, in floats, by HiGHS.

This uses the compiled layer under scipy's `linprog`, which alone can solve again from a basis.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize._highspy import _core as highs

from ferz.core.derivation import Lemma, Rounded, Sum, Total
from ferz.core.ragged import Floats, Ints, Mask, Ragged, fold, ints
from ferz.core.rows import Rows
from ferz.solvers.linear.subtours import subtours
from ferz.solvers.protocol import Aim

Status = highs.HighsModelStatus


class Programme:
    """Row 0 is the cost, and the others are at most zero, or zero. HiGHS has only those others.

    Columns that are fixed, or in no row, are left out. So are rows that the bounds satisfy.
    """

    def __init__(self, aim: Aim) -> None:
        assert aim.statement.objective
        self._aim, facts = aim, aim.facts
        least, most = facts.rows.bounds(aim.lo, aim.hi)
        kept = (most > 0) | (facts.equal & (least < 0))
        rows = Rows.stacked(
            [facts.in_columns(aim.statement.objective.cost), facts.rows.where(kept)]
        )
        used = np.bincount(rows.refs >> 1, minlength=len(aim.lo)).astype(bool)
        loops = (np.append(edges, visits) for _, edges, visits in facts.loops.values())
        for literals in (*(edges for _, edges in facts.cycles.values()), *loops):
            used[facts.images[literals >> 1] >> 1] = True
        # The number that a derivation has for each column, and for each row.
        self.columns = (used & (aim.lo < aim.hi)).nonzero()[0]
        self.facts = np.append(len(facts), kept.nonzero()[0])
        self.lo, self.hi = aim.lo[self.columns], aim.hi[self.columns]
        self._places = np.zeros(len(aim.lo), np.int64)
        self._places[self.columns] = np.arange(len(self.columns))
        self.rows, self.equal = self.placed(rows), np.append(False, facts.equal[kept])
        self.solver: Any = highs._Highs()
        self.set(output_flag=False)
        self._given = self.lo, self.hi
        self.lemmas: list[Lemma] = []
        # So many of the first columns are declared variables.
        self.declared = int(np.count_nonzero(self.columns <= aim.statement.declared))
        self.solver.addVars(len(self.columns), self.lo, self.hi)
        cost = self.rows.take(ints([0]))
        self.solver.changeColsCost(len(cost.refs), cost.refs >> 1, cost.coefs)
        self.solver.changeObjectiveOffset(float(cost.constants[0]))
        self._send(self.rows.take(np.arange(1, len(rows))), self.equal[1:])
        self._round(self.facts[1:], rows.take(np.arange(1, len(rows))))

    def set(self, **options: object) -> None:
        for name, value in options.items():
            status = self.solver.setOptionValue(name, value)
            assert status == highs.HighsStatus.kOk, name

    def placed(self, rows: Rows) -> Rows:
        """Rows on the facts' columns, as rows on ours."""
        rows = rows.merged(self._aim.lo, self._aim.hi)
        return rows.naming(2 * self._places[rows.refs >> 1])

    def _add_rows(self, rows: Rows, equal: bool = False) -> None:
        """They must be those of the lemmas that were added last."""
        after = len(self._aim.facts) + 1 + len(self.lemmas)
        self.facts = np.append(self.facts, np.arange(after - len(rows), after))
        self.rows = Rows.stacked([self.rows, rows])
        self.equal = np.append(self.equal, np.full(len(rows), equal))
        self._send(rows, self.equal[-len(rows) :])

    def cut(self, values: Floats) -> bool:
        """Rule out the subtours of a point. Returns whether it had any."""
        facts = self._aim.facts
        if not (facts.cycles or facts.loops):
            return False
        point, own = self._aim.lo.astype(float), self.columns < len(facts.lo)
        point[self.columns[own]] = values[own]
        if found := list(subtours(facts, point)):
            self.lemmas += found
            self._add_rows(self.placed(facts.subtours(found)))
        return bool(found)

    def add_totals(self, groups: Ragged) -> None:
        """A new column for the sum of each group of columns."""
        facts, count = self._aim.facts, len(self.columns)
        self.lemmas += (Total(self.columns[each]) for each in groups.tolist())
        lo, hi = Rows.of_sums(groups.holding(2 * self.columns[groups.items])).bounds(
            facts.lo, facts.hi
        )
        first, new = max(len(facts.lo), self.columns[-1] + 1), np.arange(len(groups))
        self.columns = np.append(self.columns, first + new)
        self.lo, self.hi = np.append(self.lo, lo), np.append(self.hi, hi)
        self._given = self.widened(*self._given)
        self.solver.addVars(len(new), lo, hi)
        self._add_rows(
            Rows.of_sums(groups.holding(2 * groups.items)) - Rows.of_refs(2 * (count + new)), True
        )

    def _round(self, facts: Ints, rows: Rows) -> None:
        """Divide those inequalities whose coefficients have a factor that their constant lacks."""
        factors = np.abs(fold(np.gcd, rows.coefs, rows.starts, 1))
        if (loose := rows.constants % factors > 0).any():
            rows, factors = rows.where(loose), factors[loose]
            pairs = zip(facts[loose, None], factors.tolist(), strict=True)
            self.lemmas += (Rounded(Sum(fact, ints([1])), factor) for fact, factor in pairs)
            divided = rows.coefs // factors.repeat(rows.sizes), -(-rows.constants // factors)
            self._add_rows(self.placed(Rows(rows.starts, rows.refs, *divided)))

    def _send(self, rows: Rows, equal: Mask) -> None:
        ends = np.where(equal, -rows.constants, -np.inf), -rows.constants
        terms = len(rows.refs), rows.starts[:-1], rows.refs >> 1, rows.coefs
        self.solver.addRows(len(rows), *ends, *terms)
        rows, shape = self.rows, (len(self.columns), len(self.rows))
        # With a row for each column, so that it adds up weighted rows.
        self.matrix = sparse.csc_array((rows.coefs, rows.refs >> 1, rows.starts), shape)
        self.magnitudes = rows.magnitudes(self.lo, self.hi)

    def widened(self, lo: Ints, hi: Ints) -> tuple[Ints, Ints]:
        """With the bounds of the columns that have been added since."""
        if len(lo) == len(self.lo):
            return lo, hi
        return np.append(lo, self.lo[len(lo) :]), np.append(hi, self.hi[len(hi) :])

    def bound(self, lo: Ints, hi: Ints) -> tuple[Ints, Ints]:
        """Give HiGHS these bounds, widened, and return them. They must not change afterwards."""
        lo, hi = self.widened(lo, hi)
        changed = ((lo != self._given[0]) | (hi != self._given[1])).nonzero()[0]
        self.solver.changeColsBounds(len(changed), changed, lo[changed], hi[changed])
        self._given = lo, hi
        return lo, hi

    def solution(self, values: Floats) -> Ints | None:
        """The values, rounded, as a batch of one solution, if in exact integers they are one."""
        statement, whole = self._aim.statement, self._aim.lo.copy()
        own = slice(self.declared)
        whole[self.columns[own]] = values.round().astype(np.int64).clip(self.lo, self.hi)[own]
        solutions = whole[None, 1 : statement.declared + 1]
        return None if statement.judge(solutions)[0].any() else solutions

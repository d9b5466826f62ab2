"""Gaussian elimination, for a model that is nothing but parity constraints."""

from itertools import compress

import numpy as np

from ferz.core.claim import Claim
from ferz.core.deadline import Deadline
from ferz.core.parity import Equations, Rank
from ferz.core.ragged import Ints
from ferz.core.statement import Statement
from ferz.solvers.protocol import Finds, Report, Task

# A batch has about so many values.
BATCH = 1 << 18


class Echelon:
    def __init__(self, statement: Statement, system: Equations, deadline: Deadline) -> None:
        self._statement, self._system = statement, system
        # By its highest bit, each form with the equations that it is the sum of.
        rows: dict[int, tuple[int, int]] = {}
        for at, form in enumerate(system.forms):
            deadline.check()
            chosen = 1 << at
            while (top := form.bit_length() - 1) in rows:
                form, chosen = form ^ rows[top][0], chosen ^ rows[top][1]
            if form == 1:
                rows = {0: (form, chosen)}
                break
            if form:
                rows[top] = form, chosen
        self._forms = {top: rows[top][0] for top in sorted(rows)}
        self._free = [bit for bit in range(1, system.counted + 1) if bit not in rows]
        self.rank = Rank([chosen for _, chosen in rows.values()])
        self.count = 0 if 0 in rows else 1 << len(self._free)

    def solution(self, number: int) -> Ints:
        """The one whose free bits spell a number below the count."""
        bits = compress(self._free, map(int, reversed(f"{number:b}")))
        values, columns = 1 + sum(1 << bit for bit in bits), self._system.columns
        for top, form in self._forms.items():
            values |= (form & values).bit_count() % 2 << top
        packed = np.frombuffer((values >> 1).to_bytes(len(columns) // 8 + 1, "little"), np.uint8)
        solution = self._statement.lo[1 : self._statement.declared + 1].astype(
            self._statement.dtype
        )
        solution[columns] = np.unpackbits(packed, count=len(columns), bitorder="little")
        return solution


def search(task: Task, report: Report) -> Finds:
    """The solutions in a batch differ from its first as those of the first batch do."""
    echelon: Echelon = task.cache["echelon"]
    if echelon.count:
        first = echelon.solution(0)
        changes = np.zeros((1, len(first)), first.dtype)
        while len(changes) < echelon.count and changes.size < BATCH:
            changes = np.concatenate([changes, changes ^ first ^ echelon.solution(len(changes))])
        for number in range(0, echelon.count, len(changes)):
            task.deadline.check()
            yield changes ^ echelon.solution(number)
    return Claim()

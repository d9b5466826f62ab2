"""What a listing has given so far, so that another engine can give just the rest."""

from collections import Counter
from collections.abc import Generator
from contextlib import closing

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.ragged import Ints
from ferz.core.solution_set import SolutionSet
from ferz.search.work import Confirming, Job, Piece, Work
from ferz.verification.ledger import Batch


class Given:
    def __init__(self, kept: bool) -> None:
        """The solutions themselves matter only if they are to be `kept`."""
        self.kept = kept
        # How many solutions the batches stand for, with every member of a class.
        self.total = 0
        self._solutions: list[Ints] = []

    def add(self, batch: Batch, keep: bool) -> None:
        """Once `keep` is false, `rest` will not be asked for."""
        self.total += sum(size * number for size, number in batch.tally.items())
        if keep and self.kept:
            self._solutions.append(batch.solutions.copy())
        else:
            self._solutions.clear()

    def rest(self, job: Job, deadline: Deadline, cores: int) -> Generator[Batch, None, None]:
        """The solutions of a job that have not been given. That they are all is not confirmed."""
        statement = job.question.statement
        seen = SolutionSet(statement.lo, statement.hi, job.question.over)
        while self._solutions:
            seen.add(self._solutions.pop())
        whole = Piece((), np.zeros((0, statement.declared), statement.dtype))
        work = Work(job, whole, Confirming(False, None, False), deadline, cores)
        with closing(work.batches()) as batches:
            for batch in batches:
                new = seen.add(batch.solutions)
                sizes = None if batch.sizes is None else batch.sizes[new]
                tally = Counter([1] * int(new.sum()) if sizes is None else sizes.tolist())
                self.add(batch := Batch(batch.solutions[new], tally, sizes), keep=False)
                yield batch

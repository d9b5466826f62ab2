"""The solution checker. It reads the model as stated, and knows nothing of lowering."""

import numpy as np

from ferz.core.errors import VerificationError
from ferz.core.ragged import Ints
from ferz.core.statement import Statement

# Solutions are evaluated together, as many as make about this many values.
BATCH_VALUES = 1 << 22


def check_solutions(statement: Statement, solutions: Ints) -> Ints:
    """Raise unless each row assigns all variables and meets all constraints. Returns the costs."""
    if solutions.shape[1:] != (statement.declared,) or solutions.dtype.kind not in "biu":
        raise VerificationError(f"a solution must be {statement.declared} whole numbers")
    own = slice(1, statement.declared + 1)
    for values in (
        (solutions.min(axis=0), solutions.max(axis=0)) if len(solutions) > 2 else solutions
    ):
        for column in ((values < statement.lo[own]) | (values > statement.hi[own])).nonzero()[0]:
            shown = f"{statement.name_of(column + 1)} = {values[column]}"
            raise VerificationError(f"a solution has {shown}, which is outside its bounds")
    terms = max((len(block.rows.refs) for block in statement.blocks), default=0)
    step = 1 + BATCH_VALUES // (len(statement.lo) + terms)
    costs = np.zeros(len(solutions), np.int64)
    for first in range(0, len(solutions), step):
        broken, costs[first : first + step] = statement.judge(solutions[first : first + step])
        if broken.any():
            constraint = statement.describe(int(broken.any(axis=1).argmax()))
            raise VerificationError(f"a solution breaks the constraint {constraint}")
    return costs

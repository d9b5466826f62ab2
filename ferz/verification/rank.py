"""The checker of the rank of a system of parity constraints, which gives its count."""

from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import VerificationError, expect
from ferz.core.parity import Rank, equations_of
from ferz.core.ragged import Ints
from ferz.core.statement import Statement


def check_rank(statement: Statement, over: Ints, rank: Rank, deadline: Deadline = NEVER) -> int:
    """How many values the columns `over` take. Raises unless the certificate shows that.

    The sums follow from the equations, and the equations from them, so both have the same
    solutions. Each sum settles its highest bit, and any choice of the other bits will do. The bits
    that are not counted are the highest, so no sum that settles a counted one holds any of them.
    """
    if (system := equations_of(statement, over, deadline)) is None:
        raise VerificationError("the model is not a system of parity constraints")
    settling: dict[int, int] = {}
    for chosen in rank.sums:
        deadline.check()
        expect(0 < chosen < 1 << len(system.forms), "a sum names an equation that does not exist")
        total = 0
        while chosen:
            at = chosen.bit_length() - 1
            total, chosen = total ^ system.forms[at], chosen ^ 1 << at
        if total == 1:
            return 0
        expect(total and total.bit_length() not in settling, "the sums are not independent")
        settling[total.bit_length()] = total
    for form in system.forms:
        deadline.check()
        while form:
            expect(form.bit_length() in settling, "an equation does not follow from the sums")
            form ^= settling[form.bit_length()]
    return 1 << system.counted - sum(length - 1 <= system.counted for length in settling)

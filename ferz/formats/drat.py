"""Reading DRAT proofs, in text and in binary, and the same steps from text FRAT."""

import re

import numpy as np

from ferz.core.claim import Proof
from ferz.core.errors import VerificationError
from ferz.core.kernels import inner, interpreted
from ferz.core.ragged import Ints

ADD, DELETE, COMMENT, MINUS, ZERO, NINE, SPACE, NEWLINE = b"adc-09 \n"
LARGEST = 2**31 - 1
# FRAT, which CryptoMiniSat writes, opens with an original clause. Its steps `a` and `d` are DRAT's
# with the clause's number before the literals, and perhaps hints after them.
FRAT_START = re.compile(rb"o \d+ ")
FRAT_STEP = re.compile(rb"^(?:a|(d)) \d+((?: +-?[1-9]\d*)* +0\s)", re.MULTILINE)


def read_drat(data: bytes | memoryview, binary: bool, compiled: bool = True) -> Proof:
    if not binary and FRAT_START.match(data):
        data = b"".join(map(b"".join, FRAT_STEP.findall(data)))
    raw = np.frombuffer(data, np.uint8)
    # Every literal takes a byte or more, and every step two. Untouched pages cost nothing.
    literals, deletions = np.empty(len(raw), np.int32), np.zeros(len(raw) // 2 + 1, bool)
    read = _read_binary if binary else _read_text
    size, steps, fault = (read if compiled else interpreted(read))(raw, literals, deletions)
    if fault >= 0:
        raise VerificationError(f"the proof is malformed or cut short at byte {fault:,}")
    return Proof(literals[:size], deletions[:steps])


@inner
def _read_binary(raw: Ints, literals: Ints, deletions: Ints) -> tuple[int, int, int]:
    """A step is `a` or `d`, then 2 * variable + sign for each literal, 7 bits a byte, then 0."""
    size = steps = number = shift = 0
    in_step = False
    for at in range(len(raw)):
        byte = raw[at]
        if not in_step:
            if byte != ADD and byte != DELETE:
                return size, steps, at
            deletions[steps], in_step = byte == DELETE, True
            continue
        number |= (byte & 127) << shift
        if number > 2 * LARGEST + 1 or shift > 28:
            return size, steps, at
        if byte & 128:
            shift += 7
            continue
        if number == 1:
            return size, steps, at
        literals[size] = -(number >> 1) if number & 1 else number >> 1
        size += 1
        if number == 0:
            steps, in_step = steps + 1, False
        number = shift = 0
    return size, steps, len(raw) if in_step else -1


@inner
def _read_text(raw: Ints, literals: Ints, deletions: Ints) -> tuple[int, int, int]:
    """A step is an optional `d`, then its literals, then 0. `c` starts a comment between steps."""
    size = steps = at = 0
    in_step = False
    while at < len(raw):
        if raw[at] <= SPACE:
            at += 1
        elif raw[at] == COMMENT and not in_step:
            while at < len(raw) and raw[at] != NEWLINE:
                at += 1
        elif raw[at] == DELETE and not in_step:
            deletions[steps] = in_step = True
            at += 1
        else:
            negative = raw[at] == MINUS
            at += negative
            first, number = at, 0
            while at < len(raw) and ZERO <= raw[at] <= NINE and number <= LARGEST:
                number, at = 10 * number + raw[at] - ZERO, at + 1
            if at == first or number > LARGEST or (at < len(raw) and raw[at] > SPACE):
                return size, steps, at
            literals[size] = -number if negative else number
            size += 1
            in_step = number != 0
            steps += not in_step
    return size, steps, len(raw) if in_step else -1

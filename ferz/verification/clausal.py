"""The clausal proof checker: DRAT, forwards.

A clause follows (is RUP) if assuming its negation leads by unit propagation to a conflict. A step
is accepted if it follows, or if all its resolvents on its first literal do (it is RAT). Either way
clauses that had a solution still have one, so a proof stands once they conflict with no assumption.

Any deletion may be honoured or ignored, but RAT holds only of the very clauses it was checked
against. Threads share a proof by each adding every step and checking only its own share, so they
must all treat deletions alike. A literal that is fixed, true with no assumption, stays as a unit
clause whatever is deleted, and stands in for the clauses that it satisfies.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ferz.core.claim import Proof
from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import VerificationError
from ferz.core.kernels import inlined, inner, int64, interpreted, uint32, uint64
from ferz.core.ragged import Ints
from ferz.processes.threads import watched

REFUTED, INCOMPLETE, STOPPED = -1, -2, -3
# Threads take turns at runs of this many steps.
RUN = 256
# A proof with fewer literals than this is checked before a thread would have started.
SMALL = 20_000
MAX_LITERALS = 1 << 30


def check_refutation(
    variables: int,
    formula: Ints,
    proof: Proof,
    deadline: Deadline = NEVER,
    threads: int = 1,
    compiled: bool = True,
) -> bool:
    """Raise unless the proof refutes `formula`: DIMACS literals, each clause ended by 0.

    The proof may bring in new variables. Returns whether it holds with its deletions honoured.
    Unless `compiled`, Python runs the kernels, a hundred times more slowly but with no wait.
    """
    # The kernel checks no index, so all that it relies on is checked here.
    if len(formula) and (formula.min() < -variables or formula.max() > variables):
        raise VerificationError(f"the formula has a variable past the last, {variables}")
    for name, literals in (("formula", formula), ("proof", proof.literals)):
        if len(literals) and literals[-1]:
            raise VerificationError(f"the last clause of the {name} is not ended")
    if len(proof.literals) - np.count_nonzero(proof.literals) != len(proof.deletions):
        raise VerificationError("the proof's steps do not match its deletion marks")
    variables, literals = _without_gaps(variables, proof.literals)
    size = len(formula) + len(literals)
    if size + variables > MAX_LITERALS:
        raise VerificationError(f"the formula and proof pass {MAX_LITERALS:,} literals")

    formula, literals = (np.ascontiguousarray(each, np.int32) for each in (formula, literals))
    inputs = Inputs(formula, literals, np.ascontiguousarray(proof.deletions, bool))
    is_quick = compiled and size <= SMALL
    shares, rejected = threads if compiled and not is_quick else 1, []
    # CaDiCaL, run incrementally, brings deleted clauses back without saying so.
    for deleting in (True, False) if inputs.deletions.any() else (True,):
        stop = np.zeros(1, np.uint32)
        replay = partial(_afresh, compiled, variables, inputs, deleting, stop, shares)
        try:
            jobs = [partial(replay, share) for share in range(shares)]
            verdicts = [replay(0)] if is_quick else watched(jobs, deadline)
        finally:
            stop[0] = 1
        if all(verdict == REFUTED for verdict in verdicts):
            return deleting
        rejected.append(max(verdicts))
    if INCOMPLETE in rejected:
        raise VerificationError("the proof ends without a contradiction")
    raise VerificationError(f"step {max(rejected) + 1:,} of the proof does not follow")


def _without_gaps(variables: int, literals: Ints) -> tuple[int, Ints]:
    """Number new variables on from the formula's last, since memory goes by the largest."""
    new = (literals > variables) | (literals < -variables)
    if not new.any():
        return variables, literals
    names, ranks = np.unique(np.abs(literals[new], dtype=np.int64), return_inverse=True)
    literals = literals.copy()
    literals[new] = np.sign(literals[new]) * (variables + 1 + ranks)
    return variables + len(names), literals


class Inputs(NamedTuple):
    formula: Ints
    # Those of the proof's steps, and whether each step is a deletion.
    literals: Ints
    deletions: Ints


class Clauses(NamedTuple):
    """The checker's state. The code of a literal is 2 * variable, plus 1 if it is negative."""

    # A clause is its size, the next clause in its hash bucket, then its codes; it is named by the
    # position of the first code. The first two codes are watched.
    arena: Ints
    buckets: Ints
    # The watches of code c fill `watches[firsts[c]:ends[c]]` with (clause, blocker) pairs, where a
    # true blocker shows that the clause is satisfied. There is room for every occurrence of c.
    watches: Ints
    firsts: Ints
    ends: Ints
    # By code: 1 if true, -1 if false, otherwise 0.
    values: Ints
    trail: Ints
    marks: Ints


class Occurrences(NamedTuple):
    """The clauses with code c are `clauses[firsts[c]:ends[c]]`. Only RAT steps fill these in."""

    clauses: Ints
    firsts: Ints
    ends: Ints


SIZE, NEXT, HEADER = 2, 1, 2
# A deleted clause has this, where no clause starts, as the next in its bucket.
DELETED = 1
NO_CODE = 0


@inlined
def _code(literal: int) -> int:
    code: int = uint32(2 * abs(literal) + (literal < 0))
    return code


@inner
def _count_watches(inputs: Inputs, room: Ints) -> None:
    """Two places for each occurrence of a code. Code 0 counts the clauses likewise."""
    for literal in inputs.formula:
        room[_code(literal)] += 2
    step = 0
    for literal in inputs.literals:
        if not inputs.deletions[step]:
            room[_code(literal)] += 2
        step += literal == 0


def _afresh(
    compiled: bool,
    variables: int,
    inputs: Inputs,
    deleting: bool,
    stop: Ints,
    shares: int,
    share: int,
) -> int:
    room = np.zeros(2 * variables + 2, np.int64)
    (_count_watches if compiled else interpreted(_count_watches))(inputs, room)
    state = _empty_state(room)
    # A watch takes two places where an occurrence takes one. Untouched pages cost nothing.
    firsts = state.firsts // 2
    lists = Occurrences(np.empty(len(state.watches) // 2, np.uint32), firsts, firsts.copy())
    replay = _replay if compiled else interpreted(_replay)
    return replay(state, lists, inputs, deleting, stop, shares, share)


def _empty_state(room: Ints) -> Clauses:
    clauses = room[0] // 2
    room[0] = 0
    firsts = (np.cumsum(room) - room).astype(np.uint32)
    buckets = 1
    while buckets < clauses:
        buckets *= 2
    codes = len(room)
    return Clauses(
        np.empty(room.sum() // 2 + HEADER * (clauses + 1) + codes, np.uint32),
        np.zeros(buckets, np.uint32),
        np.empty(room.sum(), np.uint32),
        firsts,
        firsts.copy(),
        np.zeros(codes, np.int8),
        np.empty(codes, np.uint32),
        np.zeros(codes, np.bool_),
    )


@inlined
def _assign(state: Clauses, code: int, assigned: int) -> int:
    state.values[code], state.values[uint32(code ^ 1)] = 1, -1
    state.trail[uint32(assigned)] = code
    return assigned + 1


@inlined
def _watch(state: Clauses, code: int, clause: int, blocker: int) -> None:
    end = state.ends[code]
    state.watches[end], state.watches[uint32(end + 1)] = clause, blocker
    state.ends[code] = end + 2


@inner
def _propagate(state: Clauses, done: int, assigned: int) -> tuple[bool, int]:
    """Propagate `trail[done:assigned]`. Returns whether that conflicts, and the trail's length."""
    arena, watches, values = state.arena, state.watches, state.values
    conflict = False
    while done < assigned and not conflict:
        false = uint32(state.trail[uint32(done)] ^ 1)
        done += 1
        read = write = uint64(state.firsts[false])
        end = uint64(state.ends[false])
        while read < end:
            clause, blocker = watches[read], watches[read + uint64(1)]
            read += uint64(2)
            if values[blocker] <= 0 and not conflict:
                second = uint32(clause + 1)
                blocker = uint32(arena[clause] ^ arena[second] ^ false)
                if values[blocker] <= 0:
                    at, last = uint32(clause + 2), uint32(clause + arena[uint32(clause - SIZE)])
                    while at < last and values[arena[at]] < 0:
                        at = uint32(at + 1)
                    if at == last:
                        if values[blocker] < 0:
                            conflict = True
                        else:
                            assigned = _assign(state, blocker, assigned)
                    elif values[arena[at]] > 0:
                        blocker = arena[at]
                    else:
                        code = arena[at]
                        arena[clause], arena[second], arena[at] = blocker, code, false
                        _watch(state, code, clause, blocker)
                        continue
            watches[write], watches[write + uint64(1)] = clause, blocker
            write += uint64(2)
        state.ends[false] = write
    return conflict, assigned


@inner
def _stage(state: Clauses, literals: Ints, at: int, clause: int) -> tuple[int, int]:
    """Copy the next clause, without repeats, to the free end of the arena, and mark its codes.

    Returns where the one after it starts, and its hash bucket.
    """
    size, digest = 0, uint64(0)
    while literals[at]:
        code = _code(literals[at])
        at += 1
        if not state.marks[code]:
            state.marks[code] = True
            state.arena[clause + size] = code
            size += 1
            mixed = uint64(code) * uint64(0x9E3779B97F4A7C15)
            digest += (mixed ^ (mixed >> uint64(29))) * uint64(0xBF58476D1CE4E5B9)
    state.arena[clause - SIZE], state.arena[clause - NEXT] = size, 0
    return at + 1, int64(digest >> uint64(32)) & (len(state.buckets) - 1)


@inlined
def _codes(state: Clauses, clause: int) -> Ints:
    return state.arena[clause : clause + state.arena[clause - SIZE]]


@inlined
def _falsify(state: Clauses, clause: int, spared: int, done: int) -> tuple[bool, int]:
    """Assume that the clause's codes, all but `spared`, are false, and propagate."""
    assigned = done
    for code in _codes(state, clause):
        if state.values[code] > 0 and code != spared:
            return True, assigned
        if state.values[code] == 0 and code != spared:
            assigned = _assign(state, uint32(code ^ 1), assigned)
    return _propagate(state, done, assigned)


@inlined
def _undo(state: Clauses, kept: int, assigned: int) -> None:
    for code in state.trail[kept:assigned]:
        state.values[code] = state.values[uint32(code ^ 1)] = 0


@inner
def _follows(state: Clauses, clause: int, spared: int, done: int) -> bool:
    conflict, assigned = _falsify(state, clause, spared, done)
    _undo(state, done, assigned)
    return conflict


@inner
def _list_occurrences(state: Clauses, lists: Occurrences, clause: int, end: int) -> None:
    while clause < end:
        if state.arena[clause - NEXT] != DELETED:
            for code in _codes(state, clause):
                lists.clauses[lists.ends[code]] = clause
                lists.ends[code] += 1
        clause += state.arena[clause - SIZE] + HEADER


@inner
def _is_rat(state: Clauses, lists: Occurrences, clause: int, fixed: int, stop: Ints) -> bool:
    """For the staged clause, which does not follow and still has its codes in the order written."""
    # If the pivot is fixed as false, the resolvent with that unit is the clause itself.
    if state.arena[clause - SIZE] == 0 or state.values[state.arena[clause]] < 0:
        return False
    opposite = int64(state.arena[clause] ^ 1)
    _, assumed = _falsify(state, clause, NO_CODE, fixed)
    at, holds = int64(lists.firsts[opposite]), True
    while holds and at < lists.ends[opposite]:
        other = int64(lists.clauses[at])
        # A clause with the pivot in both signs is always true.
        if state.arena[other - NEXT] == DELETED or opposite ^ 1 in _codes(state, other):
            lists.ends[opposite] -= 1
            lists.clauses[at] = lists.clauses[lists.ends[opposite]]
        else:
            holds = not stop[0] and _follows(state, other, opposite, assumed)
            at += 1
    _undo(state, fixed, assumed)
    return holds


@inner
def _insert(state: Clauses, clause: int, bucket: int, fixed: int) -> tuple[bool, int]:
    """Add the staged clause. Returns whether the clauses now conflict, and the trail's length."""
    codes, free = _codes(state, clause), 0
    for at in range(len(codes)):
        code = codes[at]
        if state.values[code] > 0:
            return False, fixed
        if state.values[code] == 0:
            codes[at], codes[free] = codes[free], code
            free += 1
    if free == 0:
        return True, fixed
    if free == 1:
        return _propagate(state, fixed, _assign(state, codes[0], fixed))
    _watch(state, codes[0], clause, codes[1])
    _watch(state, codes[1], clause, codes[0])
    state.arena[clause - NEXT], state.buckets[bucket] = state.buckets[bucket], clause
    return False, fixed


@inner
def _delete(state: Clauses, staged: int, bucket: int) -> None:
    """Remove one watched clause that has just the marked codes, if there is one."""
    arena = state.arena
    previous, clause = 0, int64(state.buckets[bucket])
    while clause:
        same = arena[clause - SIZE] == arena[staged - SIZE]
        for code in _codes(state, clause):
            same = same and state.marks[code]
        if same:
            break
        previous, clause = clause, int64(arena[clause - NEXT])
    if not clause:
        return
    if previous:
        arena[previous - NEXT] = arena[clause - NEXT]
    else:
        state.buckets[bucket] = arena[clause - NEXT]
    arena[clause - NEXT] = DELETED
    for code in arena[clause : clause + 2]:
        at, last = int64(state.firsts[code]), state.ends[code] - 2
        while state.watches[at] != clause:
            at += 2
        state.watches[at], state.watches[at + 1] = state.watches[last], state.watches[last + 1]
        state.ends[code] = last


@inner
def _unmark(state: Clauses, clause: int) -> None:
    for code in _codes(state, clause):
        state.marks[code] = False


@inner
def _replay(
    state: Clauses,
    lists: Occurrences,
    inputs: Inputs,
    deleting: bool,
    stop: Ints,
    shares: int,
    share: int,
) -> int:
    """A step of this share that is rejected, which stops the others too, or a negative verdict."""
    clause, listed, fixed = int64(HEADER), int64(HEADER), int64(0)
    for source, is_proof in ((inputs.formula, False), (inputs.literals, True)):
        at = step = int64(0)
        while at < len(source):
            if stop[0]:
                return STOPPED
            at, bucket = _stage(state, source, at, clause)
            deletion = is_proof and inputs.deletions[step]
            if deletion and deleting:
                _delete(state, clause, bucket)
            _unmark(state, clause)
            if not deletion:
                ours = is_proof and step // RUN % shares == share
                if ours and not _follows(state, clause, int64(NO_CODE), fixed):
                    _list_occurrences(state, lists, listed, clause)
                    listed = clause
                    if not _is_rat(state, lists, clause, fixed, stop):
                        verdict, stop[0] = STOPPED if stop[0] else step, 1
                        return verdict
                conflict, fixed = _insert(state, clause, bucket, fixed)
                if conflict:
                    return REFUTED
                clause += state.arena[clause - SIZE] + HEADER
            step += 1
    return INCOMPLETE

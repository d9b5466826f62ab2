"""The proof checker, against dratify and against proofs that are wrong."""

import tracemalloc
from itertools import combinations, product

import dratify
import numpy as np
import pytest
from pysat.solvers import Solver

import ferz
from ferz.core.claim import Proof
from ferz.formats.drat import read_drat
from ferz.verification import clausal
from ferz.verification.clausal import check_refutation


def text(clauses):
    return "".join(" ".join(map(str, [*clause, 0])) + "\n" for clause in clauses)


def accepts(clauses, proof, variables=None, threads=1):
    formula = np.array([literal for clause in clauses for literal in [*clause, 0]], np.int32)
    variables = variables or int(np.abs(formula).max())

    def verdict(compiled):
        try:
            steps = read_drat(proof.encode(), False, compiled)
            check_refutation(variables, formula, steps, threads=threads, compiled=compiled)
        except ferz.VerificationError:
            return False
        return True

    accepted = verdict(compiled=True)
    assert len(formula) * len(proof) > 200_000 or verdict(compiled=False) == accepted
    return accepted


def dratify_accepts(clauses, proof):
    formula = dratify.parse_dimacs(text(clauses))
    verdict = dratify.check_proof(formula, proof + "\n0\n", apply_deletions=False)
    return verdict.ok


def refutation(clauses, solver="glucose4"):
    with Solver(name=solver, bootstrap_with=clauses, with_proof=True) as instance:
        return None if instance.solve() else instance.get_proof()


def random_clauses(random, variables, count):
    """Three literals each, with some repeats and tautologies."""
    signs = random.choice([-1, 1], size=(count, 3))
    return (random.integers(1, variables + 1, size=(count, 3)) * signs).tolist()


@pytest.mark.parametrize("solver", ["cadical195", "glucose4"])
def test_verdicts_match_dratify_on_true_and_damaged_proofs(solver):
    random, verdicts = np.random.default_rng(1), []
    while len(verdicts) < 400:
        clauses = random_clauses(random, 40, 190)
        if not (steps := refutation(clauses, solver)):
            continue
        assert accepts(clauses, "\n".join(steps))
        lemmas = [step for step in steps if not step.startswith("d") and step != "0"]
        if not lemmas:
            continue
        at = random.integers(len(lemmas))
        flipped = f"-{lemmas[at]}".removeprefix("--")
        shortened = lemmas[at].split(maxsplit=1)[1]
        for formula, proof in [
            (clauses, lemmas),
            (clauses, lemmas[:at] + lemmas[at + 1 :]),
            (clauses, [*lemmas[:at], flipped, *lemmas[at + 1 :]]),
            (clauses, [*lemmas[:at], shortened, *lemmas[at + 1 :]]),
            (clauses, lemmas[:at]),
            (clauses[5:], lemmas),
        ]:
            verdicts.append(accepts(formula, "\n".join(proof), variables=40))
            assert verdicts[-1] == dratify_accepts(formula, "\n".join(proof))
    assert 100 < sum(verdicts) < 300


def test_no_proof_refutes_a_satisfiable_formula():
    random, tried = np.random.default_rng(2), 0
    while tried < 200:
        clauses = random_clauses(random, 12, 60)
        steps = refutation(clauses)
        while steps is not None and refutation(clauses) is not None:
            clauses.pop()
        if steps:
            tried += 1
            assert not accepts(clauses, "\n".join(steps), variables=12)


def test_every_thread_checks_its_share(threads):
    clauses = list(
        ferz.encode(ferz.models.tiling(10, 10, pieces="domino", remove="a1,j10")).clauses
    )
    steps = refutation(clauses)
    assert accepts(clauses, "\n".join(steps), threads=threads)
    # A new variable may be made equal to another, but not then true as well.
    for at in (0, 300, 600, 900):
        defined = [*steps[:at], "999 -998 0", "-999 998 0"]
        assert accepts(clauses, "\n".join([*defined, *steps[at:]]), threads=threads)
        assert not accepts(clauses, "\n".join([*defined, "999 0", *steps[at:]]), threads=threads)


@pytest.fixture(params=[1, 2, 3])
def threads(request, monkeypatch):
    """They share the proof however small it is."""
    monkeypatch.setattr(clausal, "SMALL", 0)
    return request.param


def spread(steps):
    """Deletions that find nothing put each step in a run of its own."""
    return ("\n" + "d 9999 0\n" * (clausal.RUN - 1)).join(steps)


def pigeons_in(holes):
    return [
        [100 * holes + 10 * pigeon + hole for hole in range(holes)] for pigeon in range(holes + 1)
    ]


def pigeonhole(holes):
    rows = pigeons_in(holes)
    apart = [[-a, -b] for column in zip(*rows, strict=True) for a, b in combinations(column, 2)]
    return rows + apart


def extended_resolution(holes):
    """Cook's proof: whoever is in the last hole moves to the last pigeon's, and both go."""
    steps = []
    for size in range(holes, 1, -1):
        old, new = pigeons_in(size), pigeons_in(size - 1)
        for pigeon, hole in product(range(size), range(size - 1)):
            x, stays = new[pigeon][hole], old[pigeon][hole]
            moves, vacant = old[pigeon][-1], old[-1][hole]
            steps += [[x, -stays], [x, -moves, -vacant], [-x, stays, moves], [-x, stays, vacant]]
        for pigeon, other in combinations(range(size), 2):
            for a, b, stays in zip(new[pigeon], new[other], old[pigeon], strict=False):
                steps += [[-a, -b, stays], [-a, -b]]
        steps += new
    return steps


def test_extended_resolution(threads):
    clauses, steps = pigeonhole(6), extended_resolution(6)
    shifted = [[each + np.sign(each) * 1000 * (abs(each) < 600) for each in step] for step in steps]
    for proof in (text(steps), text(shifted)):
        assert dratify_accepts(clauses, proof)
        assert accepts(clauses, proof, threads=threads)
        assert not accepts(clauses[1:], proof, threads=threads)
    assert not accepts(clauses, text(step[::-1] for step in steps), threads=threads)


def test_threads_agree_on_what_is_deleted(threads):
    """`1` is RAT only with the deletions, and `2` follows from it only without them."""
    clauses = [[-1, 2, 3], [-1, 2, -3], [-2, 4], [-2, -4]]
    steps = ["d -1 2 3 0 d -1 2 -3 0", "1 0", "2 0"]
    assert not accepts(clauses, spread(steps), threads=threads)


def satisfiable(clauses):
    with Solver(name="glucose4", bootstrap_with=clauses) as instance:
        return instance.solve()


def test_no_random_steps_refute_a_satisfiable_formula(threads):
    """Each proof grows by the random steps that the checker lets through."""
    random, changed = np.random.default_rng(3), 0
    for _ in range(40):
        clauses = random_clauses(random, 5, 18)
        while not satisfiable(clauses):
            clauses.pop()
        formula = np.array([each for clause in clauses for each in [*clause, 0]], np.int32)
        steps, known = [], list(clauses)
        for _ in range(40):
            if random.random() < 0.4:
                steps.append("d " + text([known[random.integers(len(known))]]))
                continue
            clause = random_clauses(random, 7, 1)[0][: random.integers(1, 4)]
            proof = read_drat(spread([*steps, text([clause])]).encode(), binary=False)
            with pytest.raises(ferz.VerificationError) as refusal:
                check_refutation(5, formula, proof, threads=threads)
            if "without a contradiction" in str(refusal.value):
                changed += satisfiable([*known, *([-each] for each in clause)])
                steps.append(text([clause]))
                known.append(clause)
    assert changed > 100


ALL_FOUR = [[1, 2], [1, -2], [-1, 2], [-1, -2]]


@pytest.mark.parametrize(
    ("clauses", "proof", "accepted"),
    [
        ([[1]], "0", False),
        ([[1]], "", False),
        ([[1]], "d 1 0 -1 0 0", False),
        ([[1], [-1]], "", True),
        ([[1], []], "", True),
        (ALL_FOUR, "", False),
        (ALL_FOUR, "0", False),
        (ALL_FOUR, "1 0", True),
        (ALL_FOUR, "c a comment\r\n1 1 0\r\n0\r\n", True),
        (ALL_FOUR, "d 2 1 0 1 0", True),
        (ALL_FOUR, "d 1 0", False),
        (ALL_FOUR, "1", False),
        (ALL_FOUR, "1 3 0 1 0", True),
        (ALL_FOUR, "1x 0", False),
        (ALL_FOUR, "99999999999999999999 0", False),
        (ALL_FOUR[:3], "1 -1 0 2 0 -2 0", False),
    ],
)
def test_small_cases(clauses, proof, accepted):
    assert accepts(clauses, proof) == accepted


@pytest.mark.parametrize(
    ("clauses", "proof", "rejected"),
    [
        # A blocked clause, whose pivot must come first.
        ([[1, 2], [-2, 3]], "-1 -2 0", None),
        ([[1, 2], [2, 3]], "-2 -1 0", 1),
        # Every resolvent must follow.
        ([[-1, 2], [2, 3], [2, -3]], "1 0", None),
        ([[-1, 2], [2, 3], [2, -3], [-1, 4]], "1 0", 1),
        ([[-1, 1, 2]], "1 0", None),
        # Earlier steps are resolved with, until their last copy is deleted.
        ([[1, 2]], "3 1 0 -3 2 0 3 0", 3),
        ([[1, 2]], "3 1 0 -3 2 0 d 2 -3 0 3 0", None),
        ([[1, 2]], "3 1 0 -3 2 0 -3 2 0 d 2 -3 0 3 0", 5),
        ([[1, 2]], "-3 2 0 4 1 0 d 2 -3 0 3 0", None),
        # So are fixed literals, even if deleted. A clause that they satisfy is no obstacle.
        ([[-1]], "1 2 0", 1),
        ([[-1]], "d -1 0 1 0", 2),
        ([[2], [-2, -1]], "d -2 -1 0 1 0", 2),
        ([[-1, 2], [2]], "d 2 0 1 0", None),
        # The empty clause has no pivot.
        ([[1, 2]], "d 3 0 0", 2),
    ],
)
def test_which_steps_are_rat(clauses, proof, rejected):
    formula = np.array([each for clause in clauses for each in [*clause, 0]], np.int32)
    message = f"step {rejected} " if rejected else "without a contradiction"
    with pytest.raises(ferz.VerificationError, match=message):
        check_refutation(int(np.abs(formula).max()), formula, read_drat(proof.encode(), False))


def test_the_number_of_a_new_variable_costs_no_memory():
    last = 2**31 - 1
    proof = f"{last} -1 0 -{last} 1 0 {last} 0"
    assert accepts(ALL_FOUR, proof)
    tracemalloc.start()
    try:
        assert not accepts(ALL_FOUR[1:], proof)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("formula", "literals", "deletions"),
    [([1, 0, -1], [], []), ([5, 0], [], []), ([1, 0], [1, 0, 0], [False]), ([-(2**31), 0], [], [])],
)
def test_arrays_that_would_mislead_the_kernel_are_refused(formula, literals, deletions):
    proof = Proof(np.array(literals, np.int32), np.array(deletions, bool))
    with pytest.raises(ferz.VerificationError):
        check_refutation(1, np.array(formula, np.int32), proof)

"""A first call compiles only what it uses, and a tiny one nothing."""

import os
import subprocess
import sys
import time
from random import Random

import numpy as np
import pytest

import ferz
from ferz.core.deadline import NEVER
from ferz.formats.drat import read_drat
from ferz.verification import completeness

USED = """
import gc, sys, ferz
from ferz.core.kernels import Kernel
{}
kernels = [each for each in gc.get_objects() if type(each) is Kernel and "compiled" in vars(each)]
print(*(each.compiled.__name__ for each in kernels for _ in each.compiled.signatures))
"""


def kernels_used(call):
    return subprocess.check_output([sys.executable, "-c", USED.format(call)], text=True).split()


def test_eight_queens_are_counted_with_a_proof_and_without_numba(tmp_path):
    code = (
        "import sys, ferz; result = ferz.count(ferz.models.queens(8), backend='sat')\n"
        "print(result.count, result.evidence, 'numba' in sys.modules)"
    )
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=fresh, text=True)
    assert printed.split() == ["92", "proof", "False"]


def test_a_narrow_count_loads_no_kernel_for_wide_states_samples_or_weights():
    used = kernels_used("ferz.count(ferz.models.queens(5), backend='sweep', confirm=False)")
    assert used.count("successors") == 1
    assert not {"gather", "descend", "scale", "_replay", "expand", "search"} & set(used)


def test_a_listing_that_a_counter_overtakes_loads_no_proof_checker():
    used = kernels_used("assert ferz.count(ferz.models.queens(12)).count == 14200  # OEIS A000170")
    assert "search" in used
    assert "_replay" not in used


def test_many_small_proofs_come_to_be_checked_by_compiled_code(monkeypatch):
    compiled, check = [], completeness.check_refutation
    completeness.compile_checker(NEVER)
    monkeypatch.setattr(completeness, "_plain_seconds", 0.0)
    monkeypatch.setattr(
        completeness, "check_refutation", lambda *given: compiled.append(given[-1]) or check(*given)
    )
    for _ in range(8):
        assert ferz.count(ferz.models.queens(8), backend="sat", confirm="require").count == 92
    assert (compiled[0], compiled[-1]) == (False, True)


@pytest.mark.parametrize("binary", [True, False])
def test_both_forms_of_the_proof_reader_agree_on_any_bytes(binary):
    def read(data, compiled):
        try:
            proof = read_drat(data, binary, compiled)
        except ferz.VerificationError as error:
            return str(error)
        return proof.literals.tolist(), np.flatnonzero(proof.deletions).tolist()

    random = Random(0)
    text = [b"d ", b"c", b"-", b"7 ", b"0\n", b"2147483647 ", b"2147483648 "]
    scraps = [b"a", b"d", b"\0", b"\0a", b"\1", b"\5", b"\xff\xff", b"\x0f"] if binary else text
    outcomes = set()
    for _ in range(1000):
        data = b"a" * binary + b"".join(random.choices(scraps, k=random.randrange(6))) + b"\0"
        outcome = read(data, False)
        assert outcome == read(data, True), data
        outcomes.add(type(outcome))
    assert outcomes == {str, tuple}


def test_a_check_in_python_is_charged_to_no_budget(monkeypatch):
    check = completeness.check_refutation
    monkeypatch.setattr(completeness, "_plain_seconds", 0.0)
    monkeypatch.setattr(
        completeness, "check_refutation", lambda *given: time.sleep(1.1) or check(*given)
    )
    assert ferz.count(ferz.models.queens(5), backend="sat").evidence == "proof"


def test_a_compiled_checker_does_not_pass_for_compiled_counters():
    calls = (
        "ferz.verification.completeness.compile_checker(ferz.core.deadline.NEVER)\n"
        "assert not ferz.core.kernels.has_compiled('ferz.solvers')\n"
        "ferz.count(ferz.models.queens(5), backend='backtrack', confirm=False)\n"
        "assert ferz.core.kernels.has_compiled('ferz.solvers')"
    )
    assert "search" in kernels_used(calls)

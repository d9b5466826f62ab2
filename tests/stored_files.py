"""What users have stored. Release 0.1.0 wrote all but `version-2-*`, and none is ever made again.

In a `.thin.zip`, each formula.cnf is replaced by its SHA-256.
"""

import hashlib
import json
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import ferz
from ferz.formats.dimacs import formula_text

STORED = Path(__file__).parent / "verification" / "stored"
# What its writer said of each piece of evidence.
CLAIMS = json.loads((STORED / "claims.json").read_text())


def _formula_digest(variables, formula):
    yield hashlib.sha256(b"".join(formula_text(variables, formula))).hexdigest().encode()


def claim_of(name):
    by_digest = patch("ferz.verification.replay_proof.formula_text", _formula_digest)
    with by_digest if name.endswith(".thin.zip") else nullcontext():
        verified = ferz.verify(STORED / name)
    # The writers of these files called a solution with its empty refutation a proof.
    return f"{'proof' if verified.solution else verified.evidence}: {verified.claim}"

"""The checks that every answer passes through. Nothing here imports an engine."""

# The module that checks clausal proofs. It needs numba, so it is loaded by name, and late.
CHECKER = "ferz.verification.completeness"

"""The checks that every answer passes through. Nothing here imports an engine."""

# The modules that check clausal proofs and recount. They need numba, so they are loaded by name.
CHECKER = "ferz.verification.completeness"
RECOUNT = "ferz.verification.recount"

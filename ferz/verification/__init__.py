"""The checks that every answer passes through. Nothing here imports an engine."""

# It is loaded by name, which compiles its kernels.
RECOUNT = "ferz.verification.recount"

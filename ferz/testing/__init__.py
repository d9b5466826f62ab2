"""The battery that every encoding must pass, ours and yours, and one for constraints."""

from ferz.testing.battery import check_encoding
from ferz.testing.constraints import check_constraint

__all__ = ["check_constraint", "check_encoding"]

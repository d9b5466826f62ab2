"""From a statement to the normal form."""

from ferz.lowering.occupancy import by_occupancy
from ferz.lowering.passes import expand, lower, lower_into

__all__ = ["by_occupancy", "expand", "lower", "lower_into"]

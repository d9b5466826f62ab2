"""From the normal form to CNF. Importing the package registers the built-in encodings."""

from ferz.encodings import at_most_one, cardinality, circuit, decision_diagram, integers, linear
from ferz.encodings.registry import BUILT_IN, FAMILIES, encoding

BUILT_IN.update(each for family in FAMILIES.values() for each in family.values())

__all__ = [
    "at_most_one",
    "cardinality",
    "circuit",
    "decision_diagram",
    "encoding",
    "integers",
    "linear",
]

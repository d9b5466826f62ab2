"""The named encodings of each family of constraints.

An encoding is a function that writes one constraint. Its clauses may be copied for every constraint
of the same shape, so it must not depend on anything but its arguments. docs/your-encodings.md gives
those of each family. Its keyword-only arguments are parameters: `commander(group=4)` sets one.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from functools import lru_cache, partial
from inspect import Parameter
from typing import Any

from ferz.core.errors import InputError, unknown_name
from ferz.core.limits import whole_number
from ferz.encodings.parameters import checked, is_literal, parameters_of, parsed, spelled
from ferz.encodings.sink import written_by

Write = Callable[..., Any]


class Propagation(StrEnum):
    """What unit propagation is sure to find, once some of the constraint's literals are set."""

    # Every literal that the constraint then forces: arc consistency.
    FULL = "full"
    # A conflict, whenever the constraint can no longer be met.
    CONFLICTS = "conflicts"
    # All that `FULL` finds, once just one variable is not fixed: forward checking.
    FORWARD = "forward"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class Encoding:
    family: str
    name: str
    write: Write
    source: str = ""
    propagation: Propagation = Propagation.NONE
    # Linear only: integers come as their bits, unless an integer encoding is named.
    reads_bits: bool = False
    # Linear only: like `write`, for terms that are bits and add up to exactly the bound.
    write_equation: Write | None = None
    # Circuit only: the formula is incomplete until the search has added cuts.
    lazy: bool = False
    # Linear only: the greatest step from one value of a term to the next that it takes.
    max_weight: int | None = None
    # Linear only: literals of which at most one is true come as one term, a `Group`.
    groups: bool = False
    # Integer only: the most values that a variable may have.
    max_values: int = 1_000_000
    parameters: Mapping[str, Parameter] = field(default_factory=dict, repr=False, compare=False)
    # If this has parameters set: the encoding that was registered.
    origin: "Encoding | None" = field(default=None, repr=False)


FAMILIES: dict[str, dict[str, Encoding]] = {
    name: {}
    for name in (
        "amo",
        "cardinality",
        "linear",
        "integer",
        "all_different",
        "table",
        "cumulative",
        "circuit",
    )
}


# Filled once the package has registered its own.
BUILT_IN: set[Encoding] = set()


def _family(name: str) -> dict[str, Encoding]:
    if name not in FAMILIES:
        raise unknown_name("encoding family", name, FAMILIES)
    return FAMILIES[name]


def encoding(
    family: str,
    name: str,
    *,
    source: str = "",
    propagation: str = Propagation.NONE,
    max_weight: int | None = None,
    **traits: Any,
) -> Callable[[Write], Encoding]:
    """Register the decorated function as an encoding, in place of any of yours with that name.

    docs/your-encodings.md gives the arguments of each family's functions. `source` cites a paper.
    `propagation` claims what unit propagation finds: `"full"`, `"conflicts"`, `"forward"` or
    `"none"`. A linear encoding that grows with its weights, such as a unary counter, can state
    `max_weight`. A sum with a greater weight is then refused, and `check_encoding` tries none.

    >>> @ferz.encoding("amo", "each-pair", propagation="full")
    ... def each_pair(sink, literals):
    ...     one, other = np.triu_indices(len(literals), 1)
    ...     sink.add(-literals[one], -literals[other])
    ...
    >>> ferz.count(ferz.models.queens(5), encodings={"amo": "each-pair"}).count
    10
    """
    # Programs written for 0.1.0 may have taken the name of a linear encoding that it lacked.
    free = family == "linear" and name not in ("generalized-totalizer", "adder", "bdd")
    if name in _family(family) and FAMILIES[family][name] in BUILT_IN and not free:
        raise InputError(f"the {family} encoding {name!r} exists already; choose another name")
    for trait in traits.keys() - (known := [each.name for each in fields(Encoding)[3:-2]]):
        raise unknown_name("keyword", trait, known)
    if propagation not in list(Propagation):
        raise unknown_name("propagation strength", propagation, Propagation)
    if max_weight is not None:
        if family != "linear":
            raise InputError(f"max_weight is for linear encodings; {family} has no weights")
        traits["max_weight"] = whole_number(max_weight, "max_weight", 1)
    if "max_values" in traits:
        traits["max_values"] = whole_number(traits["max_values"], "max_values", 2)
    traits |= {"source": source, "propagation": Propagation(propagation)}
    if traits.get("write_equation"):
        traits["write_equation"] = _watched(family, name, traits["write_equation"])
    return lambda write: registered(
        Encoding(
            family, name, _watched(family, name, write), parameters=parameters_of(write), **traits
        )
    )


def author_of(family: str, name: str) -> str:
    return f"the {family} encoding {name!r}"


def _watched(family: str, name: str, write: Write) -> Write:
    """A user's literals are checked. A cumulative encoding has none: it writes to a model."""
    is_users = BUILT_IN and family != "cumulative"
    return partial(written_by, author_of(family, name), write) if is_users else write


def registered(new: Encoding) -> Encoding:
    FAMILIES[new.family][new.name] = new
    return new


def named(family: str, text: str) -> Encoding:
    """The encoding that a text such as `commander` or `commander(group=4)` stands for."""
    known = _family(family)
    if isinstance(text, str) and text in known:
        return _with_parameters(known[text], "()")
    name = text.partition("(")[0].strip() if isinstance(text, str) else None
    if name not in known:
        raise unknown_name(f"{family} encoding", name or text, known)
    return _with_parameters(known[name], text if "(" in text else "()")


@lru_cache(1024)
def _with_parameters(origin: Encoding, text: str) -> Encoding:
    """Kept, since templates and views know an encoding by its function."""
    values = checked(origin.name, origin.parameters, given := parsed(text))
    if not values:
        return origin
    # What a value is converted to, such as a member of an enum, may have no literal.
    literals = given | {key: each for key, each in values.items() if is_literal(each)}
    if (name := spelled(origin.name, literals)) != text:
        return _with_parameters(origin, name)
    equation = origin.write_equation and partial(origin.write_equation, **values)
    write = partial(origin.write, **values)
    return replace(origin, name=name, write=write, write_equation=equation, origin=origin)


def resolve(names: Mapping[str, str]) -> dict[str, Encoding]:
    if not isinstance(names, Mapping):
        raise InputError(f"encodings must be a dict such as {{'amo': 'pairwise'}}, not {names!r}")
    return {family: named(family, text) for family, text in names.items()}


def users_encodings(names: Iterable[Mapping[str, str]]) -> list[Encoding]:
    """Those among the named encodings that a worker does not have, as they were registered."""
    found = (each.origin or each for own in names for each in resolve(own).values())
    return [each for each in dict.fromkeys(found) if each not in BUILT_IN]


def adopt(encodings: Iterable[Encoding]) -> None:
    for encoding in encodings:
        registered(encoding)

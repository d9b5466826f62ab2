"""The user's own parameters for CP-SAT, less those under which its answer would be wrong."""

from collections.abc import Mapping
from fnmatch import fnmatch
from typing import Any

from ortools.sat.python import cp_model_helper as native

from ferz.core.errors import InputError, unknown_name

# Why each is refused, by patterns of their names.
REFUSED = {
    "it makes CP-SAT call a solution optimal that is not": ("*_gap_limit",),
    "it makes CP-SAT pass over solutions": (
        "fix_variables_to_their_hinted_value",
        "keep_all_feasible_solutions_in_presolve",
        "use_optional_variables",
        "use_exact_lp_reason",
        "debug_*",
    ),
    "it makes CP-SAT give values that are no solution": (
        "instantiate_all_variables",
        "disable_constraint_expansion",
    ),
    "the call decides that": ("enumerate_all_solutions", "fill_additional_solutions_in_response"),
    "it is experimental, and needs a solver that OR-Tools may lack": ("optimize_with_max_hs",),
    "CP-SAT's proofs are for pure SAT, and asking for one can end the process": ("*rat_proof",),
    "CP-SAT's handler would swallow Ctrl-C": ("catch_sigint_signal",),
}
# A listing loses and repeats solutions unless these are as ferz sets them.
FIXED_IN_LISTINGS = {"num_*workers": 1, "interleave_search": False, "*subsolvers": []}


def check(given: Mapping[str, Any], listing: bool, guards: Mapping[str, int]) -> None:
    """`guards` are those that keep CP-SAT right on this model."""
    for name, value in given.items():
        for why, patterns in REFUSED.items():
            if any(fnmatch(name, each) for each in patterns):
                raise InputError(f"the parameter {name} is refused: {why}")
        if listing and any(
            fnmatch(name, key) and value != own for key, own in FIXED_IN_LISTINGS.items()
        ):
            raise InputError(
                f"the parameter {name} is refused: a listing on several of CP-SAT's workers loses "
                "solutions. Use workers="
            )
        if guards.get(name, value) != value:
            raise InputError(
                f"the parameter {name} is refused: on a model like this one, "
                "it makes CP-SAT give wrong answers"
            )
    apply(given, native.SatParameters())


def apply(given: Mapping[str, Any], parameters: Any) -> None:
    """A list replaces a repeated field, and an enum may be given by its name."""
    known = [
        each
        for each in dir(parameters)
        if each[0].islower() and not callable(getattr(parameters, each))
    ]
    for name, value in given.items():
        if name not in known:
            raise InputError(str(unknown_name("parameter", name, known)).partition(";")[0])
        old = getattr(parameters, name)
        try:
            if hasattr(old, "extend") and not isinstance(value, str):
                old.clear()
                old.extend(value)
            elif members := getattr(type(old), "__members__", None):
                setattr(parameters, name, members[getattr(value, "name", value)])
            else:
                setattr(parameters, name, value)
        except (TypeError, KeyError, AttributeError):
            raise InputError(f"the parameter {name} cannot be {value!r}") from None

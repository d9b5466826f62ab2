"""Reads saved evidence: a zip file that holds a claim and all that is needed to check it.

docs/formats.md describes the members.
"""

import hashlib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import IO, Annotated, Any, Literal

import msgspec
import numpy as np

from ferz.core.errors import expect
from ferz.core.notation import in_decimal
from ferz.core.ragged import Ints
from ferz.core.recipe import read_recipe
from ferz.core.statement import Statement
from ferz.formats.model_json import Number, read_model, write_model
from ferz.verification.members import Members

VERSION = 2
# A count takes time in the square of its digits to read.
MAX_DIGITS = 1_000_000
# Classes rest on counts, and those on the counts of their parts.
MAX_NESTING = 2


class Header(msgspec.Struct):
    format: Literal["ferz-evidence"]
    version: int


class Origin(msgspec.Struct, forbid_unknown_fields=True):
    """The call that builds a puzzle."""

    name: str
    arguments: dict[str, Any]


class SavedClaim(Header, forbid_unknown_fields=True, omit_defaults=True):
    claim: Literal["infeasible", "count", "optimal"]
    # The count or the optimum, in decimal.
    value: Annotated[str, msgspec.Meta(pattern=r"^-?[0-9]+\Z", max_length=MAX_DIGITS)] | None
    up_to_symmetry: bool
    puzzle: Origin | None
    # With no parts, the evidence is one other member, and the counts that it rests on.
    parts: int
    # Version 1 has the second of these in place of the first.
    recipe: dict[str, Any] | None = None
    reference_encodings: Literal[1] | None = None
    counts: int = 0


class SavedRank(msgspec.Struct, forbid_unknown_fields=True):
    sums: list[Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]+\Z")]]


class SavedReduction(msgspec.Struct, forbid_unknown_fields=True):
    parts: Ints | None


class SavedWeights(msgspec.Struct, forbid_unknown_fields=True):
    modulus: Number
    # Each is a rule, an atom, a part and the weight.
    weights: list[tuple[str, Number, Number, Number]]
    # For an optimum, which only earlier releases saved so, a solution that reaches it.
    best: list[Number] | None = None


class SavedReasons(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    cube: list[tuple[Number, Number, bool]]
    cuts: list[tuple[Number, list[Number]]]
    solutions: list[list[Number]]
    # See `Refutation`.
    rounds: Number | None = None


def name_for(statement: Statement, over: Ints) -> str:
    """The member that holds the evidence for a count of another model."""
    asked = write_model(replace(statement.unspelled(), notes=()), over, [])
    return f"counts/{hashlib.sha256(asked).hexdigest()}.zip"


class Archive(Members):
    """A claim and its model, still unchecked."""

    def __init__(self, file: zipfile.ZipFile, nesting: int = 0) -> None:
        expect(nesting <= MAX_NESTING, "the evidence is nested too deeply")
        super().__init__(file)
        self._nesting = nesting
        version = self.decoded("claim.json", Header).version
        expect(1 <= version <= VERSION, f"evidence of version {version} needs a later ferz")
        self.claim = claim = self.decoded("claim.json", SavedClaim)
        expect((claim.recipe is None) == (version == 1), "a claim has a recipe from version 2 on")
        self.recipe = read_recipe(claim.recipe or {})
        self.check_number(2 + (3 * claim.parts or 1 + claim.counts))
        self.statement, over, self.symmetries = read_model(self.read("model.json"))
        self.over = np.arange(self.statement.declared) if over is None else over

    @property
    def value(self) -> int | None:
        """As it is claimed."""
        return None if self.claim.value is None else int(Decimal(self.claim.value))

    @contextmanager
    def inner(self, stream: IO[bytes]) -> Iterator["Archive"]:
        with zipfile.ZipFile(stream) as file:
            yield Archive(file, self._nesting + 1)

    def check_claim(self, kind: str, value: int | None) -> None:
        """Raise unless the claim is what a checker has established."""
        shown = None if value is None else in_decimal(value)
        expect(
            (kind, shown) == (self.claim.claim, self.claim.value),
            f"the evidence does not support its claim, but shows: {kind} {shown or ''}",
        )

    def check_count(self, count: int) -> None:
        self.check_claim("count" if count else "infeasible", count or None)

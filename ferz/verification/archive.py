"""Reads saved evidence: a zip file that holds a claim and all that is needed to check it.

docs/formats.md describes the members. Nothing in the file is trusted, and none of it is code.
"""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from posixpath import basename
from typing import IO, Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np

from ferz.core.errors import InputError, VerificationError, expect
from ferz.core.limits import MAX_FILE_BYTES
from ferz.core.notation import in_decimal
from ferz.core.ragged import Ints, ints
from ferz.core.recipe import read_recipe
from ferz.core.statement import Statement
from ferz.formats.files import PathLike
from ferz.formats.model_json import Number, read_model, write_model

T = TypeVar("T")
VERSION = 2
Int64 = Annotated[int, msgspec.Meta(gt=-(2**62), lt=2**62)]
# A count takes time in the square of its digits to read.
MAX_DIGITS = 1_000_000
# Classes rest on counts, and those on the counts of their parts.
MAX_NESTING = 2
MAX_UNPACKED_BYTES = 64 * MAX_FILE_BYTES
# What zipping by hand adds: folders' entries, whose base name is empty, and file managers' notes.
LITTER = re.compile(r"|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)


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
    asked = write_model(replace(statement, notes=()), over, [])
    return f"counts/{hashlib.sha256(asked).hexdigest()}.zip"


def _as_array(kind: type, numbers: object) -> Ints:
    return ints(msgspec.convert(numbers, list[Int64]))


class Archive:
    """A claim and its model, still unchecked. The file may have been zipped again in a folder."""

    def __init__(self, file: zipfile.ZipFile, nesting: int = 0) -> None:
        expect(nesting <= MAX_NESTING, "the evidence is nested too deeply")
        named = [(each.filename.replace("\\", "/"), each) for each in file.infolist()]
        named = [(name, each) for name, each in named if not LITTER.fullmatch(basename(name))]
        sizes = [each.file_size for _, each in named]
        small = max(sizes, default=0) <= MAX_FILE_BYTES and sum(sizes) <= MAX_UNPACKED_BYTES
        expect(small, "the evidence unpacks to more than the limit")
        claims = [name for name, _ in named if basename(name) == "claim.json"]
        expect(claims, "the evidence lacks claim.json")
        expect(len(claims) == 1, f"the file holds {len(claims)} claims; zip each on its own")
        methods = {each.compress_type for _, each in named}
        plain = methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
        expect(plain, "a member is neither stored nor deflated")
        self._file, self._named, self._nesting = file, dict(named), nesting
        self._folder = claims[0].removesuffix("claim.json")

        version = self.decoded("claim.json", Header).version
        expect(1 <= version <= VERSION, f"evidence of version {version} needs a later ferz")
        self.claim = claim = self.decoded("claim.json", SavedClaim)
        expect((claim.recipe is None) == (version == 1), "a claim has a recipe from version 2 on")
        self.recipe = read_recipe(claim.recipe or {})
        # Repeated names and strays are counted too, so that their number gives them away.
        found, needed = len(named), 2 + (3 * claim.parts or 1 + claim.counts)
        expect(found == needed, f"the evidence has {found} members, where its claim needs {needed}")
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

    def has(self, name: str) -> bool:
        return self._folder + name in self._named

    def read(self, name: str) -> bytes:
        expect(self.has(name), f"the evidence lacks {name}")
        entry = self._named[self._folder + name]
        with self._file.open(entry) as member:
            return member.read(entry.file_size + 1)

    def decoded(self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.read(name), type=kind, dec_hook=_as_array)
        except msgspec.DecodeError as error:
            raise VerificationError(f"{name} is malformed: {error}") from None

    def check_claim(self, kind: str, value: int | None) -> None:
        """Raise unless the claim is what a checker has established."""
        shown = None if value is None else in_decimal(value)
        expect(
            (kind, shown) == (self.claim.claim, self.claim.value),
            f"the evidence does not support its claim, but shows: {kind} {shown or ''}",
        )

    def check_count(self, count: int) -> None:
        self.check_claim("count" if count else "infeasible", count or None)


@contextmanager
def reading_evidence(path: PathLike) -> Iterator[Archive]:
    """Once the file is open, whatever is wrong with it raises `VerificationError`."""
    try:
        stream = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        with stream, zipfile.ZipFile(stream) as file:
            yield Archive(file)
    except DAMAGE as error:
        raise VerificationError(f"{path} is damaged, or is no zip file: {error}") from None
    except InputError as error:
        raise VerificationError(f"{path}: {error}") from None

"""The state of a count, saved so that it can go on after the process is killed."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import msgspec

from ferz.core.cubes import Decision
from ferz.core.errors import InputError
from ferz.core.ragged import Ints, ints
from ferz.formats.files import PathLike, read_text, replacing
from ferz.formats.model_json import Number, write_model
from ferz.formats.version_1 import first_statement
from ferz.language.model import Model
from ferz.search.confirmation import Confirmation
from ferz.search.work import Part
from ferz.verification.evidence import Evidence
from ferz.verification.ledger import Question

VERSION = 1


@dataclass(slots=True, eq=False)
class Frontier:
    """What has been counted, and the cubes that hold all the rest."""

    parts: list[Part]
    tally: Counter[int] = field(default_factory=Counter)
    # One solution, if any has been counted.
    sample: Ints | None = None
    # The weakest among the finished cubes.
    confirmation: Confirmation | None = None


class _Part(msgspec.Struct, forbid_unknown_fields=True):
    cube: list[tuple[Number, Number, bool]]
    known: list[list[Number]]
    share: float


class _State(msgspec.Struct, forbid_unknown_fields=True):
    question: str
    tally: dict[int, int]
    sample: list[list[Number]]
    evidence: Evidence | None
    confirmed_by: str | None
    pieces: list[_Part]


class _File(msgspec.Struct):
    format: Literal["ferz-checkpoint"]
    version: int
    digest: str
    state: msgspec.Raw


class Checkpoint:
    def __init__(self, path: PathLike, model: Model, question: Question) -> None:
        self._path, self._width = path, question.statement.declared
        # Labels, names and the default recipe may change without changing the question.
        generators = question.group.generators if question.group else []
        symmetries = [replace(each, name="") for each in generators]
        asked = write_model(replace(first_statement(model), notes=()), question.over, symmetries)
        self._question = hashlib.sha256(asked + b"%d" % question.classes).hexdigest()

    def read(self, patience: float | None) -> Frontier | None:
        path = self._path
        if not Path(path).exists() or not Path(path).stat().st_size:
            return None
        try:
            file = msgspec.json.decode(read_text(path), type=_File)
            if file.version != VERSION:
                raise InputError(f"{path} is of version {file.version}, and needs a later ferz")
            if hashlib.sha256(file.state).hexdigest() != file.digest:
                raise InputError(f"the checkpoint {path} is damaged; delete it to start again")
            state = msgspec.json.decode(file.state, type=_State)
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is not a ferz checkpoint: {error}") from None
        if state.question != self._question:
            raise InputError(
                f"{path} is the checkpoint of another model or question; name a new file"
            )
        parts = []
        for each in state.pieces:
            cube = tuple(Decision(*decision) for decision in each.cube)
            parts.append(Part(cube, self._matrix(each.known), (), patience, share=each.share))
        confirmation = Confirmation(state.evidence, state.confirmed_by) if state.evidence else None
        sample = self._matrix(state.sample) if state.sample else None
        return Frontier(parts, Counter(state.tally), sample, confirmation)

    def _matrix(self, rows: list[list[int]]) -> Ints:
        return ints(rows).reshape(len(rows), self._width)

    def write(self, frontier: Frontier) -> None:
        confirmation = frontier.confirmation
        state = _State(
            self._question,
            dict(frontier.tally),
            [] if frontier.sample is None else frontier.sample.tolist(),
            confirmation.evidence if confirmation else None,
            confirmation.route if confirmation else None,
            [_Part(list(each.cube), each.known.tolist(), each.share) for each in frontier.parts],
        )
        encoded = msgspec.json.encode(state)
        file = _File(
            "ferz-checkpoint", VERSION, hashlib.sha256(encoded).hexdigest(), msgspec.Raw(encoded)
        )
        with replacing(self._path) as stream:
            stream.write(msgspec.json.encode(file))

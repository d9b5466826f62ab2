"""Writes saved evidence, which `archive` reads."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import chain

import msgspec
import numpy as np

from ferz.core.claim import Refutation
from ferz.core.derivation import Derivation
from ferz.core.errors import InputError
from ferz.core.limits import MAX_FILE_BYTES, check_size
from ferz.core.linear_relaxation import RULES, Weights
from ferz.core.recipe import DEFAULT
from ferz.formats.dimacs import formula_text, steps_text
from ferz.formats.files import PathLike, replacing
from ferz.formats.model_json import write_model
from ferz.verification.archive import VERSION, Origin, SavedClaim, SavedReasons, SavedWeights
from ferz.verification.evidence import Grounds
from ferz.verification.ledger import Question


class EvidenceWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._parts = archive, 0
        self.finished = False

    def _write(self, name: str, pieces: Iterable[bytes]) -> None:
        size = 0
        with self._archive.open(name, "w") as member:
            for piece in pieces:
                size += member.write(piece)
                check_size(size, MAX_FILE_BYTES, f"bytes for {name}")

    def add(self, part: Refutation) -> None:
        folder, self._parts = f"parts/{self._parts}", self._parts + 1
        cuts = [(cut.circuit, list(cut.nodes)) for cut in part.cuts]
        reasons = SavedReasons(list(part.cube), cuts, part.solutions.tolist(), part.rounds)
        self._write(f"{folder}/reasons.json", [msgspec.json.encode(reasons)])
        self._write(f"{folder}/formula.cnf", formula_text(part.variables, part.formula))
        self._write(f"{folder}/proof.drat", chain(steps_text(part.proof), [b"0\n"]))

    def finish(
        self, question: Question, puzzle: Origin | None, value: int | None, grounds: Grounds | None
    ) -> None:
        """`value` is the count or the optimum, or None if there is no solution.

        `grounds` are those of the whole claim, unless its parts have been added.
        """
        statement, weights = question.statement, grounds if isinstance(grounds, Weights) else None
        if isinstance(grounds, Refutation):
            self.add(grounds)
        elif isinstance(grounds, Derivation):
            self._write(
                "derivation.json", [msgspec.json.encode(grounds, enc_hook=np.ndarray.tolist)]
            )
        symmetries = question.group.generators if question.group and self._parts else []
        self._write("model.json", [write_model(statement, question.over, symmetries)])
        if weights:
            named = zip(weights.names.tolist(), weights.weights.tolist(), strict=True)
            listed = [(RULES[rule], atom, part, weight) for (rule, atom, part), weight in named]
            saved = SavedWeights(weights.modulus, listed)
            self._write("weights.json", [msgspec.json.encode(saved)])
        claim = SavedClaim(
            "ferz-evidence",
            VERSION,
            "infeasible" if value is None else "optimal" if statement.objective else "count",
            None if value is None else str(value),
            question.classes,
            puzzle,
            self._parts,
            asdict(DEFAULT),
        )
        self._write("claim.json", [msgspec.json.format(msgspec.json.encode(claim))])
        self.finished = True


class _Unfinished(Exception):
    pass


@contextmanager
def writing_evidence(path: PathLike) -> Iterator[EvidenceWriter]:
    """The file appears only if `finish` is called."""
    if not str(path).lower().endswith(".zip"):
        raise InputError(f"evidence is a zip file, so its name must end in .zip, unlike {path}")
    with (
        suppress(_Unfinished),
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        yield (writer := EvidenceWriter(archive))
        if not writer.finished:
            raise _Unfinished

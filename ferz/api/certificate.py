"""The grounds for "none exists" or "none is better": to read, draw, save and check again."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from ferz.api.document import Document
from ferz.api.scope import Scope
from ferz.api.solution import Solution
from ferz.api.theorem import Theorem, verified_theorem
from ferz.boards.picture import Picture
from ferz.core.claim import Refutation
from ferz.core.derivation import Derivation
from ferz.core.errors import InputError
from ferz.core.linear_relaxation import Weights
from ferz.core.notation import in_decimal, listed
from ferz.core.parity import Rank
from ferz.core.ragged import ints
from ferz.core.recipe import DEFAULT, Recipe
from ferz.core.statement import Statement
from ferz.core.symmetry import Group
from ferz.formats.files import PathLike, suffix_of
from ferz.formats.model_json import write_model
from ferz.language.model import Model
from ferz.models import PUZZLES, Puzzle
from ferz.models.laying import drawn_pieces
from ferz.render import documents
from ferz.render.files import save_pictures, svg_of
from ferz.render.prose.argument import Argument
from ferz.render.prose.grammar import counted
from ferz.search.memory import memory_budget
from ferz.search.options import Options
from ferz.search.simplest import simplest
from ferz.verification.archive import Archive, Origin, SavedReasons
from ferz.verification.evidence import Evidence, Grounds
from ferz.verification.ledger import Question, checked
from ferz.verification.members import Members, opened
from ferz.verification.replay_certificate import replay_certificate
from ferz.verification.replay_count import replay_rank, replay_recount, replay_reduction
from ferz.verification.replay_proof import group_of, replay_proof
from ferz.verification.saved import writing_evidence
from ferz.verification.theorem.saved import MEMBER as THEOREM


@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Document):
    """The checked grounds of an `infeasible` or `optimal` result. Printing it gives the argument.

    >>> puzzle = ferz.models.tiling(4, pieces="domino", remove="a1,d4")
    >>> certificate = ferz.prove(puzzle).certificate
    >>> certificate.claim
    'tiling of 4x4 less a1, d4 by domino: no solution exists'
    >>> len(certificate.argument.pictures)
    1
    >>> certificate.markdown.splitlines()[0]
    '# tiling of 4x4 less a1, d4 by domino: no solution exists'
    >>> "tikzpicture" in certificate.latex
    True
    """

    question: Question
    origin: Origin | None
    grounds: Grounds
    # The optimum, or None if there is no solution.
    value: int | None
    _puzzle: Puzzle | None

    def __post_init__(self) -> None:
        if self._puzzle is not None and isinstance(self.grounds, Weights | Derivation):
            self._puzzle.check_model()

    @cached_property
    def _simplest(self) -> Grounds:
        """Looked for only once there is a reader."""
        return simplest(self.question.statement, self.grounds)

    @cached_property
    def argument(self) -> Argument:
        """The simplest argument that was found, with its `pictures`. See docs/arguments.md."""
        return _argument_for(self.question.statement, self._simplest, self._puzzle)

    @property
    def claim(self) -> str:
        """What it shows, in a line."""
        statement, puzzle = self.question.statement, self._puzzle
        added = listed(puzzle.additions()) if puzzle else ""
        subject = _subject(statement, puzzle) + f", with {added}" * bool(added)
        return f"{subject}: {_verdict(statement, self.value)}"

    def _told(self) -> tuple[str, Argument]:
        return self.claim, self.argument

    def __str__(self) -> str:
        return str(self.argument)

    def __repr__(self) -> str:
        kinds = {
            Weights: "weights",
            Derivation: "derivation",
            Refutation: "clausal proof",
            Rank: "parity",
        }
        return f"<Certificate: {kinds[type(self.grounds)]}>"

    def save(self, path: PathLike) -> None:
        """Write a .zip file that `ferz.verify` checks, or the argument as .md or .tex.

        >>> ferz.prove(ferz.models.tiling(3, pieces="domino")).certificate.save("odd.zip")
        >>> print(ferz.verify("odd.zip"))
        tiling of 3x3 by domino: no solution exists
        """
        if suffix_of(path) != ".zip":
            documents.save_document(*self._told(), path)
            return
        with writing_evidence(path) as writer:
            writer.finish(self.question, self.origin, self.value, self._simplest)

    def save_picture(self, path: PathLike) -> None:
        """Draw the argument's pictures as SVG, PNG, PDF or TikZ, by the file's suffix.

        >>> from pathlib import Path
        >>> puzzle = ferz.models.tiling(4, pieces="domino", remove="a1,d4")
        >>> ferz.prove(puzzle).certificate.save_picture("colouring.tex")
        >>> "tikzpicture" in Path("colouring.tex").read_text()
        True
        """
        if not self.argument.pictures:
            raise InputError("this argument has no picture")
        save_pictures(self.argument.pictures, path)

    def _repr_svg_(self) -> str | None:
        return svg_of(self.argument.pictures) if self.argument.pictures else None


def _argument_for(
    statement: Statement, grounds: Grounds, puzzle: Puzzle | None, recipe: Recipe = DEFAULT
) -> Argument:
    from ferz.render.prose.telling import argument_for

    return argument_for(statement, grounds, puzzle, recipe)


def _subject(statement: Statement, puzzle: Puzzle | None) -> str:
    sizes = counted(statement.declared, "variable"), counted(len(statement.roots), "constraint")
    return puzzle.title if puzzle else f"a model of {' and '.join(sizes)}"


def _verdict(statement: Statement, optimum: int | None) -> str:
    if optimum is None or not statement.objective:
        return "no solution exists"
    return f"the {'maximum' if statement.objective.maximize else 'minimum'} is {optimum}"


@dataclass(frozen=True, slots=True)
class Verified:
    """A saved claim that has passed every check."""

    # "infeasible", "satisfiable" or "optimal"; for a theorem, "complete" or "incomplete".
    status: str
    evidence: Evidence
    claim: str
    count: int | None = None
    objective: int | None = None
    up_to_symmetry: bool = False
    # The puzzle's title, only if building it again gives exactly the saved model.
    puzzle: str | None = None
    argument: Argument | None = None
    # The puzzle's board and drawn pieces, where its title does not tell them.
    setting: list[Picture] = field(default_factory=list)
    theorem: Theorem | None = None
    # If the claim is that one exists.
    solution: Solution | None = None
    # The constraints that the saved model has besides its puzzle's, each after its label.
    additions: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return self.claim


def verify(path: PathLike) -> Verified:
    """Check saved evidence without running a solver. Raises `VerificationError` unless it holds.

    The answer prints as its `claim`. It has a `status` and `evidence`, and where they apply a
    `count`, an `objective`, a `solution`, an `argument` or a `theorem`. Of a puzzle with side
    constraints, `additions` lists those.

    >>> result = ferz.count(ferz.models.queens(5), save="queens.zip")
    >>> print(ferz.verify("queens.zip"))
    5 queens: exactly 10 solutions
    """
    with opened(path) as file:
        if (members := Members(file)).has(THEOREM):
            theorem = verified_theorem(members)
            claim, setting = theorem.statement, drawn_pieces(theorem.pieces)
            return Verified(
                theorem.status, theorem.evidence, claim, setting=setting, theorem=theorem
            )
        archive = Archive(file)
        statement, saved, (evidence, grounds) = archive.statement, archive.claim, _replay(archive)
        group = group_of(archive) if saved.up_to_symmetry and archive.symmetries else None
        puzzle = _rebuilt(archive)
        exists = saved.claim == "count" and statement.declared and not len(archive.over)
        solution = _witness(archive, puzzle) if exists else None
    kind, value = saved.claim, archive.value or 0
    claim = (
        _count_text(archive, group, value)
        if kind == "count"
        else _verdict(statement, archive.value)
    )
    if puzzle and isinstance(grounds, Weights | Derivation):
        puzzle.check_model()
    # A label is anybody's word, so the claim gives only the number of additions.
    added = range(puzzle.own_constraints, len(statement.roots)) if puzzle else ()
    declared = statement.declarations[len(puzzle.declarations) :] if puzzle else ()
    extra = {"more variable": sum(each.size for each in declared), "more constraint": len(added)}
    more = " and ".join(counted(number, noun) for noun, number in extra.items() if number)
    return Verified(
        status="satisfiable" if kind == "count" else kind,
        evidence=Evidence.WITNESS if solution else evidence,
        count=None if kind == "optimal" or exists else value,
        objective=value if kind == "optimal" else None,
        up_to_symmetry=saved.up_to_symmetry,
        puzzle=puzzle.title if puzzle and not added else None,
        claim=f"{_subject(statement, puzzle)}{f', with {more}' * bool(more)}: {claim}",
        setting=puzzle.setting() if puzzle else [],
        argument=_argument_for(statement, grounds, puzzle, archive.recipe) if grounds else None,
        solution=solution,
        additions=[*map(statement.describe, added)],
    )


def _witness(archive: Archive, puzzle: Puzzle | None) -> Solution | None:
    """The first solution in the file, once it has passed the model and the puzzle's rules."""
    for part in range(archive.claim.parts):
        for values in archive.decoded(f"parts/{part}/reasons.json", SavedReasons).solutions:
            scope = Scope.of(_with_every_variable(archive.statement, puzzle), False, None)
            question = Question(archive.statement, archive.over, scope.rules)
            return Solution(scope.view, checked(question, ints([values]))[0])
    return None


def _with_every_variable(statement: Statement, puzzle: Puzzle | None) -> Model:
    if puzzle is None:
        return Model.of(statement)
    whole = puzzle.copy()
    for each in statement.declarations[len(puzzle.declarations) :]:
        if each.boolean:
            whole.bool_var(each.name, each.shape)
        else:
            whole.int_var(each.name, each.lo, each.hi, each.shape)
    return whole


def _replay(archive: Archive) -> tuple[Evidence, Grounds | None]:
    """The label, and the grounds if they make an argument."""
    if archive.claim.parts:
        replay_proof(archive, Options().cores)
        return Evidence.PROOF, None
    if archive.has("recount.json"):
        replay_recount(archive, Options().cores, memory_budget(None))
        return Evidence.RECOUNT, None
    if archive.has("reduction.json"):
        return replay_reduction(archive, lambda inner: _replay(inner)[0]), None
    if archive.has("rank.json"):
        rank = replay_rank(archive)
        return Evidence.CERTIFICATE, None if archive.value else rank
    return Evidence.CERTIFICATE, replay_certificate(archive)


def _count_text(archive: Archive, group: Group | None, value: int) -> str:
    statement, over = archive.statement, len(archive.over)
    if statement.declared and not over:
        return "a solution exists"
    text = f"exactly {in_decimal(value)} solution{'s' * (value != 1)}"
    if over < statement.declared:
        text += f", told apart by {over:,} of the variables"
    if archive.claim.up_to_symmetry:
        text += f", up to {len(group.elements) if group else 1} symmetries"
    return text


def _rebuilt(archive: Archive) -> Puzzle | None:
    """The puzzle that the file names, if the saved model is just that and any more constraints."""
    origin = archive.claim.puzzle
    if origin is None or origin.name not in PUZZLES:
        return None
    try:
        puzzle = PUZZLES[origin.name].from_arguments(origin.arguments)
        own, saved = puzzle.statement(recipe=archive.recipe), archive.statement
        # `prove` leaves the objective out, and with no solution it is of no account.
        if archive.claim.claim == "infeasible" and not saved.objective:
            own = replace(own, objective=None)
        if len(saved.roots) > len(own.roots):
            saved = _beginning(saved, own, archive.recipe)
    except (InputError, TypeError):
        return None
    rebuilt, stated = (write_model(each.unspelled(), None, []) for each in (own, saved))
    return puzzle if rebuilt == stated else None


def _beginning(whole: Statement, like: Statement, recipe: Recipe) -> Statement:
    """Its first variables and constraints, as many as another statement has."""
    notes = tuple(each for each in whole.notes if each.first < len(like.roots))
    model = Model.of(replace(whole, roots=whole.roots[: len(like.roots)], notes=notes))
    del model.declarations[len(like.declarations) :]
    return model.statement(recipe=recipe)

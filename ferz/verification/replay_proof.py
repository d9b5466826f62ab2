"""Checks saved evidence that has the label `proof`, by building each formula from its recipe."""

from collections import Counter

from ferz.core.claim import Claim, Cut
from ferz.core.cubes import Decision
from ferz.core.deadline import NEVER
from ferz.core.errors import VerificationError, expect
from ferz.core.linear_relaxation import linear_facts
from ferz.core.ragged import Ints, ints
from ferz.core.statement import Statement
from ferz.core.symmetry import Group, Pairs
from ferz.formats.dimacs import formula_text
from ferz.lowering import lower
from ferz.verification.archive import Archive, SavedReasons
from ferz.verification.bounds import Premises, narrowed
from ferz.verification.completeness import Reference
from ferz.verification.ledger import Ledger, Question
from ferz.verification.splits import check_split
from ferz.verification.symmetry import Matcher, with_symmetry_broken


class _OtherFormula(Exception):
    pass


def replay_proof(archive: Archive, threads: int) -> None:
    """Raise unless the saved parts establish the claim."""
    group = group_of(archive) if archive.symmetries else None
    # Version 1 did not record which of the first two blocks the breaking of symmetry had joined.
    # That only orders the formula, so each way is as good.
    for joined in [(), (0, 1), (0,), (1,)] if group and archive.claim.version == 1 else [()]:
        try:
            _replay(archive, group, joined, threads)
            return
        except _OtherFormula as error:
            mismatch = str(error)
    raise VerificationError(mismatch)


def _replay(archive: Archive, group: Group | None, joined: tuple[int, ...], threads: int) -> None:
    statement, over, recipe = archive.statement, archive.over, archive.recipe
    objective = statement.objective
    expect(not objective or archive.claim.parts == 1, "an optimum has one part")
    question = Question(statement, over, group=group, classes=archive.claim.up_to_symmetry)
    searched = with_symmetry_broken(statement, group, NEVER, recipe, joined) if group else statement
    cubes, tally, reference = [], Counter[int](), None
    for folder in (f"parts/{at}" for at in range(archive.claim.parts)):
        reasons = archive.decoded(f"{folder}/reasons.json", SavedReasons)
        cubes.append(cube := tuple(Decision(*each) for each in reasons.cube))
        inside = (
            0 <= c < statement.declared and statement.lo[c + 1] <= v <= statement.hi[c + 1]
            for c, v, _ in cube
        )
        expect(all(inside), f"the cube of {folder} lies outside the model")
        lengths = {len(each) for each in reasons.solutions}
        expect(lengths <= {statement.declared}, f"a solution in {folder} has the wrong length")
        ledger = Ledger(question, cube)
        solutions = ints(reasons.solutions).reshape(len(reasons.solutions), statement.declared)
        tally += ledger.admit(solutions).tally
        cuts = tuple(Cut(circuit, tuple(nodes)) for circuit, nodes in reasons.cuts)
        offered = Claim(cuts, memoryview(archive.read(f"{folder}/proof.drat")))
        solutions, cost = ledger.solutions(), ledger.cost
        if reasons.rounds is not None:
            expect(cost is not None, "only the proof of an optimum starts from its bound")
            searched = _from_the_bound(archive, solutions[0], reasons.rounds)
            solutions, cost = solutions[:0], None
        reference = reference or Reference(lower(searched, NEVER, recipe), over, NEVER)
        formula, name = (
            reference.formula(cube, cuts, solutions, cost, NEVER),
            f"{folder}/formula.cnf",
        )
        if b"".join(formula_text(reference.variables, formula)) != archive.read(name):
            raise _OtherFormula(f"{name} is not the formula of the model")
        reference.check(cube, solutions, cost, offered, NEVER, threads)
    check_split((), cubes, over)
    if not tally:
        archive.check_claim("infeasible", None)
    elif objective:
        assert ledger.cost is not None
        archive.check_claim("optimal", objective.value(ledger.cost))
    else:
        archive.check_claim("count", tally.total())


def _from_the_bound(archive: Archive, best: Ints, rounds: int) -> Statement:
    statement, bounds = archive.statement, None
    if rounds:
        facts = linear_facts(statement, NEVER, archive.recipe, tied=True)
        bounds = Premises.of(statement, facts, best).forced(rounds)
    return narrowed(statement, best, *bounds or (statement.lo, statement.hi))


def group_of(archive: Archive) -> Group:
    statement, over, symmetries = archive.statement, archive.over, archive.symmetries
    expect(len(over) and not statement.objective, "only a count can use symmetries")
    pairs, matcher = Pairs.of(statement, symmetries), Matcher(statement, NEVER)
    group = Group(pairs, over)
    for symmetry in symmetries:
        permutation = pairs.permutation(symmetry)
        unmatched = matcher.unmatched(pairs, permutation)
        holds = unmatched is not None and not len(unmatched) and pairs.keeps(permutation, over)
        expect(holds, f"{symmetry.name!r} is not a symmetry of the model")
        group.extend(symmetry, NEVER)
    return group

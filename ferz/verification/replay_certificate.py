"""Checks saved evidence that has the label `certificate`. It reads only the model as stated."""

from ferz.core.derivation import Derivation
from ferz.core.errors import expect
from ferz.core.linear_relaxation import RULES, Weights, linear_facts
from ferz.core.ragged import ints
from ferz.verification.archive import Archive, SavedWeights
from ferz.verification.derivation import check_derivation
from ferz.verification.weights import check_weights


def replay_certificate(archive: Archive) -> Weights | Derivation:
    """Raise unless the saved weights or derivation establish the claim."""
    statement, grounds = archive.statement, _checked(archive)
    if statement.objective and grounds.best is not None:
        archive.check_claim("optimal", statement.objective.value(statement.cost(grounds.best)))
    else:
        archive.check_claim("infeasible", None)
    return grounds


def _checked(archive: Archive) -> Weights | Derivation:
    statement, recipe = archive.statement, archive.recipe
    if archive.has("derivation.json"):
        derivation = archive.decoded("derivation.json", Derivation)
        check_derivation(statement, linear_facts(statement, recipe=recipe, tied=True), derivation)
        return derivation
    saved = archive.decoded("weights.json", SavedWeights)
    expect(all(rule in RULES for rule, *_ in saved.weights), "a weight names an unknown rule")
    table = ints([(RULES.index(rule), *numbers) for rule, *numbers in saved.weights]).reshape(-1, 4)
    best = None if saved.best is None else ints(saved.best)
    check_weights(
        statement, weights := Weights(table[:, :3], table[:, 3], saved.modulus, best, recipe)
    )
    return weights

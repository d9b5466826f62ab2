"""An outline names all the constraints that it rests on, or none."""

from random import Random

import pytest

import ferz
from ferz.api.conflict import restricted
from ferz.core.derivation import Case, Derivation, Sum
from ferz.core.linear_relaxation import RULES, linear_facts
from ferz.core.ragged import ints
from ferz.render.prose import outlines
from ferz.render.prose.sources import sources
from ferz.verification.bounds import Premises


def lessons(periods=4):
    m = ferz.Model()
    x, y = m.bool_var("x", shape=periods), m.bool_var("y")
    m.add(y, label="beside the point")
    m.add(x.sum() == 3, label="3 lessons")
    return m, x


def test_a_sum_rests_on_what_forced_its_bounds():
    m, x = lessons()
    m.add(~x[0] & ~x[1], label="away")
    facts = linear_facts(statement := m.statement(), tied=True)
    count = (facts.names[:, 0] == RULES.index("linear")).nonzero()[0]
    whole = Derivation(None, [], 1, [Case([Sum(count, ints([-1]))])])
    assert outlines.derivation(statement, facts, whole)[2:] == ["  3 lessons", "  away"]


@pytest.mark.parametrize(("periods", "ending"), [(4, "  away 1"), (30, outlines.EXPLAIN)])
def test_a_clausal_proof_names_the_cause_or_points_to_explain(periods, ending):
    m, x = lessons(periods)
    for at in range(periods - 2):
        m.add(~x[at], label=f"away {at}")
    certificate = ferz.solve(m, backend="sat").certificate
    assert repr(certificate) == "<Certificate: clausal proof>"
    assert certificate.argument.sentences[-1] == ending
    assert "beside" not in str(certificate)


def test_what_is_named_conflicts_by_itself():
    random, refuted = Random(0), 0
    while refuted < 25:
        m = ferz.Model()
        x = m.int_var("x", 0, 3, shape=4)
        for _ in range(6):
            a, b, c = (x[at] for at in random.sample(range(4), 3))
            n = random.randrange(4)
            m.add(random.choice([a < b, a + b == c + n, (a > n) & (b != n), (a < n) | (b > c)]))
        facts = linear_facts(statement := m.statement(), tied=True)
        if Premises.of(statement, facts, None).forced(20) is None:
            used = sources(statement, facts, Derivation(None, [], 20, []), [])
            part = ferz.Model.of(restricted(statement, used))
            assert ferz.solve(part, backend="sat", confirm=False).status == "infeasible"
            refuted += 1

"""Which instances are one, and which sizes a family has."""

from ferz.experiments.archive import identity
from ferz.experiments.growth import Series
from ferz.experiments.store import ENCODED


def test_only_the_order_and_the_word_size_do_not_tell_instances_apart():
    assert identity("queens 6 surface=torus") == identity("queens surface=torus size=6")
    assert identity("size=6 n=3") == identity("n=3 size=6")
    assert identity("f order=1 2 3") != identity("f order=1 3 2")


def test_a_size_whose_largest_replicate_failed_is_no_point():
    rows = [
        {"instance": f"{n} {w}", "parameters": {"n": n}, "status": ENCODED, "clauses": n * w}
        for n in (1, 2, 3)
        for w in (1, 3)
    ]
    rows[-1] |= {"status": "timeout", "clauses": None}
    assert Series("f", "n", {}, rows).points(rows, "clauses") == ([1, 2], [2, 4])

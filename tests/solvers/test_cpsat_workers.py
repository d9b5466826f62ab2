import re

import pytest

import ferz
from ferz.solvers import cpsat


@pytest.mark.parametrize(("usable", "workers", "threads"), [(2, 2, 3), (8, 2, 2), (8, 4, 4)])
def test_an_optimum_has_a_thread_for_neighbourhood_search(
    monkeypatch, capsys, usable, workers, threads
):
    monkeypatch.setattr(cpsat, "usable_cores", lambda: usable)
    model = ferz.models.packing(5, 5, pieces="T4")
    result = ferz.solve(model, log=True, workers=workers, confirm=False)
    log = capsys.readouterr().out
    assert result.objective == 5
    assert f"with {threads} workers" in log
    assert int(re.search(r"(\d+) full problem subsolver", log)[1]) < threads

import gc
import os
import threading

import pytest

from ferz.core.deadline import NEVER
from ferz.encodings.registry import FAMILIES
from ferz.processes.executors import Pool
from ferz.solvers import backtrack, sweep
from ferz.solvers.engines import SEARCHERS
from ferz.solvers.sweep import reordering
from ferz.verification import recount
from ferz.verification.completeness import compile_checker

# What compiles the kernels, in halves that take about as long.
KERNELS = {
    "gw0": [lambda: compile_checker(NEVER), recount.warm_up],
    "gw1": [sweep.warm_up, backtrack.warm_up, reordering.warm_up],
}


def pytest_configure():
    # Many tests start an interpreter, and each of those would compile ferz anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # xdist's workers fill the cores already, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(10_000)


def pytest_collection_finish():
    """The tests themselves last to the end, so the collector need not go through them again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def kernels_compiled_once():
    """Two of xdist's workers each fill a half of numba's cache, and later read the other half."""
    for compile_part in KERNELS.get(os.environ.get("PYTEST_XDIST_WORKER"), ()):
        compile_part()


@pytest.fixture(params=[each.name for each in SEARCHERS])
def backend(request):
    return request.param


@pytest.fixture
def started(monkeypatch):
    """The threads that are started during the test."""
    threads, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda own: (start(own), threads.append(own)))
    return threads


@pytest.fixture
def scratch_registry(monkeypatch):
    """Encodings that a test registers are forgotten after it."""
    for family, encodings in FAMILIES.items():
        monkeypatch.setitem(FAMILIES, family, dict(encodings))


@pytest.fixture
def no_pool(monkeypatch):
    """A long listing stays in this process, where it takes less work in all."""
    monkeypatch.setattr("ferz.search.policy.cubes.wants_pool", lambda *given: False)


@pytest.fixture
def no_workers(monkeypatch):
    """Each run is forked from the test's own process, which has loaded the libraries already."""

    def closed(*given):
        pool = Pool(*given)
        pool.closed = True
        return pool

    monkeypatch.setattr("ferz.experiments.study.Pool", closed)


@pytest.fixture
def runs_only(monkeypatch, no_workers):
    monkeypatch.setattr("ferz.experiments.Results.write", lambda *given: None)

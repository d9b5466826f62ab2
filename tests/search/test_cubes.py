"""Split searches: in this process, on pools, on a cluster, and across a kill."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from random import Random

import numpy as np
import pytest

import ferz
from ferz.cli.main import run
from ferz.core.cubes import Decision
from ferz.encodings import at_most_one
from ferz.models import knight, queens, tiling
from ferz.processes.executors import Pool, result_unless_lost
from ferz.verification.splits import check_split
from tests.oracles import all_solutions, brute_force
from tests.random_models import RandomModel
from tests.seeds import seeds


@pytest.fixture
def small_cubes(monkeypatch):
    monkeypatch.setattr("ferz.search.policy.tuning.MOST_SOLUTIONS", 3)


@pytest.fixture(params=["forked", "spawned"])
def eager_pool(request, monkeypatch, small_cubes):
    """Our own pool takes over as soon as there are cubes."""
    if request.param == "spawned":
        monkeypatch.setattr("ferz.processes.executors.Pool.would_fork", False)
    monkeypatch.setattr("ferz.search.policy.tuning.FORKING", 0)
    monkeypatch.setattr("ferz.search.policy.tuning.SPAWNING", 0)
    ready = ferz.search.workers.Workers.ready
    monkeypatch.setattr(
        "ferz.search.workers.Workers.ready", lambda self, n: ready(self, n) or n > 1
    )


def workers():
    return [
        each for each in multiprocessing.active_children() if each.name.startswith(("Loky", "Fork"))
    ]


@pytest.mark.parametrize("seed", seeds(20))
def test_split_searches_find_each_solution_once(small_cubes, backend, seed):
    twin = RandomModel(Random(seed))
    assert all_solutions(twin.model, backend=backend, workers=1) == brute_force(
        twin.model, twin.holds
    )


@pytest.mark.parametrize(
    ("puzzle", "expected"),
    [(queens(9), 352), (knight(3, 12), 176), (tiling(6, 7, pieces="I3"), 155)],
)
def test_each_cube_is_confirmed(small_cubes, backend, puzzle, expected):
    found = ferz.solutions(puzzle, backend=backend, workers=1)
    assert len(set(found)) == found.result.count == expected
    assert found.result.evidence == "proof"
    assert found.result.stats["cubes"] > 1 or backend == "cpsat"


def test_wide_domains_split_or_go_on_whole(small_cubes):
    m = ferz.Model()
    x = m.int_var("x", 0, 10**6, shape=2)
    m.add(x[0] % 10**4 == 0, x[1] == x[0] // 500_000)
    assert ferz.count(m, backend="sat", workers=1).count == 101


def test_a_cube_that_is_slow_is_split(monkeypatch):
    monkeypatch.setattr("ferz.search.policy.tuning.PATIENCE", 1e-4)
    # It has too few solutions to be split for their number.
    result = ferz.count(tiling(6, 7, pieces="I3"), backend="sat", workers=1)
    assert (result.count, result.evidence) == (155, "proof")
    assert result.stats["cubes"] > 3


def test_a_split_that_leaves_a_gap_or_overlaps_is_refused():
    yes, no = (lambda c: Decision(c, 1, True)), (lambda c: Decision(c, 1, False))
    over = np.arange(2)
    check_split((), [(yes(0),), (no(0), yes(1)), (no(0), no(1))], over)
    for parts in (
        [],
        [(yes(0),)],
        [(yes(0),), (no(1),)],
        [(yes(0),), (no(0),), (no(0),)],
        [(yes(0),), (no(0),), (no(0), yes(1)), (no(0), no(1))],
        [(yes(0),), (no(0),), (yes(1),), (no(1),)],
        [(yes(0),), (Decision(0, 0, False),)],
        [(yes(2),), (no(2),)],
    ):
        with pytest.raises(ferz.VerificationError):
            check_split((), parts, over)


def test_our_own_pool_takes_a_users_encoding_and_leaves_no_worker(eager_pool, scratch_registry):
    ferz.encoding("amo", "mine")(lambda sink, literals: at_most_one.pairwise.write(sink, literals))
    found, seen = ferz.solutions(queens(8), encodings={"amo": "mine"}, workers=2), set()
    pids = {worker.pid for solution in found for worker in (seen.add(solution), workers())[1]}
    assert (len(seen), found.result.evidence, len(pids), workers()) == (92, "proof", 2, [])


def test_an_abandoned_iterator_leaves_no_worker(eager_pool):
    found = ferz.solutions(queens(16), backend="sat", workers=2, confirm=False)
    while not workers():
        assert list(islice(found, 20))
    del found
    assert not workers()


def test_a_killed_workers_cube_is_redone(eager_pool):
    killed, seen = [], []

    def sabotage(solution):
        seen.append(solution)
        if workers() and not killed:
            killed.append(os.kill(workers()[0].pid, signal.SIGKILL))

    result = ferz.for_each(queens(9), sabotage, backend="sat", workers=2, confirm=False)
    assert (result.count, len(set(seen)), len(killed)) == (352, 352, 1)


def test_any_executor(small_cubes, backend):
    with ThreadPoolExecutor(2) as pool:
        assert ferz.count(queens(9), backend=backend, executor=pool).count == 352
        with pytest.raises(ferz.InputError, match="only to counts and listings"):
            ferz.solve(queens(9), executor=pool)


class Failing(ThreadPoolExecutor):
    """Fails its first tasks as Dask does one whose worker dies while the result is on its way."""

    failures = 0

    def submit(self, *task):
        if not self.failures:
            return super().submit(*task)
        self.failures, future = self.failures - 1, Future()
        future.set_exception(ValueError("not enough values to unpack"))
        return future


def test_a_task_that_the_executor_fails_is_redone_but_not_for_ever(small_cubes):
    with Failing(2) as pool:
        pool.failures = 3
        assert ferz.count(queens(8), backend="sat", executor=pool).count == 92
        assert not pool.failures
        pool.failures = 10**6
        with pytest.raises(ferz.SolverError, match="lost one task 8 times: not enough values"):
            ferz.count(queens(8), backend="sat", executor=pool)


@pytest.mark.parametrize("threads", [True, False])
def test_a_tasks_own_error_is_raised_at_once(threads):
    with (
        ThreadPoolExecutor(1) as executor,
        closing(Pool(executor if threads else None, 1)) as pool,
        pytest.raises(ValueError, match="invalid literal"),
    ):
        result_unless_lost(pool.submit(int, "x"), Counter(), "task")


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_that_loses_a_worker(capsys):
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        assert run(["count", "queens", "10", "--cluster", cluster.scheduler_address, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["count"] == "724"
        # Dask would shorten so long an error, if the task raised it.
        long = Pool(client.get_executor(), 1).submit(float, "x" * 20_000)
        with pytest.raises(ValueError, match=r"x{20000}"):
            result_unless_lost(long, Counter(), "task")
        victims, seen = list(client.run(os.getpid).values())[:1], set()

        def sabotage(solution):
            seen.add(solution)
            if victims and len(seen) > 3000:
                os.kill(victims.pop(), signal.SIGKILL)

        result = ferz.for_each(queens(12), sabotage, executor=client.get_executor(), confirm=False)
    assert (result.count, len(seen), victims) == (14200, 14200, [])


UNGUARDED = """
import numpy as np, ferz
print("started", flush=True)
m = ferz.Model()
q, i = m.int_var("q", 0, 11, shape=12), np.arange(12)
m.add(ferz.all_different(q), ferz.all_different(q + i), ferz.all_different(q - i))
result = ferz.count(m, backend="sat", workers=2, checkpoint="count.json")
print(result.count, result.evidence)
"""


def test_a_script_with_no_guard_resumes_after_a_kill(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    command, path = [sys.executable, "script.py"], tmp_path / "count.json"
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, start_new_session=True
    ) as first:
        while not path.exists() or not (state := json.loads(path.read_text())["state"])["tally"]:
            time.sleep(0.02)
        os.killpg(first.pid, signal.SIGKILL)
    assert state["pieces"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "started\n14200 proof\n"


def test_short_runs_add_up_in_a_checkpoint(tmp_path):
    options = {"backend": "sat", "workers": 1, "checkpoint": tmp_path / "count.json"}
    ferz.count(queens(4), backend="sat")
    results = [ferz.count(queens(12), time_limit=0.4, **options)]
    kept = sum(json.loads(options["checkpoint"].read_text())["state"]["tally"].values())
    assert kept == results[0].found
    while not results[-1].complete:
        results.append(ferz.count(queens(12), time_limit=0.4 * len(results), **options))
    assert (results[-1].count, results[-1].evidence) == (14200, "proof")


def test_a_checkpoint_belongs_to_one_question(tmp_path):
    path = tmp_path / "count.json"
    assert [ferz.count(queens(8), checkpoint=path).count for _ in range(2)] == [92, 92]
    saved = path.read_text()
    for model, options in ((queens(7), {}), (queens(8), {"up_to_symmetry": True})):
        with pytest.raises(ferz.InputError, match="another model or question"):
            ferz.count(model, checkpoint=path, **options)
    with pytest.raises(ferz.InputError, match="another model or question"):
        ferz.count(tiling(8, pieces="domino", remove="a1,h8"), checkpoint=path)
    assert path.read_text() == saved
    for text, message in (
        (saved.replace(":92", ":93"), "damaged"),
        ("notes", "not a ferz checkpoint"),
    ):
        path.write_text(text)
        with pytest.raises(ferz.InputError, match=message):
            ferz.count(queens(8), checkpoint=path)

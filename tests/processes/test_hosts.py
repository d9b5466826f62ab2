"""ferz runs wherever a library may be called, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from operator import methodcaller

import psutil
import pytest

import ferz
from ferz.core.deadline import Deadline
from ferz.models import queens, tiling
from ferz.processes.children import started
from ferz.processes.threads import in_thread
from ferz.solvers import proof_file
from tests.oracles import hard_formula

# It uses threads, a forked search, CP-SAT's thread, the pool and a study's children.
EVERYTHING = """
import signal, threading, time

def everything(*_):
    import ferz, ferz.search.policy, ferz.solvers.sat_session
    from ferz.models import queens, tiling
    tuning = ferz.search.policy.tuning
    tuning.MOST_SOLUTIONS, tuning.FORKING, tuning.SPAWNING = 16, 0, 0
    ferz.solvers.sat_session.LONGEST_SLICE = 100
    slowly = ferz.for_each(queens(5), lambda _: time.sleep(0.02), backend="cpsat")
    study = ferz.experiments.Study(instances=[{"puzzle": "queens", "size": 6}], tasks="count")
    print(
        ferz.count(queens(10), backend="sat", workers=2).count,
        slowly.count,
        ferz.count(queens(11), backend="sweep", workers=2, confirm=False).count,
        ferz.prove(tiling(8, pieces="domino", remove="a1,h8"), backend="sat").evidence,
        ferz.prove(tiling(8, pieces="I3", remove="a1")).evidence,
        study.run("results").rows[0]["value"],
        flush=True,
    )
"""
HOSTS = {
    "a pool's worker": "import multiprocessing as m\nwith m.Pool(1) as p: p.map(everything, [0])",
    "after the main thread": (
        "import ferz\n"
        "threading.Thread(target=lambda: everything(threading.main_thread().join())).start()"
    ),
    "as the main thread ends": (
        "import multiprocessing\nthreading.Thread(target=everything).start()\n"
        "while not multiprocessing.active_children(): time.sleep(0.01)"
    ),
    "SIGCHLD ignored": "signal.signal(signal.SIGCHLD, signal.SIG_IGN); everything()",
}


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_it_runs_in(host, tmp_path):
    command = [sys.executable, "-c", EVERYTHING + host]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert (ran.stdout, ran.returncode) == ("724 10 2680 proof certificate 4\n", 0), ran.stderr
    assert "Traceback" not in ran.stderr


BESIDE_A_POOL = """
import multiprocessing, os, signal, subprocess, sys, threading, ferz
from ferz.search.policy import tuning
tuning.MOST_SOLUTIONS, tuning.FORKING, tuning.SPAWNING = 16, 0, 0
signal.signal(signal.SIGTERM, lambda *_: print("handled", flush=True))
reader = subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=-1)
if sys.argv[1] == "reading":
    threading.Thread(target=sys.stdin.readline, daemon=True).start()
found = ferz.solutions(ferz.models.queens(14), backend="sat", workers=2, confirm=False)
while not (workers := multiprocessing.active_children()):
    next(found)
print(workers[0].name[:4], flush=True)
reader.stdin.close()
reader.wait(30)
while signal.SIGALRM not in caught(workers[0].pid):
    next(found)
os.kill(workers[0].pid, signal.SIGTERM)
while workers[0].is_alive():
    next(found)
found.close()
os._exit(0)
"""
CAUGHT = """
def caught(pid):
    mask = int(open(f"/proc/{pid}/status").read().split("SigCgt:")[1].split()[0], 16)
    return [number for number in range(1, 65) if mask >> number - 1 & 1]
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the pool does not fork")
@pytest.mark.parametrize(("host", "kind"), [("plain", "Fork"), ("reading", "Loky")])
def test_a_worker_has_none_of_the_programs_pipes_handlers_or_locks(host, kind):
    command, (held, ours) = [sys.executable, "-c", CAUGHT + BESIDE_A_POOL, host], os.pipe()
    ran = subprocess.run(command, stdin=held, capture_output=True, text=True, timeout=100)
    os.close(held), os.close(ours)
    assert (ran.stdout, ran.returncode) == (f"{kind}\n", 0), ran.stderr


def test_a_program_ends_with_an_iterator_half_used():
    code = "import ferz; it = ferz.solutions(ferz.models.queens(20), backend='cpsat'); next(it)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=100)
    assert (ran.returncode, ran.stderr) == (0, b"")


SLEEPER = f"{sys.executable} -c 'import time; time.sleep(600)'"
# The code, and how many processes it comes to have under it.
FAMILIES = {
    "a search": ("ferz.solve(hard_formula(), backend='sat')", 1),
    "a search with no budget": ("ferz.solve(hard_formula(), solver='kissat404')", 1),
    "a pool": ("ferz.count(ferz.models.queens(20), backend='sat', workers=2, confirm=False)", 4),
    "a study's outside solver": (
        "ferz.experiments.Study(instances=[{'puzzle': 'queens', 'size': 4}], confirm=False, "
        f"configurations=[{{'command': {SLEEPER!r}}}]).run(sys.argv[1], workers=1)",
        5,
    ),
}


@pytest.mark.parametrize("death", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(("code", "size"), FAMILIES.values(), ids=FAMILIES)
def test_no_child_outlives_its_parent(code, size, death, tmp_path):
    code = f"import sys, ferz; from tests.oracles import hard_formula; {code}"
    with psutil.Popen([sys.executable, "-c", code, tmp_path], stderr=subprocess.DEVNULL) as parent:
        while len(children := parent.children(recursive=True)) < size:
            assert parent.poll() is None
            time.sleep(0.15)
        parent.send_signal(death)

    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(600):
        if children := list(filter(alive, children)):
            time.sleep(0.05)
    for each in children:
        each.kill()
    assert not children


def test_a_group_that_has_ended_may_refuse_the_kill(monkeypatch):
    def as_on_macos(*_):
        raise PermissionError

    monkeypatch.setattr(os, "killpg", as_on_macos)
    assert started(methodcaller("recv"), group=True).kill()[0] == -signal.SIGKILL


def test_a_users_executor_that_breaks_is_not_replaced():
    import multiprocessing

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as broken:
        broken.submit(os._exit, 1).exception()
        with pytest.raises(ferz.SolverError, match="executor takes no more work"):
            ferz.count(queens(6), executor=broken)
    (ended := ThreadPoolExecutor(1)).shutdown()
    with pytest.raises(ferz.SolverError, match="executor takes no more work"):
        ferz.count(queens(6), executor=ended)


@pytest.mark.parametrize("solver", ["cadical153", "cadical195", "cadical300", "glucose4"])
def test_every_proof_stream_is_closed(monkeypatch, solver):
    opened, closed = [], []
    address_in, fclose = proof_file._address_in, proof_file._library.fclose
    monkeypatch.setattr(
        proof_file, "_address_in", lambda *given: opened.append(address_in(*given)) or opened[-1]
    )
    monkeypatch.setattr(
        proof_file._library, "fclose", lambda stream: closed.append((stream.value, fclose(stream)))
    )
    assert ferz.count(queens(6), solver=solver).evidence == "proof"
    assert opened and closed == [(each, 0) for each in opened]


@pytest.mark.parametrize("size", [8, 12], ids=["in process", "forked"])
def test_a_full_disk_under_the_proof_is_named(monkeypatch, size):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: open("/dev/full", "w+b"))  # noqa: SIM115
    board = tiling(size, pieces="domino", remove=[(0, 0), (size - 1, size - 1)])
    with pytest.raises(ferz.InputError, match=r"cannot write a proof .* No space left"):
        ferz.prove(board, backend="sat")


def test_the_clock_is_read_for_each_element_of_a_group(monkeypatch):
    """Both while a board's motions are made, and while a solution's class is."""
    torus, events = tiling(4, pieces="domino", surface="torus"), []
    monkeypatch.setattr(Deadline, "check", lambda self: events.append("."))
    for kind, name in ((type(torus), "transform"), (ferz.core.symmetry.Pairs, "image")):
        plain = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *given, f=plain: events.append("x") or f(*given))
    assert ferz.count(torus, up_to_symmetry=True, backend="sat").stats["symmetries"] == 128
    assert events.count("x") >= 2 * 128 and "xx" not in "".join(events)


@pytest.fixture
def forks(monkeypatch):
    """For each fork, the threads that had been started since the test began."""
    before, seen, fork = set(threading.enumerate()), [], os.fork
    monkeypatch.setattr(
        os, "fork", lambda: seen.append({*threading.enumerate()} - before) or fork()
    )
    return seen


def test_a_race_and_a_pool_fork_only_while_no_thread_runs(forks, monkeypatch):
    assert ferz.solve(hard_formula(), workers=2, time_limit=1).timed_out
    monkeypatch.setattr("ferz.search.policy.tuning.FORKING", 0)
    monkeypatch.setattr("ferz.search.policy.tuning.SPAWNING", 0)
    monkeypatch.setattr("ferz.solvers.sat_session.LONGEST_SLICE", 40)
    assert ferz.count(queens(11), backend="sat", workers=2, confirm=False).count == 2680
    assert forks and not any(forks)


@pytest.mark.parametrize("solver", ["cadical195", "kissat404"])
def test_a_search_beside_a_running_thread_answers_and_stops_without_forking(forks, solver):
    ending = threading.Event()
    waiting = in_thread(ending.wait)
    try:
        assert ferz.count(queens(6), solver=solver).count == 4
        assert ferz.solve(hard_formula(), solver=solver, time_limit=1).timed_out
    finally:
        ending.set()
    assert waiting.result() and not forks


def test_a_child_that_the_user_forks_can_exit():
    code = "import ferz, os, sys; it = ferz.solutions(ferz.models.queens(20), backend='cpsat')\n"
    code += "next(it); sys.exit(os.wait()[1] if os.fork() else 0)"
    assert subprocess.run([sys.executable, "-c", code], timeout=100).returncode == 0

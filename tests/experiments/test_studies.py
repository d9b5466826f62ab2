import csv
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from decimal import Decimal
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import ferz
from ferz.cli.main import run
from ferz.experiments import Study, statistics
from ferz.experiments.store import MEASURED, Store, stored_rows

ROOT = Path(__file__).parent.parent.parent
QUEENS = [{"puzzle": "queens", "size": [3, 6]}]
AMO = [{"encodings": {"amo": ["pairwise", "sequential"]}}]


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("ferz.experiments.figures.figures", lambda *given: {})


def test_every_task_on_every_kind_of_configuration(tmp_path, no_figures):
    (tmp_path / "a.cnf").write_text("p cnf 2 1\n1 2 0\n")
    (tmp_path / "b.opb").write_text("min: 2 x1 3 x2;\n1 x1 1 x2 >= 1;")
    instances = [
        *QUEENS,
        {"puzzle": "knight", "size": "3x10"},
        {"files": "*.cnf"},
        {"files": "b.opb", "tasks": "solve"},
    ]
    configurations = [
        *AMO,
        {"solver": ["glucose4", "minisat22"]},
        {"backend": "cpsat"},
        {"backend": "auto", "shortcuts": True},
    ]
    study = Study(
        instances=instances,
        configurations=configurations,
        tasks=["solve", "count"],
        seeds=[1],
        folder=tmp_path,
    )
    frame = study.run(tmp_path / "out", workers=2).to_frame()
    counts = frame[frame.task == "count"].groupby("instance").value.agg(set).to_dict()
    assert counts == {"queens 3": {"0"}, "queens 6": {"4"}, "knight 3x10": {"16"}, "a.cnf": {"3"}}
    assert set(frame[frame.instance == "b.opb"].value) == {"2"}
    evidence = frame[frame.task == "count"].groupby("configuration").evidence.agg(set)
    assert (evidence["sat amo=sequential"], evidence["glucose4"], evidence["cpsat"]) == (
        {"proof"},
        {"proof"},
        {"unconfirmed"},
    )
    own = frame[
        (frame.configuration == "sat amo=pairwise")
        & (frame.instance == "queens 6")
        & (frame.task == "count")
    ]
    assert own[list(MEASURED)].drop(columns="note").notna().all(axis=None)
    assert set(own.clauses) == {len(ferz.encode(ferz.models.queens(6)).clauses)}


def test_the_sweep_in_a_study(tmp_path, runs_only):
    study = Study(instances=QUEENS, configurations=[{"backend": ["sweep", "sat"]}], tasks="count")
    assert [row["value"] for row in study.run(tmp_path).rows] == ["0", "0", "4", "4"]


@pytest.mark.skipif(not shutil.which("cadical"), reason="there is no cadical on PATH")
def test_a_solver_on_path(tmp_path, runs_only):
    instances = [*QUEENS, {"puzzle": "tiling", "size": 6, "pieces": "domino", "remove": "a1,f6"}]
    study = Study(
        instances=instances,
        configurations=[{"solver": "cadical"}],
        tasks=["prove", "count"],
        seeds=[0, 1],
    )
    rows = study.run(tmp_path).rows
    assert [row["evidence"] for row in rows if row["task"] == "prove"] == ["proof"] * 2 + [
        "witness"
    ] * 2 + ["proof"] * 2
    assert [row["value"] for row in rows if row["task"] == "count"] == [
        "0",
        "0",
        "4",
        "4",
        "0",
        "0",
    ]
    assert rows[-1]["conflicts"] > 0


def test_time_outs_memory_outs_and_crashes_are_results(tmp_path, scratch_registry, no_workers):
    def hoard(sink, literals):
        held = np.ones(40_000_000)
        time.sleep(len(held))

    ferz.encoding("amo", "slow")(lambda sink, literals: time.sleep(60))
    ferz.encoding("amo", "greedy")(hoard)
    ferz.encoding("amo", "fatal")(lambda sink, literals: os.kill(os.getpid(), signal.SIGKILL))
    ferz.encoding("amo", "buggy")(lambda sink, literals: 1 / 0)
    configurations = [{"encodings": {"amo": ["pairwise", "slow", "greedy", "fatal", "buggy"]}}]
    study = Study(
        instances=[{"puzzle": "queens", "size": 6}],
        configurations=configurations,
        time_limit=3,
        memory_limit="100MB",
    )
    results = study.run(tmp_path)
    assert [row["status"] for row in results.rows] == [
        "satisfiable",
        "timeout",
        "memout",
        "crash",
        "crash",
    ]
    assert [each.par2 for each in results.summaries["solve"][1:-1]] == [6] * 4
    assert "ZeroDivisionError" in str(results)


UNSOUND = """
import ferz
from ferz.encodings.at_most_one import pairwise

@ferz.encoding("amo", "loose")
def loose(sink, literals):
    sink.add(-literals[0], -literals[1])

@ferz.encoding("amo", "tight")
def tight(sink, literals):
    pairwise.write(sink, literals)
    if len(literals) == 3:
        sink.add(-literals[0])
"""


@pytest.mark.parametrize(
    ("name", "why"), [("loose", "breaks the constraint"), ("tight", "92 checked")]
)
def test_an_unsound_encoding_is_caught_and_named(
    tmp_path, capsys, scratch_registry, no_figures, no_workers, name, why
):
    (tmp_path / "mine.py").write_text(UNSOUND)
    (tmp_path / "study.toml").write_text(
        'scripts = "mine.py"\ntasks = "count"\n[[instances]]\npuzzle = "queens"\nsize = 8\n'
        f'[[configurations]]\nencodings.amo = ["{name}", "pairwise"]\n'
    )
    assert run(["compare", str(tmp_path / "study.toml")]) == 1
    error = capsys.readouterr().err
    assert f"sat amo={name} is wrong on queens 8" in error
    assert why in error
    assert "Failed:" in (tmp_path / "study.results" / "report.html").read_text()


@pytest.mark.parametrize("aim", ["minimize", "maximize"])
def test_a_false_optimum_is_refuted_by_a_better_solution(
    tmp_path, scratch_registry, runs_only, aim
):
    @ferz.encoding("amo", "none")
    def none(sink, literals):
        for literal in literals:
            sink.add(-literal)

    def model():
        m = ferz.Model()
        x = m.bool_var("x", shape=9)
        m.add(x.sum() <= 1)
        getattr(m, aim)(x[0] if aim == "maximize" else -1 * x[0])
        return m

    configurations = [{"encodings": {"amo": ["none", "pairwise"]}}]
    study = Study(instances=[{"function": model}], configurations=configurations)
    assert list(study.run(tmp_path, check=False).to_frame().status) == ["wrong", "optimal"]


def test_a_count_of_over_4300_digits(tmp_path, runs_only):
    (tmp_path / "a.cnf").write_text("p cnf 15000 1\n1 0\n")
    study = Study(
        instances=[{"files": "a.cnf"}],
        configurations=[{"backend": "sweep"}, {"backend": "auto", "shortcuts": True}],
        tasks="count",
        folder=tmp_path,
    )
    assert [Decimal(row["value"]) for row in study.run(tmp_path).rows] == [2**14999] * 2


def test_only_what_is_new_or_changed_is_run(tmp_path, scratch_registry, runs_only):
    def made(size=4, copies=1, **changes):
        def repeated(sink, literals):
            for _ in range(copies):
                ferz.encodings.at_most_one.pairwise.write(sink, literals)

        def model(n):
            return ferz.models.queens(n + size)

        ferz.encoding("amo", "mine")(repeated)
        settings = {
            "instances": [{"function": model, "n": [0, 1]}],
            "configurations": [{"encodings": {"amo": ["pairwise", "mine"]}}],
        }
        results = Study(**settings | changes).run(tmp_path)
        assert len({row["clauses"] for row in results.rows}) == (2 if copies == 1 else 4)
        return results.made

    assert [
        made(),
        made(),
        made(seeds=[0, 1]),
        made(copies=2),
        made(size=5),
        made(time_limit=9),
    ] == [4, 0, 4, 2, 2, 4]


def test_a_killed_study_resumes_with_no_row_lost_or_doubled(
    tmp_path, capsys, no_figures, no_workers
):
    (tmp_path / "a.toml").write_text(
        'seeds = {from = 0, to = 69}\n[[instances]]\npuzzle = "queens"\nsize = 10\n'
    )
    command, database = (
        [sys.executable, "-m", "ferz", "compare", "a.toml"],
        tmp_path / "a.results" / "results.sqlite",
    )

    def stored():
        with closing(sqlite3.connect(database)) as connection:
            return connection.execute("SELECT seed, solve_seconds FROM runs").fetchall()

    before = []
    for stop in (signal.SIGINT, signal.SIGKILL):
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
            while len(stored_rows(database) or ()) < len(before) + 10:
                assert process.poll() is None
                time.sleep(0.01)
            process.send_signal(stop)
        before = stored()
    assert run(["compare", str(tmp_path / "a.toml")]) == 0
    assert f"\n{70 - len(before)} runs were made" in capsys.readouterr().out
    assert len(before) < 70
    assert set(before) <= set(stored())
    assert sorted(seed for seed, _ in stored()) == list(range(70))


@pytest.mark.filterwarnings("ignore")
def test_on_a_dask_cluster(tmp_path, capsys, no_figures):
    from distributed import LocalCluster

    (tmp_path / "a.toml").write_text(
        'tasks = "count"\nseeds = [0, 1, 2]\n[[instances]]\npuzzle = "queens"\nsize = 6\n'
    )
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        assert (
            run(["compare", str(tmp_path / "a.toml"), "--cluster", cluster.scheduler_address]) == 0
        )
    assert "3/3" in capsys.readouterr().out


def test_names_stay_text(tmp_path, no_workers):
    names = ['=1+1 <script>alert("x")</script>', r"_$\input{x}$ & 100%"]
    configurations = [
        {"name": name, "encodings": {"circuit": each}}
        for name, each in zip(names, ["cuts", "unary"], strict=True)
    ]
    results = Study(name="<b>", instances=QUEENS, configurations=configurations).run(tmp_path)
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text())
    assert not tags & {"script", "b", "link"}
    assert {*names, "<b>"} <= set(texts)
    with (tmp_path / "runs.csv").open(newline="") as file:
        assert {row["configuration"] for row in csv.DictReader(file)} == {f"'{names[0]}", names[1]}
    assert r"\_\$\textbackslash{}input\{x\}\$ \& 100\% &" in (tmp_path / "summary.tex").read_text()
    assert {path.name for path in tmp_path.glob("*.pdf")} == {
        f"solve-{each}.pdf" for each in ("cactus", "scatter", "scaling")
    }
    assert "identical formula on 2 of 2 instances" in " ".join(str(results).split())


def test_the_statistics():
    random = np.random.default_rng(0)
    base = np.linspace(1, 4, 21)
    times = {
        "base": base,
        "same": base * random.uniform(0.9, 1.1, 21),
        "half": [*base[:-1] / 2, None],
    }
    rows = [
        {
            "configuration": name,
            "status": "optimal" if time else "timeout",
            "encode_seconds": 0,
            "solve_seconds": time,
        }
        for name, own in times.items()
        for time in own
    ]
    first, same, half, best = statistics.summaries(rows, 5, "base")
    # With 21 values, the 6th and the 16th bound the median at 95%.
    assert (first.par2, *first.median) == pytest.approx((2.5, 2.5, base[5], base[15]))
    assert (same.verdict, half.verdict, half.solved, half.failures) == (
        "noise",
        "faster",
        20,
        {"timeout": 1},
    )
    assert half.par2 == pytest.approx((base[:-1].sum() / 2 + 10) / 21)
    assert (best.solved, best.median[0]) == (21, 1.25)


GOOD = '[[instances]]\npuzzle = "queens"\nsize = 4\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timelimit = 1\n" + GOOD, "did you mean 'time_limit'"),
        ('tasks = "proof"\n' + GOOD, "unknown task 'proof'"),
        (GOOD.replace("queens", "quens"), "did you mean 'queens'"),
        (GOOD.replace("puzzle", "puzle"), "did you mean 'puzzle'"),
        (GOOD.replace("size", "sise"), "did you mean 'size'"),
        (GOOD.replace("4", "[4, 0]"), "queens 0: the number of rows"),
        (GOOD + '[[configurations]]\nencodings.amo = "lader"', "did you mean 'ladder'"),
        (GOOD + '[[configurations]]\nsolver = "glucose"', "did you mean 'glucose"),
        (GOOD + '[[configurations]]\ncommand = "no-such-solver -q"', "not on PATH"),
        (
            'tasks = "prove"\n' + GOOD + '[[configurations]]\nbackend = "cpsat"',
            "cpsat gives no proof",
        ),
        (f"seeds = {2**63}\n" + GOOD, "a seed must be at most"),
        pytest.param(f"seeds = {'9' * 5000}\n" + GOOD, "4300 digits", id="long number"),
        ('baseline = "sta"\n' + GOOD, "unknown baseline"),
        (GOOD + GOOD, "occurs 2 times"),
        ('[[instances]]\nfiles = "*.cnf"', "no file matches"),
        ("", "needs one or more"),
        ("seeds = [1,\n" + GOOD, "line 2"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tmp_path, capsys, text, message):
    (tmp_path / "a.toml").write_text(text)
    assert run(["compare", str(tmp_path / "a.toml")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "a.results").exists()


@pytest.mark.parametrize(
    "study", sorted((ROOT / "examples" / "studies").glob("*.toml")), ids=lambda path: path.stem
)
def test_a_dry_run_of_each_example(tmp_path, capsys, study):
    assert run(["compare", str(study), "--dry-run", "-o", str(tmp_path / "out")]) == 0
    assert "worst case: 0:" in capsys.readouterr().out
    assert not (tmp_path / "out").exists()


def test_a_database_of_version_1_still_opens(tmp_path):
    shutil.copy(
        ROOT / "tests" / "verification" / "stored" / "study.sqlite", tmp_path / "results.sqlite"
    )
    assert set(ferz.experiments.stored_runs(tmp_path).value) == {"0", "4"}
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 3")
    with pytest.raises(ferz.InputError, match="later ferz"):
        Store(tmp_path / "results.sqlite")


def test_a_switch_written_as_text_is_refused(tmp_path):
    study = ferz.experiments.Study(instances=[{"puzzle": "knight", "size": 5, "open": "false"}])
    with pytest.raises(ferz.InputError, match="open must be true or false"):
        study.run(tmp_path)

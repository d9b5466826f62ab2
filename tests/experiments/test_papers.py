"""From a study to a paper: what a reader must be told, and parts that fit together."""

import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from zipfile import ZipFile

import pytest

import ferz
from ferz.cli.main import run
from ferz.experiments import Study, compare_folders, figures, growth, isolation
from ferz.experiments.store import DATABASE, Store
from ferz.render import charts, paper
from tests.experiments.made_up import LIMIT, encoded, results_of, row, tables_of


def cover(n, draw=0):
    model = ferz.Model()
    model.add(model.bool_var("x", shape=n + draw).sum() <= 1)
    return model


def planned(**table):
    return [each.names | each.traits for each in Study(instances=[table]).runs]


def folder_of(path, times, instance="a"):
    """Eight instances, on which each configuration takes about its time."""
    rows = [
        row(
            name,
            time + (at % 2 - 0.5) * at * (name != "base") / 99,
            instance=f"{instance} draw={at}",
        )
        | {"seed": 0}
        for at in range(1, 9)
        for name, time in times.items()
    ]
    with closing(Store(path / DATABASE)) as store:
        for key, each in enumerate(rows):
            store.add(str(key), each)
    listed = [
        [str(key), each["instance"], "solve", each["configuration"], 0, False, "model"]
        for key, each in enumerate(rows)
    ]
    manifest = {"version": 1, "python": "", "settings": {"time_limit": LIMIT}, "pickled": False}
    with ZipFile(path / "study.zip", "w") as archive:
        archive.writestr("runs.json", json.dumps(listed))
        places = {"folder": "", "start": "", "imports": []}
        archive.writestr("study.json", json.dumps(manifest | places))
    return path


def test_a_busy_machine_is_noted():
    idle = [row("a", "timeout", cpu_seconds=59.0), row("b", 0.01, cpu_seconds=0.001)]
    assert "busy" not in str(results_of(idle))
    report = results_of([idle[0] | {"cpu_seconds": 15.0}, row("b", 4.0, cpu_seconds=1.0)])._report
    assert "busy: 2 runs, including 1 time-out, got much less CPU" in report.notes[0]
    assert "In 2 runs, CPU time was under 70% of wall time (median 25%)" in report.method


def test_an_outside_solver_that_is_killed_has_its_cpu_time_counted(tmp_path, runs_only):
    spin = "import time\nwhile time.process_time() < 0.15: pass\ntime.sleep(60)"
    (tmp_path / "spin.py").write_text(spin)
    study = Study(
        instances=[{"function": cover, "n": 3}],
        configurations=[{"command": f"{sys.executable} -S spin.py"}],
        time_limit=1.5,
        confirm=False,
        folder=tmp_path,
    )
    (only,) = study.run(tmp_path / "out").rows
    assert (only["status"], only["cpu_seconds"] > 0.12) == ("timeout", True)


def test_folders_tell_of_verdicts_that_changed(tmp_path):
    first = folder_of(tmp_path / "a", {"base": 1, "same": 3, "other": 1})
    second = folder_of(tmp_path / "b", {"base": 1, "same": 3, "other": 2})
    comparison = compare_folders(first, second)
    assert comparison.verdicts == [("solve", "other", "base", "noise", "slower")]
    assert "solve by other, against base: noise became slower" in str(comparison)
    assert "the runs that ended in both" in str(comparison)


def test_folders_with_no_run_in_common_do_not_pass(tmp_path, capsys):
    folders = [str(folder_of(tmp_path / name, {"base": 1}, name)) for name in "ab"]
    assert run(["compare", *folders]) == 2
    assert "no run in common" in capsys.readouterr().err


def test_the_comparison_shows_the_share_of_encoding():
    rows = [row("a", 3.0, encode_seconds=1.0), row("b", "timeout", encode_seconds=1.0)]
    assert [line[-2] for line in tables_of(rows)["solve-comparison"]] == ["25%", ""]


@pytest.mark.parametrize("order", [("n", "draw"), ("draw", "n")])
def test_a_named_family_has_one_size_and_replicates(order):
    values = {"n": [4, 8, 16], "draw": [0, 1, 2]}
    family = {"name": "covers", "size": "n"}
    rows = planned(function=cover, family=family, **{key: values[key] for key in order})
    assert {(each["family"], each["scale"]) for each in rows} == {("covers", n) for n in (4, 8, 16)}
    (series,) = growth.all_series(rows)
    assert (series.title, series.axis, len(series.rows)) == ("covers", "n", 9)


def test_a_family_has_no_size_that_it_was_not_given():
    rows = planned(function=cover, family="covers", n=4, draw=[1, 2])
    assert {(each["family"], each["scale"]) for each in rows} == {("covers", None)}
    assert not growth.all_series(rows)
    for family, said in [({"name": "c", "size": "m"}, "unknown size"), (["c"], "one name")]:
        with pytest.raises(ferz.InputError, match=said):
            planned(function=cover, family=family, n=4)


def test_a_function_keeps_its_own_keyword_family():
    def graph(family):
        return cover(len(family))

    assert planned(function=graph, family="abc")[0]["instance"] == "graph family=abc"


def test_a_size_is_bare_only_after_the_title_and_older_names_still_pair(tmp_path):
    assert planned(puzzle="tiling", size=4, pieces="L3")[0]["instance"] == "tiling 4 pieces=L3"
    assert planned(puzzle="tiling", pieces="L3", size=4)[0]["instance"] == "tiling pieces=L3 size=4"
    old = folder_of(tmp_path / "old", {"base": 1}, "tiling pieces=L3 4")
    new = folder_of(tmp_path / "new", {"base": 1}, "tiling pieces=L3 size=4")
    assert compare_folders(old, new).shared == 8
    turned = folder_of(tmp_path / "turned", {"base": 1}, "tiling 4 pieces=L3")
    assert compare_folders(turned, new).shared == 8


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs LaTeX")
def test_two_studies_go_into_one_paper(tmp_path):
    results_of([row("a")]).write(tmp_path / "one.results")
    results_of([row("a")]).write(tmp_path / "two_b.results")
    (tmp_path / "two_b.results").rename(tmp_path / "moved")
    parts = [
        rf"\input{{{folder}/solve-{part}}}"
        for folder in ("one.results", "moved")
        for part in ("summary", "cactus-figure")
    ]
    (tmp_path / "paper.tex").write_bytes(paper.document("", parts))
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "paper"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    labels = re.findall(r"newlabel\{(.*?)\}\{\{(\d)", (tmp_path / "paper.aux").read_text())
    assert sorted(labels) == [
        ("fig:one-solve-cactus", "1"),
        ("fig:two_b-solve-cactus", "2"),
        ("tab:one-solve-summary", "1"),
        ("tab:solve-summary", "1"),
        ("tab:two_b-solve-summary", "2"),
    ]


def test_a_folder_s_name_stays_text_in_a_label():
    assert paper.label_of(r"}\input{x} %ж.results") == "input-x-u0436"


def test_a_legend_has_the_shared_start_once_and_no_tilde(monkeypatch):
    texts = []
    monkeypatch.setattr(charts, "saved", lambda one, _: texts.append(one.texts))
    sizes = {2: 10, 4: 10, 8: 40}
    rows = [encoded(f"sat amo={name}", sizes[n], n=n) for n in sizes for name in ("x", "y")]
    figures.figures(rows, [], LIMIT, "")
    said = [each.get_text() for each in texts[-1]]
    assert said == ["sat amo=...", "x [about 1.00]", "y [about 1.00]"]


def test_an_error_in_a_user_s_encoding_has_its_line(tmp_path, runs_only, scratch_registry):
    script = "import ferz\n@ferz.encoding('amo', 'z')\ndef z(sink, x):\n    sink.add(x[len(x)])"
    (tmp_path / "mine.py").write_text(script)
    study = Study(
        instances=[{"function": cover, "n": 4}],
        configurations=[{"encodings": {"amo": "z"}}],
        scripts="mine.py",
        tasks="encode",
        folder=tmp_path,
    )
    assert study.run(tmp_path / "out").rows[0]["note"].endswith("(mine.py, line 4)")
    assert repr(study.runs) == "[<run: encode cover n=4 by sat amo=z, seed 0>]"


def test_an_answer_that_came_late_is_just_a_time_out():
    trial = Study(instances=[{"function": cover, "n": 4}], time_limit=2).runs[0].trial
    for seconds, status, note in [(2.006, "timeout", None), (1, "infeasible", "the proof went")]:
        told = {"status": "infeasible", "encode_seconds": 0.0, "solve_seconds": seconds}
        done = isolation._completed(told, "timeout", None, trial)
        assert (done["status"], done["note"] and done["note"][:14]) == (status, note)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_study_says_what_is_saved(tmp_path, runs_only, monkeypatch, capsys, number):
    text = 'tasks = "encode"\ninstances = [{ puzzle = "queens", size = [4, 5, 6] }]'
    (tmp_path / "a.toml").write_text(text)
    monkeypatch.setattr(
        "ferz.render.progress.ProgressBar.update", lambda *_: signal.raise_signal(number)
    )
    assert run(["compare", str(tmp_path / "a.toml")]) == 130
    assert re.search("1 of 3 runs are saved in .* same command resumes", capsys.readouterr().err)

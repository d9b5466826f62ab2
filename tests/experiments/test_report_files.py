"""The files of a report: that they fit a page, keep names as text, and mark every fault."""

import csv
import re
import shutil
import subprocess
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from ferz.experiments import Results
from ferz.render import booktabs, charts
from ferz.render.table import Line, Table
from tests.experiments.made_up import HUGE, encoded, optimising, results_of, row

LONG = [
    f"sat linear={linear} amo={amo}"
    for linear in ("grouped-local-watchdog", "generalized-totalizer", "bdd", "adder")
    for amo in ("commander(group=4)", "pairwise", "product")
] + ["cpsat"]
ODD = [
    r"_a % & # $x$ {y} \input{z} ~^",
    '<script>alert("x")</script>',
    "=1+1",
    "Жук λ≤3 é 数独",
    "two\nlines",
    "[*W" * 100,
]
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs LaTeX")


def study(names, families, sizes=(10, 100, 1000)):
    """Optimising and encoding. Later configurations are slower and larger."""
    rows = []
    for family in families:
        for n in sizes:
            for at, name in enumerate(names, 1):
                time = at * n / 150
                ending, found = ("timeout", [(1, -5)]) if time > 60 else (time, [(time / 2, -n)])
                where = {"instance": f"{family} n={n}", "family": family, "scale": n}
                rows.append(optimising(name, ending, *found, **where))
    sized = [(name, at, n) for n in sizes for at, name in enumerate(names, 1)]
    return rows + [encoded(name, at * n**3, families[0], 1 / at, n=n) for name, at, n in sized]


@pytest.fixture
def drawn(monkeypatch):
    """The figures. They are not rendered, which is most of a report's time."""
    figures = {}
    monkeypatch.setattr(charts, "saved", lambda one, kind: figures.setdefault(one, b""))
    return figures


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("ferz.experiments.figures.figures", lambda *given: {})


def compiled(folder, name):
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", name]
    code = subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode
    log = (folder / f"{name}.log").read_text(errors="replace")
    assert not code, log[-2000:]
    assert not re.findall("Overfull.*|Float too large.*|Missing character.*", log)


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """One whole report, written under settings that would send its names through TeX."""
    folder = tmp_path_factory.mktemp("odd")
    rows = [each | {"scale": None, "parameters": {}} for each in study(ODD, ODD[:1])]
    with matplotlib.rc_context({"text.usetex": True, "pdf.fonttype": 3}):
        Results(ODD[1], rows, 60.0, ODD[0], 0).write(folder)
    return folder


def test_names_stay_text(odd):
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed((odd / "report.html").read_text())
    assert "script" not in tags
    assert {name.replace("\n", r"\n") for name in ODD} <= set(texts)
    with (odd / "runs.csv").open(newline="") as file:
        names = {each["configuration"] for each in csv.DictReader(file)}
    assert names == {"'=1+1" if name == "=1+1" else name for name in ODD}
    latex = "".join(path.read_text() for path in odd.glob("*.tex"))
    assert r"\input{z}" not in latex
    assert r"\ferzchar{043A}{к} $\lambda$$\leq$3 \'{e}" in latex


def test_figures_have_no_type_3_font(odd):
    figures = [path.read_bytes() for path in odd.glob("*.pdf") if path.stem != "report"]
    assert [(b"/Type3" in each, b"/FontFile2" in each) for each in figures] == [(False, True)] * 3


@needs_latex
def test_the_document_compiles_with_any_names(odd):
    compiled(odd, "report")


@needs_latex
def test_many_long_names_fit_two_columns(tmp_path, undrawn):
    rows = study(LONG, [f"knapsack groups={at} weights=correlated" for at in range(16)])
    rows += [row(name, task="count", value=HUGE, instance="many") for name in LONG]
    results_of(rows).write(tmp_path)
    compiled(tmp_path, "report")
    assert r"\textbf{" in (tmp_path / "solve-families.tex").read_text()
    # As release 0.1.0 allowed: in a column, and with no package.
    text = r"\documentclass[twocolumn]{article}\begin{document}\input{summary}\end{document}"
    (tmp_path / "bare.tex").write_text(text)
    compiled(tmp_path, "bare")


def test_names_that_would_wrap_share_their_start_in_the_heading(tmp_path, undrawn):
    names = ["sat $_ amo=commander", "sat $_ amo=c"]
    results_of([row(name, at / 99) for at in range(9) for name in names]).write(tmp_path)
    text = (tmp_path / "solve-summary.tex").read_text()
    assert r"\begin{table}" in text
    starts = re.findall(r"^(?:.*relax )?(.*?) &", text, re.MULTILINE)
    assert starts == [r"sat \$\_ amo=...", "commander", "c", "virtual best"]


def test_a_shared_start_does_not_part_a_parameter_from_its_value():
    lines = [Line(f"sum n={n} k=2", []) for n in (8, 9)]
    assert booktabs._factored(Table("", "", "", ["instance"], lines)).lines[0].name == "n=8 k=2"


def test_figures_of_13_long_names_fit_a_column_and_need_no_colour(tmp_path, drawn):
    results_of(study(LONG, ["knapsack"])).write(tmp_path)
    assert len(drawn) == 8
    for figure in drawn:
        assert np.all(figure.get_size_inches() <= (229.5 / 72.27, 7))
        renderer, edge = FigureCanvasAgg(figure).get_renderer(), figure.bbox.padded(1)
        for text in [*figure.texts, *(axes.title for axes in figure.axes)]:
            box = text.get_window_extent(renderer)
            assert (edge.contains(*box.min) and edge.contains(*box.max)) or not text.get_text()
            assert text.get_fontsize() >= 7
    cactus = next(iter(drawn))
    assert len({line.get_marker() for line in cactus.artists}) == len(LONG) + 1
    assert " ".join(LONG) in " ".join(text.get_text() for text in cactus.texts)


@pytest.mark.parametrize(
    ("mark", "baseline"), [("wrong", "good"), ("disputed", "bad"), ("failed", "good")]
)
def test_a_fault_is_marked_everywhere_and_wins_nowhere(tmp_path, drawn, mark, baseline):
    rows = study(["bad", "good", "rival"], ["x", "y"], (6, 12, 24))
    for each in (each for each in rows if each["configuration"] == "bad"):
        each["solve_seconds"] = 0.0123
        if mark == "failed" or each["instance"] == "y n=6":
            each.update(status="crash" if mark == "failed" else mark, incumbents=None, value=None)
    results = Results("study", rows, 60.0, baseline, 0)
    for stale in ("solve-scatter.pdf", "count-scaling-2.pdf"):
        (tmp_path / stale).write_text("stale")
    results.write(tmp_path)

    bad, good, _, best = results.summaries["solve"]
    assert (bad.solved, bad.par2, bad.ratio, bad.verdict) == (0, 120, None, mark)
    assert (best.par2, good.verdict) == (good.par2, "no baseline" * (baseline == "bad"))
    parts = (path for path in tmp_path.glob("*.tex") if not path.stem.endswith("-figure"))
    latex = [path.read_text() for path in parts if path.stem != "report"]
    html = re.findall("<table.*?</table>", (tmp_path / "report.html").read_text(), re.DOTALL)
    terminal = [part for part in str(results).split("\n\n") if "\nconfiguration " in part]
    assert (len(latex), len(html), len(terminal)) == (14, 12, 5)
    for text in [*latex, *html, *terminal]:
        assert mark in text
        assert "0.0123" not in text
    with (tmp_path / "runs.csv").open(newline="") as file:
        marks = {(e["configuration"], e["excluded"], e["fault"]) for e in csv.DictReader(file)}
    assert marks == {("bad", mark, mark * (mark != "failed")), ("good", "", ""), ("rival", "", "")}
    assert len(drawn) == 7 + (baseline == "good")
    for figure in drawn:
        texts = [each.get_text() for each in figure.findobj(Text) if "bad" in each.get_text()]
        assert texts == [f"Not drawn ({mark}): bad"]
    assert b"stale" not in [path.read_bytes() for path in tmp_path.iterdir()]


def test_figures_of_runs_that_all_timed_out(tmp_path, drawn):
    rows = [optimising(name, "timeout", scale=n, instance=f"i{n}") for n in (1, 2) for name in "ab"]
    results_of(rows).write(tmp_path)
    assert len(drawn) == 4


def test_the_user_s_own_latex_is_never_replaced(tmp_path, undrawn, caplog):
    results_of([row("a", task="count", value="1")]).write(tmp_path)
    copy = (tmp_path / "count-summary.tex").read_text() + "my words"
    own = {"method.tex": "my words", "prove-summary.tex": "my words", "count-final.tex": copy}
    for name, text in own.items():
        (tmp_path / name).write_text(text)
    results_of([row("a")]).write(tmp_path)
    assert "did not write method.tex" in caplog.text
    assert {name: (tmp_path / name).read_text() for name in own} == own
    assert (tmp_path / "solve-summary.tex").exists()


def test_no_table_of_an_earlier_report_is_left(tmp_path, undrawn):
    sized = [encoded(name, n * k, n=n, k=k) for n in (1, 2) for k in (1, 2) for name in "ab"]
    results_of(study("ab", "xy") + sized).write(tmp_path)
    assert len(list(tmp_path.glob("*-*.tex"))) == 13
    results_of([row("a", task="prove")]).write(tmp_path)
    assert {each.stem for each in tmp_path.glob("*-*.tex")} == {"prove-summary", "prove-instances"}


def test_a_scaling_plot_has_one_kind_of_size_on_an_axis(tmp_path, drawn):
    sizes = [("n", 6), ("n", 8), ("k", 2), ("k", 3), ("n", "6x8"), ("n", "8x8")]
    rows = [row("a", instance=f"{k}={v}", scale=v, parameters={k: v}) for k, v in sizes]
    results_of(rows).write(tmp_path)
    panels = [axes for figure in list(drawn)[1:] for axes in figure.axes]
    found = {axes.get_xlabel(): list(axes.lines[-1].get_xdata()) for axes in panels}
    assert found == {"n": [6, 8], "k": [2, 3], "cells": [48, 64]}

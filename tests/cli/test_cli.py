import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import redirect_stderr

import pytest

from ferz import Model, count, distribution
from ferz.cli.main import ferz as group, run
from tests import clocks

COMMAND = [sys.executable, "-m", "ferz"]


def test_count(ferz, backend):
    ran = ferz(f"count queens 8 --backend {backend}")
    assert (ran.status, ran.out.splitlines()[:2]) == (0, ["8 queens", "92 solutions"])
    report = json.loads(ferz(f"count --json queens 8x8 --backend {backend}").out)
    expected = {"status": "satisfiable", "evidence": "proof", "backend": backend, "count": "92"}
    assert report.items() >= (expected | {"complete": True}).items()


def test_solve(ferz):
    assert " 64" in ferz("solve knight 8x8").out
    solution = json.loads(ferz("solve knight 6x6 --start C3 --json").out)["solution"]
    assert (solution["answer"][0], sum(solution["values"]["moves"])) == ("c3", 36)
    ran = ferz("solve queens 3")
    assert (ran.status, ran.out.splitlines()[-2]) == (0, "No solution exists.")


def test_list(ferz):
    ran = ferz("list queens 6")
    assert sorted(ran.out.split()) == ["246135", "362514", "415263", "531642"]
    assert (ran.status, ran.err.splitlines()[0]) == (0, "4 solutions")
    ran = ferz("list tiling 8x8 --piece I3 --free 1 --limit 3 --json")
    assert [len(json.loads(line)["answer"]["tiles"]) for line in ran.out.splitlines()] == [21] * 3
    assert (ran.status, json.loads(ran.err)["complete"]) == (0, False)
    assert ferz("list queens 6 --limit 0")[:2] == (0, "")
    assert ferz("list pawns 2x2 --draw").out.count("a b") == 4


def test_prove(ferz):
    ran = ferz("prove tiling 8x8 --piece domino --remove a1 --remove h8 --json")
    assert (ran.status, json.loads(ran.out)["status"]) == (0, "infeasible")
    assert ferz("prove pawns 7x9 --keep-neighbours --must-move").status == 0
    assert ferz("prove tiling 8x8 --piece T4").status == 1


def test_options_reach_the_search(ferz):
    line = "count queens 6 --solver glucose4 --encoding amo=sequential --no-confirm --json"
    report = json.loads(ferz(line).out)
    assert (report["evidence"], report["stats"]["solver"]) == ("unconfirmed", "glucose4")
    assert report["stats"]["encodings"] == {"amo": ["sequential"]}


@pytest.mark.parametrize("line", ["count queens 20", "list queens 20", "solve knight 900x900"])
def test_a_time_limit_gives_status_3_and_no_count(ferz, line):
    ran = ferz(f"{line} --time-limit 0.3 --json")
    report = json.loads(ran.err or ran.out)
    assert (ran.status, report["timed_out"], report.get("count")) == (3, True, None)
    assert report["status"] != "infeasible"


def test_a_model_file(ferz, tmp_path):
    path = tmp_path / "my model.py"
    source = "import ferz\nprint('hello')\nmodel = ferz.Model()\nx = model.int_var('x', 1, 2)\n"
    path.write_text(source + "model.bool_var('b')\n")
    assert json.loads(ferz(f"count '{path}' --json").out)["count"] == "4"
    assert sorted(ferz(f"list '{path}' --over x").out.split()) == ["x=1", "x=2"]
    path.write_text(source + "model.add(0 < x < 2)\n")
    ran = ferz(f"count '{path}'")
    assert ran.status == 2
    assert "line 5" in ran.err


def test_export_and_read_back(ferz, tmp_path):
    assert "p cnf 16 " in ferz("export queens 4").out
    for name in ("a.cnf", "a.opb", "a.json.gz"):
        assert ferz(f"export queens 6 -o {tmp_path / name}").status == 0
        assert ferz(f"count {tmp_path / name}").out.startswith("4 solutions")


def test_an_objective_is_reported(ferz, tmp_path):
    (tmp_path / "a.opb").write_text("min: 2 x1 3 x2;\n1 x1 1 x2 >= 1;")
    report = json.loads(ferz(f"solve {tmp_path / 'a.opb'} --json").out)
    assert (report["status"], report["objective"], report["bound"]) == ("optimal", 2, 2)


def test_the_list_of_encodings(ferz):
    assert ["amo", "commander", "group", "full"] in [
        line.split()[:4] for line in ferz("encodings").out.splitlines()
    ]


def test_prove_prints_draws_and_saves_its_argument(ferz, tmp_path):
    saved, svg, png = (tmp_path / name for name in ("a.zip", "a.svg", "a.png"))
    ran = ferz(f"prove tiling 10x10 --piece T4 --save {saved} --picture {svg}")
    assert " 1 X . X . X . X . X ." in ran.out.splitlines()
    assert "there are 50 marked cells" in " ".join(ran.out.split())
    assert ferz(f"solve knight 6x6 --picture {png}").status == 0
    assert ("<svg" in svg.read_text(), png.read_bytes()[:4]) == (True, b"\x89PNG")
    ran = ferz(f"verify {saved}")
    assert (ran.status, ran.out.splitlines()[0]) == (0, "tiling of 10x10 by T4: no solution exists")
    saved.write_bytes(saved.read_bytes()[:-30])
    assert ferz(f"verify {saved}").status == 1


def test_an_argument_is_saved_as_a_document_or_shown_for_an_optimum(ferz, tmp_path, monkeypatch):
    clocks.speed_up(monkeypatch, 0)
    assert ferz(f"prove knight 4x6 --save {tmp_path}/a.md").status == 0
    assert "no tour can visit both" in (tmp_path / "a.md").read_text()
    ran = ferz(f"solve pieces 4x4 --piece king --why --save {tmp_path}/a.tex")
    assert "4 blocks" in ran.out and "tikzpicture" in (tmp_path / "a.tex").read_text()
    assert "blocks" not in ferz("solve pieces 4x4 --piece king").out
    ran = ferz(f"solve queens 4 --save {tmp_path}/b.md")
    assert "b.md was not written" in ran.err and not (tmp_path / "b.md").exists()


def test_drawn_boards_and_pieces_are_shown_as_read(ferz, tmp_path):
    (tmp_path / "board.txt").write_text("my board\n###.\n####\n##..\n")
    (tmp_path / "bend.txt").write_text("X\nXX\n")
    ran = ferz(
        f"count tiling {tmp_path / 'board.txt'} --piece {tmp_path / 'bend.txt'}:1 --piece domino"
    )
    assert ran.out.splitlines()[1:8] == [
        "3 . . .",
        "2 . . . .",
        "1 . .",
        "  a b c d",
        "3-cell piece",
        "2 # .",
        "1 # #",
    ]


def test_where_free_and_explain(ferz):
    report = json.loads(ferz("solve tiling 8x8 --piece I3 --free 1 --where-free --json").out)
    assert report["free_cells"] == sorted(report["tilings"]) == ["c3", "c6", "f3", "f6"]
    assert [len(each["excludes"]) for each in report["colourings"]] == [42, 18]
    assert "each cell is covered once (3)" in ferz("explain tiling 1x3 --piece domino").out


def test_sorted_and_up_to_symmetry(ferz):
    table = ferz("list queens 8 --sorted").out.split()
    assert (table, table[0], len(table)) == (sorted(table), "15863724", 92)
    assert ferz("list queens 8 --up-to-symmetry").out.count("(class of 8)") == 11
    assert "12 solutions up to symmetry" in ferz("count queens 8 --up-to-symmetry").out


def test_progress_shows_on_a_terminal_only(ferz, monkeypatch):
    monkeypatch.setattr("ferz.render.progress.QUIET", 0)
    monkeypatch.setattr("ferz.render.progress.REFRESH", 0)
    line, (screen, terminal) = "count queens 6 --backend sat --no-confirm", os.openpty()
    with open(screen, "rb") as shown, open(terminal, "w") as file, redirect_stderr(file):
        assert ferz(line).status == 0
        print(file=file, flush=True)
        assert b" solutions  " in shown.readline()
    assert ferz(line).err == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve knight 0x5", "rows must be at least 1"),
        ("solve knight 8y8", "not a board size"),
        ("solve knight", "needs a board size"),
        ("solve queens 3x4", "square"),
        ("solve queens 1000000", "limit"),
        ("solve quens 8", "did you mean 'queens'"),
        ("solve tiling 4x4 --piece T9", "unknown piece 'T9'"),
        ("solve tiling 4x4", "at least one piece"),
        ("solve tiling 4x4 --piece T4 --remove e1", "e1 is not on the board"),
        ("solve tiling 4x4 --piece T4 --free -1", "at least 0"),
        ("solve knight 6x6 --start z9", "z9 is not on the board"),
        ("solve queens 8 --solver nosuch", "unknown solver 'nosuch'"),
        ("solve queens 8 --backend cpsat --solver glucose4", "sat backend"),
        ("solve queens 8 --encoding pairwise", "FAMILY=NAME"),
        ("solve queens 8 --piece T4", "--piece does not apply to queens"),
        ("solve queens 8 --free 0", "--free does not apply to queens"),
        ("solve queens 8 --time-limit soon", "--time-limit"),
        ("solve queens 8 --nosuch", "--nosuch"),
        ("solve pawns 4x4 --must-move", "neighbours are kept"),
        ("prove queens 3 --no-confirm", "always confirms"),
        ("count nosuch.py", "no file nosuch.py"),
        ("export knight 6x6", "no whole CNF"),
        ("export queens 4 -o nosuch/a.cnf", "cannot write"),
        ("count nosuch.cnf", "cannot read"),
        ("prove queens 3 --picture a.jpg", ".pdf or .tex"),
        ("prove queens 3 --save nosuch/a.zip", "cannot write"),
        ("count queens 3 --save a.zip --no-confirm", "needs confirmation"),
        ("solve queens 4 --where-free", "need a tiling"),
        ("explain queens 4", "has a solution"),
        ("verify nosuch.zip", "cannot read"),
        ("count queens 4 --save model.py", "must end in .zip"),
        ("tally queens 8", "tally"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(ferz, line, message):
    ran = ferz(line)
    assert (ran.status, ran.out, len(ran.err.splitlines())) == (2, "", 1)
    assert message in ran.err


def test_ctrl_c_gives_status_130(backend):
    command = [*COMMAND, "list", "queens", "20", "--backend", backend]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    assert (process.returncode, errors.strip()) == (130, b"ferz: interrupted")


def test_a_closed_pipe_ends_the_listing_quietly(backend):
    command = [*COMMAND, "list", "queens", "20", "--backend", backend]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")


def test_a_closed_pipe_does_not_cost_the_picture(tmp_path):
    command = [*COMMAND, "list", "queens", "6", "--picture", str(tmp_path / "a.svg")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait(60) == 0
    assert (tmp_path / "a.svg").read_text().count('id="axes_') == 4


def test_pieces(ferz):
    assert "412 solutions" in ferz("count pieces 4x4 --piece knight --count 4").out
    assert "objective: 4" in ferz("solve pieces 4x4 --piece king").out
    report = json.loads(ferz("count pieces 3x3 --piece rook --by-number --json").out)
    assert report["by_number"] == {"0": "1", "1": "9", "2": "18", "3": "6"}
    assert "3 pieces: 6" in ferz("count pieces 3x3 --piece rook --by-number").out
    assert "10 solutions" in ferz("count queens 5 --surface torus").out
    for line in ("count pieces 3x3", "count queens 3 --by-number", "solve queens 4 --count 2"):
        assert ferz(line).status == 2


def test_check(ferz, tmp_path):
    assert ferz("check queens 8 68241753").status == 0
    ran = ferz("check queens 4 a1 b2 c4 d3 --json")
    assert (ran.status, json.loads(ran.out)["right"]) == (1, False)
    (tmp_path / "tour.txt").write_bytes(b"\xef\xbb\xbf7 2 5\r\n4 . 8\r\n1 6 3\r\n")
    assert ferz(f"check knight 3x3 --remove b2 {tmp_path}/tour.txt").status == 0
    assert ferz("check knight 8x8 --bertrand a1 b3 d4 c2").out == "a1 c2 d4 b3\n"
    assert "cannot read" in ferz("check knight 8x8 missing.txt").err


def test_a_sheet_of_solutions(ferz, tmp_path):
    assert ferz(f"list queens 6 --picture {tmp_path}/a.svg").status == 0
    assert (tmp_path / "a.svg").read_text().count('id="axes_') == 4


@pytest.mark.parametrize(
    "words, offered",
    [
        ("ferz co", "count"),
        ("ferz count qu", "queens"),
        ("ferz solve queens 8 --surface t", "torus"),
    ],
)
def test_completion(words, offered):
    shell = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    environment = os.environ | shell | {"_FERZ_COMPLETE": "bash_complete"}
    assert f"plain,{offered}" in subprocess.check_output(COMMAND, env=environment, text=True)


@pytest.mark.parametrize("name", group.commands)
def test_each_verb_has_an_example(ferz, name):
    assert re.search(f"Examples?:\n    ferz {name} ", ferz(f"{name} --help").out)


@pytest.mark.parametrize(
    "line",
    [
        "explain tiling 32x32 --piece domino --remove a1,af32",
        "solve tiling 35x35 --piece I3 --free 1 --where-free",
        "count pieces 30x30 --piece knight --by-number",
    ],
)
def test_a_series_of_searches_reports_its_time_out_as_json(line, capsys):
    assert run([*line.split(), "--json", "--time-limit", "0.2"]) == 3
    assert json.loads(capsys.readouterr().out)["status"] == "unknown"


def test_a_count_of_thousands_of_digits_is_printed(tmp_path, capsys):
    (tmp_path / "a.py").write_text(
        "import ferz; model = ferz.Model(); model.int_var('x', 0, 9, 4400)"
    )
    for options in ([], ["--json"]):
        assert run(["count", str(tmp_path / "a.py"), *options]) == 0
        assert "1" + "0" * 4400 in capsys.readouterr().out


def test_results_with_thousands_of_digits_can_be_shown():
    model, digits = Model(), "1" + "0" * 4400
    model.int_var("x", 0, 9, 4400)
    assert f"found={digits}, complete=True" in repr(count(model))
    assert str(distribution(model, model.bool_var("b"))) == f"{{0: {digits}, 1: {digits}}}"


@pytest.mark.parametrize(
    "line",
    [
        "count knight {}",
        "count tiling 4 --piece a.txt:{}",
        "count {}.py",
        "list queens 4 --limit {}",
    ],
)
def test_a_typed_number_of_thousands_of_digits_is_refused(ferz, line):
    ran = ferz(line.format("9" * 5000))
    assert (ran.status, len(ran.err.splitlines())) == (2, 1)


@pytest.mark.parametrize(
    "line",
    [
        "prove tiling 8x10 --piece T4",
        "solve knight 4x4",
        "list queens 3",
        "list queens 4 --limit 0",
        "explain knight 4x4",
        "solve tiling 2x3 --piece I4 --piece O4 --free 1 --where-free --time-limit 0",
    ],
)
def test_no_picture_is_written_with_nothing_to_draw(ferz, tmp_path, line):
    ran = ferz(f"{line} --picture {tmp_path}/a.svg")
    assert (list(tmp_path.iterdir()), "a.svg was not written" in ran.err) == ([], True)


full_disk = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


@full_disk
@pytest.mark.parametrize("line", ["--help", "list queens 6 --sorted", "export queens 4"])
def test_output_to_a_full_disk_gets_one_line_and_status_2(line):
    with open("/dev/full", "w") as full:
        ran = subprocess.run([*COMMAND, *line.split()], stdout=full, stderr=subprocess.PIPE)
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    assert b"No space left" in ran.stderr


@full_disk
@pytest.mark.parametrize(
    "line",
    ["solve queens 4 --picture a.png", "count queens 6 --save a.zip", "export queens 4 -o a.cnf"],
)
def test_a_file_on_a_full_disk_is_named(ferz, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    os.symlink("/dev/full", name := line.split()[-1])
    ran = ferz(line)
    assert (ran.status, ran.err) == (2, f"ferz: cannot write {name}: No space left on device\n")


def test_repair_among_labels(ferz, tmp_path):
    (model := tmp_path / "week.py").write_text(
        "import ferz\nmodel = ferz.Model()\nday = model.bool_var('day', shape=2)\n"
        "model.add(day.all(), label='both')\nmodel.add(~day, label='away')\n"
    )
    assert "\nboth: " in ferz(f"repair {model}").out
    assert "\naway (2 constraints): " in ferz(f"repair {model} --among away").out


def test_evidence_that_the_time_limit_kept_from_being_saved_is_missed(ferz, tmp_path, caplog):
    assert ferz(f"count queens 20 --time-limit 0.2 --save {tmp_path}/a.zip").status == 3
    assert "a.zip was not written" in caplog.text
    assert not list(tmp_path.iterdir())

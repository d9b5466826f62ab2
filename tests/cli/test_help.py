import shlex

from ferz.cli.main import EXAMPLES, ferz, run


def test_help_fits_a_screen_and_leads_with_examples(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert run(["--help"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 24
    assert lines[3].startswith("  ferz count")
    assert [line.split()[0] for line in lines[-len(ferz.commands) :]] == list(ferz.commands)


def test_its_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [run(shlex.split(line)) for line, _ in EXAMPLES] == [0] * len(EXAMPLES)

import bz2
import gzip
import json
import lzma
import re
from random import Random

import numpy as np
import pyganak
import pytest
from ortools.sat.python import cp_model

import ferz
from ferz.models import knight, queens, tiling
from tests.oracles import all_solutions, brute_force
from tests.random_models import RandomModel
from tests.seeds import seeds

CLEAN = "p cnf 4 3\n1 -2 0\n2 3 -1 0\n-3 0\n"
SOLUTIONS = [(0, 0, 0, 0), (0, 0, 0, 1), (1, 1, 0, 0), (1, 1, 0, 1)]


@pytest.fixture
def load(tmp_path):
    def write_and_load(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ferz.load(tmp_path / name)

    return write_and_load


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.cnf", CLEAN),
        ("A.CNF", CLEAN.replace("\n", "\r\n")),
        ("a.cnf", "\ufeffc made by hand\n\n" + CLEAN.rstrip()),
        ("a.cnf", b"c caf\xe9\n" + CLEAN.encode()),
        ("a.cnf", "c\np  cnf 4  3 \n 1 -2 0 2\n\t3\nc in a clause\n-1 0 -3 0\n%\n0\n\n"),
        ("a.cnf", CLEAN.removesuffix(" 0\n")),
        ("a.cnf", CLEAN + "0\n"),
        ("a.cnf", "p cnf 4 3\nc again\n" + CLEAN.replace("-3 0", "p  cnf 4 3\n-3 0")),
        ("a.cnf", "c t mc\nc weights are not used\nc index 1\nc MUST MULTIPLY BY 1\n" + CLEAN),
        ("a.cnf", CLEAN + "c MUST MULTIPLY BY 2**0\n"),
        ("a.opb", "* title\n* #variable= 4 #constraint= 2\n+1 x1 -1 x2 = 0;\n+1 ~x3 >= 1;"),
        ("a.opb", "* #variable= 4\n+1 x1 -1 x2 = 0;\n+1 ~x3 >= 1;"),
        ("a.cnf.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.dimacs.bz2", bz2.compress(CLEAN.encode())),
        ("a.cnf.xz", lzma.compress(CLEAN.encode())),
        ("a.opb", "* #variable= 4 #constraint= 2\r\n+1 x1 -1 x2 = 0;\r\n* note\n2 ~x3\n>= +1 ;"),
        ("a.opb", "+3 x1 x2 +3 ~x1 ~x2 -1 x3 > 2 ; +1 x4 <= 1 ;"),
    ],
)
def test_files_as_found_in_the_wild(load, name, content):
    assert all_solutions(load(name, content)) == SOLUTIONS


def test_projections_empty_clauses_and_objectives_are_read(load):
    assert ferz.count(load("a.cnf", "c p show 1 0\nc ind 3 0\n" + CLEAN)).count == 2
    assert ferz.count(load("a.cnf", "p cnf 1 2\n1 0\n0\n")).count == 0
    assert ferz.count(load("a.cnf", "p cnf 0 0\n")).count == 1
    result = ferz.solve(load("a.opb", "min: 3 left -2 right;\n1 left -1 right >= 0;\n1 left >= 1;"))
    assert (result.objective, result.solution["right"]) == (1, True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.cnf", "", "line 1: expected the header"),
        ("a.cnf", "c\n1 2 0\n", "line 2: expected the header"),
        ("a.cnf", "c\n" + CLEAN.replace("3 -1", "3 x1"), "line 4: 'x1' is not a literal"),
        ("a.cnf", CLEAN.replace("-3", "1.5"), "line 4: '1.5' is not a literal"),
        ("a.cnf", CLEAN.replace("-3", "-5"), "line 4: -5 is past"),
        ("a.cnf", CLEAN.replace("-3 0\n", ""), "line 1: the header promises 3 clauses, but 2"),
        ("a.cnf", CLEAN + "%\n0\n4 0\n", "line 5"),
        ("a.cnf", CLEAN + "0\n0\n", "promises 3 clauses, but 5"),
        ("a.cnf", CLEAN + "4 0\n", "promises 3 clauses, but 4"),
        ("a.cnf", CLEAN + CLEAN, "promises 3 clauses, but 6"),
        ("a.cnf", "p cnf 5 3\n" + CLEAN, "line 2: a second header differs"),
        ("a.cnf", CLEAN + "y1 2 0\n", "line 5: 'y1' is not a literal"),
        ("a.cnf", CLEAN + "vp 1 0\n", "line 5: 'vp' is not a literal"),
        ("a.cnf", CLEAN + "c p show\n", "line 5: `c p show` needs its variables"),
        ("a.cnf", CLEAN + "c p show x1 0\n", "line 5: 'x1' is not a literal"),
        ("a.cnf", "p cnf 2 1\na 1 0\n1 2 0\n", "line 2: 'a' is not a literal"),
        ("a.cnf", "p wcnf 2 1 9\n1 1 2 0\n", "line 1: expected the header"),
        ("a.opb", "soft: 8 ;\n[2] +1 x1 >= 1 ;", "line 1: expected"),
        ("a.opb", "1 x1 >= 1;\n[2] +1 x1 >= 1 ;", "line 2: expected"),
        ("a.opb", "1e+06 x1 >= 7;", "line 1: expected"),
        ("a.cnf", "p cnf 1000000000000 0\n", "limit"),
        ("a.cnf.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot read"),
        ("a.opb", "1 x1 >= 1;\n* note\n1 x2 >= 1", "line 3: expected"),
        ("a.opb", "1 x1 >= 1;\nx2 >= 1;", "line 2: expected"),
        ("a.opb", f"\n{2**70} x1 >= 1;", "line 2: overflow"),
        ("a.opb", "* #variable= 1 #constraint= 2\n1 x1 >= 1;", "promises 2 constraints"),
        ("a.json", "{}", "not a ferz model"),
        ("a.json", '{"format": "ferz-model", "version": 99}', "later ferz"),
        ("a.txt", CLEAN, "cannot tell the format"),
    ],
)
def test_malformed_files_are_refused_with_their_line(load, name, content, message):
    with pytest.raises(ferz.InputError, match=message):
        load(name, content)


@pytest.mark.parametrize("line", ["c p show 1 3 0", "c ind -1 3 0", "c IND 1 3"])
def test_each_spelling_of_a_projection_is_read(load, line):
    assert ferz.count(load("a.cnf", f"{line}\n{CLEAN}")).count == 2


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.cnf", "c t amc"),
        ("a.cnf", "c weights 0.5 0.5 1 1 1 1 1 1"),
        ("a.cnf", "c weights: 0.5 0.5"),
        ("a.cnf", "c w 1 0.3 0.7 heads"),
        ("a.cnf", "w 1 0.5"),
        ("a.cnf", "w -1 1/2 0"),
        ("a.cnf", "c max 1 2 0"),
        ("a.opb", "* p show 1 0"),
        ("a.opb", "* ind 1 0"),
        ("a.opb", "* w 1 0.5"),
    ],
)
def test_a_file_that_asks_for_another_count_is_solved_but_not_counted(load, tmp_path, name, line):
    head, rest = ("p cnf 4 1", "1 0") if name == "a.cnf" else ("* #variable= 4", "1 x1 >= 1;")
    model = load(name, f"{head}\n{line}\n{rest}\n")
    assert ferz.solve(model).solution["x"][0]
    ferz.export(model, tmp_path / "b.json")
    for refused in (
        lambda: ferz.count(model.copy(), over="x"),
        lambda: ferz.solutions(model),
        lambda: ferz.distribution(model, model["x"].sum()),
        lambda: ferz.sample(model, 1),
        lambda: ferz.count(ferz.load(tmp_path / "b.json")),
        lambda: ferz.export(model, tmp_path / "b.cnf"),
        lambda: ferz.export(model, tmp_path / "b.opb"),
        lambda: ferz.export(model, tmp_path / "b.pbtxt"),
    ):
        with pytest.raises(ferz.InputError, match=re.escape(f"line 2: {line!r}")):
            refused()
    model.uncountable = None
    assert ferz.count(model).count == 8
    model = load(name, f"{head}\n{line}\n{rest}\n")
    model.add(~model["x"][0])
    assert ferz.prove(model).status == "infeasible"


def test_opb_with_variables_that_it_never_names_is_not_counted(load):
    with pytest.raises(ferz.InputError, match="line 1: the header promises 3 variables, but 2"):
        ferz.count(load("a.opb", "* #variable= 3 #constraint= 1\n1 x0 1 x1 >= 1;"))


@pytest.mark.parametrize(("total", "cost", "bits"), [(4, 1, 4), (4, 31, 5), (4, 32, 6)])
def test_opb_has_the_header_of_the_competition(tmp_path, total, cost, bits):
    m = ferz.Model()
    b = m.bool_var("b", shape=100)
    m.add(b[97:] @ [1, 3, 4] == total, b[0] | b[1])
    m.minimize(-cost * b[0])
    ferz.export(m, tmp_path / "a.opb")
    header = (tmp_path / "a.opb").read_text().splitlines()[0]
    assert header == f"* #variable= 100 #constraint= 2 #equal= 1 intsize= {bits}"
    assert ferz.solve(ferz.load(tmp_path / "a.opb")).objective == -cost


def mixed():
    m = ferz.Model()
    x, b = m.int_var("x", -1, 3, shape=2), m.bool_var("b\n1 0", shape=4)
    m.add(3 * x[0] - 2 * x[1] + b[0] <= 2, b.sum() == 2, b[1] | ~b[2], ferz.at_most_one(b[1:]))
    return m


@pytest.mark.parametrize(
    ("model", "encodings"),
    [
        (queens(7), {"amo": "sequential"}),
        (knight(5, 6), {"circuit": "chinese-remainder"}),
        (mixed(), {"integer": "log"}),
        (mixed(), {"integer": "direct"}),
        (mixed(), {}),
    ],
)
def test_ganak_counts_the_same_from_dimacs(tmp_path, model, encodings):
    ferz.export(model, tmp_path / "a.cnf", encodings=encodings)
    lines = [line.split() for line in (tmp_path / "a.cnf").read_text().splitlines()]
    counter = pyganak.Counter()
    counter.add_clauses([[*map(int, line[:-1])] for line in lines if line[0] not in "cp"])
    counter.set_sampling_set(next([*map(int, line[3:-1])] for line in lines if "show" in line))
    assert (
        counter.count()
        == ferz.count(ferz.load(tmp_path / "a.cnf")).count
        == ferz.count(model).count
    )


def test_opb_keeps_the_count_and_the_optimum(tmp_path):
    m, path = mixed(), tmp_path / "a.opb.gz"
    ferz.export(m, path)
    assert ferz.count(ferz.load(path)).count == ferz.count(m).count
    m.minimize(m["x"] @ [-2, 1] - 1)
    ferz.export(m, path)
    assert "* objective = 0 + min" in gzip.decompress(path.read_bytes()).decode()
    assert ferz.solve(ferz.load(path)).objective == ferz.solve(m).objective


def test_cpsat_reads_the_text_proto(tmp_path):
    m = mixed()
    m.maximize(m["x"][0] * m["x"][1] + 4)
    ferz.export(m, tmp_path / "a.pbtxt")
    theirs, solver = cp_model.CpModel(), cp_model.CpSolver()
    assert theirs.proto.parse_text_format((tmp_path / "a.pbtxt").read_text())
    solver.parameters.catch_sigint_signal = False
    assert solver.solve(theirs) == cp_model.OPTIMAL
    assert (solver.objective_value, theirs.proto.variables[1].name) == (
        ferz.solve(m).objective,
        "x[0]",
    )


def test_a_refused_export_leaves_the_old_file(tmp_path):
    for name, message in (("a.cnf", "no whole CNF"), ("a.opb", "OPB holds only")):
        (tmp_path / name).write_text("old")
        with pytest.raises(ferz.InputError, match=message):
            ferz.export(knight(5, 6), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


@pytest.mark.parametrize("seed", seeds(30))
def test_random_models_round_trip_through_json(tmp_path, seed):
    twin = RandomModel(Random(seed))
    expected = brute_force(twin.model, twin.holds)
    ferz.export(twin.model, tmp_path / "a.json")
    assert all_solutions(ferz.load(tmp_path / "a.json")) == expected
    twin.model.maximize(twin.objective.expression)
    ferz.export(twin.model, tmp_path / "a.json")
    loaded = ferz.load(tmp_path / "a.json")
    ferz.export(loaded, tmp_path / "b.json")
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    assert ferz.solve(loaded).objective == ferz.solve(twin.model).objective


def test_what_an_objective_needs_goes_with_it_after_loading(tmp_path):
    m = ferz.Model()
    m.minimize(6 // m.int_var("x", 0, 3))
    ferz.export(m, tmp_path / "model.json")
    loaded = ferz.load(tmp_path / "model.json")
    assert ferz.solve(loaded).objective == 2
    loaded.minimize(loaded["x"])
    assert ferz.solve(loaded).objective == 0


def test_json_keeps_labels_symmetries_and_what_is_counted(tmp_path):
    puzzle = tiling(2, 3, pieces="domino")
    puzzle.bool_var("extra")
    ferz.export(puzzle, tmp_path / "a.json")
    loaded = ferz.load(tmp_path / "a.json")
    assert (ferz.count(loaded).count, str(loaded)) == (3, str(puzzle))
    assert ferz.count(loaded, up_to_symmetry=True).class_sizes == {2: 1, 1: 1}


def test_damaged_json_is_refused_or_still_a_model_that_the_engines_agree_on(tmp_path):
    random, path, outcomes = Random(0), tmp_path / "a.json", []
    for seed in seeds(100):
        ferz.export(RandomModel(Random(seed % 50)).model, path)
        file = json.loads(path.read_text())
        for block in random.sample(file["blocks"], min(1, len(file["blocks"]))):
            numbers = random.choice([block["starts"], block["data"], *block["rows"].values()])
            if numbers and random.random() < 0.8:
                numbers[random.randrange(len(numbers))] += random.choice([-2, -1, 1, 2, 50])
            else:
                block["op"] = random.choice(list(ferz.core.operations.OPERATIONS))
        path.write_text(json.dumps(file))
        try:
            model = ferz.load(path)
        except ferz.InputError:
            outcomes.append(False)
            continue
        outcomes.append(True)
        statement = model.statement()
        every = np.array(brute_force(model, lambda **values: True))
        values, roots = statement.evaluate(every)[0], statement.roots
        holds = (values[roots >> 1] != (roots & 1)[:, None]).all(axis=0)
        assert ferz.count(model, backend="sat", confirm=False, workers=1).count == holds.sum()
    assert 1 / 8 < np.mean(outcomes) < 7 / 8

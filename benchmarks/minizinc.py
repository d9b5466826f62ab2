"""From each folder of MiniZinc/minizinc-benchmarks, the smallest model that compiles with its
smallest data. Gecode gets it under `-G std`, and searches as the model says. CP-SAT gets the
FlatZinc that ferz does, stated by hand with its own globals. Each is a fresh process with all cores
and 20 s. To finish is to find a solution, to prove it optimal if there is an objective, or to
refute the model. Gecode is also given each last solution of ferz's, and must accept it. Set
FERZ_MINIZINC_BENCHMARKS to a copy of that repository; the suite then takes about 30 minutes.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from benchmarks.measure import Row, command

LIMIT, COMPILING = 20, 60
LIBRARIES = {"ferz": ("--solver", "ferz"), "std": ("--solver", "gecode", "-G", "std")}
SOLVERS = {
    "ferz": ("ferz", [str(Path(sys.executable).with_name("fzn-ferz")), "-s"]),
    "Gecode": ("std", ["fzn-gecode", "-p", os.environ.get("WORKERS", str(os.cpu_count()))]),
    "CP-SAT": ("ferz", [sys.executable, "-m", "benchmarks.peer_flatzinc"]),
}
GOAL = re.compile(r"(min|max)imize\s+(\w+);\s*$")


@dataclass(frozen=True)
class Outcome:
    seconds: float
    # "solved", "optimal" or "unsatisfiable"; or else "improving", "unknown" or "error".
    status: str
    # The objective of the last solution, negated if it is maximised.
    cost: int | None = None
    evidence: str | None = None
    solution: str = ""

    @property
    def finished(self):
        return self.status in ("solved", "optimal", "unsatisfiable")

    def contradicts(self, other):
        if self.status == "unsatisfiable":
            return other.status in ("solved", "optimal", "improving")
        return self.status == "optimal" and other.cost is not None and other.cost < self.cost


def by_size(paths):
    return sorted(paths, key=lambda each: (each.stat().st_size, each))


def flattened(library, sources, target):
    words = ["minizinc", *LIBRARIES[library], "-c", "--output-mode", "dzn", "--no-output-ozn"]
    with suppress(subprocess.TimeoutExpired):
        words += ["--fzn", target, *sources]
        return not subprocess.run(words, capture_output=True, timeout=COMPILING).returncode
    return False


def compiled(folder, work):
    """Whether some model of the folder compiles for all. A small file may be no model's data."""
    data = [[each] for each in by_size([*folder.rglob("*.dzn"), *folder.rglob("*.json")])[:3]]
    targets = {each: work / f"{folder.name}.{each}.fzn" for each in LIBRARIES}
    for model in by_size(folder.glob("*.mzn"))[:3]:
        for sources in ([model, *each] for each in (*data, [])):
            if all(flattened(each, sources, target) for each, target in targets.items()):
                for target in targets.values():
                    target.write_text(showing_its_objective(target.read_text()))
                return True
    return False


def showing_its_objective(text):
    if not (goal := GOAL.search(text[-200:])):
        return text
    return re.sub(
        rf"^(var [^:]*: {goal[2]}\b)(?!.*output_var)", r"\1 :: output_var", text, flags=re.M
    )


def outcome(solver, path):
    """All must have ended by the limit, so each is told of a second less."""
    words, started = [*SOLVERS[solver][1], "-t", str(1000 * (LIMIT - 1)), path], perf_counter()
    try:
        run = subprocess.run(words, capture_output=True, text=True, timeout=LIMIT)
    except subprocess.TimeoutExpired:
        return Outcome(LIMIT, "unknown")
    took, text, goal = perf_counter() - started, run.stdout, GOAL.search(path.read_text()[-200:])
    if run.returncode:
        return Outcome(took, "error", solution=run.stderr)
    evidence = "".join(re.findall(r'evidence="(\w+)"', text))
    if "----------" not in text:
        return Outcome(took, "unsatisfiable" if "UNSAT" in text else "unknown", None, evidence)
    solution = text.split("----------\n")[-2]
    if not goal:
        return Outcome(took, "solved", None, evidence, solution)
    value = int(goal[2] if goal[2].isdigit() else re.search(rf"\b{goal[2]} = (\S+);", solution)[1])
    status = "optimal" if "==========" in text else "improving"
    return Outcome(took, status, value if goal[1] == "min" else -value, evidence, solution)


def judged(solution, path):
    """What Gecode makes of MiniZinc's own decomposition, once the outputs have these values."""
    text, fixed = path.read_text(), []
    for name, values in re.findall(
        r"^(?!X_INTRO)(\w+) = (?:array.*\[)?(.*?)(?:\]\))?;", solution, re.M
    ):
        if own := re.search(rf"^(?:var|array).*: {name}\b.*?(?:= \[(.*)\])?;$", text, re.M):
            variables = [name] if own[1] is None else re.findall(r"\{.*?\}|[^,]+", own[1])
            for variable, value in zip(
                variables, re.findall(r"\{.*?\}|[^, ]+", values), strict=True
            ):
                kind = {"{": "set", "t": "bool", "f": "bool"}.get(value[0], "int")
                fixed.append(f"constraint {kind}_eq({variable}, {value});\n")
    held = path.with_suffix(".held.fzn")
    held.write_text(text[: text.rindex("\nsolve")] + f"\n{''.join(fixed)}solve satisfy;\n")
    return outcome("Gecode", held).status


def compared(results, verdicts):
    """The results are by model and solver."""
    ours = {name: each["ferz"] for name, each in results.items()}
    ran = sum(each.status != "error" for each in ours.values())
    yield Row("Models that run", str(ran), f"{len(ours)} compile", "", "110", ran >= 110)
    wrong = [
        name
        for name, each in results.items()
        if verdicts.get(name) == "unsatisfiable"
        or any(ours[name].contradicts(o) or o.contradicts(ours[name]) for o in each.values())
    ]
    accepted = f"Gecode accepts {[*verdicts.values()].count('solved')} of {len(verdicts)} solutions"
    yield Row("Answers that disagree", str(len(wrong)), accepted, ", ".join(wrong), "0", not wrong)
    done = Counter(solver for each in results.values() for solver in each if each[solver].finished)
    for peer, target in (("Gecode", 1.5), ("CP-SAT", 0.95)):
        ratio, against = done["ferz"] / done[peer], f"{peer}, {done[peer]}"
        result = f"{ratio:.3g}x as many"
        yield Row(
            f"Models finished, beside {peer}",
            str(done["ferz"]),
            against,
            result,
            f"{target}x",
            ratio >= target,
        )
    labels = Counter(each.evidence for each in ours.values() if each.finished)
    yield Row(
        "Their evidence", ", ".join(f"{n} {each}" for each, n in labels.most_common()), "", ""
    )


def rows():
    with tempfile.TemporaryDirectory() as folder:
        work, results, verdicts = Path(folder), {}, {}
        os.environ["MZN_SOLVER_PATH"] = command(f"minizinc {folder}").stdout.strip()
        root = os.environ["FERZ_MINIZINC_BENCHMARKS"]
        for name in sorted(each.name for each in Path(root).iterdir() if compiled(each, work)):
            results[name] = {
                solver: outcome(solver, work / f"{name}.{library}.fzn")
                for solver, (library, _) in SOLVERS.items()
            }
            if (ours := results[name]["ferz"]).status in ("solved", "optimal", "improving"):
                verdicts[name] = judged(ours.solution, work / f"{name}.std.fzn")
            own = (f"{s} {o.status} {o.seconds:.1f} s" for s, o in results[name].items())
            print(name, *own, sep=", ", file=sys.stderr)
        yield from compared(results, verdicts)

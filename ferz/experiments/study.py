"""A study: its description, the runs that follow from that, and running those not yet stored."""

import errno
import os
import tomllib
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import product
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ferz.api.exchange import exported
from ferz.core.deadline import NEVER, POLL
from ferz.core.errors import InputError, UnsupportedError, unknown_name
from ferz.core.limits import check_size, whole_number
from ferz.encodings.registry import FAMILIES, Encoding, users_encodings
from ferz.experiments import archive, fingerprints, grid
from ferz.experiments.archive import Contents, Listed, Unpacked
from ferz.experiments.comparison import RunName
from ferz.experiments.grid import Configuration, Instance
from ferz.experiments.imports import Imports
from ferz.experiments.results import Results
from ferz.experiments.sources import Sources
from ferz.experiments.store import DATABASE, Row, Store, stored_rows
from ferz.experiments.trial import Trial
from ferz.formats.files import PathLike, read_text
from ferz.processes.children import can_fork
from ferz.processes.executors import Pool, result_unless_lost
from ferz.processes.loading import load
from ferz.render.progress import ProgressBar
from ferz.search.memory import parse_bytes
from ferz.search.options import Options

MAXIMISES = "maximises"
# SQLite's largest integer.
MAX_SEED = 2**63 - 1


@dataclass(frozen=True, slots=True, eq=False)
class Stated:
    """An instance in one formulation."""

    # Of the model alone, and with the code of the encodings that it names.
    digest: str
    content: str
    aim: str
    # The user's encodings, and those and the model pickled for a worker.
    encodings: list[Encoding]
    payload: bytes


@dataclass(frozen=True, slots=True, eq=False)
class PlannedRun:
    instance: Instance
    trial: Trial
    key: str
    stated: Stated

    def __repr__(self) -> str:
        return f"<run: {RunName(**self.names)}>"

    @property
    def maximize(self) -> bool:
        return self.stated.aim == MAXIMISES

    @property
    def listed(self) -> Listed:
        return Listed(self.key, **self.names, maximize=self.maximize, statement=self.stated.digest)

    @property
    def names(self) -> Row:
        trial = self.trial
        return {
            "instance": self.instance.name,
            "task": trial.task,
            "configuration": trial.configuration.name,
            "seed": trial.seed,
        }

    @property
    def traits(self) -> Row:
        """What the report groups by, besides the names."""
        instance, chosen = self.instance, self.trial.configuration
        return {
            "key": self.key,
            "maximize": self.maximize,
            "family": instance.family,
            "scale": instance.scale,
            "parameters": instance.parameters,
            "source": instance.source,
            "model": chosen.model,
            "backend": chosen.backend,
            "encodings": chosen.encodings,
            "memory_limit": self.trial.memory_limit,
        }


class Plan(NamedTuple):
    runs: list[PlannedRun]
    baseline: str
    imports: Imports
    # None where no study can be run.
    contents: Contents | None


@dataclass(frozen=True, kw_only=True)
class Study:
    """A grid of runs: every instance, under every configuration, for each task and seed.

    The fields are the keys of a study's TOML file, which docs/experiments.md describes. A list
    stands for each of its values.

    >>> study = ferz.experiments.Study(
    ...     instances=[{"puzzle": "queens", "size": [4, 5, 6]}],
    ...     configurations=[{"encodings": {"amo": ["pairwise", "ladder"]}}],
    ...     tasks="count",
    ... )
    >>> len(study.runs)
    6
    """

    instances: Sequence[Mapping[str, Any]] = ()
    configurations: Sequence[Mapping[str, Any]] = ({},)
    name: str = "study"
    tasks: Any = "solve"
    seeds: Any = 0
    time_limit: float = 60
    memory_limit: int | str = "4GB"
    confirm: bool = True
    baseline: str | None = None
    scripts: Any = ()
    # What file names are relative to.
    folder: Path = field(default_factory=Path.cwd)
    # Set if the study comes from a results folder.
    unpacked: Unpacked | None = field(default=None, repr=False)

    @staticmethod
    def load(path: PathLike) -> "Study":
        """From a TOML file, or from a results folder. Either is code: it may run Python files.

        >>> from pathlib import Path
        >>> _ = Path("small.toml").write_text('instances = [{ puzzle = "queens", size = 4 }]')
        >>> ferz.experiments.Study.load("small.toml").name
        'small'
        """
        if Path(path).is_dir():
            unpacked = Unpacked(Path(path))
            grid.check_keys(unpacked.settings, _keys(), "key")
            return Study(**unpacked.settings, folder=unpacked.folder, unpacked=unpacked)
        text = read_text(path)
        try:
            table = tomllib.loads(text)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        grid.check_keys(table, _keys(), "key")
        return Study(**{"name": Path(path).stem, **table}, folder=Path(path).resolve().parent)

    @property
    def runs(self) -> list[PlannedRun]:
        """Every run of the grid. Working them out builds each model, and so finds any mistake."""
        return self._plan.runs

    @cached_property
    def _plan(self) -> Plan:
        folder, own = Path(self.folder).resolve(), self.unpacked
        with (
            own.in_force() if own else nullcontext(),
            Sources(folder, own.root, own.imports) if own else Sources(folder) as sources,
        ):
            earlier = {each for known in FAMILIES.values() for each in known.values()}
            runs, baseline = self._spelled_out(sources)
            used = dict.fromkeys(each for run in runs for each in run.stated.encodings)
            given = {key: getattr(self, key) for key in _keys()}
            settings = {key: list(e) if type(e) is tuple else e for key, e in given.items()}
            encodings = [each for each in used if each in earlier]
            contents = archive.gathered(settings, encodings, sources, own) if can_fork() else None
        if own:
            own.compare([run.listed for run in runs])
        return Plan(runs, baseline, sources.imports, contents)

    def _spelled_out(self, sources: Sources) -> tuple[list[PlannedRun], str]:
        """The runs, and the name of the baseline."""
        if not (isinstance(self.time_limit, Real) and 0 < self.time_limit < 1e8):
            raise InputError(f"time_limit must be a number of seconds, not {self.time_limit!r}")
        if not isinstance(self.confirm, bool):
            raise InputError(f"confirm must be true or false, not {self.confirm!r}")
        seeds = {
            whole_number(seed, "a seed", 0): 0 for seed in grid.alternatives(self.seeds, "seeds")
        }
        if max(seeds) > MAX_SEED:
            raise InputError(f"a seed must be at most {MAX_SEED:,}")
        tasks, formulations = grid.tasks_of(self.tasks), grid.Formulations()
        for file in grid.alternatives(self.scripts, "scripts") if self.scripts else ():
            sources.names(str(file))
        # Their scripts may register encodings.
        for table in _tables("instance", self.instances):
            if "function" in table:
                sources.function(table["function"])
        codes, names = _merged(
            each
            for table in _tables("configuration", self.configurations)
            for each in grid.configurations(table, sources, formulations)
        )
        instances = [
            each
            for table in self.instances
            for each in grid.instances(table, tasks, sources, formulations)
        ]
        _check_names("instance", instances)
        _check_names("configuration", codes)
        baseline = next(iter(names)) if self.baseline is None else self.baseline
        if baseline not in list(names):
            raise unknown_name("baseline", baseline, names)
        check_size(len(instances) * len(codes) * len(seeds), grid.MAX_RUNS, "runs")
        runs = [run for instance in instances for run in self._runs_of(instance, codes, seeds)]
        return runs, names[baseline]

    def _runs_of(
        self, instance: Instance, codes: Mapping[Configuration, str], seeds: Iterable[int]
    ) -> Iterator[PlannedRun]:
        models = {name: _stated(instance, name, codes) for name in instance.builders}
        if len({each.aim for each in models.values()}) > 1:
            aims = ", ".join(f"{name or 'its own'} {each.aim}" for name, each in models.items())
            raise InputError(f"the models of {instance.name} ask different things: {aims}")
        limits = float(self.time_limit), parse_bytes(self.memory_limit), self.confirm
        # The configurations take turns, so that a drift in the machine's speed favours none.
        for task, seed, (chosen, code) in product(instance.tasks, seeds, codes.items()):
            if task == "prove" and not (chosen.has_proofs or chosen.shortcuts):
                raise InputError(f"{chosen.name} gives no proof, so it cannot take the task prove")
            stated = models[chosen.model]
            key = fingerprints.digest(stated.content, task, seed, code, limits)
            yield PlannedRun(instance, Trial(task, chosen, seed, *limits), key, stated)

    def pending(self, output: PathLike) -> list[PlannedRun]:
        """The runs that are not yet stored in a results folder, each once.

        >>> study = ferz.experiments.Study(instances=[{"puzzle": "queens", "size": [4, 5]}])
        >>> [run.instance.name for run in study.pending("new.results")]
        ['queens 4', 'queens 5']
        """
        stored = stored_rows(Path(output) / DATABASE) or {}
        return list({run.key: run for run in self.runs if run.key not in stored}.values())

    def run(
        self,
        output: PathLike,
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: bool = False,
        check: bool = True,
    ) -> Results:
        """Make the runs that are missing from the folder `output`, and write the report there.

        With `check`, a wrong answer raises `VerificationError` once the report is written.

        >>> queens = [{"puzzle": "queens", "size": 4}]
        >>> study = ferz.experiments.Study(instances=queens, tasks="encode")
        >>> study.run("small.results").made, study.pending("small.results")
        (1, [])
        """
        require_fork()
        plan, pending = self._plan, self.pending(output)
        with (
            closing(Store(Path(output) / DATABASE)) as store,
            closing(ProgressBar(progress)) as bar,
            _scratch(pending, executor) as scratch,
        ):
            assert plan.contents
            archive.write(Path(output), plan.contents, [run.listed for run in plan.runs])
            pool = Pool(executor, workers_for(workers))
            with (
                closing(pool),
                closing(_outcomes(pending, plan.imports, scratch, pool)) as outcomes,
            ):
                for done, (run, row) in enumerate(outcomes, 1):
                    _require_room(row)
                    store.add(run.key, row | run.names)
                    bar.update(done / len(pending), f"{done:,} of {len(pending):,} runs")
            stored = store.rows()
        rows = [stored[run.key] | run.names | run.traits for run in self.runs]
        results = Results(str(self.name), rows, float(self.time_limit), plan.baseline, len(pending))
        results.write(output)
        if check:
            results.check()
        return results


def require_fork() -> None:
    if not can_fork():
        raise UnsupportedError(
            "a study forks a process for each run, and this system cannot: run it on Linux or "
            "macOS, or under WSL on Windows. --dry-run and stored_runs work here"
        )


def _require_room(row: Row) -> None:
    """A full disk is no result: once stored, it would count against the configuration for good."""
    note = row.get("note") or ""
    if any(os.strerror(each) in note for each in (errno.ENOSPC, errno.EDQUOT)):
        raise InputError(
            f"a run found the disk full ({note}). The stored runs are kept: make room, and resume"
        )


def workers_for(workers: int | None) -> int:
    """By default half the cores, since runs that share a core's cache or memory slow each other."""
    cores = Options(workers=workers).cores
    return workers or max(1, cores // 2)


def _scratch(pending: list[PlannedRun], executor: Executor | None) -> AbstractContextManager[Any]:
    """For outside solvers' files, which a killed worker would leave. A cluster has other disks."""
    if executor or not any(run.trial.configuration.command for run in pending):
        return nullcontext()
    return TemporaryDirectory(prefix="ferz-", ignore_cleanup_errors=True)


def _keys() -> list[str]:
    return [each.name for each in fields(Study) if each.name not in ("folder", "unpacked")]


def _tables(what: str, tables: Any) -> Sequence[Mapping[str, Any]]:
    listed = tables if isinstance(tables, list | tuple) else ()
    if not listed or not all(isinstance(each, Mapping) for each in listed):
        raise InputError(f"a study needs one or more [[{what}s]] tables")
    return listed


def _check_names(what: str, named: Iterable[Instance | Configuration]) -> None:
    for name, times in Counter(each.name for each in named).items():
        if times > 1:
            raise InputError(f"the {what} {name!r} occurs {times} times")


def _merged(every: Iterable[Configuration]) -> tuple[dict[Configuration, str], dict[str, str]]:
    """Each with its digest, and what each name stands for. Of two spellings the first is kept."""
    kept: dict[object, tuple[Configuration, str]] = {}
    names = {}
    # Every script must have run first, since a later one may replace an encoding.
    for each in list(every):
        code = _code(each)
        first = kept.setdefault(each if each.is_named else (code, each.model), (each, code))[0]
        names[each.name] = first.name
    return dict(kept.values()), names


def _code(chosen: Configuration) -> str:
    programs = [Path(e).read_bytes() for e in chosen.command if os.path.isfile(e)]
    encodings = sorted((family, grid.in_full(family, e)) for family, e in chosen.encodings.items())
    settings = chosen.backend, chosen.solver, chosen.written, encodings, chosen.shortcuts
    users = map(fingerprints.code_of, users_encodings([dict(sorted(chosen.encodings.items()))]))
    return fingerprints.digest(fingerprints.own_code(), settings, *programs, *users)


def _stated(instance: Instance, formulation: str, every: Iterable[Configuration]) -> Stated:
    model = instance.build(formulation)
    if model.has_objective and "count" in instance.tasks:
        raise InputError(f"{instance.name} has an objective, so it cannot be counted")
    if model.uncountable and "count" in instance.tasks:
        raise InputError(f"{instance.name} cannot be counted: {model.uncountable}")
    statement, aim = model.statement(), "has no objective"
    if statement.objective:
        aim = MAXIMISES if statement.objective.maximize else "minimises"
    own = [note.encodings for note in statement.notes]
    digest = fingerprints.digest(*exported(model, "json", None, None))
    content = fingerprints.digest(digest, *map(fingerprints.code_of, users_encodings(own)))
    encodings = users_encodings([*own, *(each.encodings for each in every)])
    payload = load("cloudpickle", NEVER).dumps((model, encodings))
    return Stated(digest, content, aim, encodings, payload)


def _outcomes(
    pending: list[PlannedRun], imports: Imports, scratch: str | None, pool: Pool
) -> Generator[tuple[PlannedRun, Row], None, None]:
    isolated = load("ferz.experiments.isolation", NEVER).isolated
    waiting, losses = pending[::-1], Counter[PlannedRun]()
    running: dict[Future[Row], PlannedRun] = {}
    try:
        while waiting or running:
            while waiting and len(running) < pool.size * (1 if pool.is_foreign else 2):
                run = waiting.pop()
                future = pool.submit(isolated, run.stated.payload, imports, run.trial, scratch)
                running[future] = run
            for future in wait(running, POLL, FIRST_COMPLETED).done:
                run = running.pop(future)
                if (row := result_unless_lost(future, losses, run)) is None:
                    waiting.append(run)
                else:
                    yield run, row
    finally:
        for future in running:
            future.cancel()

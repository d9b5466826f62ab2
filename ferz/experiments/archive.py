"""study.zip: all that it takes to run a study again, and the list of its runs.

Reading the list runs none of the code in it. docs/formats.md describes the members.
"""

import io
import json
import lzma
import os
import pickle
import re
import shutil
import sys
import weakref
import zlib
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from types import CodeType, ModuleType
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec

from ferz.core.deadline import NEVER
from ferz.core.errors import InputError
from ferz.core.limits import MAX_FILE_BYTES
from ferz.core.notation import printable
from ferz.encodings.registry import FAMILIES, Encoding, adopt
from ferz.experiments.imports import Imports, imported_by
from ferz.experiments.sources import Sources, log, users
from ferz.formats.files import replacing
from ferz.processes.loading import load

T = TypeVar("T")
ARCHIVE, VERSION = "study.zip", 1
MANIFEST, RUNS, OBJECTS, FILES = "study.json", "runs.json", "objects.pickle", "files"
PYTHON = "{}.{}".format(*sys.version_info)


class Versioned(msgspec.Struct):
    version: int


class Manifest(Versioned):
    python: str
    # The study's keywords. With `pickled`, these are only for people to read.
    settings: dict[str, Any]
    pickled: bool
    # Within `files`: the study's folder, the one that it was started in, and its modules' folders.
    folder: str
    start: str
    imports: list[str]
    # Why the study cannot be run from here, if it cannot.
    lacks: str = ""


class Listed(msgspec.Struct, array_like=True):
    key: str
    instance: str
    task: str
    configuration: str
    seed: int
    maximize: bool
    # A digest of the model.
    statement: str


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    objects: bytes
    # By its name in `files`: each file, and its stamp when the study was planned.
    files: dict[str, tuple[Path, tuple[int, int] | None]]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        return (status := path.stat()).st_size, status.st_mtime_ns
    except OSError:
        return None


def _pickled(value: Any) -> tuple[bytes, set[str]]:
    """And the modules that its functions and classes come from, refer to or import."""
    modules: set[str] = set()

    class Noting(load("cloudpickle", NEVER).Pickler):  # type: ignore[misc]
        def reducer_override(self, each: Any) -> Any:
            if isinstance(each, CodeType):
                modules.update(imported_by(each))
            else:
                name = "__name__" if isinstance(each, ModuleType) else "__module__"
                modules.add(str(getattr(each, name, "")))
            return super().reducer_override(each)

    Noting(file := io.BytesIO()).dump(value)
    return file.getvalue(), modules


def gathered(
    settings: dict[str, Any], encodings: list[Encoding], sources: Sources, own: "Unpacked | None"
) -> Contents:
    """`encodings` are the user's that no script registers."""
    objects, modules, lacks = b"", set[str](), ""
    if encodings or not _is_plain(settings):
        try:
            objects, modules = _pickled((settings, encodings))
        except Exception as error:
            lacks = f"its functions could not be pickled ({error})"
    if own:
        # The archive may hold the only copy of its files, so each is passed on, used or not.
        files, imports, start, top = own.files, list(own.imports), own.start, own.root
    else:
        files, imports = sources.used(modules)
        start = sources.start if sources.reads_from_start else sources.folder
        parents = (Path(os.path.abspath(each)).parent for each in files)
        top = Path(os.path.commonpath([sources.folder, start, *imports, *parents]))
        top = Path(top.anchor) if sources.has_absolute_names else top

    def within(path: Path) -> str:
        return Path(os.path.relpath(path, top)).as_posix()

    places = within(sources.folder), within(start), list(map(within, imports))
    manifest = Manifest(VERSION, PYTHON, _plain(settings), bool(objects), *places, lacks)
    return Contents(manifest, objects, {within(each): (each, _stamp(each)) for each in files})


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if _is_plain(value) else str(getattr(value, "__qualname__", value))


def _is_plain(value: Any) -> bool:
    """Whether JSON gives it back as it is."""
    if type(value) is dict:
        return all(type(key) is str and _is_plain(each) for key, each in value.items())
    if type(value) is list:
        return all(map(_is_plain, value))
    if type(value) in (int, float):
        return bool(abs(value) < 2**63)
    return value is None or type(value) is bool or (type(value) is str and value.isprintable())


def write(folder: Path, contents: Contents, runs: list[Listed]) -> None:
    manifest = contents.manifest
    for path, stamp in contents.files.values():
        if _stamp(path) != stamp:
            lacks = f"{path.name} has changed since this Study first read it"
            manifest = msgspec.structs.replace(manifest, lacks=lacks)
    if manifest.lacks:
        with suppress(InputError):
            # What was kept for these very runs may be whole.
            if listed_runs(folder) == runs:
                return
        log.warning("ferz: %s cannot be rerun from what it holds: %s", folder, manifest.lacks)
    with (
        replacing(folder / ARCHIVE) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        archive.writestr(MANIFEST, json.dumps(msgspec.structs.asdict(manifest), indent=2))
        archive.writestr(RUNS, msgspec.json.encode(runs))
        if manifest.pickled:
            archive.writestr(OBJECTS, contents.objects)
        for name, (path, _) in () if manifest.lacks else contents.files.items():
            archive.write(path, f"{FILES}/{name}")


@contextmanager
def _opened(folder: Path) -> Iterator[ZipFile]:
    path = folder / ARCHIVE
    try:
        with ZipFile(path) as archive:
            if (version := _member(archive, MANIFEST, Versioned).version) != VERSION:
                raise InputError(f"it is of version {version}, and needs a later ferz")
            yield archive
    except (OSError, InputError) as error:
        raise InputError(f"cannot use {path}: {getattr(error, 'strerror', 0) or error}") from None
    # zipfile has no one error for damage.
    except (
        *(BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, RuntimeError, ValueError),
        msgspec.DecodeError,
    ) as error:
        raise InputError(
            f"cannot use {path}: {error}. It is damaged: restore it, or run its study again"
        ) from None


def _member(archive: ZipFile, name: str, kind: type[T]) -> T:
    if archive.getinfo(name).file_size > MAX_FILE_BYTES:
        raise InputError(f"{name} holds more than the limit of {MAX_FILE_BYTES:,} bytes")
    return msgspec.json.decode(archive.read(name).decode("utf-8-sig"), type=kind)


def listed_runs(folder: Path) -> list[Listed] | None:
    """Those of the study that was last run there. None if that is not recorded."""
    if not (folder / ARCHIVE).exists():
        return None
    with _opened(folder) as archive:
        return _member(archive, RUNS, list[Listed])


def settings_of(folder: Path) -> dict[str, Any]:
    """As plain data, so none of the folder's code is run. Empty if they are not recorded."""
    if not (folder / ARCHIVE).exists():
        return {}
    with _opened(folder) as archive:
        return _member(archive, MANIFEST, Manifest).settings


def identity(instance: str) -> tuple[str, ...]:
    """The same in any order of the keywords, and whether a size is written `size=6` or just `6`."""
    if not re.search(r"\bsize=", instance):
        instance = re.sub(r" (?=\d[\dx]*(?: \w+=|$))", " size=", instance, count=1)
    return tuple(sorted(re.split(r" (?=\w+=)", instance)))


class Unpacked:
    """A results folder's study, in a temporary folder that lasts as long as this does."""

    def __init__(self, folder: Path) -> None:
        if not (folder / ARCHIVE).exists():
            raise InputError(
                f"{folder} holds no {ARCHIVE}, so it cannot be rerun: name its study's TOML file. "
                "The folder gains one when its study is next run"
            )
        scratch = Path(mkdtemp(prefix="ferz-")).resolve()
        self.close = weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        self.root = scratch / FILES
        with _opened(folder) as archive:
            manifest = _member(archive, MANIFEST, Manifest)
            if manifest.lacks:
                raise InputError(f"the study cannot be rerun from it, since {manifest.lacks}")
            objects = archive.read(OBJECTS) if manifest.pickled else b""
            if b"cloudpickle" in objects and manifest.python != PYTHON:
                raise InputError(f"it holds functions that only Python {manifest.python} can run")
            for member in archive.infolist():
                if member.filename.startswith(f"{FILES}/") and not member.is_dir():
                    is_program = member.external_attr >> 16 & 0o100
                    os.chmod(archive.extract(member, scratch), 0o700 if is_program else 0o600)
            self.files = [each for each in self.root.rglob("*") if each.is_file()]
            self._runs = _member(archive, RUNS, list[Listed])
            names = manifest.folder, manifest.start, *manifest.imports
            self.folder, self.start, *imports = map(self._made, names)
        self.imports = tuple(imports)
        self.settings, self._encodings = manifest.settings, list[Encoding]()
        if objects:
            with self.in_force(), Imports(self.imports).in_force():
                self.settings, self._encodings = users(f"{folder / ARCHIVE}", pickle.loads, objects)

    def compare(self, runs: list[Listed]) -> None:
        """Warn if a model is not what it was, as when it is random or reads a file not kept."""
        before = {(identity(e.instance), e.configuration): e.statement for e in self._runs}
        for each in runs:
            earlier = before.get((identity(each.instance), each.configuration))
            if earlier not in (None, each.statement):
                name = printable(each.instance)
                return log.warning("ferz: the model of %s is not the one first run", name)

    def _made(self, name: str) -> Path:
        if not (path := (self.root / name).resolve()).is_relative_to(self.root):
            raise ValueError(f"the folder {name!r} lies outside it")
        path.mkdir(parents=True, exist_ok=True)
        return path

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Its encodings replace the caller's of the same name only for this long."""
        before = {family: dict(known) for family, known in FAMILIES.items()}
        try:
            adopt(self._encodings)
            with chdir(self.start):
                yield
        finally:
            for family, known in before.items():
                FAMILIES[family].clear()
                FAMILIES[family].update(known)

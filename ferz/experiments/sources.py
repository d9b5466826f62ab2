"""The user's files that a study reads: scripts, what they import, instances and data."""

import glob
import inspect
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from traceback import walk_tb
from types import ModuleType
from typing import Any

from ferz.core.errors import FerzError, InputError, unknown_name
from ferz.experiments.imports import Imports, files_of, imported, is_installed, with_their_imports

log = logging.getLogger("ferz.experiments")
# For each study that is being planned: the files opened for reading, and the current folder.
_watchers: list[list[tuple[str, str]]] = []


@cache
def _watch_files() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _watchers and event == "open":
            path, _, flags = arguments
            if not (isinstance(path, int) or flags & (os.O_WRONLY | os.O_RDWR)):
                _watchers[-1].append(
                    (os.fsdecode(path), "" if os.path.isabs(path) else os.getcwd())
                )

    sys.addaudithook(hook)


class Sources:
    """It finds the files that a study names, and notes those that its functions open."""

    def __init__(
        self, folder: Path, root: Path | None = None, first: tuple[Path, ...] = ()
    ) -> None:
        """In a results folder, `root` stands for the root of the first machine's files."""
        self.folder, self.root, self.imports = folder.resolve(), root, Imports(first)
        self._names: dict[Path, dict[str, Any]] = {}
        self._named: list[Path] = []
        self._programs: list[Path] = []
        self._opened: list[tuple[str, str]] = []
        self._stack, self.start = ExitStack(), Path.cwd()
        self.has_absolute_names = False

    def __enter__(self) -> "Sources":
        _watch_files()
        self._stack.enter_context(self.imports.in_force())
        _watchers.append(self._opened)
        self._stack.callback(_watchers.pop)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def path(self, name: str) -> Path:
        path = self.folder / name
        if os.path.isabs(name):
            self.has_absolute_names = True
            path = self._moved(path)
        self._named.append(path)
        return path

    def _moved(self, path: Path) -> Path:
        moved = self.root / path.relative_to(path.anchor) if self.root else path
        return moved if os.path.exists(moved) else path

    def keyword(self, value: Any) -> Any:
        """An instance's keyword may be the whole path of a file, which a rerun has elsewhere."""
        is_path = isinstance(value, str | Path) and os.path.isabs(value)
        if is_path and os.path.isfile(self._moved(Path(value))):
            return type(value)(self.path(str(value)))
        return value

    def matches(self, pattern: str) -> list[str]:
        if self.root and (anchor := Path(pattern).anchor):
            found = glob.glob(pattern[len(anchor) :], root_dir=self.root, recursive=True)
            if found:
                return sorted(anchor + each for each in found)
        if not (found := glob.glob(pattern, root_dir=self.folder, recursive=True)):
            raise InputError(f"no file matches {pattern!r}")
        return sorted(found)

    def program(self, name: str) -> str:
        """One with a relative path is a file of the study. Any other belongs to the machine."""
        is_own = "/" in name and not os.path.isabs(name)
        found = shutil.which(self.path(name) if is_own else name)
        if self.root and not found and (found := shutil.which(Path(name).name)):
            log.warning("ferz: there is no %s here, so %s takes its place", name, found)
        if found is None:
            raise InputError(f"the program {name!r} is not on PATH")
        if not is_own:
            self._programs.append(Path(os.path.abspath(found)))
        return os.path.abspath(found)

    def argument(self, word: str) -> str:
        """A command's word may be a file of the study, as in `python3 solver.py`."""
        is_own = ("." in word or "/" in word) and not os.path.isabs(word)
        return str(self.path(word)) if is_own and os.path.isfile(self.folder / word) else word

    def names(self, file: str) -> dict[str, Any]:
        """A script is run once. Its functions go to workers whole; it may import its neighbours."""
        path = self.path(file).resolve()
        if path not in self._names:
            if not path.is_file():
                raise InputError(f"there is no file {path}")
            self.imports = Imports(self.imports.first, (*self.imports.last, path.parent))
            self._stack.enter_context(Imports(last=(path.parent,)).in_force())
            self._names[path] = users(file, _run_script, path)
        return self._names[path]

    def function(self, reference: Any) -> Any:
        if callable(reference):
            return reference
        file, _, name = str(reference).rpartition(":")
        if not file:
            raise InputError(f"a function is named as file.py:name, not as {reference!r}")
        functions = {
            key: each for key, each in self.names(file).items() if inspect.isfunction(each)
        }
        if name not in functions:
            raise unknown_name(f"function in {file}", name, functions)
        return functions[name]

    @property
    def reads_from_start(self) -> bool:
        """Whether a file was opened by its name in the folder where the study was started."""
        return any(folder == str(self.start) for _, folder in self._opened)

    def used(self, modules: Iterable[str]) -> tuple[list[Path], list[Path]]:
        """The files that a rerun needs, and the folders that it must import from."""
        homes = [self.folder, self.start, *self.imports.last]
        data = [
            Path(folder, name)
            for name, folder in list(self._opened)
            if _is_data(Path(name), homes if not folder else None)
            and Path(name) not in self._programs
        ]
        # A module that is imported by a computed name shows only as its compiled file.
        compiled = (Path(name) for name, _ in self._opened if name.endswith(".pyc"))
        computed = (path.name.partition(".")[0] for path in compiled if path.parent.parent in homes)
        stated = (name for script in self._names for name in imported(script))
        places = with_their_imports([*modules, *computed, *stated])
        code = [file for place in places for file in files_of(place)]
        files = (each for each in [*self._named, *data, *code] if os.path.isfile(each))
        return list(dict.fromkeys(files)), list(dict.fromkeys(each.parent for each in places))


def _run_script(path: Path) -> dict[str, Any]:
    """It is a module while it runs, as dataclasses need. Later, pickle must not find it."""
    name = f"<{path.name}>"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        sys.modules.pop(name, None)
    return vars(module)


def _is_data(path: Path, homes: list[Path] | None) -> bool:
    """A hidden file may hold a password, and one far away may be the system's."""
    if is_installed("", os.path.abspath(path)) or "__pycache__" in path.parts:
        return False
    inside = (
        path.relative_to(each) for each in homes or () if each.name and path.is_relative_to(each)
    )
    names = [path] if homes is None else inside
    return any(all(part[0] != "." or part == ".." for part in each.parts) for each in names)


def users(what: str, code: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Call the user's code. Any error of it is one in the input."""
    try:
        return code(*arguments, **keywords)
    except Exception as error:
        kind = "" if isinstance(error, FerzError) else f"{type(error).__name__}: "
        raise InputError(f"{what}: {kind}{error}{place_of(error)}") from error


def place_of(error: BaseException) -> str:
    """The last line of the user's own code on the way to an error, as words to end a message."""
    # A function that was pickled for a worker may know its file only by its globals.
    own = [
        f" ({Path(file).name}, line {line})"
        for frame, line in walk_tb(error.__traceback__)
        if (file := frame.f_globals.get("__file__")) and not is_installed("", str(file))
    ]
    return own[-1] if own else ""

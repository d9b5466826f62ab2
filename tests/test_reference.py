"""Every public name is documented, every example runs, and the site leaves nothing out."""

import ast
import doctest
import inspect
import re
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest

import ferz
from ferz.core.operations import OwnName
from ferz.encodings.all_different import Operands
from ferz.encodings.sink import Sink
from ferz.language.arrays import Array

ROOT = Path(__file__).parent.parent
MODULES = [ferz, ferz.models, ferz.experiments, ferz.testing, ferz.encodings]
# A user's encoding is handed these.
HANDED = [Sink, Operands]

# What only ferz itself calls. Any other member without an underscore is public.
INTERNAL = {
    "Model": "aim conditions doubt_symmetries notes_from of roots statement symmetries",
    "Board": """arguments cell_set cells_named covers holding motions of station step symmetry
        transformed""",
    "Puzzle": """additions check_model decode from_arguments from_text keywords_from_text moved
        notation parse picture plainly_right setting transform vocabulary""",
    "Placing": "placing",
    "Pieces": "in_any_number",
    "Sink": "clauses expect matrix ragged",
    "Expression": "against_zero apply",
    "Condition": "gate",
}
# These need a study to be run, which takes a second, so they share the example of another name.
SHARED_EXAMPLES = {
    "ferz.experiments.Comparison": "ferz.experiments.compare_folders",
    "ferz.experiments.Comparison.check": "ferz.experiments.compare_folders",
    "ferz.experiments.Results.check": "ferz.experiments.Results",
    "ferz.experiments.Results.to_frame": "ferz.experiments.Results",
    "ferz.experiments.Results.write": "ferz.experiments.Results",
}
PROPERTIES = (property, cached_property)


def defined(cls):
    """Its methods and properties. Those that `Expression` only declares are `Array`'s."""
    kinds = (staticmethod, classmethod, *PROPERTIES)
    own = {n: v for n, v in vars(cls).items() if inspect.isfunction(v) or isinstance(v, kinds)}
    if cls is ferz.Expression:
        # On integers it only raises an error.
        del own["implies"]
    if cls in (ferz.Expression, ferz.Condition):
        for name in re.findall(r"def ([a-zA-Z]\w*)\(.*: \.\.\.$", inspect.getsource(cls), re.M):
            own[name] = getattr(Array, name, None)
    return own


def members(cls, public):
    """An override, or what comes from a public base, is documented with that base."""
    ours = [each for each in cls.__mro__ if each.__module__.startswith("ferz.")]
    inherited = {name for base in ours[1:] if base in public for name in defined(base)}
    left_out = {name for base in ours for name in INTERNAL.get(base.__name__, "").split()}
    found = {name: each for base in reversed(ours) for name, each in defined(base).items()}
    return {n: v for n, v in found.items() if n[0] != "_" and n not in inherited | left_out}


def public_names():
    """Each thing once, under the first name by which a user can reach it."""
    named = [(f"{m.__name__}.{name}", getattr(m, name)) for m in MODULES for name in m.__all__]
    named += [(f"{cls.__module__}.{cls.__name__}", cls) for cls in HANDED]
    found = {}
    for name, thing in named:
        if not inspect.ismodule(thing) and not any(thing is each for each in found.values()):
            found[name] = thing
    classes = {name: thing for name, thing in found.items() if inspect.isclass(thing)}
    for name, cls in classes.items():
        found |= {f"{name}.{own}": each for own, each in members(cls, classes.values()).items()}
    return found


PUBLIC = public_names()


def docstring(thing):
    """A dataclass or an enum without one is given a text that says nothing."""
    if inspect.isclass(thing):
        return ast.get_docstring(ast.parse(inspect.getsource(thing)).body[0]) or ""
    return getattr(thing, "__func__", thing).__doc__ or ""


def code_in(thing):
    return "".join(each.source for each in doctest.DocTestParser().get_examples(docstring(thing)))


def has_example(name, thing):
    owner, _, own = name.rpartition(".")
    if code_in(thing):
        return True
    if name in SHARED_EXAMPLES:
        return inspect.isclass(thing) or f".{own}(" in code_in(PUBLIC[SHARED_EXAMPLES[name]])
    if isinstance(thing, PROPERTIES):
        return bool(re.search(rf"\.{own}\b(?!\()", code_in(PUBLIC[owner])))
    return not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception))


def test_every_public_name_has_a_docstring():
    assert [name for name, thing in PUBLIC.items() if not docstring(thing)] == []


def test_every_public_function_has_an_example():
    assert [name for name, thing in PUBLIC.items() if not has_example(name, thing)] == []


def test_what_is_undocumented_is_noticed():
    class Model(ferz.Model):
        __module__ = "ferz.new"

        def novel(self):
            """It has no example."""

    assert members(Model, [ferz.Model]) == {"novel": Model.novel}
    assert not has_example("ferz.Model.novel", Model.novel)
    assert not has_example("ferz.Model.novel", property(Model.novel))
    assert not docstring(lambda: None)


def doctests(source, path):
    """They are read from the source, since doctest's own finder misses cached properties."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            text, name = ast.get_docstring(node) or "", getattr(node, "name", "module")
            if ">>>" in text:
                line = node.body[0].lineno - 1
                yield doctest.DocTestParser().get_doctest(text, {}, name, str(path), line)


def failures(test):
    """An example may assume only `import ferz` and `import numpy as np`."""
    test.globs, report = {"__name__": "__main__", "ferz": ferz, "np": np}, []
    doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(test, out=report.append)
    return "".join(report)


EXAMPLES = [
    pytest.param(test, id=f"{path.parent.name}.{path.stem}.{test.name}")
    for path in sorted((ROOT / "ferz").rglob("*.py"))
    if ">>>" in (source := path.read_text())
    for test in doctests(source, path)
]


@pytest.mark.parametrize("test", EXAMPLES)
def test_example(test, tmp_path, monkeypatch, scratch_registry):
    monkeypatch.setattr(OwnName, "every", {})
    monkeypatch.chdir(tmp_path)
    if report := failures(test):
        pytest.fail(report, pytrace=False)


@pytest.mark.parametrize(
    ("example", "complaint"),
    [(">>> ferz.Board(2).number('b2')\n4", "Got:\n    3"), (">>> Board(2)", "NameError")],
)
def test_a_wrong_example_fails(example, complaint):
    [test] = doctests(f'def wrong():\n    """{example}"""', "wrong.py")
    assert complaint in failures(test)


def test_every_page_is_in_the_navigation():
    navigation = (ROOT / "mkdocs.yml").read_text().partition("\nnav:\n")[2]
    pages = [
        path.relative_to(ROOT / folder).as_posix()
        for folder in ("docs", "website")
        for path in (ROOT / folder).rglob("*.md")
    ]
    listed = re.findall(r"[\w/-]+\.md", navigation)
    assert sorted(listed) == sorted([*pages, "index.md", "changelog.md", "examples/index.md"])


def test_the_reference_has_just_the_public_names():
    listed = []
    for page in (ROOT / "website/reference").glob("*.md"):
        for name, options in re.findall(r"^::: (\S+)\n((?: .*\n)*)", page.read_text(), re.M):
            own = re.findall(r"\w+", options.partition("members:")[2])
            listed += [name, *(f"{name}.{each}" for each in own)]
    assert sorted(listed) == sorted(PUBLIC)

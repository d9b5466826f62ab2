"""The table of trusted modules in docs/evidence.md is true."""

import gc
import re
import sys
import threading
from pathlib import Path

import grimp
import pytest

from ferz.api.certificate import _replay
from ferz.verification.archive import Archive
from ferz.verification.members import opened
from tests.stored_files import CLAIMS, STORED

ROOT = Path(__file__).parents[2]


def documented():
    """For each row: the files that it trusts, with those of the rows above, and its total."""
    section = (ROOT / "docs/evidence.md").read_text().split("## What each label trusts")[1]
    files, rows = set(), {}
    for label, names, total in re.findall(
        r"^\| (`.*?) \| (.*) \| [\d,]+ \| ([\d,]+) \|$", section, re.M
    ):
        for name in re.findall(r"`(.*?)`", names):
            found = set((ROOT / "ferz").glob(name.replace(".", "/") + ".py"))
            assert found, name
            files = files | found
        rows[label.replace("`", "")] = files, int(total.replace(",", ""))
    return rows


def file_of(module):
    return Path(sys.modules[module].__file__)


@pytest.mark.parametrize("label", documented())
def test_the_sizes_are_right_to_a_tenth(label):
    files, total = documented()[label]
    lines = sum(len(each.read_text().splitlines()) for each in files)
    assert lines == pytest.approx(total, rel=0.1)


@pytest.mark.parametrize(
    ("label", "checker"), [("witness", "witness"), ("certificate", "replay_certificate")]
)
def test_a_checker_imports_just_what_is_listed(label, checker):
    module = f"ferz.verification.{checker}"
    imported = grimp.build_graph("ferz", cache_dir=None).find_upstream_modules(module)
    assert set(map(file_of, {module, *imported})) == documented()[label][0]


def checked_by(name):
    """The archive, and the modules whose functions run while it is read and checked."""
    modules = set()

    def record(frame, event, argument):
        modules.add(frame.f_globals.get("__name__", ""))

    # The first pass imports and compiles what is loaded late.
    for profile in (None, record):
        # Or else the collector may close another test's generators while this one records.
        gc.disable()
        threading.setprofile(profile)
        sys.setprofile(profile)
        try:
            with opened(STORED / name) as file:
                _replay(archive := Archive(file))
        finally:
            sys.setprofile(None)
            threading.setprofile(None)
            gc.enable()
    # These pick the checker, and say how many cores and how much memory it may have.
    apart = (
        "ferz.api.certificate",
        "ferz.search.",
        "ferz.encodings.registry",
        "ferz.solvers.sat_solvers",
    )
    return archive, {
        each for each in modules if each.startswith("ferz.") and not each.startswith(apart)
    }


@pytest.mark.parametrize("name", [name for name in CLAIMS if ".thin" not in name])
def test_only_what_is_listed_runs(name):
    archive, modules = checked_by(name)
    label = CLAIMS[name].split(":")[0] + " with symmetry" * bool(archive.symmetries)
    label = [*documented()][-1] if "counted" in name else label
    constraints = {each for each in modules if each.startswith("ferz.constraints.")}
    assert set(map(file_of, modules - constraints)) <= documented()[label][0]
    if label == "certificate":
        operations = (block.operation for block in archive.statement.blocks)
        own = (part for each in operations for part in (each.define, each.is_valid))
        used = {getattr(each, "func", each).__module__ for each in own}
        graph = grimp.build_graph("ferz", cache_dir=None)
        used = used.union(*map(graph.find_modules_directly_imported_by, used))
        # An optimum adds a comparison.
        assert constraints <= {*used, "ferz.constraints.comparisons"}


def test_the_recount_shares_no_code_with_an_engine():
    graph = grimp.build_graph("ferz", cache_dir=None)
    imported = graph.find_upstream_modules("ferz.verification.recount", as_package=True)
    assert not [each for each in imported if each.startswith(("ferz.solvers", "ferz.encodings"))]

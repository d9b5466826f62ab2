"""MkDocs hooks that add what lies outside docs/: the README, the examples and the reference.

Every link is written to work in the repository. Here it is turned to where its target is on the
site, and MkDocs then checks it.
"""

import ast
import posixpath
import re
from pathlib import Path

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parent.parent
LISTED = {".py": "python", ".toml": "toml"}
# Code comes first, so that what looks like a link within it is passed over.
LINK = re.compile(
    r'```.*?```|`[^`\n]*`|(?P<before>\]\(|src=")(?P<target>[^)"#:\s]+)(?=[)"#])', re.S
)


def place_of(source: str) -> str:
    """Where a file or a folder of the repository is on the site."""
    folder, _, rest = source.partition("/")
    if folder in ("docs", "website"):
        return rest
    if (ROOT / source).is_dir():
        return f"{source}/index.md"
    if Path(source).suffix in LISTED:
        return f"{source}.md"
    return {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}.get(source, source)


def _examples(folder: Path) -> list[Path]:
    """Those that are no by-product of running one, such as a cache or a study's results."""
    return [
        each
        for each in sorted(folder.iterdir())
        if each.suffix in (*LISTED, ".ipynb") or (each.is_dir() and each.name.isalpha())
    ]


def _summary(path: Path) -> str:
    if path.suffix == ".py":
        opening = ast.get_docstring(ast.parse(path.read_text())) or ""
        return " ".join(opening.partition("\n\n")[0].split())
    if path.suffix == ".toml":
        opening = re.match(r"(#.*\n)*", path.read_text())[0]
        return " ".join(opening.replace("#", "").split())
    return "A folder." if path.is_dir() else "A notebook to download."


def _example_page(path: Path) -> str:
    if path.is_dir():
        rows = (f"| [{each.name}]({each.name}) | {_summary(each)} |\n" for each in _examples(path))
        return f"# {path.name.capitalize()}\n\n| File | Shows |\n|---|---|\n{''.join(rows)}"
    return f"# `{path.name}`\n\n```{LISTED[path.suffix]}\n{path.read_text()}```\n"


def _with_examples(folder: Path) -> list[Path]:
    within = (_with_examples(each) if each.is_dir() else [each] for each in _examples(folder))
    return [folder, *(path for paths in within for path in paths)]


def on_files(files, config):
    copied = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "website/style.css"]
    copied += sorted((ROOT / "website").rglob("*.md"))
    for path in [*copied, *_with_examples(ROOT / "examples")]:
        source = path.relative_to(ROOT).as_posix()
        if path in copied or path.suffix == ".ipynb":
            file = File.generated(config, place_of(source), abs_src_path=str(path))
        else:
            file = File.generated(config, place_of(source), content=_example_page(path))
            file.inclusion = InclusionLevel.NOT_IN_NAV if source != "examples" else file.inclusion
        # What its links are relative to.
        file.folder = source if path.is_dir() else posixpath.dirname(source)
        files.append(file)
    return files


def on_page_markdown(markdown, page, config, files):
    here = posixpath.dirname(page.file.src_uri)
    folder = getattr(page.file, "folder", posixpath.join("docs", here))

    def turned(match: re.Match) -> str:
        if not match["target"]:
            return match[0]
        place = place_of(posixpath.normpath(posixpath.join(folder, match["target"])))
        # MkDocs does not check the links of raw HTML.
        if match["before"] == 'src="' and not files.get_file_from_path(place):
            raise PluginError(f"{page.file.src_uri} shows {match['target']}, which is missing")
        return match["before"] + posixpath.relpath(place, here or ".")

    return LINK.sub(turned, markdown)


def on_page_content(html, **_):
    """In a table GitHub needs a bar escaped even within code, where MkDocs shows the backslash."""
    return re.sub(r"<td>.*?</td>", lambda cell: cell[0].replace("\\|", "|"), html)

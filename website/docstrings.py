"""A griffe extension that makes the reference show what `help()` does, under the public names.

Reading the source is not enough for that. `ferz.all_different` has the name of its module, and
`Expression` only declares the methods that arrays define.
"""

import inspect
import re

import griffe

import ferz
from ferz.language.arrays import Array

EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.M)
# Code comes first, so that examples are passed over.
MENTION = re.compile(r"```.*?```|docs/(?P<page>[\w-]+)\.md|`(?P<name>ferz\.[\w.]+)`", re.S)


def _linked(match: re.Match) -> str:
    if match["page"]:
        return f"[{match[0]}](../{match['page']}.md)"
    return f"[{match[0]}][{match['name']}]" if match["name"] else match[0]


def as_markdown(text: str) -> griffe.Docstring:
    fenced = EXAMPLE.sub(lambda match: f"```pycon\n{match[0]}\n```", text)
    return griffe.Docstring(MENTION.sub(_linked, fenced))


def _everything(parent: griffe.Object):
    for member in parent.members.values():
        if not member.is_alias:
            yield member
            yield from _everything(member)


class AsHelpShows(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_) -> None:
        for name in ferz.constraints.__all__:
            pkg.set_member(name, griffe.Alias(name, f"{getattr(ferz, name).__module__}.{name}"))
        for name in ("ANY", "STOP"):
            pkg[name].docstring = griffe.Docstring(inspect.getdoc(getattr(ferz, name)))
        for owner in ("Expression", "Condition"):
            for name, member in pkg[owner].target.members.items():
                if not member.docstring and (text := inspect.getdoc(getattr(Array, name, None))):
                    member.docstring = griffe.Docstring(text)
        for each in _everything(pkg):
            if each.docstring:
                each.docstring = as_markdown(each.docstring.value)

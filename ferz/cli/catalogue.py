"""`ferz encodings`: the encodings that can be named."""

import json

import click

from ferz.cli.commands import JSON
from ferz.encodings.registry import FAMILIES
from ferz.render.terminal import table


@click.command(params=[JSON], epilog="\b\nExample:\n  ferz encodings --json")
def encodings(as_json: bool) -> int:
    """List the CNF encodings, with their strength and source."""
    columns = ("family", "name", "parameters", "propagation", "source")
    rows = [
        [e.family, e.name, ", ".join(e.parameters), str(e.propagation), e.source]
        for family in FAMILIES.values()
        for e in family.values()
    ]
    named = [dict(zip(columns, row, strict=True)) for row in rows]
    click.echo(json.dumps(named) if as_json else table(columns, rows))
    return 0

"""Model JSON as a format. It is apart from `model_json`, which checkers trust."""

from collections.abc import Iterator

from ferz.core.errors import TooLargeError
from ferz.formats.format import Export, Format, Holds
from ferz.formats.model_json import read_file, write_model
from ferz.language.model import Model


def read_json(text: str) -> Model:
    statement, over, symmetries, uncountable = read_file(text)
    model = Model.of(statement, over, symmetries)
    model.uncountable = uncountable
    return model


def write_json(export: Export) -> Iterator[str]:
    model = export.model
    try:
        symmetries = model.symmetries(every=True)
    except TooLargeError:
        symmetries = model.symmetries()
    yield write_model(export.statement, export.over, symmetries, model.uncountable).decode()


FORMAT = Format("json", "JSON", (".json",), ~Holds.ENCODINGS, read_json, write_json)

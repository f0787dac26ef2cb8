"""Reading what a person typed, pasted or uploaded on the page, and speaking back in the page's own terms."""

import base64
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from rueless.core.cells import NumberNotation
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions
from rueless.runs.answers import typed_value
from rueless.runs.sheets import missing_in, notation_of, text_of

if TYPE_CHECKING:
    from rueless.runs.deciding.run import DecidingRun
    from rueless.runs.opening import AnyRun

_OF_COMMANDS = re.compile(r"(?<![\w'])--[a-z]|'rueless |\w=\.\.\.")
_PLAIN = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_NAMED = re.compile(r"(.*?)\s*[\t;,:= ]\s*(\S*)")


def for_the_page(message: str) -> str:
    """Without its advice on flags and commands, which the page does not have."""
    first, *rest = re.split(r"(?<=[.?]) (?=[A-Z'])", message)
    if found := _OF_COMMANDS.search(first):
        first = re.sub(r"[:,;][^:,;]*$", "", first[: found.start()]).rstrip(" ,") + "."
    return " ".join([first, *(each for each in rest if not _OF_COMMANDS.search(each))])


def number_in(text: str, run: "AnyRun") -> tuple[float, bool]:
    """The number, and whether it was written in a way that might have been meant otherwise."""
    try:
        return typed_value(text, run, NumberNotation()), not _PLAIN.fullmatch(text.strip())
    except InputError:
        example = f"1234{notation_of(run.setup['layout']).point}5"
        raise InputError(f"{quoted(text.strip())} cannot be read as a number. Write it like {example}.") from None


def pasted_costs(text: str, run: "DecidingRun") -> tuple[dict[str, str], list[str]]:
    """The text for each item's field, from a line for each item or from a table, and notes."""
    names = {item_key(name): name for name in run.names} | {name: name for name in run.names}
    lines = [line.strip(" \r") for line in text.split("\n") if line.strip()]
    pairs = [
        (line, "") if line in names else found.groups() if (found := _NAMED.fullmatch(line)) else ("", "")
        for line in lines
    ]
    items = [names.get(name, names.get(item_key(name))) for name, _ in pairs]
    if any(cost in names for _, cost in pairs[:1]) or not any(items[:1]):
        return _from_file("pasted.csv", text.encode() + b"\n", run)
    for line, item in zip(lines, items, strict=True):
        if item is None or items.count(item) > 1:
            cause = "names its item twice" if item else "does not begin with the name of an item"
            raise InputError(f"The line {quoted(line)} {cause}. Write each line as a name and then its cost.")
    return {str(item): cost for item, (_, cost) in zip(items, pairs, strict=True)}, []


def uploaded_costs(name: str, content: str, run: "DecidingRun", key: str | None) -> tuple[dict[str, str], list[str]]:
    """``content`` is in base 64. Only the ending of the file's ``name`` is used."""
    ending = re.search(r"\.(csv|tsv|txt|xlsx|parquet)(\.gz)?$", name.lower())
    try:
        data = base64.b64decode(content, validate=True)
    except ValueError:
        raise InputError("The file did not arrive whole. Choose it again.") from None
    if ending is None:
        raise InputError("Choose a .csv, .tsv, .xlsx or .parquet file.")
    return _from_file(f"file{ending[0]}", data, run, key)


def _from_file(name: str, data: bytes, run: "DecidingRun", key: str | None = None) -> tuple[dict[str, str], list[str]]:
    from rueless.runs.deciding.costs import as_first_table, one_round

    layout: dict[str, Any] = run.setup["layout"]
    reading = ReadOptions(notation=notation_of(layout), date_format=run.date_format, missing=missing_in(layout))
    with TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_bytes(data)
        try:
            costs = one_round(table := as_first_table(read_table(path, reading), run), run, key=key)
        except InputError as error:
            raise InputError(str(error).replace(str(path), "The table")) from None
    given = {
        name: text_of(cost, reading.notation.point)
        for name, cost in zip(run.names, costs.tolist(), strict=True)
        if np.isfinite(cost)
    }
    return given, list(map(for_the_page, table.notes))

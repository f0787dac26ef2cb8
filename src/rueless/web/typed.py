"""Reading what a person typed, pasted or uploaded on the page."""

import base64
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from rueless.core.cells import looks_like_number
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError
from rueless.core.notes import without_flags
from rueless.core.wording import quoted
from rueless.decide.rounds.inputs import RoundInputs
from rueless.formats.tables.table import Table
from rueless.formats.text import names_in
from rueless.runs.layout import text_of

if TYPE_CHECKING:
    from rueless.runs.deciding.run import DecidingRun
    from rueless.runs.run import AnyRun

_PLAIN = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_POINT_OF_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}\.\d{3}")
_NAMED = re.compile(r"(.*?)\s*[\t;,:= ]\s*(\S*(?:(?<=\d) [^\W\d_]+\.?| [^\w\s])?)")
_WITH_UNIT = re.compile(r"(.*\d) ([^\W\d_]+)\.?")
_MULTIPLES = ("k", "m", "bn", "mio", "thousand", "million")
_WITH_AMOUNT = re.compile(r"(.+?)\s*[×*=:]\s*(\S+)")  # noqa: RUF001


def spelt(number: str, run: "AnyRun") -> str:
    """A number that is written with a decimal point, as the run's tables write it."""
    has_comma = run.layout.notation.point == ","
    return number.replace(",", "").replace(".", ",") if has_comma else number


def number_in(text: str, run: "AnyRun") -> tuple[float, bool]:
    """The number, and whether it was written in a way that might have been meant otherwise."""
    text, point = text.strip(), run.layout.notation.point
    is_unusual = not _PLAIN.fullmatch(text) or (point == "," and bool(_POINT_OF_THOUSANDS.fullmatch(text)))
    try:
        return run.typed_value(text), is_unusual
    except InputError:
        raise InputError(f"{quoted(text)} cannot be read as a number. Write it like 1234{point}5.") from None


def without_unit(text: str) -> tuple[str, str | None]:
    """A cost such as "40 min" as its number and its unit. A word that multiplies the number is no unit."""
    found = _WITH_UNIT.fullmatch(text.strip())
    return (found[1], found[2].lower()) if found and found[2].lower() not in _MULTIPLES else (text, None)


def solution_in(text: str, run: "DecidingRun") -> list[str] | dict[str, float] | None:
    """Items or stops with commas, semicolons or arrows between them. An item may have its amount, as in bus = 2."""
    if (text := re.sub("[\u2068\u2069]", "", text).strip()) in run.names:
        return [text]
    parts = [each.strip() for each in re.split("[;→]", text)] if re.search("[;→]", text) else names_in(text)
    pairs = [(each, None if each in run.names else _WITH_AMOUNT.fullmatch(each)) for each in filter(None, parts)]
    if not any(found for _, found in pairs):
        return [each for each, _ in pairs] or None
    amounts = Counter[str]()
    for each, found in pairs:
        amounts.update({found[1]: number_in(found[2], run)[0]} if found else {each: 1})
    return dict(amounts)


def pasted_costs(text: str, run: "DecidingRun", ask: str) -> tuple[dict[str, str], list[str]]:
    """The text for each item's field, from a line for each item or from a table, and notes."""
    names = {item_key(name): name for name in run.names} | {name: name for name in run.names}
    lines = [line.strip(" \r") for line in text.split("\n") if line.strip()]
    pairs = [
        (line, "") if line in names else found.groups() if (found := _NAMED.fullmatch(line)) else ("", "")
        for line in lines
    ]
    items = [names.get(name, names.get(item_key(name))) for name, _ in pairs]
    if not pairs or pairs[0][1] in names or not (items[0] or looks_like_number(pairs[0][1])):
        return _costs_in("pasted.csv", text.encode() + b"\n", run, ask)
    for line, item in zip(lines, items, strict=True):
        if item is None or items.count(item) > 1:
            cause = "names its item twice" if item else "does not begin with the name of an item"
            raise InputError(f"The line {quoted(line)} {cause}. Write each line as a name and then its cost.")
    return {str(item): cost for item, (_, cost) in zip(items, pairs, strict=True)}, []


def uploaded_costs(name: str, content: str, run: "DecidingRun", ask: str) -> tuple[dict[str, str], list[str]]:
    return _costs_in(*_uploaded(name, content), run, ask)


def uploaded_features(files: Sequence[tuple[str, str]], run: "DecidingRun", key: str) -> tuple[RoundInputs, list[str]]:
    """The features of the round ``key`` in these files, each a name and its content, and notes."""
    with ExitStack() as stack:
        tables = [stack.enter_context(_as_table(*_uploaded(*file), run)) for file in files]
        return run.inputs_in(key, None, features=tables), [note for table in tables for note in table.notes]


def _uploaded(name: str, content: str) -> tuple[str, bytes]:
    """``content`` is in base 64. Only the ending of the file's ``name`` is used."""
    ending = re.search(r"\.(csv|tsv|txt|jsonl|xlsx|parquet)(\.gz)?$", name.lower())
    try:
        data = base64.b64decode(content, validate=True)
    except ValueError:
        raise InputError("The file did not arrive whole. Choose it again.") from None
    if ending is None:
        raise InputError("Choose a .csv, .tsv, .jsonl, .xlsx or .parquet file.")
    return f"file{ending[0]}", data


@contextmanager
def _as_table(name: str, data: bytes, run: "DecidingRun") -> Iterator[Table]:
    """Read as the run's first table was. A refusal within the block does not name the temporary file."""
    with TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_bytes(data)
        try:
            yield run.layout.read(path)
        except InputError as error:
            raise InputError(without_flags(error).replace(str(path), "The table")) from None


def _costs_in(name: str, data: bytes, run: "DecidingRun", ask: str) -> tuple[dict[str, str], list[str]]:
    with _as_table(name, data, run) as table:
        costs = run.costs_in(table, ask)
    point = run.layout.notation.point
    given = {name: text_of(cost, point) for name, cost in costs.items() if np.isfinite(cost)}
    return given, list(map(without_flags, table.notes))

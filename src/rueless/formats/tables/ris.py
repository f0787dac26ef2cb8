"""Reading RIS, in which reference managers and screening tools export a literature search."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rispy

from rueless.core.arrays import TEXT
from rueless.core.cells import NumberNotation
from rueless.core.errors import InputError
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.table import NoRows, ReadOptions, Table
from rueless.formats.text import text_lines

# Each column, and the fields that may hold it, as rispy names them. Databases differ in which they use.
_COLUMNS = {
    "title": ("title", "primary_title"),
    "abstract": ("abstract", "notes_abstract"),
    "keywords": ("keywords",),
    "authors": ("authors", "first_authors"),
    "year": ("year", "publication_year"),
    "journal": ("journal_name", "secondary_title", "alternate_title3", "alternate_title1", "alternate_title2"),
    "doi": ("doi",),
}
_TAG = re.compile(r"([A-Z][A-Z0-9])\s{1,2}[-\u2013\u2014](?:\s|$)")


def read_ris(path: Path, reading: ReadOptions) -> Table:
    """A row for each record. A column that no record has is left out."""
    lines, starts = _tagged_lines(path, reading.encoding)
    records = rispy.loads("\n".join(lines), enforce_list_tags=False)
    columns = {name: [_cell(record, fields) for record in records] for name, fields in _COLUMNS.items()}
    # A year may come as 2019/05/01/.
    columns["year"] = [found[0] if (found := re.search(r"\d{4}", cell)) else "" for cell in columns["year"]]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    if not columns.keys() & {"title", "abstract"}:
        raise InputError(f"{path}: no record has a title or an abstract. Export those too.")
    cells, plain = np.array(list(columns.values()), dtype=TEXT).T, replace(reading, notation=NumberNotation())
    return TextTable.of(str(path), list(columns), cells, np.array(starts), plain, ",")


def _tagged_lines(path: Path, encoding: str | None) -> tuple[list[str], list[int]]:
    """One line for each field, and the file's line at which each record begins.

    rispy would merge or drop a record that does not begin and end rightly, or whose tags have lost their spaces.
    """
    lines, starts, is_open = list[str](), list[int](), False
    for number, written in enumerate(text_lines(path, encoding), start=1):
        # Files that were joined keep each one's byte order mark.
        if (tag := _TAG.match(line := written.rstrip().lstrip("\ufeff"))) is None:
            if is_open and line:
                lines[-1] += f" {line.strip()}"
            continue
        if (tag[1] == "TY") == is_open:
            lack = "the record before this has no line 'ER  - '" if is_open else "this record has no line 'TY  - '"
            raise InputError(f"{path}, line {number}: {lack}. Add it, or export the file again.")
        lines.append(f"{tag[1]}  - {line[tag.end() :]}")
        starts += [number] * (not is_open)
        is_open = tag[1] != "ER"
    if is_open:
        raise InputError(
            f"{path}, line {starts[-1]}: the last record has no line 'ER  - '. Check that the export finished."
        )
    if not starts:
        raise NoRows(f"{path}: it has no RIS record, which begins with 'TY  - '. Check the format of the export.")
    return lines, starts


def _cell(record: dict[str, Any], fields: tuple[str, ...]) -> str:
    value = next((record[field] for field in fields if record.get(field)), "")
    return (
        ("; " if fields[0] in ("keywords", "authors") else " ").join(value) if isinstance(value, list) else str(value)
    )

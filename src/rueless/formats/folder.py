"""A table that is spread over a folder of Parquet files, and may be far larger than memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from rueless.core.errors import InputError
from rueless.core.wording import listed
from rueless.formats.arrow import ArrowTable, parquet_file
from rueless.formats.blocks import block_height
from rueless.formats.reader import PARQUET, TABLE_SUFFIXES
from rueless.formats.table import Reading
from rueless.formats.text import plain_suffix, readable


@dataclass(frozen=True)
class RowGroup:
    """``first`` is its first row's number in the file. ``keys`` are the columns named by folders, as ``year=2026``."""

    path: Path
    index: int
    first: int
    rows: int
    keys: dict[str, str | None]

    def tables(self, schema: Any, reading: Reading) -> Iterator[ArrowTable]:
        first = self.first
        with readable(self.path), parquet_file(self.path) as parquet:
            for batch in parquet.iter_batches(block_height(len(schema)), [self.index], use_threads=False):
                for name, value in self.keys.items():
                    batch = batch.append_column(name, pa.repeat(pa.scalar(value, pa.string()), batch.num_rows))
                yield ArrowTable(str(self.path), pa.table(batch.select(schema.names).cast(schema)), reading, first)
                first += batch.num_rows


def row_groups(source: Path) -> tuple[Any, list[RowGroup]]:
    """The schema that fits every file, and the row groups in the order of the files' names."""
    groups, schema, first_path = list[RowGroup](), None, None
    for path in _files(source):
        with readable(path), parquet_file(path) as parquet:
            own, metadata = parquet.schema_arrow, parquet.metadata
        keys = {name: value for name, value in _folder_keys(source, path) if name not in own.names}
        fields = [each.with_type(each.type.value_type) if pa.types.is_dictionary(each.type) else each for each in own]
        own = pa.schema([*fields, *(pa.field(name, pa.string()) for name in keys)])
        schema, first_path = (own, path) if schema is None else (_united(schema, own, first_path, path), first_path)
        first = 1
        for index in range(metadata.num_row_groups):
            if rows := metadata.row_group(index).num_rows:
                groups.append(RowGroup(path.absolute(), index, first, rows, keys))
            first += rows
    if not groups:
        raise InputError(f"{source}: the files have no rows. Check that the export finished.")
    return schema, groups


def _files(source: Path) -> list[Path]:
    """As with Spark and Dask, a name that starts with _ or . holds no data."""
    with readable(source):
        source.stat()
        found = sorted(source.rglob("*")) if source.is_dir() else [source]
    found = [
        path
        for path in found
        if path.is_file() and not any(part.startswith(("_", ".")) for part in path.relative_to(source).parts)
    ]
    files = [path for path in found if path.suffix.lower() in PARQUET or not path.suffix]
    if others := [
        path for path in found if path.suffix.lower() not in PARQUET and plain_suffix(path) in TABLE_SUFFIXES[:2]
    ]:
        raise InputError(f"{others[0]}: a pool that is planned by partition must be all Parquet. Convert or move it.")
    if not files:
        raise InputError(f"{source}: there is no Parquet file here, and only Parquet is planned by partition.")
    return files


def _folder_keys(source: Path, path: Path) -> Iterator[tuple[str, str | None]]:
    for folder in path.relative_to(source).parts[:-1]:
        name, equals, value = folder.partition("=")
        if equals:
            yield unquote(name), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)


def _united(schema: Any, own: Any, first: Path | None, path: Path) -> Any:
    if odd := sorted(set(schema.names) ^ set(own.names)):
        raise InputError(f"{path}: of this file and {first}, only one has {listed(odd)}. Give all the same columns.")
    try:
        return pa.unify_schemas([schema, own], promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"{path}: a column's type does not fit that in {first} ({error}). Give it one.") from error

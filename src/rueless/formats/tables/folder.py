"""A table that is spread over a folder of Parquet files, and may be far larger than memory."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from rueless.core.errors import InputError
from rueless.core.text_size import TextBudget
from rueless.core.wording import counted, listed, quoted
from rueless.formats.blocks import block_height
from rueless.formats.tables.arrow import ArrowTable, parquet_file
from rueless.formats.tables.parquet_text import check_text
from rueless.formats.tables.reader import PARQUET
from rueless.formats.tables.schemas import fit_to_reorder, is_unnamed_index, plain, with_named_range
from rueless.formats.tables.table import ReadOptions
from rueless.formats.text import plain_suffix, readable

_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")


@dataclass(frozen=True)
class RowGroup:
    """One row group of one Parquet file, which is the least that can be read by itself.

    ``first`` is its first row's number in the file. ``keys`` are the columns named by folders, as ``year=2026``.
    """

    path: Path
    index: int
    first: int
    rows: int
    keys: dict[str, str | None]

    def tables(self, schema: Any, reading: ReadOptions, height: int) -> Iterator[ArrowTable]:
        """Its rows, piece by piece. The limit on long text is for ``height`` rows, which are in memory together."""
        first = self.first
        with readable(self.path), parquet_file(self.path) as parquet:
            group = parquet.metadata.row_group(self.index)
            stored = sum(group.column(at).total_compressed_size for at in range(group.num_columns))
            check_text(self.path, parquet.metadata, [self.index], TextBudget(self.path, stored, self.rows / height))
            for batch in parquet.iter_batches(block_height(len(schema)), [self.index], use_threads=False):
                data = with_named_range(pa.table(batch), first - 1)
                columns = [self._column(data, field) for field in schema]
                yield ArrowTable(str(self.path), pa.table(columns, schema=schema), reading, first=first)
                first += batch.num_rows

    def _column(self, data: Any, field: Any) -> Any:
        if field.name in self.keys:
            return pa.repeat(pa.scalar(self.keys[field.name], pa.string()).cast(field.type), data.num_rows)
        if (values := data.column(field.name)).null_count == data.num_rows:
            return pa.nulls(data.num_rows, field.type)
        try:
            return values.cast(field.type)
        except pa.ArrowException as error:
            raise InputError(
                f"{self.path}: column {quoted(field.name)} is {values.type} here and {field.type} in another file, "
                f"which would change it ({error}). Give it one type."
            ) from error


def row_groups(source: Path) -> tuple[Any, list[RowGroup], list[str]]:
    """The schema that fits every file, the row groups in the order of the files' names, and notes."""
    groups, schemas = list[RowGroup](), dict[Any, Path]()
    files, skipped = _files(source)
    for path in files:
        with readable(path), parquet_file(path) as parquet:
            own, metadata = with_named_range(parquet.schema_arrow.empty_table()).schema, parquet.metadata
        keys = {name: value for name, value in _folder_keys(source, path) if name not in own.names}
        first = 1
        for index in range(metadata.num_row_groups):
            if rows := metadata.row_group(index).num_rows:
                groups.append(RowGroup(path.absolute(), index=index, first=first, rows=rows, keys=keys))
            first += rows
        if first > 1:
            # A column without a value has whatever type its writer fell back on.
            empty = _empty_columns(metadata)
            fields = [each.with_type(pa.null()) if each.name in empty else plain(each) for each in own]
            fields += [pa.field(name, pa.null()) for name in keys]
            schemas.setdefault(pa.schema([each.with_nullable(True) for each in fields]), path)
            written = own
    if not groups:
        raise InputError(f"{source}: the files have no rows. Check that the export finished.")
    schema = _united(schemas)
    for name in groups[0].keys:
        is_whole = all(_WHOLE.fullmatch(group.keys.get(name) or "0") for group in groups)
        schema = schema.set(schema.get_field_index(name), pa.field(name, pa.int64() if is_whole else pa.string()))
    notes = [f"Skipped {counted(len(skipped), 'file')} as no Parquet: {listed(skipped, most=4)}."] if skipped else []
    return fit_to_reorder(schema, written), groups, notes


def _files(source: Path) -> tuple[list[Path], list[str]]:
    """The Parquet files, whatever their endings, and the names of the others."""
    files, skipped = [], []
    for path in sorted(_walk(source)) if source.is_dir() else [source]:
        with readable(path), path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1" or not set(PARQUET).isdisjoint(map(str.lower, path.suffixes))
        if is_parquet:
            files.append(path)
        elif plain_suffix(path) in (".csv", ".tsv", ".xlsx"):
            raise InputError(f"{path}: a pool that is planned by partition must be all Parquet. Convert or move it.")
        else:
            skipped.append(str(path.relative_to(source)))
    if not files:
        raise InputError(f"{source}: there is no Parquet file here, and only Parquet is planned by partition.")
    return files, skipped


def _walk(source: Path) -> Iterator[Path]:
    """The files under a folder. As with Spark and Dask, a name that starts with _ or . holds no data."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot read the folder: {error.strerror}.") from error

    seen = set[Path]()
    for folder, below, names in os.walk(source, onerror=refuse, followlinks=True):
        is_new = (real := Path(folder).resolve()) not in seen
        seen.add(real)
        below[:] = sorted(name for name in below if is_new and ("=" in name or not name.startswith(("_", "."))))
        yield from (Path(folder, name) for name in names if is_new and not name.startswith(("_", ".")))


def _folder_keys(source: Path, path: Path) -> Iterator[tuple[str, str | None]]:
    for folder in path.relative_to(source).parts[:-1]:
        name, equals, value = folder.partition("=")
        if equals:
            yield unquote(name), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)


def _empty_columns(metadata: Any) -> set[str]:
    def is_empty(group: Any, column: int) -> bool:
        return bool(getattr(group.column(column).statistics, "null_count", 0) == group.num_rows)

    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    columns = range(metadata.num_columns)
    return {metadata.schema.column(at).path for at in columns if all(is_empty(group, at) for group in groups)}


def _united(schemas: dict[Any, Path]) -> Any:
    """The schema that fits them all. An index that only some of the files have is left out."""
    shared = set.intersection(*(set(schema.names) for schema in schemas))
    united, first = None, next(iter(schemas.values()))
    for schema, path in schemas.items():
        if odd := [name for name in schema.names if name not in shared and not is_unnamed_index(name)]:
            other = next(file for each, file in schemas.items() if odd[0] not in each.names)
            raise InputError(f"{other}: it lacks {quoted(odd[0])}, which {path} has. Give all the same columns.")
        schema = pa.schema([each for each in schema if each.name in shared])
        try:
            united = pa.unify_schemas([schema] if united is None else [united, schema], promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"{path}: a column's type does not fit that in {first} ({error}). Give it one.") from error
    return united

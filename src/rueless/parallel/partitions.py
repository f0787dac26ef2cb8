"""The jobs that plan a pool by partition. They hand rows to one another through files in a shared folder."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.errors import ClusterError, InputError
from rueless.core.seeds import generator
from rueless.formats.pools import ColumnRoles, feature_columns, read_labels, read_weights
from rueless.formats.tables.arrow import ArrowTable
from rueless.formats.tables.folder import RowGroup
from rueless.formats.tables.table import ReadOptions
from rueless.order.features.columns import settled
from rueless.order.features.encoding import encode
from rueless.order.geometry import relative_weights
from rueless.order.model import Model
from rueless.order.orderer import plan
from rueless.order.spanning.shortlists import Shortlist, SpanDistances
from rueless.order.spanning.span import spanned
from rueless.parallel.jobs import Job

# The plan's stages: rows in hand, the opening of a noiseless pool, and the rest.
KNOWN, OPENING, REST = range(3)


class RowSlice(NamedTuple):
    """Some rows in a file."""

    path: str
    start: int
    length: int
    rows: int


class SplitSource(NamedTuple):
    """What `cut` found. ``pieces`` holds each stretch of the source, as a slice for each partition it is dealt to."""

    pieces: list[list[RowSlice]]
    known: int
    heaviest: float
    notes: list[str]


class OrderedPartition(NamedTuple):
    """A partition's rows by stage and section, with each one's place within its section as a last column."""

    shares: dict[tuple[int, int], RowSlice]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class PartitionLayout:
    """What every job needs to know.

    Attributes:
        height: About how many rows a partition has.
        ways: Over how many partitions each stretch of the source is dealt at random; 1 leaves it as it is.
        is_numeric: Whether the features must be numbers without gaps, as for one opening across all partitions.
        has_known: Whether the rows with a label come first. Where all have one, they are all planned.
        heaviest: The largest weight.
    """

    source: str
    folder: Path
    schema: Any
    reading: ReadOptions
    roles: ColumnRoles
    model: Model
    seed: int
    height: int
    ways: int
    is_numeric: bool
    has_known: bool = False
    heaviest: float = 1.0

    @property
    def placed_schema(self) -> Any:
        return self.schema.append(pa.field("", pa.float64()))


class _Partition(ArrowTable):
    def line(self, row: int) -> str:
        """An error cannot name a row's line, since the rows have left their files."""
        return "some row"


def run_and_free_memory(job: Job) -> Any:
    """Run the job, then give back the memory that Arrow has kept, which Dask would count against the worker."""
    result = job()
    pa.default_memory_pool().release_unused()
    return result


def cut(layout: PartitionLayout, groups: Sequence[RowGroup], number: int) -> SplitSource:
    """Check the rows, while an error can still name their file, and deal them out."""
    pieces, held, known, heaviest = list[list[RowSlice]](), list[Any](), 0, 0.0
    random, notes = generator(layout.seed, 1, number), dict[str, None]()

    def deal() -> None:
        data = pa.concat_tables(held).combine_chunks()
        held.clear()
        hands = np.array_split(random.permutation(data.num_rows), layout.ways) if layout.ways > 1 else None
        shares = _written(layout, [data] if hands is None else (data.take(rows) for rows in hands))
        # The first hands may be a row larger.
        turn = int(random.integers(layout.ways))
        pieces.append(shares[turn:] + shares[:turn])

    for group in groups:
        for table in group.tables(layout.schema, layout.reading, layout.height):
            known += int(read_labels(table, layout.roles.target, layout.model.labels())[1].sum())
            heaviest = max(heaviest, read_weights(table, layout.roles.weight).max())
            _check_features(layout, table)
            notes |= dict.fromkeys(table.notes)
            held.append(table.data)
            if sum(each.num_rows for each in held) >= layout.height:
                deal()
    if held:
        deal()
    return SplitSource(pieces=pieces, known=known, heaviest=heaviest, notes=list(notes))


def planned(layout: PartitionLayout, shares: Sequence[RowSlice], number: int) -> OrderedPartition:
    """Plan one partition, a random sample, as if it were the pool. Its order is spread evenly over the whole plan."""
    table = _table(layout, shares)
    features, known = encode(feature_columns(table, layout.roles, keep_counters=True)), _known(layout, table)
    weights = read_weights(table, layout.roles.weight)
    order = plan(features, model=layout.model, seed=layout.seed + number, known=known, weights=weights)
    first, rest = np.split(order, [known.sum()])
    places = (np.arange(rest.size) + (number + 0.5) / layout.ways) / rest.size
    edges = np.searchsorted(places, np.arange(1, layout.ways) / layout.ways)
    sections = zip(np.split(rest, edges), np.split(places, edges), strict=True)
    parts = {(KNOWN, number): (first, first), **{(REST, section): each for section, each in enumerate(sections)}}
    return _placed(layout, table, parts)._replace(notes=features.notes)


def known_basis(layout: PartitionLayout, shares: Sequence[RowSlice]) -> Floats:
    table = _table(layout, shares)
    return spanned(_points(layout, table)[_known(layout, table)])[0]


def nearest(layout: PartitionLayout, shares: Sequence[RowSlice], basis: Floats, count: int) -> Shortlist:
    table = _table(layout, shares)
    points = _points(layout, table)
    if layout.roles.weight is not None:
        points *= np.sqrt(relative_weights(read_weights(table, layout.roles.weight), layout.heaviest))[:, None]
    points[_known(layout, table)] = 0.0
    return SpanDistances(points, np.einsum("ij,ij->i", points, points)).nearest(basis, count)


def opened(
    layout: PartitionLayout, shares: Sequence[RowSlice], number: int, *, rows: Ints, places: Ints
) -> OrderedPartition:
    """Give ``rows`` their ``places`` among the plan's first rows. The rest cost nothing, and keep their order."""
    table = _table(layout, shares)
    known = _known(layout, table)
    first, rest = np.flatnonzero(known), np.setdiff1d(np.flatnonzero(~known), rows, assume_unique=True)
    return _placed(
        layout, table, {(KNOWN, number): (first, first), (OPENING, 0): (rows, places), (REST, number): (rest, rest)}
    )


def gathered(shares: Iterable[RowSlice], schema: Any) -> Any:
    return pa.Table.from_batches([_batch(share, schema) for share in shares if share.rows], schema)


def _batch(share: RowSlice, schema: Any) -> Any:
    with pa.OSFile(share.path) as file:
        return pa.ipc.read_record_batch(pa.py_buffer(file.read_at(share.length, share.start)), schema)


def _written(layout: PartitionLayout, tables: Iterable[Any]) -> list[RowSlice]:
    """Write the tables to a file with a new name, since a job that was given up for dead may still be writing."""
    if not layout.folder.is_dir():
        raise ClusterError(
            f"A worker cannot see {layout.folder.parent}. The pool and the output must be at the same paths on all."
        )
    shares = []
    with tempfile.NamedTemporaryFile(dir=layout.folder, delete=False) as file:
        for table in tables:
            batches = table.combine_chunks().to_batches() if table.num_rows else []
            if batches[1:]:
                raise InputError(f"{layout.source}: a partition has over 2 GB of text in one column. Remove that one.")
            message = batches[0].serialize() if batches else b""
            shares.append(RowSlice(file.name, start=file.tell(), length=file.write(message), rows=table.num_rows))
    return shares


def _placed(
    layout: PartitionLayout, table: ArrowTable, parts: dict[tuple[int, int], tuple[Any, Any]]
) -> OrderedPartition:
    data, parts = table.data, {key: part for key, part in parts.items() if part[0].size}

    def tables() -> Iterator[Any]:
        for rows, places in parts.values():
            yield data.take(rows).append_column(layout.placed_schema[-1], [places.astype(np.float64)])

    return OrderedPartition(dict(zip(parts, _written(layout, tables()), strict=True)))


def _table(layout: PartitionLayout, shares: Sequence[RowSlice]) -> ArrowTable:
    return _Partition(layout.source, gathered(shares, layout.schema).combine_chunks(), layout.reading)


def _known(layout: PartitionLayout, table: ArrowTable) -> Flags:
    return read_labels(table, layout.roles.target if layout.has_known else None, layout.model.labels())[1]


def _points(layout: PartitionLayout, table: ArrowTable) -> Floats:
    columns = feature_columns(table, layout.roles, keep_counters=True)
    return np.vstack([settled(values).T for _, values in columns], dtype=np.float64).T


def _check_features(layout: PartitionLayout, table: ArrowTable) -> None:
    for name, cells in feature_columns(table, layout.roles, keep_counters=True):
        values = settled(cells)
        if layout.is_numeric and (values.dtype.kind != "f" or np.isnan(values).any()):
            raise table.error(
                f"under the model '{layout.model.name}', a pool this large takes only numbers, with none missing. "
                "Make them so, drop the column, or use the model 'auto'",
                int(np.argwhere(np.isnan(values))[0, 0]) if values.dtype.kind == "f" else 0,
                table.names.index(name) if name in table.names else None,
            )

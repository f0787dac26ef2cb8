"""Planning a pool of Parquet files that is larger than memory."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.atomic_files import draft_folder
from rueless.core.catalogue import MODELS
from rueless.core.checks import resolve, whole_number
from rueless.core.wording import counted
from rueless.formats.pools import ColumnRoles, feature_columns
from rueless.formats.tables.arrow import ArrowTable
from rueless.formats.tables.folder import RowGroup, row_groups
from rueless.formats.tables.table import ReadOptions
from rueless.formats.tables.writer import check_streamed_destination, write_pieces
from rueless.order.model import Model
from rueless.order.spanning.shortlists import LISTED, Shortlist, sieved_opening
from rueless.order.spanning.span import spanned
from rueless.parallel import partitions
from rueless.parallel.cluster import check_cluster, cluster
from rueless.parallel.jobs import Job, Progress
from rueless.parallel.partitions import OrderedPartition, PartitionLayout, RowSlice

PARTITION_CELLS = 2_000_000
# Each partition takes a share from every other, so a larger pool gets larger partitions.
_MOST_PARTITIONS = 512

_Run = Callable[[Iterable[Job]], list[Any]]


@dataclass(frozen=True)
class WrittenPlan:
    """What `plan_files` did.

    Attributes:
        rows: The number of rows written.
        partitions: How many parts they were planned in.
        notes: What was left out or filled in, in sentences.
    """

    rows: int
    partitions: int
    notes: tuple[str, ...]


def plan_files(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    model: str | Model = "auto",
    seed: int = 0,
    target: str | None = None,
    drop: Iterable[str] = (),
    weight_column: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> WrittenPlan:
    """Write a pool's rows in the order of ``auto``, holding only a partition of them in memory at a time.

    Args:
        source: A folder of Parquet files with the same columns, or one such file.
        out: The Parquet, CSV or TSV file to write. It has every column, behind a new one, ``order``.
        model: As for `plan`.
        seed: The same seed gives the same plan, on any number of workers.
        target: The column to predict. Rows that have a label come first.
        drop: Columns that are no features.
        weight_column: A column that says what each row's error counts for.
        workers: The number of local processes; by default one a core, if Dask is installed.
        scheduler: The address of a Dask scheduler, whose workers see both paths.
        progress: Called with the steps done and the steps in all, for each stage in turn.
    """
    dropped = [drop] if isinstance(drop, str) else list(drop)
    roles = ColumnRoles(target=target, key=None, drop=dropped, weight=weight_column)
    return plan_by_partition(
        Path(source),
        Path(out),
        roles,
        reading=ReadOptions(),
        model=model,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )


def plan_by_partition(
    source: Path,
    out: Path,
    roles: ColumnRoles,
    *,
    reading: ReadOptions,
    model: str | Model,
    seed: int,
    workers: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> WrittenPlan:
    chosen, seed = resolve("model", model, Model, MODELS), whole_number("seed", seed, least=0)
    check_cluster(workers, scheduler)
    check_streamed_destination(out, source)
    schema, groups, skipped = row_groups(source)
    rows = sum(group.rows for group in groups)
    height = min(max(PARTITION_CELLS // len(schema), -(-rows // _MOST_PARTITIONS)), rows)
    count = -(-rows // height)
    roles, notes, width = _settled(roles, next(groups[0].tables(schema, reading, height)))
    has_opening = chosen.is_exact and count > 1
    with (
        draft_folder(out.absolute().parent) as folder,
        cluster(workers, scheduler, count) as runner,
    ):

        def run(jobs: Iterable[Job]) -> list[Any]:
            return runner([partial(partitions.run_and_free_memory, job) for job in jobs], progress)

        layout = PartitionLayout(
            source=str(source),
            folder=folder,
            schema=schema,
            reading=reading,
            roles=roles,
            model=chosen,
            seed=seed,
            height=height,
            ways=1 if has_opening else count,
            is_numeric=has_opening,
        )
        cuts = run(partial(partitions.cut, layout, some, at) for at, some in enumerate(_bundled(groups, height)))
        pieces, known = [piece for each in cuts for piece in each.pieces], sum(each.known for each in cuts)
        layout = replace(layout, has_known=0 < known < rows, heaviest=max(each.heaviest for each in cuts) or 1.0)
        notes = list(dict.fromkeys([*notes, *(note for each in cuts for note in each.notes)]))
        if has_opening:
            placed = _with_opening(layout, pieces, width, run)
        else:
            dealt = enumerate(zip(*pieces, strict=True))
            placed = run(partial(partitions.planned, layout, shares, at) for at, shares in dealt)
        sample = "" if count == 1 else f"In one of the {count:,} partitions: "
        notes += [sample + note for note in placed[0].notes]
        if layout.has_known:
            notes.append(f"The {counted(known, 'row')} with a label in hand come first.")
        notes += write_pieces(_merged(layout, placed, progress), out)
    return WrittenPlan(rows, len(placed), (*skipped, *notes))


def _settled(roles: ColumnRoles, top: ArrowTable) -> tuple[ColumnRoles, list[str], int]:
    """Roles that serve every partition alike, notes, and the number of feature columns.

    A column that counts the rows shows that only in the order of the files, so the first rows settle it.
    """
    kept, notes = {name for name, _ in feature_columns(top, roles)}, [*top.notes]
    counters = [name for name, _ in feature_columns(top, roles, keep_counters=True) if name not in kept]
    counters = [name if name in top.names else "" for name in counters]
    if not kept:
        raise top.error("no column is left to predict from")
    drop = [*roles.drop, *counters]
    if roles.key:
        drop.append(roles.key)
    return ColumnRoles(target=roles.target, key=None, drop=drop, weight=roles.weight), notes, len(kept)


def _bundled(groups: Sequence[RowGroup], height: int) -> Iterator[list[RowGroup]]:
    """Small row groups together, up to about a partition."""
    bundle, rows = list[RowGroup](), 0
    for group in groups:
        bundle.append(group)
        if (rows := rows + group.rows) >= height:
            yield bundle
            bundle, rows = [], 0
    if bundle:
        yield bundle


def _with_opening(
    layout: PartitionLayout, pieces: list[list[RowSlice]], width: int, run: _Run
) -> list[OrderedPartition]:
    """Plan a noiseless pool. Nearly all its loss falls on the first rows, so those are sought in all partitions."""
    starts = np.cumsum([0, *(share.rows for (share,) in pieces)])
    basis = np.empty((0, width))
    if layout.has_known:
        basis = spanned(np.concatenate(run(partial(partitions.known_basis, layout, each) for each in pieces)))[0]

    def nearest(basis: Floats) -> Shortlist:
        counts = (np.diff(starts) * 2 * LISTED // starts[-1] + 16).tolist()
        found = run(
            partial(partitions.nearest, layout, each, basis, count) for each, count in zip(pieces, counts, strict=True)
        )
        rows = [each.rows + start for each, start in zip(found, starts, strict=False)]
        return Shortlist(np.concatenate(rows), np.concatenate([each.points for each in found]))

    opening = sieved_opening(nearest, basis)
    homes = np.searchsorted(starts, opening, side="right") - 1
    jobs = []
    for at, shares in enumerate(pieces):
        places = np.flatnonzero(homes == at)
        jobs.append(partial(partitions.opened, layout, shares, at, rows=opening[places] - starts[at], places=places))
    return run(jobs)


def _merged(layout: PartitionLayout, placed: list[OrderedPartition], progress: Progress | None) -> Iterator[ArrowTable]:
    sections = defaultdict[tuple[int, int], list[RowSlice]](list)
    for each in placed:
        for key, share in each.shares.items():
            sections[key].append(share)
    for done, key in enumerate(sorted(sections)):
        data = partitions.gathered(sections[key], layout.placed_schema)
        places, data = data.column(last := data.num_columns - 1).to_numpy(), data.remove_column(last)
        if (np.diff(places) < 0).any():
            data = data.combine_chunks().take(np.argsort(places, kind="stable"))
        yield ArrowTable(layout.source, data, layout.reading)
        if progress is not None:
            progress(done + 1, len(sections))

"""The rounds of online max-cut: ``source,target,apart``."""

import numpy as np

from rueless.core.arrays import TEXT, Floats
from rueless.core.checks import folded
from rueless.core.wording import quoted
from rueless.formats.blocks import BlockMatrix, block_height
from rueless.formats.histories.history import CostHistory, Origin
from rueless.formats.histories.rounds import round_columns, stamps_in
from rueless.formats.histories.spelling import names_in
from rueless.formats.instances.tables import columns_for
from rueless.formats.tables.table import MAX_CELLS, Table
from rueless.problems import CutGame

_TRUTHS = {**dict.fromkeys(("1", "1.0", "true", "yes"), True), **dict.fromkeys(("0", "0.0", "false", "no"), False)}


def holds_pairs(table: Table) -> bool:
    return bool(table.named("apart")) or any(folded(role) == "apart" for role, _ in table.reading.columns)


def cut_rounds(table: Table, *, effort: int, seed: int) -> tuple[CutGame, CostHistory]:
    """The game, and each row as a round that pays 1 on its true item."""
    *ends, apart = columns_for(table, "source", "target", "apart")
    pairs = names_in(table, tuple(ends))
    game = CutGame(sorted({tuple(sorted(pair)) for pair in pairs}), effort=effort, seed=seed)
    if len(pairs) * len(game.items) > MAX_CELLS:
        raise table.error(f"{len(pairs):,} rounds of {len(game.items):,} items are past the limit of {MAX_CELLS:,}")
    named = [name for role, name in table.reading.columns if folded(role) == "round"]
    rounds = round_columns(table, named[-1] if named else None, {*ends, apart})
    times = stamps_in(table, rounds).values if rounds else None
    rows = np.arange(len(pairs)) if times is None else np.argsort(times, kind="stable")
    truths, height = table.texts(apart).tolist(), block_height(len(game.items))

    def payoffs(row: int) -> Floats:
        if folded(truths[row]) not in _TRUTHS:
            raise table.error(f"{quoted(truths[row])} is neither 1 (apart) nor 0 (together)", row, apart)
        return game.payoffs(*pairs[row], apart=_TRUTHS[folded(truths[row])])

    blocks = (np.array(list(map(payoffs, some))) for some in np.split(rows, range(height, rows.size, height)))
    notes = (*table.notes, "Each row is a round, which pays 1 if the cut played is right about its pair.")
    origin = Origin(table.source, table.unit, BlockMatrix.of(table.lines[rows, None]), labels=(rows + 1).astype(TEXT))
    return game, CostHistory(BlockMatrix(len(game.items), blocks), game.items, period=None, notes=notes, origin=origin)

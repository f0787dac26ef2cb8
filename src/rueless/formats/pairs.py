"""The rounds of online max-cut: ``source,target,apart``."""

import numpy as np

from rueless.core.checks import folded
from rueless.core.wording import quoted
from rueless.formats.history import CostHistory, Origin
from rueless.formats.instances.tables import columns_for
from rueless.formats.long import names_in
from rueless.formats.rounds import find_stamps
from rueless.formats.table import MAX_CELLS, Table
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
    stamps = find_stamps(table, named[-1] if named else None, {*ends, apart})
    rows = (
        np.arange(len(pairs)) if stamps is None or stamps.values is None else np.argsort(stamps.values, kind="stable")
    )
    payoffs, truths = np.zeros((rows.size, len(game.items))), table.texts(apart).tolist()
    for round, row in enumerate(rows.tolist()):
        if folded(truths[row]) not in _TRUTHS:
            raise table.error(f"{quoted(truths[row])} is neither 1 (apart) nor 0 (together)", row, apart)
        payoffs[round] = game.payoffs(*pairs[row], apart=_TRUTHS[folded(truths[row])])
    notes = (*table.notes, "Each row is a round, which pays 1 if the cut played is right about its pair.")
    origin = Origin(table.source, table.unit, table.lines[rows, None], None)
    return game, CostHistory(payoffs, game.items, tuple(map(str, rows + 1)), None, notes, origin)

"""What stands in for a missing cost."""

from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np

from rueless.core.arrays import Flags, Floats


def filled(blocks: Iterable[Floats]) -> Iterator[Floats]:
    return (whole for whole, _ in _filled_blocks(blocks))


def _filled_blocks(blocks: Iterable[Floats]) -> Iterator[tuple[Floats, Flags]]:
    known, median = np.array(np.nan), np.nan
    for block in blocks:
        if not (is_missing := ~np.isfinite(block)).any():
            known = block[-1]
            yield block, is_missing
            continue
        latest = np.maximum.accumulate(np.where(is_missing, -1, np.arange(len(block))[:, None]), axis=0)
        whole = np.where(latest < 0, known, np.take_along_axis(block, latest, axis=0))
        known = whole[-1].copy()
        for round in np.flatnonzero(np.isnan(whole).any(axis=1)):
            if not is_missing[round].all():
                median = float(np.median(block[round, ~is_missing[round]]))
            whole[round, np.isnan(whole[round])] = median
        yield np.where(np.isinf(block), block, whole), np.isnan(block)


def charged_rounds(blocks: Iterable[Floats], has_gaps: bool) -> Iterator[tuple[Floats, Flags | None]]:
    """Each round's costs as a replay charges them and, if the history has gaps, which of them were filled in."""
    for whole, is_missing in _filled_blocks(blocks):
        yield from zip(whole, is_missing if has_gaps else repeat(None), strict=False)


def payable(costs: Floats) -> Floats:
    """With 0 for the closed items, which no decision uses."""
    return np.where(np.isinf(costs), 0.0, costs)

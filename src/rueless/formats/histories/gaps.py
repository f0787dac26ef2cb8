"""A history's costs as a replay charges them, with its gaps filled in."""

from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.decide.rounds.gaps import filled_in


def filled(blocks: Iterable[Floats]) -> Iterator[Floats]:
    return (whole for whole, _ in _filled_blocks(blocks))


def _filled_blocks(blocks: Iterable[Floats]) -> Iterator[tuple[Floats, Flags]]:
    known = None
    for block in blocks:
        whole, known = filled_in(block, known)
        yield block if whole is block else np.where(np.isinf(block), block, whole), np.isnan(block)


def charged_rounds(blocks: Iterable[Floats], has_gaps: bool) -> Iterator[tuple[Floats, Flags | None]]:
    """Each round's costs as a replay charges them and, if the history has gaps, which of them were filled in."""
    for whole, is_missing in _filled_blocks(blocks):
        yield from zip(whole, is_missing if has_gaps else repeat(None), strict=False)


def payable(costs: Floats) -> Floats:
    """The costs with 0 for the closed items, which no decision uses."""
    return np.where(np.isinf(costs), 0.0, costs)

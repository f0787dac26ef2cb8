"""Whether the two directions of a pair in a log have different costs, or only noisy ones."""

from collections.abc import Iterable

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.notes import Note
from rueless.core.wording import quoted
from rueless.formats.tables.table import Table

# How often a log with normal noise, and the same costs both ways, may be refused.
_FALSE_ALARMS = 0.001
# As a share of the costs. Rounded costs can agree exactly by chance, and then seem to have no noise.
_LEAST_NOISE = 0.05


def check_directions_agree(
    table: Table, names: list[tuple[str, ...]], item_of: Ints, rows: Iterable[tuple[Ints, Floats]]
) -> None:
    """Refuse to average two directions whose means differ by more than their noise, and by more than chance.

    ``rows`` gives, piece by piece, each row's position in ``names`` and its cost. ``item_of`` has each name's item.
    """
    from scipy.special import stdtr

    way_of = 2 * item_of + np.array([name[0] > name[1] for name in names])
    moments = np.zeros((3, 2 * (item_of.max() + 1)))
    for positions, costs in rows:
        is_kept = (item_of[positions] >= 0) & np.isfinite(costs)
        for power, moment in enumerate(moments):
            moment += np.bincount(way_of[positions[is_kept]], costs[is_kept] ** power, moment.size)
    by_item = moments.reshape(3, -1, 2)
    items = np.flatnonzero(by_item[0].min(axis=1) >= 2)
    counts, sums, squares = by_item[:, items]
    means, freedom = sums / counts, counts.sum(axis=1) - 2
    noise = np.sqrt((squares - sums * means).sum(axis=1).clip(0) / freedom)
    noise = np.maximum(noise, _LEAST_NOISE * np.abs(means).mean(axis=1))
    gaps = np.divide(np.ptp(means, axis=1), noise, out=np.zeros(items.size), where=noise > 0)
    chances = 2 * stdtr(freedom, -gaps / np.sqrt((1 / counts).sum(axis=1)))
    if (clear := np.flatnonzero((gaps > 1) & (chances * items.size < _FALSE_ALARMS))).size:
        first, second = map(quoted, sorted(names[int((item_of == items[clear[0]]).argmax())]))
        there, back = means[clear[0]]
        raise table.error(
            Note(
                f"{first} to {second} costs {there:.3g} on average, but {second} to {first} costs {back:.3g}.",
                flags="Pass "
                "--directed if each direction has its own cost. To take their mean, write each pair the same way round",
            )
        )

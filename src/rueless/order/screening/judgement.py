"""When a label counts as wild, and when others bear it out. The labels here are a sample, and indices are into it."""

import math

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.order.screening.reference import LeaveOneOutModel

# With fewer labels than this, only a label's size can speak against it.
FEW = 8
# With fewer than this, their range says little of the labels to come.
_RANGE_KNOWN = 20
# A label is far out if it lies so many ranges beyond the others. While they are few, it must be so many times as large.
_RANGES_BEYOND, _TIMES_AS_LARGE, _TIMES_THE_ONLY_OTHER = 3.0, 5.0, 30.0
# The chance under which a label is wild: if it is far out among few labels, among more, or not far out.
_UNLIKELY_AMONG_FEW, _UNLIKELY, _UNLIKELY_IN_RANGE = 0.1, 0.01, 1e-5
_UNLIKELY_BESIDE_ITS_LIKE = 1e-9
# What a slip was meant to be must have at least this chance.
_PLAUSIBLE = 1e-3
_SLIPS = np.outer([1, -1], 10.0 ** np.arange(-6, 7)).ravel()
# So many like labels within so many tells are no slips, wherever their rows lie.
_MANY, _STRETCH = 6, 60


def is_alike(one: Floats | float, other: Floats | float, factor: float = 3.0) -> Flags:
    """Of one sign, and within a factor of each other."""
    return np.asarray(np.abs(one - other) <= (1 - 1 / factor) * np.maximum(np.abs(one), np.abs(other)))


def is_far_out(label: float, low: float, high: float, others: int) -> bool:
    """Whether a label lies far outside the range of so many others."""
    size, gap = max(-low, high), max(label - high, low - label)
    if size and abs(label) >= size * (_TIMES_AS_LARGE if others > 1 else _TIMES_THE_ONLY_OTHER):
        return True
    return others >= _RANGE_KNOWN and gap > _RANGES_BEYOND * (high - low) > 0


def far_out(labels: Floats) -> list[int]:
    """The largest group of extreme labels, up to a third of all, that lies far outside the range of the rest."""
    values = labels.tolist()
    middle = sorted(values)[len(values) // 2] if len(values) >= FEW else 0.0
    ranked = sorted(range(len(values)), key=lambda each: abs(values[each] - middle))
    low = high = values[ranked[0]]
    for others, each in enumerate(ranked):
        if others >= max(len(values) - max(len(values) // 3, 1), 1) and is_far_out(values[each], low, high, others):
            return ranked[others:]
        low, high = min(low, values[each]), max(high, values[each])
    return []


class Judgement:
    """Each label of a sample, judged against the trusted ones.

    A label is wild if the others make it very unlikely, and either it lies far outside their range, or it looks like a
    slip: it is several times its prediction or a fraction of it, unlike its neighbours' labels, and fits once its
    decimal point or sign is moved.

    Attributes:
        wild: The wild labels, the least likely first.
    """

    def __init__(self, points: Floats, labels: Floats, is_trusted: Flags, extent: tuple[float, float]) -> None:
        """``extent`` is the range of all trusted labels, in the sample or not."""
        self.reference, count = LeaveOneOutModel(points, labels, is_trusted), int(is_trusted.sum())
        self.wild: list[int] = []
        # Where many labels are 0, any other is many times its prediction.
        seeks_slips = labels.size >= FEW and np.count_nonzero(labels) > 0.75 * labels.size
        # Amounts that have all been positive are not predicted to be negative.
        self._signs, self._largest = np.sign(extent), max(-extent[0], extent[1])
        guesses = np.clip(self.reference.guesses, *np.where(self._signs == [-1, 1], [-np.inf, np.inf], 0.0))
        is_off = ~is_alike(labels, guesses) & (np.abs(labels - guesses) > self.reference.unit) & seeks_slips
        suspects = np.flatnonzero(is_off | ~is_trusted)
        for chance, each in sorted(
            zip(self.reference.chances(labels[suspects], suspects), suspects.tolist(), strict=True)
        ):
            if is_far_out(labels[each], *extent, count):
                if is_alike(labels[each], guesses[each]) and not extent[0] <= guesses[each] <= extent[1]:
                    # The trend of the others leads there.
                    continue
                if count == 1 or chance < (_UNLIKELY if count >= _RANGE_KNOWN else _UNLIKELY_AMONG_FEW):
                    self.wild.append(each)
            elif is_off[each] and chance < _UNLIKELY_IN_RANGE:
                # At a step in the labels, a like neighbour is a better guide than a smooth fit.
                if chance > _UNLIKELY_BESIDE_ITS_LIKE and is_like_a_neighbour(points, labels, is_trusted, each):
                    continue
                if self._could_be_a_slip(each, labels[each]):
                    self.wild.append(each)

    def _could_be_a_slip(self, index: int, label: float) -> bool:
        """Whether the label would fit with its decimal point or sign moved."""
        values = label * _SLIPS[_SLIPS != 1]
        # What was meant must not be wilder than the label.
        values = values[np.abs(values) <= max(abs(label), self._largest)]
        chances = self.reference.chances(values, np.full(values.size, index)) * np.isin(np.sign(values), self._signs)
        return bool(chances.max() >= _PLAUSIBLE)


def nearest(points: Floats, index: int) -> Ints:
    """All the points, nearest to one of them first."""
    return np.argsort(_squared_distances(points, index).round(9), kind="stable")


def is_like_a_neighbour(points: Floats, labels: Floats, is_trusted: Flags, index: int) -> bool:
    """Whether one of the three nearest trusted rows has a label within a factor of two."""
    ranked = nearest(points, index)
    return bool(is_alike(labels[ranked[is_trusted[ranked] & (ranked != index)][:3]], labels[index], 2.0).any())


def is_borne_out(points: Floats, places: Ints, group: Ints) -> bool:
    """Whether wild labels of like size are a true cluster: there are many, or their rows lie together.

    ``places`` says when each label of the sample was told.
    """
    size, told = group.size, np.sort(places[group])
    if size < 2:
        return False
    if 3 * size > len(points) or (told[_MANY - 1 :] - told[: 1 - _MANY] < _STRETCH).any():
        return True
    # The fewest rows in a region that holds the group: a ball about any member, or one end of a column.
    balls = (_squared_distances(points, each).round(9) for each in group[-_MANY:].tolist())
    in_ball = max(int((squares <= squares[group].max()).sum()) for squares in balls)
    ends = np.concatenate([points >= points[group].min(axis=0), points <= points[group].max(axis=0)], axis=1)
    at_end = int(ends.sum(axis=0).min(initial=len(points)))
    by_luck = {
        at_end: ends.shape[1] * math.comb(at_end, size) / math.comb(len(points), size),
        in_ball: math.comb(in_ball - 1, size - 1) / math.comb(len(points) - 1, size - 1),
    }
    return any(chance < (0.06 if rows <= 2 * size - 2 else 1e-3) for rows, chance in by_luck.items())


def _squared_distances(points: Floats, index: int) -> Floats:
    offsets = points - points[index]
    return np.asarray(np.vecdot(offsets, offsets))

"""The screen for labels that may be noisy and nonlinear."""

import math
from collections.abc import Iterable
from itertools import compress

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.order.features.encoding import Features
from rueless.order.screening.judgement import (
    FEW,
    Judgement,
    far_out,
    is_alike,
    is_borne_out,
    is_like_a_neighbour,
    nearest,
)
from rueless.order.screening.reference import LeaveOneOutModel
from rueless.order.screening.screen import Screen

# Up to so many labels, a review judges them all. After that it judges only the newest, and those that are set aside.
LOOK_BACK = 128
# A later label is judged by so many of its neighbours, among so many of the latest labels.
_NEIGHBOURS, _LATEST = 64, 1_024
# A label calls for a review if it lies this share of the range beyond it, or so many deviations from its prediction.
_BEYOND, _DEVIATIONS = 0.5, 3.0
# Among few labels, one that is not so many times as large as the others is set aside only tentatively.
_PLAINLY_LARGER = 50.0


class NoisyScreen(Screen):
    """Sets aside the labels that the others make very unlikely, and takes them back if later ones bear them out.

    Judging is slow, so a review is held only when the labels have doubled in number, or the newest calls for one.
    The first ``watched`` labels are each compared with a prediction. Later ones are compared with the range alone.
    """

    def __init__(self, features: Features, watched: int = 512) -> None:
        super().__init__()
        self._features, self._watched, self._due = features, watched, 0
        self._reference: LeaveOneOutModel | None = None
        # The range of the trusted labels.
        self._low, self._high = math.inf, -math.inf

    def extend(self, features: Features) -> None:
        self._features = features

    def _look(self) -> None:
        count, label = len(self), self._labels[-1]
        has_doubled, gap = count.bit_count() == 1, max(label - self._high, self._low - label)
        if count < FEW:
            is_due = bool(self.aside or far_out(np.array(self._labels)))
        else:
            is_due = gap > _BEYOND * (self._high - self._low) or (count <= self._watched and self._is_unexpected())
        # A label may bear out those that it resembles.
        akin = self._akin(label) if self.aside and (is_due or gap > 0 or count <= LOOK_BACK) else []
        if count <= LOOK_BACK and (is_due or akin or (has_doubled and (FEW <= count <= self._watched or self.aside))):
            self._review_all(doubts_newest=is_due and count >= FEW)
        elif has_doubled and self.aside:
            self._review([*self.aside, count - 1])
        elif is_due or akin:
            self._review([count - 1] if is_due else [*akin, count - 1])
        else:
            self._widen(label)
        looks_at_each = count < self._watched or (self.aside and count < LOOK_BACK)
        self._due = 0 if looks_at_each else 2 ** count.bit_length()

    def _is_tentative(self, place: int) -> bool:
        is_plain = len(self) > 2 and abs(self._labels[place]) >= _PLAINLY_LARGER * max(-self._low, self._high)
        return len(self) < FEW and not is_plain

    def _is_unexpected(self) -> bool:
        if self._reference is None:
            return False
        label = self._labels[-1]
        guess, deviations = self._reference.glance(self._points[self._rows[-1]], label)
        if deviations <= _DEVIATIONS or is_alike(label, guess, 2.0):
            return False
        points, labels = self._points[np.array(self._rows)], np.array(self._labels)
        return not is_like_a_neighbour(points, labels, self._trusted(self.aside), len(self) - 1)

    def _trusted(self, suspects: Iterable[int]) -> Flags:
        is_trusted = np.ones(len(self), dtype=bool)
        is_trusted[list(suspects)] = False
        return is_trusted

    @property
    def _points(self) -> Floats:
        return self._features.standardised[0]

    def _akin(self, label: float) -> list[int]:
        """The places of the labels that are set aside and resemble this one."""
        return list(compress(self.aside, is_alike(self._told_at(self.aside)[1], label)))

    def _widen(self, label: float) -> None:
        self._low, self._high = min(self._low, label), max(self._high, label)

    def _review_all(self, *, doubts_newest: bool) -> None:
        """Clear the suspects that the rest make likely, then add wild labels one by one, since each hides others."""
        points, labels, places = self._points[np.array(self._rows)], np.array(self._labels), np.arange(len(self))
        suspects = {*self.aside, *far_out(labels)}
        if doubts_newest:
            suspects.add(len(self) - 1)
        if 2 * len(suspects) > labels.size:
            suspects = set(far_out(labels))
        tried = set(suspects)
        while True:
            is_trusted = self._trusted(suspects)
            self._low, self._high = float(labels[is_trusted].min()), float(labels[is_trusted].max())
            judgement = Judgement(points, labels, is_trusted, (self._low, self._high))
            found = np.array([each for each in judgement.wild if each in suspects], np.intp)
            groups = (found[is_alike(labels[found], labels[each])] for each in found)
            true = {each for group in groups if is_borne_out(points, places, group) for each in group.tolist()}
            fresh = [each for each in judgement.wild if each not in tried]
            if (wild := {*found.tolist()} - true) != suspects:
                suspects = wild
            elif fresh and 3 * (len(suspects) + 1) <= labels.size:
                suspects.add(fresh[0])
                tried.add(fresh[0])
            else:
                break
        self._reference = judgement.reference
        self._settle(sorted({*self.aside, *suspects}), suspects)

    def _review(self, places: list[int]) -> None:
        """Judge these labels, the newest first."""
        latest = [each for each in range(max(len(self) - _LATEST, 0), len(self) - 1) if each not in self.aside]
        rows, labels = self._told_at([*latest, len(self) - 1])
        points = self._points[rows]
        for place in reversed(places):
            points[-1], labels[-1] = self._points[self._rows[place]], self._labels[place]
            ranked = nearest(points, len(latest))
            sample = np.append(ranked[ranked < len(latest)][:_NEIGHBOURS], len(latest))
            judgement = Judgement(points[sample], labels[sample], sample < len(latest), (self._low, self._high))
            group = [place]
            if sample.size - 1 in judgement.wild:
                if place == len(self) - 1:
                    group += self._akin(labels[-1])
                together = np.concatenate([points[:-1], self._points[self._told_at(group)[0]]])
                if not is_borne_out(together, np.array(latest + group), len(latest) + np.arange(len(group))):
                    self._settle([place], [place])
                    continue
            self._settle(group, [])
            for each in group:
                self._widen(self._labels[each])

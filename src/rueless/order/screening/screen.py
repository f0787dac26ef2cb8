"""The record of the labels told, and of what the model is to learn from each."""

import math
from array import array
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints, in_cache
from rueless.order.features.encoding import Features


class LessonChange(NamedTuple):
    """Once ``told`` labels were in, the model was to learn ``lesson`` for the one at ``place``."""

    told: int
    place: int
    lesson: float


class WildLabel(NamedTuple):
    """A label that is set aside, since the others make it very unlikely.

    It ``is_tentative`` while few labels speak against it.
    ``misled`` holds the numbers of labels told at which the model went by it: from its own tell until it was set aside.
    """

    row: int
    label: float
    is_tentative: bool
    misled: range


class Screen:
    """Decides what the model learns from each label. This one trusts them all, and its subclasses set some aside.

    A label's place is its position among those told. Its lesson is what the model learns from it: the label itself,
    or NaN for nothing. Lessons depend only on the labels so far and their order, so a replay, a live run
    and a reopened one agree.

    Attributes:
        aside: The labels that are set aside, by place.
        confirmed: The rows whose labels are never set aside.
        changes: Every change of a lesson, oldest first.
        revisions: The numbers of labels at which an earlier lesson changed, so that the model had to start again.
    """

    def __init__(self) -> None:
        self._rows, self._labels = array("q"), array("d")
        self.aside: dict[int, float] = {}
        self.confirmed: frozenset[int] = frozenset()
        self.changes: list[LessonChange] = []
        self.revisions: list[int] = []
        self._since: dict[int, int] = {}
        # Up to the count that is due, a label between these limits needs no look.
        self._low, self._high, self._due = -math.inf, math.inf, math.inf

    def __len__(self) -> int:
        return len(self._rows)

    def tell(self, row: int, label: float) -> float | None:
        """The label's lesson, or None if an earlier lesson has changed too."""
        self._rows.append(row)
        self._labels.append(label)
        if self._low <= label <= self._high and len(self._rows) < self._due:
            return label
        self._look()
        return None if self.revisions[-1:] == [len(self)] else math.nan if len(self) - 1 in self.aside else label

    def extend(self, features: Features) -> None:
        """Go on with these features, which only have more rows."""

    def tell_all(self, rows: Ints, labels: Floats) -> None:
        for block in in_cache(rows.size):
            for row, label in zip(rows[block].tolist(), labels[block].tolist(), strict=True):
                self.tell(row, label)

    def lessons(self, count: int) -> tuple[Ints, Floats]:
        """The rows and lessons that the model had to go by once ``count`` labels were told."""
        lessons = self._lessons_after(change for change in self.changes if change.told <= count)[:count]
        is_learnt = ~np.isnan(lessons)
        return np.array(self._rows[:count], np.intp)[is_learnt], lessons[is_learnt]

    def first_lessons(self) -> Floats:
        """Each label's lesson at the moment when it was told."""
        return self._lessons_after(change for change in self.changes if change.told == change.place + 1)

    def is_aside(self, row: int) -> bool:
        return any(self._rows[place] == row for place in self.aside)

    def wild(self) -> list[WildLabel]:
        return [
            WildLabel(
                row=self._rows[place],
                label=self._labels[place],
                is_tentative=self._is_tentative(place),
                misled=range(place + 1, self._since[place]),
            )
            for place in sorted(self.aside)
        ]

    def _lessons_after(self, changes: Iterable[LessonChange]) -> Floats:
        lessons = np.array(self._labels)
        for change in changes:
            lessons[change.place] = change.lesson
        return lessons

    def _look(self) -> None:
        """Judge the newest label, and perhaps earlier ones. Then set the limits and the count that is due."""

    def _is_tentative(self, place: int) -> bool:
        return False

    def _told_at(self, places: Collection[int]) -> tuple[Ints, Floats]:
        rows = np.array([self._rows[each] for each in places], np.intp)
        return rows, np.array([self._labels[each] for each in places])

    def _settle(self, judged: Iterable[int], wild: Collection[int]) -> None:
        """Of the places that were judged, set aside the wild ones, and trust the rest."""
        for place in judged:
            is_wild = place in wild and self._rows[place] not in self.confirmed
            if is_wild == (place in self.aside):
                continue
            if is_wild:
                self.aside[place], self._since[place] = self._labels[place], len(self)
            else:
                del self.aside[place]
            self.changes.append(LessonChange(len(self), place, math.nan if is_wild else self._labels[place]))
            if place < len(self) - 1 and self.revisions[-1:] != [len(self)]:
                self.revisions.append(len(self))

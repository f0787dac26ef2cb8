"""One pass through a pool: the rows that wait, the labels so far, and what follows from them."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.seeds import generator
from rueless.order.features.encoding import Features
from rueless.order.geometry import PoolProgress
from rueless.order.model import Model, Predictor
from rueless.order.pickers import Picker, PlannedOrder
from rueless.order.planner import Planner

_SPREAD = 8
_GOLDEN = 0.6180339887


class OrderingEngine:
    """The plan and the model are built when first needed, from the labels told until then.

    Every label passes the screen, and the model learns only what that lets through. When the screen changes its mind
    about an earlier label, the model is built anew.
    """

    def __init__(
        self, features: Features, weights: Floats, model: Model, planner: Planner, seed: int, run: int = 0
    ) -> None:
        self.features, self.weights, self.model, self.planner = features, weights, model, planner
        self._random = partial(generator, seed, run)
        self.is_waiting, self.remaining = np.ones(len(features), dtype=bool), len(features)
        self.told: dict[int, float] = {}
        self.screen = model.screen(features)

    @cached_property
    def predictor(self) -> Predictor:
        return self.new_predictor()

    def new_predictor(self, memo: Any = None) -> Predictor:
        """``memo`` was made after some of these same labels."""
        is_current = memo is not None and memo["revisions"] == len(self.screen.revisions)
        return self.predictor_after(len(self.screen), memo["model"] if is_current else None)

    def predictor_after(self, count: int, model_memo: Any = None) -> Predictor:
        """The model as it stood once so many labels were told."""
        predictor, (rows, lessons) = self.model.start(self.features, self.planner.name), self.screen.lessons(count)
        done = 0 if model_memo is None else predictor.resume(rows, lessons, model_memo)
        if done < rows.size:
            predictor.learn_all(rows[done:], lessons[done:])
        return predictor

    def memo(self) -> Any:
        """Plain data that spares `new_predictor` its slow work, or None."""
        memo = self.predictor.memo()
        return memo and {"model": memo, "revisions": len(self.screen.revisions)}

    @cached_property
    def picker(self) -> Picker | None:
        """None where the policy follows a plan."""
        picker = self.model.picker(self.features, self.weights, self.planner.name, self._random())
        if picker is not None:
            rows, lessons = self.screen.lessons(len(self.screen))
            for row, lesson in zip(rows.tolist(), lessons.tolist(), strict=True):
                picker.learn(row, lesson)
        return picker

    @cached_property
    def plan(self) -> PlannedOrder:
        outlook = PoolProgress.of(self.is_waiting, self.weights)
        if not self.remaining:
            return PlannedOrder(outlook.waiting)
        return PlannedOrder(
            outlook.waiting[self.planner.order(self.model.geometry(self.features, outlook), self._random())]
        )

    def next_row(self) -> int:
        return self.plan.first(self.is_waiting) if self.picker is None else self.picker.pick(self.is_waiting)

    def next_rows(self, count: int) -> Iterator[int]:
        """Rows to predict together. The caller takes each before it draws the next.

        Neighbours in a plan are alike, and within a batch they cannot help one another. So a batch is spread over
        the front of the plan, and a batch that has no label to go by over all of it.
        """
        count = min(count, self.remaining)
        if count == 1 or self.planner.is_strict or (self.told and self.picker is not None):
            yield from (self.next_row() for _ in range(count))
        elif count:
            reach = count * _SPREAD if self.told else self.remaining
            front = self.plan.front(self.is_waiting, reach)
            # A plan can alternate between regions, so the steps through it are uneven.
            edges = np.arange(count + 1) * front.size // count
            yield from front[edges[:-1] + (np.arange(count) * _GOLDEN % 1 * np.diff(edges)).astype(np.intp)].tolist()

    def take(self, row: int) -> None:
        if self.is_waiting[row]:
            self.is_waiting[row], self.remaining = False, self.remaining - 1

    def learn(self, row: int, label: float) -> None:
        self.take(row)
        self.told[row] = label
        built = vars(self)
        if (lesson := self.screen.tell(row, label)) is None:
            built.pop("picker", None)
            built.pop("predictor", None)
        elif not math.isnan(lesson):
            if (picker := built.get("picker")) is not None:
                picker.learn(row, lesson)
            if "predictor" in built:
                self.predictor.learn(row, lesson)

    def hold(self, rows: Ints, labels: Floats) -> None:
        """Learn the labels that are not NaN."""
        is_known = ~np.isnan(labels)
        for row, label in zip(rows[is_known].tolist(), labels[is_known].tolist(), strict=True):
            self.learn(row, label)

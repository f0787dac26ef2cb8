"""The engine of the ordering job, which `Orderer`, the replays and the live runs all drive."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from itertools import pairwise
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.catalogue import PLANNERS
from rueless.core.checks import resolve
from rueless.core.seeds import generator
from rueless.order.choice import chosen_model
from rueless.order.features.encoding import Features
from rueless.order.geometry import PoolProgress
from rueless.order.labels import ClassNames
from rueless.order.model import Predictor
from rueless.order.options import OrderingOptions
from rueless.order.pickers import Picker, PlannedOrder
from rueless.order.planner import Planner
from rueless.order.stopping.rule import stop_rule
from rueless.order.stopping.stopper import Stopper

_SPREAD = 8
_GOLDEN = 0.6180339887

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _within_thread_limit(
    work: Callable[Concatenate["OrderingEngine", _Arguments], _Result],
) -> Callable[Concatenate["OrderingEngine", _Arguments], _Result]:
    """For the methods that put the model to work."""

    @wraps(work)
    def limited(engine: "OrderingEngine", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with engine.model.thread_limit(len(engine.features)):
            return work(engine, *args, **kwargs)

    return limited


@dataclass(frozen=True, kw_only=True, eq=False)
class Memo:
    """Plain data that spares a model its slow work. It is out of date once the screen has made more ``revisions``."""

    model: Any
    revisions: int


class OrderingEngine:
    """One pass through a pool: the rows that wait, the labels so far, and the model's predictions.

    The plan and the model are built when first needed, from the labels told until then.
    Every label passes the screen, and the model learns only what that lets through. When the screen changes its mind
    about an earlier label, the model is built anew.
    """

    def __init__(self, features: Features, weights: Floats, options: OrderingOptions, run: int = 0) -> None:
        """``run`` tells apart the passes of a policy that draws its order."""
        self.features, self.weights, self.options = features, weights, options
        self.model = chosen_model(options.model)
        self.planner: Planner = resolve("policy", options.policy, Planner, PLANNERS)
        if features.guesses is not None:
            self.model.check_takes_guesses()
        self._random = partial(generator, options.seed, run)
        self.is_waiting, self.remaining = np.ones(len(features), dtype=bool), len(features)
        self.told: dict[int, float] = {}
        self.screen = self.model.screen(features)
        self.asked: set[int] = set()
        rule = stop_rule(options, is_classes=isinstance(self.model.labels(), ClassNames))
        self.stopper = Stopper(rule, features, (options.seed, run)) if rule else None

    def to_ask(self, skipped: int = 0) -> int:
        """How many rows may still be asked for. So many ``skipped`` asks brought no label, and use no budget."""
        if self.stopper is None:
            return self.remaining
        spans, budget = (each.span for each in self.stopper.unproven), self.stopper.rule.budget
        waiting = sum(int(np.count_nonzero(self.is_waiting[span.start : span.stop])) for span in spans)
        return waiting if budget is None else max(min(waiting, budget - len(self.asked) + skipped), 0)

    def guesses(self) -> tuple[Ints, Floats]:
        """The rows without a label, and each one's guess and spread. Those that were promised stay as they were."""
        is_open = np.ones(len(self.features), dtype=bool)
        is_open[list(self.told)] = False
        found, follows_model = np.empty((is_open.size, 2)), is_open.copy()
        cohorts = self.stopper.cohorts if self.stopper else []
        for cohort in cohorts:
            if (stage := cohort.frozen) is not None:
                found[stage.rows], follows_model[stage.rows] = stage.predictions[:, :2], False
        if follows_model.any():
            found[follows_model] = self.predict_all(np.flatnonzero(follows_model))[:, :2]
        return np.flatnonzero(is_open), found[is_open]

    def freeze_promises(self) -> None:
        """Call it after new labels, so that a promise which they complete keeps its guesses."""
        if self.stopper is not None:
            self.stopper.freeze(self.predict_all)

    def close_cohort(self) -> None:
        """Call it before rows are added, so that they come under no promise that has been made."""
        if self.stopper is not None:
            self.stopper.close()

    @_within_thread_limit
    def predict_all(self, rows: Ints) -> Floats:
        return self.predictor.predict_all(rows)

    @cached_property
    def predictor(self) -> Predictor:
        return self.predictor_after(len(self.screen))

    def prepare(self, stored_memo: Callable[[], Memo | None]) -> None:
        """Build the model now if it is needed, from a `memo` that was made after some of these same labels."""
        # A run that stops early asks from its stages, and so needs the model only now and then.
        if "predictor" not in vars(self) and self.remaining and self.stopper is None:
            memo = stored_memo()
            model_memo = memo.model if memo and memo.revisions == len(self.screen.revisions) else None
            self.predictor = self.predictor_after(len(self.screen), model_memo)

    @_within_thread_limit
    def predictor_after(self, count: int, model_memo: Any = None) -> Predictor:
        """The model as it stood once so many labels were told."""
        predictor, (rows, lessons) = self.model.start(self.features, self.planner.name), self.screen.lessons(count)
        done = 0 if model_memo is None else predictor.resume(rows, lessons, model_memo)
        if done < rows.size:
            predictor.learn_all(rows[done:], lessons[done:])
        return predictor

    @_within_thread_limit
    def memo(self) -> Memo | None:
        """What `prepare` can begin from, if the model has anything to offer."""
        memo = self.predictor.memo() if self.stopper is None else None
        return Memo(model=memo, revisions=len(self.screen.revisions)) if memo else None

    @cached_property
    @_within_thread_limit
    def picker(self) -> Picker | None:
        """None where the policy follows a plan."""
        picker = self.model.picker(self.features, self.weights, self.planner.name, self._random())
        if picker is not None:
            rows, lessons = self.screen.lessons(len(self.screen))
            for row, lesson in zip(rows.tolist(), lessons.tolist(), strict=True):
                picker.learn(row, lesson)
        return picker

    @cached_property
    @_within_thread_limit
    def plan(self) -> PlannedOrder:
        outlook = PoolProgress.of(self.is_waiting, self.weights)
        if not self.remaining:
            return PlannedOrder(outlook.waiting)
        return PlannedOrder(
            outlook.waiting[self.planner.order(self.model.geometry(self.features, outlook), self._random())]
        )

    @property
    def follows_plan(self) -> bool:
        if self.stopper is not None:
            return self.planner.name != "auto"
        return not self.told or self.picker is None

    def ask(self, count: int, skipped: int = 0) -> Iterator[tuple[int, float, float]]:
        """Take so many rows, or all that may be asked for. Yields each with its prediction and that one's spread."""
        count = min(count, self.to_ask(skipped))
        rows = self._staged(self.stopper, count) if self.stopper else self._predicted(count)
        with self.model.thread_limit(len(self.features)):
            for row, number, spread in rows:
                self.take(row)
                self.asked.add(row)
                yield row, number, spread

    def _predicted(self, count: int) -> Iterator[tuple[int, float, float]]:
        if count > 1 and not self.planner.is_strict and (not self.told or self.picker is None):
            rows = list(self.next_rows(count))
            for row, (number, spread, _) in zip(rows, self.predictor.predict_all(np.array(rows)).tolist(), strict=True):
                yield row, number, spread
        else:
            yield from ((row, *self.predictor.predict(row)) for row in self.next_rows(count))

    def _staged(self, stopper: Stopper, count: int) -> Iterator[tuple[int, float, float]]:
        plan = (lambda: self.plan.order) if self.follows_plan else None
        for done in range(count):
            stage, place = stopper.next_place(self.is_waiting, self.predict_all, plan, count - done)
            row, (number, spread, _) = int(stage.rows[place]), stage.predictions[place].tolist()
            yield (row, *self.predictor.predict(row)) if math.isnan(number) else (row, number, spread)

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

    @_within_thread_limit
    def learn(self, row: int, label: float) -> None:
        self.take(row)
        self.told[row] = label
        if self.stopper is not None:
            self.stopper.learn(row, label)
        built = vars(self)
        if (lesson := self.screen.tell(row, label)) is None:
            built.pop("picker", None)
            built.pop("predictor", None)
        elif not math.isnan(lesson):
            if (picker := built.get("picker")) is not None:
                picker.learn(row, lesson)
            if "predictor" in built:
                self.predictor.learn(row, lesson)

    def resume(self, told: Mapping[int, float], asked: Iterable[int]) -> None:
        """Take over the labels, in the order of their tells, and the asks of an earlier pass."""
        for row, label in told.items():
            self.learn(row, label)
        for row in asked:
            self.take(row)
            self.asked.add(row)

    def hold(self, rows: Ints, labels: Floats) -> None:
        """Learn the labels in hand, which are those that are not NaN."""
        is_known = ~np.isnan(labels)
        if self.stopper is not None:
            self.stopper.leave_out(rows[is_known])
        for row, label in zip(rows[is_known].tolist(), labels[is_known].tolist(), strict=True):
            self.learn(row, label)

    @_within_thread_limit
    def replay(self, labels: Floats, batch: int = 1) -> tuple[Ints, Floats]:
        """Ask and tell every waiting row. Returns their order, and each one's prediction and spread."""
        screen, known = self.screen, len(self.screen)
        if self.picker is None and batch == 1:
            screen.tell_all(order := self.plan.order, labels[order])
        else:
            order = np.array(list(self._picks(labels, batch)))
        # The predictor learns apart from the picking, where it can take many labels at once. It follows the screen's
        # record, so each stretch is learnt as the screen judged it then, and a revision makes a new predictor.
        lessons = screen.first_lessons()[known:]
        revisions = [count - known for count in screen.revisions if count > known]
        withheld = np.flatnonzero(np.isnan(lessons)).tolist()
        cuts = (
            range(0, order.size, batch) if batch > 1 else [0, *revisions, *withheld, *(each + 1 for each in withheld)]
        )
        predictor, steps = self.predictor_after(known), np.empty((order.size, 2))
        for start, stop in pairwise(sorted({*cuts, order.size})):
            rows, is_learnt = order[start:stop], ~np.isnan(lessons[start:stop])
            is_stepped = batch == 1 and is_learnt.all()
            steps[start:stop] = (
                predictor.replay(rows, lessons[start:stop]) if is_stepped else predictor.predict_all(rows)[:, :2]
            )
            if bisect_right(revisions, stop) > bisect_right(revisions, start):
                predictor = self.predictor_after(known + stop)
            elif not is_stepped and is_learnt.any():
                predictor.learn_all(rows[is_learnt], lessons[start:stop][is_learnt])
        return order, steps

    def _picks(self, labels: Floats, batch: int) -> Iterator[int]:
        while self.remaining:
            rows = []
            for row in self.next_rows(batch):
                self.take(row)
                rows.append(row)
            for row in rows:
                self.learn(row, labels[row])
            yield from rows

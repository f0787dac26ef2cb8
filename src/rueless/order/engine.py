"""The engine of the ordering job, which `Orderer`, the replays and the live runs all drive."""

import math
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from itertools import chain, pairwise
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.catalogue import PLANNERS
from rueless.core.checks import resolve
from rueless.core.errors import InputError
from rueless.core.seeds import generator
from rueless.core.wording import quoted
from rueless.order.choice import chosen_model, screen_for
from rueless.order.features.encoding import Features
from rueless.order.finding.ranking import Ranking
from rueless.order.finding.search import SOUGHT, RecallAssurance, Search
from rueless.order.geometry import PoolProgress
from rueless.order.labels import ClassNames, Numbers
from rueless.order.model import Predictor
from rueless.order.options import OrderingOptions
from rueless.order.pickers import Picker, PlannedOrder
from rueless.order.planner import Planner
from rueless.order.stopping.rule import Assurance, stop_rule
from rueless.order.stopping.stopper import Stopper
from rueless.order.suspects import slip_chances
from rueless.order.team import Guess, Team, Vote

_SPREAD = 8
# A label in hand is asked for again from this chance of a slip.
_WORTH_ASKING = 0.2
_GOLDEN = 0.6180339887

# Gives the rows of a policy that has an order of its own.
_Plan = Callable[[], Ints] | None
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
    """Plain data that spares a model its slow work.

    It serves a pool whose features and first ``count`` lessons have this ``checksum``.
    """

    model: Any
    count: int
    checksum: int


class Asked(NamedTuple):
    """A row that goes out, with its prediction and that one's spread. A later ``turn`` is blind: both are NaN."""

    row: int
    turn: int
    number: float = math.nan
    spread: float = math.nan


class OrderingEngine:
    """One pass through a pool: the rows that wait, the labels so far, and the model's predictions.

    The plan and the model are built when first needed, from the labels told until then.
    Every label passes the screen, and the model learns only what that lets through. When the screen changes its mind
    about an earlier label, the model is built anew.
    """

    def __init__(
        self, features: Features, weights: Floats, options: OrderingOptions, run: int = 0, team: Team | None = None
    ) -> None:
        """``run`` tells apart the passes of a policy that draws its order. A ``team`` may have had rows already."""
        self.features, self.weights, self.options = features, weights, options
        self.model = chosen_model(options.model)
        self.planner: Planner = resolve("policy", options.policy, Planner, PLANNERS)
        if features.guesses is not None:
            self.model.check_takes_guesses()
        self._random = partial(generator, options.seed, run)
        # Gives the memos that earlier processes have made for this pool, newest first.
        self.memos: Callable[[], Iterable[Memo]] = tuple
        self.is_waiting, self.remaining = np.ones(len(features), dtype=bool), len(features)
        self.told: dict[int, float] = {}
        self._is_classes = isinstance(self.model.labels(), ClassNames)
        self.team = team or Team(
            options.recheck, options.tolerance, _numbers_apart if self._is_classes else Numbers().gap
        )
        self.screen, self.in_hand = screen_for(options, features, self.team.confirmed), set[int]()
        rule = stop_rule(options, is_classes=self._is_classes)
        self.stopper = Stopper(rule, features, (options.seed, run)) if rule else None
        self.search = None
        if options.find is not None:
            self.search = Search(options, len(features), Ranking(features, SOUGHT).scores, (options.seed, run))
        for row in self.team.asked:
            self.take(row)

    @property
    def staging(self) -> Stopper | Search | None:
        """What chooses the rows in stages, if anything does."""
        return self.stopper or self.search

    def assurance(self) -> Assurance | RecallAssurance | None:
        return None if self.staging is None else self.staging.assurance()

    @property
    def budget_left(self) -> float:
        """An ask that was skipped or handed on brought no label, and uses none of it."""
        budget = self.options.budget
        return math.inf if budget is None else max(budget - self.team.answered - len(self.team.holds), 0)

    @property
    def wants(self) -> int:
        """How many rows may still be asked for, whatever the budget."""
        if self.search is not None and self.search.is_proven:
            return 0
        again = self._wanted_again(None)
        if self.stopper is None:
            return self.remaining + len(again)
        askable = self.stopper.askable(self.is_waiting, lambda: self.team.barred(None) | set(again))
        return sum(int(np.count_nonzero(is_free)) for _, is_free in askable) + len(again)

    def to_ask(self) -> int:
        return int(min(self.wants, self.budget_left))

    def slip_chances(self) -> dict[int, tuple[float, float]]:
        """For each told row, its guess from the other labels and the chance of a slip. A settled label has none."""
        wild = {each.row for each in self.screen.wild()}
        with self.model.thread_limit(len(self.told)):
            found = slip_chances(self.features, self.told, self.model.labels())
        return {
            row: (guess, 0.0 if row in self.team.settled and row not in wild else 1.0 if row in wild else chance)
            for row, (guess, chance) in (dict.fromkeys(wild, (math.nan, 1.0)) | found).items()
        }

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
        if self.search is not None:
            return self.search.guesses(self.search.chances()[rows])
        return self.predictor.predict_all(rows)

    @_within_thread_limit
    def likeliest(self, row: int) -> list[float]:
        """As `Predictor.likeliest`. It would give away a guess that is hidden, or a label that the row has."""
        is_shown = not self.options.hides_guesses and self.search is None and row not in self.told
        return self.predictor.likeliest(row) if is_shown and self.told else []

    @cached_property
    def predictor(self) -> Predictor:
        return self._recalled_predictor()

    def prepare(self) -> None:
        """Do now the slow work that the next ask needs."""
        # A run that stops early asks from its stages, and so needs the model only now and then.
        if self.remaining and self.staging is None and "predictor" not in vars(self):
            self.predictor = self._recalled_predictor()
            if not self.follows_plan:
                self.next_row()

    def _recalled_predictor(self) -> Predictor:
        fitting = (each.model for each in self.memos() if each.checksum == self._checksum(each.count))
        return self.predictor_after(len(self.screen), next(fitting, None))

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
        """What a later process can begin from, if the model has been built and has anything to offer."""
        if "predictor" not in vars(self) or not (memo := self.predictor.memo()):
            return None
        count = len(self.screen) - len(self.screen.aside)
        return Memo(model=memo, count=count, checksum=self._checksum(count))

    def _checksum(self, count: int) -> int:
        rows, lessons = self.screen.lessons(len(self.screen))
        return zlib.crc32(rows[:count].tobytes() + lessons[:count].tobytes(), self.features.checksum)

    def extend(self, features: Features, weights: Floats) -> bool:
        """Take in more rows without learning the labels again. False, and nothing changes, if that cannot be done.

        It can if the new rows have left the earlier ones' features as they were. The result is that of a new engine.
        """
        if self.staging is not None or not self.model.is_gaussian or not features.extends(self.features):
            return False
        more, built = len(features) - len(self.features), vars(self)
        self.features, self.weights = features, weights
        self.is_waiting, self.remaining = np.append(self.is_waiting, np.ones(more, dtype=bool)), self.remaining + more
        self.screen.extend(features)
        is_kept = "predictor" in built and self.predictor.extend(features)
        for name in ("picker", "plan", "_doubted_in_hand", *(() if is_kept else ["predictor"])):
            built.pop(name, None)
        return True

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
        if self.remaining <= 1:
            return PlannedOrder(outlook.waiting)
        return PlannedOrder(
            outlook.waiting[self.planner.order(self.model.geometry(self.features, outlook), self._random())]
        )

    @property
    def follows_plan(self) -> bool:
        if self.staging is not None:
            return self.planner.name != "auto"
        return not self.told or self.picker is None

    def ask(self, count: int, by: str | None = None) -> Iterator[Asked]:
        """Give this labeller so many rows, or all that they may have.

        Rows that need another answer come first. If there is nothing else, they take over the rows that others hold.
        """
        most, given = int(min(count, self.budget_left)), 0
        with self.model.thread_limit(len(self.features)):
            again = [(row, math.nan, math.nan) for row in self._wanted_again(by)[:most]]
            for each in chain(again, self._fresh(most - len(again), by)):
                given += 1
                yield self._given(*each, by)
        if not given and by is not None:
            for row in self._still_needed(self.team.held_by_others(by))[:count]:
                yield self._given(row, math.nan, math.nan, by)

    def ask_row(self, row: int, by: str | None = None) -> Asked:
        """Give the labeller this row, whatever the plan and the budget say."""
        if by is not None and row in self.team.seen.get(by, ()):
            raise InputError(f"{quoted(by)} has had this row already. They can still tell its label, or correct it.")
        number, spread, _ = self.predict_all(np.array([row]))[0].tolist() if self.is_waiting[row] else [math.nan] * 3
        return self._given(row, number, spread, by)

    def _given(self, row: int, number: float, spread: float, by: str | None) -> Asked:
        turn = 1 if self.is_waiting[row] else self.team.next_turn(row)
        guess = (
            None
            if math.isnan(number)
            else Guess(number, spread, self.staging is not None and self.staging.is_auditing(row))
        )
        self.team.hold(row, by, turn, guess)
        self.take(row)
        return Asked(row, turn, number, spread) if turn == 1 else Asked(row, turn)

    def _wanted_again(self, by: str | None) -> list[int]:
        return self._still_needed(self.team.wanted(by, self._doubted_in_hand if self.options.recheck else set()))

    def _still_needed(self, rows: list[int]) -> list[int]:
        if self.stopper is None or not rows:
            return [] if rows and self.search is not None and self.search.is_proven else rows
        spans = [each.span for each in self.stopper.unproven]
        return [row for row in rows if any(row in span for span in spans)]

    @cached_property
    def _doubted_in_hand(self) -> set[int]:
        """They had no guess to contradict, so they are judged by one another."""
        found = slip_chances(self.features, {row: self.told[row] for row in self.in_hand}, self.model.labels())
        return {row for row, (_, chance) in found.items() if chance >= _WORTH_ASKING}

    def _fresh(self, count: int, by: str | None) -> Iterator[tuple[int, float, float]]:
        plan, theirs = (
            (lambda: self.plan.order) if self.staging and self.follows_plan else None,
            self.team.held_by_others(by),
        )
        if self.search is not None:
            return self._searched(self.search, count, plan, theirs)
        return self._predicted(count) if self.stopper is None else self._staged(self.stopper, count, plan, by, theirs)

    def _searched(
        self, search: Search, count: int, plan: _Plan, theirs: list[int]
    ) -> Iterator[tuple[int, float, float]]:
        if search.is_proven or (theirs and search.waits_for(theirs)):
            return
        for done in range(count := min(count, self.remaining)):
            stage, place = search.next_place(self.is_waiting, plan=plan, wanted=count - done)
            number, spread, _ = search.guesses(stage.chances[place : place + 1])[0].tolist()
            yield int(stage.rows[place]), number, spread

    def _predicted(self, count: int) -> Iterator[tuple[int, float, float]]:
        if (
            (count := min(count, self.remaining)) > 1
            and not self.planner.is_strict
            and (not self.told or self.picker is None)
        ):
            rows = list(self.next_rows(count))
            for row, (number, spread, _) in zip(rows, self.predictor.predict_all(np.array(rows)).tolist(), strict=True):
                yield row, number, spread
        else:
            yield from ((row, *self.predictor.predict(row)) for row in self.next_rows(count))

    def _staged(
        self, stopper: Stopper, count: int, plan: _Plan, by: str | None, theirs: list[int]
    ) -> Iterator[tuple[int, float, float]]:
        for done in range(count):
            askable = stopper.askable(self.is_waiting, partial(self.team.barred, by))
            # An audit takes an unanswered row at its worst, so taking it over is quicker than drawing more.
            if not askable or (theirs and not done and askable[0][0].waits_for(theirs)):
                return
            stage, place = stopper.next_place(*askable[0], self.predict_all, plan=plan, wanted=count - done)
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
        """Take in the label that stands for the row, after each of its answers and corrections."""
        self.take(row)
        before, self.told[row], built = self.told.get(row), label, vars(self)
        if (staging := self.staging) is not None:
            staging.learn(row, label, self.team.standing(row))
        if before is not None:
            is_confirmed = not self._is_classes and (row in self.team.confirmed) != (row in self.screen.confirmed)
            if before != label or is_confirmed:
                self._learn_anew()
        elif (lesson := self.screen.tell(row, label)) is None:
            built.pop("picker", None)
            built.pop("predictor", None)
        elif not math.isnan(lesson):
            if (picker := built.get("picker")) is not None:
                picker.learn(row, lesson)
            if "predictor" in built:
                self.predictor.learn(row, lesson)

    def _learn_anew(self) -> None:
        self.screen = screen_for(self.options, self.features, self.team.confirmed)
        self.screen.tell_all(np.array(list(self.told)), np.array(list(self.told.values())))
        for name in ("picker", "predictor", "_doubted_in_hand"):
            vars(self).pop(name, None)

    def tell(self, row: int, vote: Vote, *, corrects: bool = False) -> None:
        """For an engine whose team is its own, and so holds the labels' numbers."""
        (self.team.correct if corrects else self.team.vote)(row, vote)
        self.learn(row, self.team.label(row))

    def resume(self, told: Mapping[int, float], in_hand: Iterable[int]) -> None:
        """Take over the labels of an earlier pass, in the order of their tells."""
        self._leave_out(list(in_hand))
        for row, label in told.items():
            self.learn(row, label)

    def hold(self, rows: Ints, labels: Floats) -> None:
        """Learn the labels in hand, which are those that are not NaN."""
        is_known = ~np.isnan(labels)
        self._leave_out(rows[is_known].tolist())
        for row, label in zip(rows[is_known].tolist(), labels[is_known].tolist(), strict=True):
            self.tell(row, Vote(label))

    def _leave_out(self, in_hand: list[int]) -> None:
        self.in_hand.update(in_hand)
        if self.stopper is not None:
            self.stopper.leave_out(in_hand)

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


def _numbers_apart(one: float, other: float) -> float:
    """Two classes are the same or wholly different, however near their numbers."""
    return 0.0 if one == other else math.inf

"""Choosing rows so as to stop early: learn from the least sure, then freeze the other guesses and audit them."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.seeds import generator
from rueless.order.features.encoding import Features
from rueless.order.geometry import least
from rueless.order.stopping.cohort import Cohort, Stage
from rueless.order.stopping.outlook import Outlook, error_chances, outlook
from rueless.order.stopping.rule import Assurance, StopRule
from rueless.order.team import Standing

_MOST_JUDGED, _FEWEST_CHECKED = 4_000, 30
_SMALLEST_BATCH, _LARGEST_BATCH, _GROWTH = 6, 400, 0.07
# One row in so many is drawn at random, to show how the surer guesses fare.
_RANDOM = 6
_SHORTLIST = 3
_REVIEW_EVERY = 16
# A label that is not settled has mostly agreed with its guess, and is seldom a slip. About as often, the answers
# for a row never agree, so that it counts as wrong.
_UNCHECKED_CHANCE = 0.01

_Predict = Callable[[Ints], Floats]


class Promised(NamedTuple):
    """How the promises so far divide the pool.

    Attributes:
        ends: The size of the pool each time that rows were added after a promise.
        counts_in_hand: Whether the rows of the first promise include those that came with their labels.
    """

    ends: tuple[int, ...] = ()
    counts_in_hand: bool = False


class Stopper:
    """Chooses the rows to ask for under a limit on errors or a budget, and says when the limit can be promised.

    Rows are asked for in batches, each a `Stage`. The rows that one promise covers are a `Cohort`. A promise follows
    from the stages and the labels alone, so a correction can withdraw it.
    """

    def __init__(self, rule: StopRule, features: Features, seed: tuple[int, int]) -> None:
        self.rule, self._features, self._seed = rule, features, seed
        self.is_in_hand = np.zeros(len(features), dtype=bool)
        self._truths, self.labels = np.full(len(features), np.nan), 0
        self._standings = np.zeros(len(features), dtype=np.int8)
        self.resume([], Promised())

    def resume(self, stages: Iterable[Stage], promised: Promised) -> None:
        """Take over these stages and promises, and divide the pool into cohorts by them."""
        self.stages, self.promised = list(stages), promised
        self._cohorts = [
            self.cohort_of(range(start, stop), counts_in_hand=promised.counts_in_hand and start == 0)
            for start, stop in pairwise((0, *promised.ends, self._truths.size))
        ]

    def leave_out(self, in_hand: Collection[int] | Ints) -> None:
        """These rows came with their labels, so no promise is about them."""
        self.is_in_hand[list(in_hand)] = True
        self.resume(self.stages, self.promised)

    def learn(self, row: int, label: float, standing: Standing = Standing.SURE) -> None:
        self.labels += int(self._standings[row] == Standing.NONE)
        self._truths[row], self._standings[row] = label, standing
        place = bisect_right(self.promised.ends, row)
        # A cohort caches what follows from the labels, and its copy does not.
        self._cohorts[place] = replace(self._cohorts[place])

    def add_stage(self, stage: Stage) -> None:
        self.stages.append(stage)
        for place, cohort in enumerate(self._cohorts):
            if stage.pool_size - 1 in cohort.span:
                self._cohorts[place] = replace(cohort, stages=[*cohort.stages, stage])

    @property
    def cohorts(self) -> list[Cohort]:
        """The cohorts, oldest first. Rows that were added with all their labels make none."""
        return [each for each in self._cohorts if each.rows.size] or list(self._cohorts)

    def cohort_of(self, span: range, *, counts_in_hand: bool) -> Cohort:
        rows = np.arange(span.start, span.stop)
        if not counts_in_hand:
            rows = rows[~self.is_in_hand[rows]]
        stages = [each for each in self.stages if each.pool_size - 1 in span]
        return Cohort(
            rule=self.rule, span=span, rows=rows, stages=stages, truths=self._truths, standings=self._standings
        )

    @property
    def unproven(self) -> list[Cohort]:
        return [each for each in self.cohorts if each.proof is None]

    def assurance(self) -> Assurance | None:
        """The latest cohort's promise, once every cohort has its own."""
        if self.rule.max_error is None or self.unproven or (proof := (last := self.cohorts[-1]).proof) is None:
            return None
        return Assurance(
            max_error=self.rule.max_error,
            confidence=self.rule.confidence,
            labels=self.labels,
            audited=proof.audited,
            errors_found=proof.errors_found,
            rows=last.rows.size,
        )

    def is_auditing(self, row: int) -> bool:
        return any(row in each.span and each.audit is not None for each in self.cohorts)

    def needed(self) -> int | None:
        """How many more labels the promises are likely to take. None while that cannot be told."""
        counts = [each.needed(self.labels) for each in self.unproven]
        return None if self.rule.max_error is None or None in counts else sum(filter(None, counts))

    def close(self) -> None:
        """Rows are about to be added. If the promise has been made, they get their own."""
        last = self.cohorts[-1]
        if last.proof is not None and last.rows.size and last.span.stop not in self.promised.ends:
            self.resume(self.stages, self.promised._replace(ends=(*self.promised.ends, last.span.stop)))

    def askable(self, is_waiting: Flags, barred: Callable[[], Collection[int]]) -> list[tuple[Cohort, Flags]]:
        """Each cohort without a promise that has rows to ask for, with those rows.

        An audit that rechecks also asks for told rows, unless they are ``barred``.
        """
        found = [(cohort, cohort.among(is_waiting)) for cohort in self.unproven]
        for cohort, is_free in found if self.rule.rechecks else ():
            if (audit := cohort.audit) is None:
                is_free[cohort.rows[self._standings[cohort.rows] == Standing.UNCHECKED]] = True
            else:
                is_free[audit.rows[cohort.outcomes(audit)[1]]] = True
            is_free[list(barred())] = False
        return [(cohort, is_free) for cohort, is_free in found if is_free.any()]

    def next_place(
        self, cohort: Cohort, is_free: Flags, predict: _Predict, *, plan: Callable[[], Ints] | None, wanted: int
    ) -> tuple[Stage, int]:
        """The stage that holds the next of these rows, which may be a new one, and the row's place in it.

        ``plan`` gives the rows of a policy with an order of its own. ``wanted`` is how many will be asked at once.
        """
        is_new = is_free & (self._standings == Standing.NONE) if self.rule.rechecks else is_free
        if (stage := cohort.stage) is not None and (waits := (is_free if stage.risk else is_new)[stage.rows]).any():
            place = int(waits.argmax())
            is_reviewed = stage.risk is not None and place and not place % _REVIEW_EVERY and is_new.any()
            if not (is_reviewed and self._is_hopeless(cohort, stage)):
                return stage, place
        if is_new.any():
            stage = self._new_stage(cohort, is_new, predict, plan=plan, wanted=wanted)
        else:
            stage = self._audit(cohort, predict, needed=None)
        self.add_stage(stage)
        return stage, int(is_free[stage.rows].argmax())

    def freeze(self, predict: _Predict) -> None:
        """Keep the guesses of each promise that needed no audit, so that no later label or row can change them."""
        # This count spares nearly every tell the work of judging an audit.
        spans = [each.span for each in self._cohorts]
        blanks = ((np.count_nonzero(np.isnan(self._truths[each.start : each.stop])), len(each)) for each in spans)
        if not any(0 < count <= self.rule.allowed(size) for count, size in blanks):
            return
        for cohort in self.cohorts:
            if cohort.proof is not None and cohort.frozen is None and (rows := cohort.unlabelled).size:
                self.add_stage(self._stage(cohort, rows, predict(rows), needed=None, is_final=True))

    def _stage(self, cohort: Cohort, rows: Ints, predictions: Floats, **more: Any) -> Stage:
        return Stage(rows, predictions, pool_size=cohort.span.stop, labels=self.labels, **more)

    def _outlook(self, cohort: Cohort, chances: Floats) -> Outlook:
        size, risk = cohort.unlabelled.size, cohort.next_risk()
        return outlook(chances, size=size, labels=self.labels, allowed=cohort.allowed, risk=risk)

    def _is_hopeless(self, cohort: Cohort, audit: Stage) -> bool:
        """Whether more learning and another audit would clearly take fewer labels than going on."""
        (rest, rate), size = cohort.rest_of(audit), cohort.unlabelled.size
        if rate <= audit.test().rate or audit.chances is None:
            return False
        chances = np.minimum(audit.chances[-min(size, _MOST_JUDGED) :] * rate / audit.test().rate, 1.0)
        return 1.2 * self._outlook(cohort, chances).needed < rest

    def _new_stage(
        self, cohort: Cohort, is_waiting: Flags, predict: _Predict, *, plan: Callable[[], Ints] | None, wanted: int
    ) -> Stage:
        random = generator(*self._seed, 1, len(self.stages))
        rows = random.permutation(np.flatnonzero(is_waiting))[:_MOST_JUDGED]
        predictions, count = predict(rows), int(np.clip(_GROWTH * self.labels, _SMALLEST_BATCH, _LARGEST_BATCH))
        needed = None
        if (past := self._checked()) is not None:
            chances = error_chances(predictions[:, 2], *past)
            # A policy with an order of its own does not take the worst guesses first.
            chances = chances if plan is None else np.full(chances.size, chances.mean())
            before_audit, needed = self._outlook(cohort, chances)
            if not before_audit and cohort.audit is None:
                return self._audit(cohort, predict, needed)
            count = int(np.clip(before_audit, _SMALLEST_BATCH, count))
        count = min(max(count, wanted), rows.size)
        if plan is not None:
            rows = (order := plan())[is_waiting[order]][:count]
            return self._stage(cohort, rows, predict(rows), needed=needed)
        places = self._least_sure(rows, predictions[:, 2], count)
        return self._stage(cohort, rows[places], predictions[places], needed=needed)

    def _audit(self, cohort: Cohort, predict: _Predict, needed: float | None) -> Stage:
        # Drawn from a stream of its own, so that the order is independent of every guess.
        random = generator(*self._seed, 2, len(self.stages))
        rows = random.permutation(cohort.rows if self.rule.rechecks else cohort.unlabelled)
        standings, predictions = self._standings[rows], np.full((rows.size, 3), np.nan)
        is_guess, chances = standings == Standing.NONE, np.where(standings == Standing.SURE, 0.0, _UNCHECKED_CHANCE)
        predictions[:, 0] = self._truths[rows]
        if is_guess.any():
            predictions[is_guess] = predict(rows[is_guess])
            if (past := self._checked()) is not None:
                chances[is_guess] = error_chances(predictions[is_guess, 2], *past)
        is_label = ~is_guess if self.rule.rechecks else None
        if self.rule.rechecks:
            chances[is_guess] = np.maximum(chances[is_guess], _UNCHECKED_CHANCE)
        risk = cohort.next_risk()
        return self._stage(cohort, rows, predictions, needed=needed, risk=risk, chances=chances, is_label=is_label)

    def _checked(self) -> tuple[Floats, Flags] | None:
        """The sureness of the later half of the guesses whose labels have been told, and whether each was wrong."""
        if self.rule.max_error is None or not self.stages:
            return None
        rows = np.concatenate([each.rows for each in self.stages])
        guesses, _, sureness = np.concatenate([each.predictions for each in self.stages]).T
        if self.rule.rechecks:
            # A frozen label is no guess.
            rows, guesses, sureness = (each[~np.isnan(sureness)] for each in (rows, guesses, sureness))
        truths = self._truths[rows]
        if self.rule.rechecks:
            # A label that contradicts its guess may be a slip, until it is settled.
            truths[(self._standings[rows] < Standing.SURE) & self.rule.are_wrong(guesses, truths)] = np.nan
        # A row of an abandoned audit may have been asked for later, by then with another guess.
        latest = rows.size - 1 - np.unique(rows[::-1], return_index=True)[1]
        known = np.sort(latest[~np.isnan(truths + guesses + sureness)[latest]])
        if known.size < _FEWEST_CHECKED:
            return None
        known = known[-max(known.size // 2, _FEWEST_CHECKED) :]
        return sureness[known], self.rule.are_wrong(guesses[known], truths[known])

    def _least_sure(self, rows: Ints, sureness: Floats, count: int) -> Ints:
        """Places among rows that are in a random order. Near twins would teach the same, so they are kept apart."""
        drawn = 0 if self.rule.max_error is None else count // _RANDOM
        doubts = np.round(np.nan_to_num(sureness[drawn:], nan=0.0), 9)
        # With few labels, sureness says little, and a wide spread finds the classes.
        reach = _SHORTLIST * count if self.labels >= 3 * _SMALLEST_BATCH else max(100, count)
        shortlist = drawn + np.argsort(doubts, kind="stable")[:reach]
        alike = self._similarities(rows[shortlist])
        # The log of a merit that falls with the rank, and is higher for a row that many others resemble.
        merits = np.log1p(-0.7 * np.arange(shortlist.size) / shortlist.size) + 0.3 * np.log(alike.mean(axis=1) + 1e-9)
        chosen = []
        for _ in range(count - drawn):
            chosen.append(best := least(-merits))
            merits += 2 * np.log(1.001 - alike[best])
            merits[best] = -np.inf
        return np.append(shortlist[chosen], np.arange(drawn)).astype(np.intp)

    def _similarities(self, rows: Ints) -> Floats:
        if self._features.text is not None:
            return np.clip(self._features.text.between(rows, rows), 0.0, 1.0)
        points = self._features.moderated[0][rows]
        lengths = (points**2).sum(axis=1)
        return np.asarray(np.exp(-2 * np.maximum(lengths + lengths[:, None] - 2 * points @ points.T, 0.0)))

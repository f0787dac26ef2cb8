"""Choosing rows so as to stop early: learn from the least sure, then freeze the other guesses and audit them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.seeds import generator
from rueless.order.features.encoding import Features
from rueless.order.geometry import least
from rueless.order.stopping.audit import PRIOR_ERRORS, AuditTest
from rueless.order.stopping.outlook import error_chances, outlook, usable
from rueless.order.stopping.rule import Assurance, StopRule

# Each audit spends this share of the risk that the earlier ones have left.
_RISK_SHARE = 0.7
_MOST_JUDGED, _FEWEST_CHECKED = 4_000, 30
_SMALLEST_BATCH, _LARGEST_BATCH, _GROWTH = 6, 400, 0.07
# One row in so many is drawn at random, to show how the surer guesses fare.
_RANDOM = 6
_SHORTLIST = 3
_REVIEW_EVERY = 16


class Stage(NamedTuple):
    """Rows to ask for in this order, with what was predicted of each when the stage began.

    Attributes:
        predictions: Each row's guess, spread and sureness.
        pool_size: The number of rows then. Rows that are added end the stage.
        needed: How many more labels were thought to be needed, if that could be told.
        labels: How many there were.
        risk: For an audit, its chance of passing wrongly. Its rows are all that had no label, in a random order.
        chances: For an audit, each guess's estimated chance of being wrong.
    """

    rows: Ints
    predictions: Floats
    pool_size: int
    needed: float | None
    labels: int
    risk: float | None = None
    chances: Floats | None = None

    def test(self) -> AuditTest:
        assert self.risk is not None
        assert self.chances is not None
        return AuditTest(self.rows.size, usable(float(self.chances.mean())), self.risk)


class Stopper:
    """The stages so far, and the labels by which they are judged. The promise follows from those two alone."""

    def __init__(self, rule: StopRule, features: Features, seed: tuple[int, int]) -> None:
        self.rule, self._features, self._seed = rule, features, seed
        self.stages: list[Stage] = []
        self._truths, self.labels = np.full(len(features), np.nan), 0
        self._allowed = rule.allowed(len(features))
        self._verdict: tuple[tuple[int, int], Assurance | None] | None = None

    def learn(self, row: int, label: float) -> None:
        self._truths[row], self.labels = label, self.labels + 1

    @property
    def audit(self) -> Stage | None:
        """The one that is under way, or has passed."""
        stage = self.stages[-1] if self.stages else None
        return stage if stage and stage.risk is not None and stage.pool_size == self._truths.size else None

    def assurance(self) -> Assurance | None:
        if self._verdict is None or self._verdict[0] != (self.labels, len(self.stages)):
            self._verdict = (self.labels, len(self.stages)), self._assurance()
        return self._verdict[1]

    def needed(self) -> int | None:
        """How many more labels the promise is likely to take. None while that cannot be told."""
        if self.rule.max_error is None or self.assurance():
            return None if self.rule.max_error is None else 0
        most = self._truths.size - self.labels - self._allowed
        if (audit := self.audit) is not None:
            return int(np.clip(np.ceil(self._rest_of(audit)[0]), 1, most))
        if not self.stages or (stage := self.stages[-1]).needed is None or stage.pool_size != self._truths.size:
            return None
        return int(np.clip(np.ceil(stage.needed - self.labels + stage.labels), 1, most))

    def next_place(
        self, is_waiting: Flags, predict: Callable[[Ints], Floats], planned: Callable[[int], Ints] | None, wanted: int
    ) -> tuple[Stage, int]:
        """The stage that holds the next row, which may be a new one, and the row's place in it.

        ``planned`` gives the next rows of a policy with an order of its own. ``wanted`` is how many will be asked at
        once.
        """
        stage = self.stages[-1] if self.stages and self.stages[-1].pool_size == is_waiting.size else None
        if stage is not None and (waits := is_waiting[stage.rows]).any():
            place = int(waits.argmax())
            if stage.risk is None or not place or place % _REVIEW_EVERY or not self._is_hopeless(stage):
                return stage, place
        self.stages.append(self._new_stage(is_waiting, predict, planned, wanted))
        return self.stages[-1], int(is_waiting[self.stages[-1].rows].argmax())

    def _assurance(self) -> Assurance | None:
        if self.rule.max_error is None:
            return None
        promise = self.rule.max_error, self.rule.confidence, self.labels
        if (audit := self.audit) is not None:
            is_wrong, is_unknown = self._outcomes(audit)
            drawn = int(np.flatnonzero(~is_unknown).max(initial=-1)) + 1
            # A wrong guess that has been found is mended by its label.
            too_many = self._allowed + int(is_wrong.sum()) + 1
            if count := audit.test().passed_at(too_many, is_wrong[:drawn], is_unknown[:drawn]):
                return Assurance(*promise, count, int(is_wrong[:count].sum()))
        return Assurance(*promise, 0, 0) if self._truths.size - self.labels <= self._allowed else None

    def _outcomes(self, stage: Stage) -> tuple[Flags, Flags]:
        is_unknown = np.isnan(truths := self._truths[stage.rows])
        return self.rule.are_wrong(stage.predictions[:, 0], truths) & ~is_unknown, is_unknown

    def _rest_of(self, audit: Stage) -> tuple[float, float]:
        """The draws that it is likely to take yet, and the share of errors that its draws so far suggest."""
        (is_wrong, is_unknown), test = self._outcomes(audit), audit.test()
        drawn, errors = int((~is_unknown).sum()), int(is_wrong.sum())
        rate = (errors + PRIOR_ERRORS) / (drawn + PRIOR_ERRORS / test.rate)
        return test.more_draws(self._allowed, rate, drawn, errors), rate

    def _is_hopeless(self, audit: Stage) -> bool:
        """Whether more learning and another audit would clearly take fewer labels than going on."""
        (rest, rate), size = self._rest_of(audit), self._truths.size - self.labels
        if rate <= audit.test().rate or size <= self._allowed or audit.chances is None:
            return False
        chances = np.minimum(audit.chances[-min(size, _MOST_JUDGED) :] * rate / audit.test().rate, 1.0)
        return 1.2 * outlook(chances, size, self.labels, self._allowed, self._next_risk()).needed < rest

    def _next_risk(self) -> float:
        """Added rows make it another pool, with a promise of its own."""
        audits = sum(each.risk is not None and each.pool_size == self._truths.size for each in self.stages)
        return float((1 - self.rule.confidence) * _RISK_SHARE * (1 - _RISK_SHARE) ** audits)

    def _new_stage(
        self, is_waiting: Flags, predict: Callable[[Ints], Floats], planned: Callable[[int], Ints] | None, wanted: int
    ) -> Stage:
        random, size = generator(*self._seed, 1, len(self.stages)), self._truths.size
        rows = random.permutation(np.flatnonzero(is_waiting))[:_MOST_JUDGED]
        predictions, count = predict(rows), int(np.clip(_GROWTH * self.labels, _SMALLEST_BATCH, _LARGEST_BATCH))
        needed = None
        if (past := self._checked()) is not None and (left := size - self.labels) > self._allowed:
            chances = error_chances(predictions[:, 2], *past)
            # A policy with an order of its own does not take the worst guesses first.
            chances = chances if planned is None else np.full(chances.size, chances.mean())
            before_audit, needed = outlook(chances, left, self.labels, self._allowed, self._next_risk())
            if not before_audit and self.audit is None:
                # Drawn from a stream of its own, so that the order is independent of every guess.
                frozen = generator(*self._seed, 2, len(self.stages)).permutation(np.flatnonzero(np.isnan(self._truths)))
                predictions = predict(frozen)
                chances = error_chances(predictions[:, 2], *past)
                return Stage(frozen, predictions, size, needed, self.labels, self._next_risk(), chances)
            count = int(np.clip(before_audit, _SMALLEST_BATCH, count))
        count = min(max(count, wanted), rows.size)
        if planned is not None:
            return Stage(rows := planned(count), predict(rows), size, needed, self.labels)
        places = self._least_sure(rows, predictions[:, 2], count)
        return Stage(rows[places], predictions[places], size, needed, self.labels)

    def _checked(self) -> tuple[Floats, Flags] | None:
        """The sureness of the later half of the guesses whose labels have been told, and whether each was wrong."""
        if self.rule.max_error is None or not self.stages:
            return None
        truths = self._truths[np.concatenate([each.rows for each in self.stages])]
        guesses, _, sureness = np.concatenate([each.predictions for each in self.stages]).T
        rows = np.concatenate([each.rows for each in self.stages])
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

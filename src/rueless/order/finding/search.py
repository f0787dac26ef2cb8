"""Choosing rows so as to find one class: read the likeliest first, then draw at random until the recall is proven."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.seeds import generator
from rueless.order.finding.evidence import Draws, Evidence
from rueless.order.options import OrderingOptions
from rueless.order.stopping.outlook import error_chances
from rueless.order.team import Standing

# The sought class is numbered before any other.
SOUGHT = 0.0
_GROWTH, _LARGEST_BATCH, _ROWS_A_PICK = 0.025, 500, 5_000
_FEWEST_CHECKED, _SHALLOW, _TRUSTED = 30, 0.3, 20
# The last sought rows lie deeper than their forerunners suggest, and drawing too soon is dear.
_CAUTION = 1.25
_MORE_RANKED = np.append(0, np.geomspace(0.005, 0.9, 20))
# The draws are given up only if ranking again would save this share of the rows that are still to be read.
_CLEAR_SAVING = 0.1


@dataclass(frozen=True)
class RecallAssurance:
    """The promise that, with probability ``confidence``, at least the share ``recall`` of the sought rows is found.

    The probability is over rueless's own random draws. It assumes that the labels are true, and nothing of the ranking.

    Attributes:
        found: How many rows have been found, and ``most_missed`` how many more there can be.
        labels: How many of the ``rows`` rows have a label, and ``audited`` how many of those were drawn at random.
    """

    recall: float
    confidence: float
    found: int
    most_missed: int
    labels: int
    audited: int
    rows: int


class SearchStage(NamedTuple):
    """A batch of rows to ask for in this order.

    Attributes:
        depths: How many rows a reader who kept to the ranking would have read with each of them.
        chances: Each row's estimated chance of being sought.
        is_drawn: Whether they were drawn at random from the rows that were waiting.
        taken: The rows that had stopped waiting since the stage before.
        expected: How many of the waiting rows were thought to be sought, if that could be told.
        ending: At how many labels the proof was expected.
    """

    rows: Ints
    depths: Floats
    chances: Floats
    is_drawn: bool
    taken: Ints
    pool_size: int
    expected: float | None
    ending: float | None


class Search:
    """The proof follows from the stages and the labels alone, so a correction can withdraw it.

    ``rank`` scores every row of the pool, given some rows and whether each is sought. Nothing is assumed of it.
    """

    def __init__(
        self, options: OrderingOptions, size: int, rank: Callable[[Ints, Flags], Floats], seed: tuple[int, int]
    ) -> None:
        self.recall, self.confidence, self._rank, self._seed = options.recall, options.confidence, rank, seed
        self.stages: list[SearchStage] = []
        self._told: dict[int, float] = {}
        self._is_found, self._is_cleared = np.zeros(size, dtype=bool), np.zeros(size, dtype=bool)
        # For each row, the first stage that found it no longer waiting.
        self._taken_at = np.full(size, np.iinfo(np.int32).max)
        self._evidence: Evidence | None = None
        self._scored: tuple[Floats, Floats] | None = None

    def learn(self, row: int, label: float, standing: Standing) -> None:
        """A row whose labels disagree counts neither as found nor as cleared."""
        is_known, self._told[row] = standing != Standing.DISPUTED, label
        self._is_found[row], self._is_cleared[row] = is_known and label == SOUGHT, is_known and label != SOUGHT
        self._evidence = self._scored = None

    def add_stage(self, stage: SearchStage) -> None:
        self._taken_at[stage.taken] = len(self.stages)
        self.stages.append(stage)
        self._evidence = self._scored = None

    def is_auditing(self, row: int) -> bool:
        return bool(self.stages) and self.stages[-1].is_drawn and row in self.stages[-1].rows

    @property
    def labels(self) -> int:
        return len(self._told)

    @property
    def found(self) -> int:
        return int(np.count_nonzero(self._is_found))

    @property
    def is_proven(self) -> bool:
        return self._proves(self._is_cleared)

    def waits_for(self, held: list[int]) -> bool:
        """Whether the recall would be proven if none of these rows, which are out with labellers, were sought."""
        is_cleared = self._is_cleared.copy()
        is_cleared[held] |= ~self._is_found[held]
        return self._proves(is_cleared)

    def most_missed(self) -> int:
        """How many sought rows can be unread, with the search's confidence."""
        most = self._is_cleared.size - int(np.count_nonzero(self._is_cleared))
        return self._evidence_for(self._is_cleared).least_ruled_out(self.found, most + 1) - 1 - self.found

    def proven_recall(self) -> float:
        return self.found / total if (total := self.found + self.most_missed()) else 1.0

    def left(self) -> float | None:
        """An estimate of how many sought rows are unread. None while there are too few labels to tell."""
        if not self.stages or (expected := self.stages[-1].expected) is None:
            return None
        stage = self.stages[-1]
        is_read = self._is_found[stage.rows] | self._is_cleared[stage.rows]
        return min(max(expected - float(stage.chances[is_read].sum()), 0.0), self.most_missed())

    def needed(self) -> int | None:
        """How many more labels the proof is likely to take. None while that cannot be told."""
        if self.recall is None or self.is_proven:
            return None if self.recall is None else 0
        if not self.stages or (ending := self.stages[-1].ending) is None:
            return None
        return max(math.ceil(ending) - len(self._told), 1)

    def assurance(self) -> RecallAssurance | None:
        if self.recall is None or not self.is_proven:
            return None
        drawn = [each.rows for each in self._stages_of_pool() if each.is_drawn]
        return RecallAssurance(
            recall=self.recall,
            confidence=self.confidence,
            found=self.found,
            most_missed=self.most_missed(),
            labels=len(self._told),
            audited=sum(row in self._told for rows in drawn for row in rows.tolist()),
            rows=self._is_found.size,
        )

    def chances(self) -> Floats:
        """Each row's estimated chance of being sought, going by the labels of the others."""
        return self._depths_and_chances()[1]

    def guesses(self, chances: Floats) -> Floats:
        """For each, the class, its chance and its sureness. Of the other classes, the commonest is guessed."""
        others = Counter(label for label in self._told.values() if label != SOUGHT)
        other, count = others.most_common(1)[0] if others else (math.nan, 0)
        confidences = np.where(chances > 0.5, chances, (1 - chances) * count / max(others.total(), 1))
        found = np.column_stack([np.where(chances > 0.5, SOUGHT, other), confidences, confidences])
        return np.where(np.isnan(found[:, :1]), np.nan, found)

    def next_place(self, is_waiting: Flags, *, plan: Callable[[], Ints] | None, wanted: int) -> tuple[SearchStage, int]:
        """The stage that holds the next row, which may be a new one, and the row's place in it."""
        if not (stages := self._stages_of_pool()) or not is_waiting[stages[-1].rows].any():
            self.add_stage(self._new_stage(is_waiting, plan, wanted))
        return self.stages[-1], int(is_waiting[self.stages[-1].rows].argmax())

    def _stages_of_pool(self) -> list[SearchStage]:
        """Draws say nothing of rows that were added after them."""
        return [each for each in self.stages if each.pool_size == self._is_found.size]

    def _too_many(self) -> int:
        """The least total of sought rows at which the recall would fall short."""
        return math.floor(self.found / (self.recall or 1.0) * (1 + 1e-12)) + 1

    def _proves(self, is_cleared: Flags) -> bool:
        if self.recall is None:
            return False
        is_certain = np.count_nonzero(~is_cleared) < self._too_many()
        return bool(is_certain) or self._evidence_for(is_cleared).rules_out(self._too_many())

    def _evidence_for(self, is_cleared: Flags) -> Evidence:
        if is_cleared is self._is_cleared and self._evidence is not None:
            return self._evidence
        batches, size, was_drawn = [], is_cleared.size, False
        gone = np.cumsum([each.taken.size for each in self.stages])
        taken = np.cumsum(np.bincount(np.minimum(self._taken_at[~is_cleared], gone.size), minlength=gone.size + 1))
        for number, stage in enumerate(self.stages):
            if is_drawn := stage.is_drawn and stage.pool_size == size:
                batches.append(
                    Draws(size - int(gone[number]), int(taken[number]), ~is_cleared[stage.rows], not was_drawn)
                )
            was_drawn = is_drawn
        evidence = Evidence(batches, 1 - self.confidence)
        self._evidence = evidence if is_cleared is self._is_cleared else self._evidence
        return evidence

    def _depths_and_chances(self) -> tuple[Floats, Floats]:
        """The chances follow a logistic curve in the log of the depth, whose long tail suits the last few finds."""
        if self._scored is None:
            rows, size = np.fromiter(self._told, np.intp), self._is_found.size
            scores = self._rank(rows, np.fromiter(self._told.values(), float) == SOUGHT).round(9)
            scores[rows] = -np.inf
            # Rows that tie share their middle depth.
            _, places, ties = np.unique(-scores, return_inverse=True, return_counts=True)
            depths = (np.cumsum(ties) - (ties - 1) / 2)[places] + sum(
                each.rows.size for each in self.stages if not each.is_drawn
            )
            past, were_sought = self._checked()
            # Until the ranking has been read deep, it is taken on trust that its end holds little.
            past, were_sought = (
                np.append(past, np.linspace(0.4, 1, _TRUSTED) * size + 1),
                np.pad(were_sought, (0, _TRUSTED)),
            )
            if self.found and past.size < _TRUSTED + _FEWEST_CHECKED:
                # Likewise that its very top holds something.
                past, were_sought = np.append(past, [1, 2]), np.append(were_sought, [True, True])
            chances = error_chances(np.log(depths), np.log(past), were_sought)
            self._scored = depths, chances
        return self._scored

    def _checked(self) -> tuple[Floats, Flags]:
        """The depths of the rows that have been read, but for the shallowest, and whether each was sought."""
        rows = np.concatenate([np.empty(0, np.intp), *(each.rows for each in self.stages)])
        depths = np.concatenate([[], *(each.depths for each in self.stages)])
        ranked = sum(each.rows.size for each in self.stages if not each.is_drawn)
        is_used = (self._is_found | self._is_cleared)[rows] & (depths >= _SHALLOW * ranked)
        return depths[is_used], self._is_found[rows[is_used]]

    def _new_stage(self, is_waiting: Flags, plan: Callable[[], Ints] | None, wanted: int) -> SearchStage:
        (depths, chances), size = self._depths_and_chances(), is_waiting.size
        # The shuffle breaks ties. It comes from a stream of its own, so that a draw is independent of every score.
        waiting = generator(*self._seed, 3, len(self.stages)).permutation(np.flatnonzero(is_waiting))
        ranked = (
            waiting[np.argsort(depths[waiting], kind="stable")]
            if plan is None
            else (order := plan())[is_waiting[order]]
        )
        count = max(min(1 + int(_GROWTH * len(self._told)) + size // _ROWS_A_PICK, _LARGEST_BATCH), wanted)
        expected, ending, is_drawn = None, None, False
        if len(self._told) >= _FEWEST_CHECKED and self.stages:
            expected = float(chances[waiting].sum())
            if self.recall is not None:
                is_drawn, needed = self._outlook(chances[ranked], self.recall)
                ending = len(self._told) + needed
        rows = (waiting if is_drawn else ranked)[:count]
        taken = np.flatnonzero(~is_waiting & (self._taken_at > len(self.stages)))
        return SearchStage(rows, depths[rows], chances[rows], is_drawn, taken, size, expected, ending)

    def _outlook(self, chances: Floats, recall: float) -> tuple[bool, float]:
        """Whether to draw now, and how many rows the best plan still reads. ``chances`` are in ranked order."""
        evidence, stages = self._evidence_for(self._is_cleared), self._stages_of_pool()
        was_drawn, sums, costs = bool(stages) and stages[-1].is_drawn, np.append(0, np.cumsum(chances)), []
        stakes = [evidence.stake(self._too_many(), starts=starts) for starts in (not was_drawn, True)]
        for more in np.ceil(_MORE_RANKED * (chances.size - 1)).astype(np.intp).tolist():
            found, left = self.found + sums[more], _CAUTION * (sums[-1] - sums[more])
            share = evidence.share_to_draw(stakes[bool(more)], found=found, left=left, recall=recall)
            costs.append(more + share * (chances.size - more))
        is_drawn = costs[0] < chances.size and min(costs) >= costs[0] * (1 - _CLEAR_SAVING * was_drawn)
        return is_drawn, float(costs[0] if is_drawn else min(costs))

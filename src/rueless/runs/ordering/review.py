"""An ordering run's course so far, in the form of a replay, beside random order."""

from dataclasses import replace

import numpy as np

from rueless.core.errors import InputError
from rueless.core.notes import Conclusion
from rueless.core.wording import counted
from rueless.order.engine import OrderingEngine
from rueless.order.features.encoding import among
from rueless.order.stopping.stopper import Stopper
from rueless.order.stopping.wording import claim_of
from rueless.replay.finding import Reading, search_result
from rueless.replay.order_results import OrderReplay, SearchGoal
from rueless.replay.ordering import compared
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.figures import scored_rows, stopping_of
from rueless.runs.ordering.learner import RunLearner
from rueless.runs.views import NOTHING_YET


def search_so_far(asks: OrderingAsks, learner: RunLearner) -> OrderReplay:
    pool, kind, options = asks.pool, asks.numbering(), asks.setup.options
    if not pool.labels:
        raise InputError(NOTHING_YET)
    labels, stopping = np.full(pool.size, np.nan), stopping_of(asks, learner)
    labels[list(pool.labels)] = list(map(kind.number, pool.labels.values()))
    goal = SearchGoal(name=options.find, recall=options.recall, confidence=options.confidence, sought=None)
    reading = Reading(list(pool.labels), stopping.figures["assurance"] is not None)
    return OrderReplay(
        rows=pool.size,
        baseline=np.nan,
        policies={options.policy.name: search_result([reading], labels, goal, in_hand=len(pool.in_hand))},
        notes=(*learner.features().notes, *kind.notes),
        conclusion=stopping.standing or Conclusion(NOTHING_YET),
        labels=labels,
        goal=goal,
    )


def what_next(asks: OrderingAsks, learner: RunLearner) -> str:
    engine, pool = learner.engine_for_guesses(), asks.pool
    if engine.assurance() is None:
        if engine.to_ask() or pool.open_rows:
            return "Go on labelling, and make this report again when the run has nothing more to ask."
        if pool.given_up:
            return "Answer the skipped rows if you can. Then export the results."
    if engine.team.disputed:
        return "Settle the disputed rows with a correction. Then export the results."
    return "Stop labelling, and export the results."


def _promises(stopper: Stopper | None) -> list[list[str]]:
    if stopper is None or stopper.rule.max_error is None:
        return []
    rows = [["batch", "rows covered", "labelled", "audited", "found wrong", "promise"]]
    for each in stopper.cohorts:
        counts = [each.rows.size, each.rows.size - each.unlabelled.size]
        audit = [f"{count:,}" for count in each.proof] if each.proof else ["", ""]
        claim = claim_of(stopper.rule, "them") if each.proof else "not made"
        rows.append([f"rows {each.span.start + 1:,} to {each.span.stop:,}", *map("{:,}".format, counts), *audit, claim])
    return rows


class Course:
    """What a report needs of a run. It is read within a transaction, so that the slow `replay` can come after it."""

    def __init__(self, asks: OrderingAsks, learner: RunLearner) -> None:
        pool, kind, scored = asks.pool, asks.numbering(), scored_rows(asks, learner)
        if not pool.labels:
            raise InputError(NOTHING_YET)
        rows, self._kind, self._standing = sorted(pool.labels), kind, stopping_of(asks, learner).standing
        self.row_names = [pool.keys[row] if pool.keys else f"row {row + 1}" for row in rows]
        self._size, self._skipped, self._policy = pool.size, pool.given_up, asks.setup.options.policy.name
        self._labels, self._weights = np.array([kind.number(pool.labels[row]) for row in rows]), pool.weights[rows]
        self._order = np.searchsorted(rows, [each.row for each in scored])
        self._steps = np.array([(kind.number(pool.asks[each.row].prediction), each.spread) for each in scored])
        self._features, self._at_random, self._rows = learner.features(), learner.options_with("random"), np.array(rows)
        self.promises = _promises(learner.engine_for_guesses().stopper)
        self._is_wild = np.isin(rows, [each.row for each in learner.find_wild()])

    def replay(self) -> OrderReplay:
        """The result on the rows that have labels. Random order is replayed only on a finished pool."""
        labels, notes = self._labels, [*self._features.notes, *self._kind.notes]
        if self._skipped:
            notes.append(f"{counted(self._skipped, 'row')} had to be skipped, and so count nowhere here.")
        so_far = f"{labels.size:,} of the {self._size:,} rows have a label"
        # The hardest rows may be those that were skipped, so only a few may be missing.
        is_finished = labels.size + min(self._skipped, max(1, self._size // 20)) == self._size
        if not self._order.size:
            reason = f"{so_far}, but none had been guessed beforehand."
            conclusion = Conclusion("It is too early to judge the guesses.", reason, self._standing)
            return OrderReplay(
                rows=labels.size, baseline=np.nan, policies={}, notes=tuple(notes), conclusion=conclusion, labels=labels
            )
        passes = {self._policy: [(self._order, self._steps)]}
        if is_finished and not self._standing and "random" not in passes:
            passes["random"], known = [], np.setdiff1d(np.arange(labels.size), self._order)
            features = among(self._features, self._rows) if self._skipped else self._features
            for draw in range(10 if labels.size <= 2_000 else 3):
                engine = OrderingEngine(features, self._weights, self._at_random, draw)
                engine.hold(known, labels[known])
                passes["random"].append(engine.replay(labels))
            notes.append("Random order is told each label at once, so it has an advantage over asks made in batches.")
        charged = self._weights * ~self._is_wild
        weights = charged if charged.any() else (~self._is_wild).astype(float)
        result = compared(passes, labels, weights, kind=self._kind, notes=tuple(notes))
        result = replace(result, set_aside=tuple(np.flatnonzero(self._is_wild).tolist()))
        if is_finished:
            return replace(result, conclusion=self._standing or result.conclusion)
        return replace(result, conclusion=self._unfinished(so_far))

    def _unfinished(self, so_far: str) -> Conclusion:
        if self._standing is None:
            rest = f", and {self._skipped:,} of the others were skipped" if self._skipped else ""
            reasons = f"{so_far}{rest}. The hardest rows come last."
            return Conclusion("No gain can be stated until every row has its label.", reasons)
        said = self._standing.followed_by("The errors shown here are those on the rows that were asked for.")
        if self._policy != "auto":
            return said
        return said.followed_by("Rueless asks for the rows that it is least sure of, so expect fewer among the others.")

"""The policy that forecasts the costs, and then solves on the forecast."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from rueless.core.arrays import Floats, in_cache
from rueless.core.evolve import evolve
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.hints import hinted_forecaster, opening
from rueless.decide.forecasting.prediction import Prediction, forecast_in
from rueless.decide.geometry.cones import Cone, Orthant
from rueless.decide.learner import Feedback, Learner, Move, Policy, Setting, Turn
from rueless.decide.options import FEEDBACKS
from rueless.decide.policies.optimistic import ProhibitiveCosts
from rueless.decide.policies.recovery import Recovering
from rueless.decide.policies.switching import Switching, Trial
from rueless.decide.solving.mixture import Mixture, Point, side_by_side
from rueless.decide.solving.solver import Solver
from rueless.decide.solving.variant import most_variants, remembering
from rueless.decide.widening import Widening, padded, widened

_REPERTOIRE = 32
_USAGE_MEMORY = 0.95
_OUT_OF_USE = 30.0
# Up to so many items, one dense product is quicker than picking out those in use.
_MOST_DENSE = 1_000


@dataclass(frozen=True)
class Forecast(Policy):
    """Solve on a forecast of the costs: one solver call a round, and no guarantee.

    The fit cares most for the items lately played. Recent solutions are kept, and serve twice at no cost
    in calls. One of them is played where it beats an approximate solver's new answer on the forecast. And
    each plain mean is scored by the one it would have picked, and takes over from the forecast while it
    clearly leads: a forecast with smaller errors does not always decide better.

    Under partial feedback it solves on an optimistic forecast instead, so that it explores.
    """

    name = "forecast"
    feedbacks = FEEDBACKS
    takes_hints = takes_requests = doubts_wild_costs = True

    def start(self, setting: Setting, solver: Solver) -> Learner:
        if setting.feedback != "full":
            return ProhibitiveCosts.start(setting)
        return Recovering.around(ForecastThenSolve.start(setting))


class _Memo(NamedTuple):
    """An ask's prediction, the remembered solution that each candidate would have played, and the one followed."""

    prediction: Prediction
    picks: tuple[Point, ...]
    followed: Floats
    trial: Trial | None = None


forecast_in.register(_Memo, lambda memo: memo.followed)


@dataclass(frozen=True, eq=False)
class ForecastThenSolve(Learner, Widening):
    """Under full feedback, solves on the forecast or on whichever of its rivals has led to clearly better decisions.

    The candidates are the prediction's mean, its rivals, and then each of its estimates.

    Attributes:
        repertoires: For each recent variant, its recent solutions, newest first.
        usage: A fading count of the rounds in which each item was played.
        deficits: Each candidate's total loss beyond the first's.
        variances: The summed squares of those differences.
    """

    cone: Cone
    forecaster: Forecaster
    repertoires: dict[str, tuple[Point, ...]]
    usage: Floats
    deficits: Floats
    variances: Floats
    switching: Switching

    @classmethod
    def start(cls, setting: Setting) -> Self:
        return cls(
            cone=setting.cone,
            forecaster=hinted_forecaster(setting),
            repertoires={},
            usage=np.zeros(setting.dim),
            deficits=np.zeros(1),
            variances=np.zeros(1),
            switching=Switching.start(setting),
        )

    def predict(self, turn: Turn) -> Prediction | None:
        if (prediction := self.forecaster.predict(turn)) is None:
            return None
        candidates = [prediction.mean, *prediction.rivals, *_estimates(prediction)]
        return prediction._replace(followed=self.cone.project(candidates[self._leader(prediction.margin)]))

    def propose(self, solver: Solver, turn: Turn) -> Move:
        # Under a cap, another learner may have used the round's calls.
        remembered = self.repertoires.get(turn.variant, ())
        known = remembered if solver.latest is None else _to_front(solver.latest, remembered)
        if (prediction := self.predict(turn)) is None or (followed := prediction.followed) is None:
            first = known[0] if solver.calls_left < 1 else opening(solver, self.cone, turn.hint)
            switching = self.switching.holding(first, turn)
            return Move(self._having_played(first, (first,), turn, switching), Mixture([first]))
        blends, estimates = [prediction.mean, *prediction.rivals], _estimates(prediction)
        leader, repertoire = self._leader(prediction.margin), known
        if turn.fees is not None and (self.switching.held or solver.calls_left >= 1):
            switching, played, trial = self.switching.decided(solver, turn, followed, prediction.estimates)
            repertoire = _to_front(solver.latest or played, known)
            picks = _best_of(repertoire, self.cone, blends, estimates)
            memo = _Memo(prediction, picks, followed, trial)
            return Move(self._having_played(played, repertoire, turn, switching), Mixture([played]), memo)
        if has_call := solver.calls_left >= 1:
            repertoire = _to_front(solver(followed), remembered)
        picks = _best_of(repertoire, self.cone, blends, estimates)
        played, fresh = picks[leader], solver.latest
        if has_call and fresh is not None and played is not fresh:
            solver.check_promise([played])
            # What beats an exact answer, however narrowly, may be a solution that is no longer allowed.
            if fresh.ratio == 1 or solver.needs_fresh:
                played = fresh
        learner = self._having_played(played, repertoire, turn, self.switching.holding(played, turn))
        return Move(learner, Mixture([played]), _Memo(prediction, picks, followed))

    def learn(self, feedback: Feedback) -> Self:
        memo: _Memo | None = feedback.memo
        learner, prediction, importance = self, memo.prediction if memo else None, None
        if memo is not None:
            costs = {pick: pick.dot(feedback.itemised) for pick in set(memo.picks)}
            behind = np.array([costs[pick] for pick in memo.picks])
            behind -= behind[0]
            learner = evolve(self, deficits=_sum(self.deficits, behind), variances=_sum(self.variances, behind**2))
        elif feedback.played is None:
            prediction = feedback.prediction or self.forecaster.predict(feedback.as_turn())
        if prediction is not None:
            feedback = _with_forecast_in_gaps(feedback, prediction)
            importance = self._importance(feedback.itemised, _estimates(prediction))
            for untold in (feedback.guessed, feedback.unknown):
                if untold is not None:
                    importance[untold] *= 1e-6
        if memo is not None and memo.trial is not None:
            learner = evolve(learner, switching=self.switching.learnt(memo.trial, feedback.itemised, importance))
        return evolve(learner, forecaster=self.forecaster.update(evolve(feedback, importance=importance), prediction))

    def widened(self, setting: Setting) -> Self:
        return evolve(
            self,
            forecaster=widened(self.forecaster, setting),
            repertoires={},
            usage=padded(self.usage, setting.dim, 0.0),
            switching=self.switching.widened(setting),
        )

    def _importance(self, losses: Floats, estimates: Floats) -> Floats:
        """How much each item's error counts in the forecaster's fit: most for the items lately played."""
        importance = np.minimum(self.usage, 1.0)
        importance += 0.1 * importance.sum() / importance.size or 1.0
        if not self.repertoires:
            return importance
        latest = next(reversed(self.repertoires.values()))[0]
        # An item priced far out of use, such as a closed road, must not take over the fit.
        sizes = np.abs(losses)
        for part in in_cache(losses.size, 2 * len(estimates)):
            np.maximum(sizes[part], np.abs(estimates[:, part]).max(axis=0), out=sizes[part])
        if 0 < (ceiling := _OUT_OF_USE * sizes[latest.used].max(initial=0.0)) < sizes.max():
            importance *= (ceiling / np.maximum(sizes, ceiling)) ** 2
        return importance

    def _leader(self, margin: float) -> int:
        """The candidate to follow: the first, unless another leads it by ``margin`` standard errors."""
        # One lucky round is exactly one standard error, and must not win by rounding.
        scores = (self.deficits + (margin + 1e-6) * np.sqrt(self.variances)).tolist()
        limit = min(scores) + 1e-9 * abs(min(scores))
        return next(position for position, score in enumerate(scores) if score <= limit)

    def _having_played(self, played: Point, repertoire: tuple[Point, ...], turn: Turn, switching: Switching) -> Self:
        usage = _USAGE_MEMORY * self.usage
        usage[played.used] += 1.0
        repertoire = _to_front(played, repertoire)[:_REPERTOIRE]
        repertoires = remembering(self.repertoires, turn.variant, repertoire, most_variants(usage.size))
        return evolve(self, repertoires=repertoires, usage=usage, switching=switching)


def _with_forecast_in_gaps(feedback: Feedback, prediction: Prediction) -> Feedback:
    """The feedback with each closed item's forecast in place of its last loss, which is a worse guess.

    The forecast is kept within the range of the plain means, so that it cannot drift.
    """
    if feedback.guessed is None:
        return feedback
    estimates = _estimates(prediction)
    guesses = np.clip(prediction.mean, estimates.min(axis=0), estimates.max(axis=0))
    gaps = feedback.guessed if feedback.unknown is None else feedback.guessed & ~feedback.unknown
    return evolve(feedback, losses=np.where(gaps, guesses, feedback.itemised))


def _sum(one: Floats, other: Floats) -> Floats:
    """The sum of two vectors, of which the shorter is padded with 0: a new cycle brings more candidates."""
    if one.size == other.size:
        return one + other
    size = max(one.size, other.size)
    return np.pad(one, (0, size - one.size)) + np.pad(other, (0, size - other.size))


def _estimates(prediction: Prediction) -> Floats:
    return prediction.mean[None] if prediction.estimates is None else prediction.estimates


def _to_front(point: Point, points: tuple[Point, ...]) -> tuple[Point, ...]:
    if points and points[0] is point:
        return points
    key = point.key
    return (point, *[other for other in points if other.key != key])


def _best_of(points: tuple[Point, ...], cone: Cone, blends: list[Floats], estimates: Floats) -> tuple[Point, ...]:
    """For each candidate, the point of least loss; of near ties, the first."""
    is_orthant = isinstance(cone, Orthant)
    if is_orthant and estimates.shape[1] > _MOST_DENSE:
        used, amounts, starts = side_by_side(points)
        candidates = cone.project(np.concatenate([[each[used] for each in blends], estimates.take(used, axis=1)]))
        sums = csc_array((amounts, np.arange(used.size), starts), shape=(used.size, len(points)))
        losses = np.asarray(candidates @ sums)
    else:
        candidates = np.concatenate([blends, estimates])
        candidates = cone.project(candidates) if is_orthant else np.array([cone.project(each) for each in candidates])
        losses = candidates @ np.array([point.vector for point in points]).T
    limits = losses.min(axis=1) + 1e-9 * np.abs(losses).max(axis=1)
    return tuple(points[position] for position in (losses <= limits[:, None]).argmax(axis=1).tolist())

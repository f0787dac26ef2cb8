"""The ask and tell loop of the ordering job."""

import logging
from dataclasses import dataclass
from typing import Any

from rueless.core.arrays import Ints
from rueless.core.checks import resolve, whole_number
from rueless.core.errors import InputError
from rueless.core.ledger import Ledger
from rueless.core.seeds import generator
from rueless.order.features import Features, features_of
from rueless.order.labels import checked_label
from rueless.order.model import Model
from rueless.order.models import MODELS
from rueless.order.planner import Planner
from rueless.order.planners import PLANNERS

_log = logging.getLogger("rueless")


@dataclass(frozen=True)
class Pick:
    """The row to do next.

    Attributes:
        id: Names this ask in `Orderer.tell`.
        row: The row's position in X, from 0.
        prediction: Its predicted label. Under ``auto`` and ``kernel``, NaN until one label is known.
        std: The standard deviation of that prediction's error, label noise included.
    """

    id: str
    row: int
    prediction: float
    std: float


class Orderer:
    """Picks the next row of a pool and predicts it, so that the total squared error is small.

    Args:
        X: An array or a data frame. Text columns and missing cells are allowed.
        model: A name, or an object from `rueless.models`.
        policy: A name, or an object from `rueless.policies`.
        seed: The same seed gives the same run.

    Attributes:
        notes: What was left out of X or filled in, in sentences. They also go to the logger ``rueless``.

    Example:
        >>> orderer = Orderer([[1.0], [2.0], [3.0]])
        >>> while orderer.remaining:
        ...     pick = orderer.ask()
        ...     orderer.tell(pick, 7.0)
        >>> pick.prediction
        7.0
    """

    def __init__(self, X: Any, *, model: str | Model = "auto", policy: str | Planner = "auto", seed: int = 0) -> None:
        chosen = resolve("model", model, Model, MODELS)
        features = _noted_features(X)
        self.notes = features.notes
        self._order = plan(features, model=chosen, policy=policy, seed=seed)
        self._predictor = chosen.start(features)
        self._ledger = Ledger[int]("p")

    @property
    def remaining(self) -> int:
        """The rows not yet asked for."""
        return self._order.size - self._ledger.issued

    def ask(self) -> Pick:
        """The next row, predicted from the labels told so far. Several asks may be open at once."""
        if not self.remaining:
            raise InputError(f"All {self._order.size:,} rows have been asked for. Check .remaining before you ask.")
        row = int(self._order[self._ledger.issued])
        prediction, std = self._predictor.predict(row)
        return Pick(self._ledger.add(row), row, prediction, std)

    def tell(self, pick: Pick | str, label: float) -> None:
        """Give a picked row its true label."""
        key, row = self._ledger.find(pick)
        if isinstance(pick, Pick) and pick.row != row:
            raise InputError("This pick came from another Orderer. Tell the one that was asked.")
        self._predictor.learn(row, checked_label(label))
        self._ledger.close(key)


def plan(X: Any, *, model: str | Model = "auto", policy: str | Planner = "auto", seed: int = 0) -> Ints:
    """The rows' positions in the order in which an `Orderer` would pick them. It needs no labels.

    Example:
        >>> plan([[10.0], [0.0], [4.0], [5.0]]).tolist()
        [3, 2, 1, 0]
    """
    planner = resolve("policy", policy, Planner, PLANNERS)
    random = generator(whole_number("seed", seed, least=0), 0)
    return planner.order(resolve("model", model, Model, MODELS).geometry(_noted_features(X)), random)


def _noted_features(table: Any) -> Features:
    features = features_of(table)
    if features is not table:
        for note in features.notes:
            _log.warning("%s", note)
    return features

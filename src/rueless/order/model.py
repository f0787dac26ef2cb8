"""What an ordering model must provide."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import InputError
from rueless.core.threads import one_blas_thread
from rueless.order.features.encoding import Features
from rueless.order.geometry import Geometry, PoolProgress
from rueless.order.labels import Labels, Numbers
from rueless.order.pickers import Picker
from rueless.order.screening.screen import Screen

# Up to so many rows, more threads slow the Gaussian processes down.
SMALL_POOL = 2_000


class Predictor(ABC):
    """Learns the labels of one pool in place, and predicts its rows. A class is given and predicted as its number."""

    @abstractmethod
    def predict(self, row: int) -> tuple[float, float]:
        """The prediction, and its standard deviation with label noise included or, for a class, its confidence."""

    @abstractmethod
    def learn(self, row: int, label: float) -> None: ...

    def predict_all(self, rows: Ints) -> Floats:
        """For each row what `predict` gives, and then its sureness: a number that rises as errors get rarer."""
        steps = np.array([*map(self.predict, rows.tolist())]).reshape(-1, 2)
        return np.column_stack([steps, -np.log(steps[:, 1] + 1e-300)])

    def replay(self, rows: Ints, labels: Floats) -> Floats:
        """Learn each label in turn, and return what `predict` gave just before it. There may be a faster way."""
        steps = np.empty((rows.size, 2))
        for step, (row, label) in enumerate(zip(rows.tolist(), labels.tolist(), strict=True)):
            steps[step] = self.predict(row)
            self.learn(row, label)
        return steps

    def learn_all(self, rows: Ints, labels: Floats) -> None:
        self.replay(rows, labels)

    def likeliest(self, row: int) -> list[float]:
        """The numbers of the classes that have been told, the likeliest for this row first. Empty if it cannot say."""
        return []

    def extend(self, features: Features) -> bool:
        """Go on with these features, which only have more rows. False if a new predictor must take over instead."""
        return False

    def memo(self) -> Any:
        """Plain data for a run to store, from which `resume` is quicker than learning again. None if there is none."""
        return None

    def resume(self, rows: Ints, labels: Floats, memo: Any) -> int:
        """On a new predictor, learn the labels that had been told when `memo` was made. Returns their number."""
        return 0


class LazyPredictor(Predictor):
    """Learns its labels only when a prediction is wanted, and then all together, which is far quicker."""

    def __init__(self) -> None:
        self._unlearnt: list[tuple[int, float]] = []

    @abstractmethod
    def _predicted(self, rows: Ints) -> Floats:
        """As `predict_all`."""

    @abstractmethod
    def _learnt(self, rows: Ints, labels: Floats) -> Floats:
        """As `replay`."""

    def predict(self, row: int) -> tuple[float, float]:
        number, spread, _ = self.predict_all(np.array([row]))[0].tolist()
        return number, spread

    def predict_all(self, rows: Ints) -> Floats:
        self._catch_up()
        return self._predicted(rows)

    def learn(self, row: int, label: float) -> None:
        self._unlearnt.append((row, label))

    def replay(self, rows: Ints, labels: Floats) -> Floats:
        self._catch_up()
        return self._learnt(rows, labels)

    def _catch_up(self) -> None:
        if self._unlearnt:
            (rows, labels), self._unlearnt = zip(*self._unlearnt, strict=True), []
            self._learnt(np.array(rows), np.array(labels))


class Model(ABC):
    """A way to predict, with its options. One object can serve any number of pools."""

    name: ClassVar[str]
    # Whether its geometry is the paper's, where a row in the span of those before it costs nothing.
    is_exact: ClassVar[bool] = False
    most_features: ClassVar[int | None] = None
    takes_guesses: ClassVar[bool] = False
    takes_frame: ClassVar[bool] = False
    is_gaussian: ClassVar[bool] = False

    @property
    def follows_labels(self) -> bool:
        """Whether the order of the policy ``auto`` depends on the labels told."""
        return False

    @abstractmethod
    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        """The model's uncertainty as planners see it, without labels."""

    @abstractmethod
    def start(self, features: Features, policy: str) -> Predictor:
        """A predictor that has no labels yet. It may depend on the policy, if a paper gives the two together."""

    def check(self, rows: int, features: int) -> None:
        """Refuse a pool that is past this model's limit."""
        if self.is_exact and features == 0:
            raise InputError(
                f"The model '{self.name}' cannot read free text, and the pool has nothing else. Use 'auto'."
            )
        if self.most_features is not None and min(rows, features) > self.most_features:
            raise InputError(
                f"The model '{self.name}' takes at most {self.most_features:,} features, unless the rows are as few. "
                f"This pool has {features:,}, with one for each category. Drop some columns, or use the model 'auto'."
            )

    def thread_limit(self, rows: int) -> AbstractContextManager[Any]:
        """Limits the threads of linear algebra while the engine works on a pool of so many rows."""
        return one_blas_thread() if self.is_gaussian and rows <= SMALL_POOL else nullcontext()

    def check_takes_guesses(self) -> None:
        if not self.takes_guesses:
            raise InputError(f"The model '{self.name}' takes no guesses. Use 'auto' or 'classes'.")

    def labels(self) -> Labels:
        return Numbers()

    def screen(self, features: Features) -> Screen:
        """What keeps wild labels from the model. By default every label is trusted."""
        return Screen()

    def picker(self, features: Features, weights: Floats, policy: str, random: np.random.Generator) -> Picker | None:
        """What picks each row in the light of the labels, or None if the policy follows a fixed plan."""
        return None

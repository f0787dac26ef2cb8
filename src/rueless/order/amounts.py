"""One prediction of an amount from Gaussian processes, boosted trees, free text and another model's guesses."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy

from rueless.core.arrays import Floats, Ints, evenly_spaced
from rueless.core.boosting import load_lightgbm, predict_with_trees
from rueless.order.features.encoding import Features
from rueless.order.gaussian.committee import Z90
from rueless.order.gaussian.ensemble import Ensemble
from rueless.order.model import LazyPredictor
from rueless.order.text.ridge import JointKernel, TextRidge

# The last member is there only where the rows have both text and other columns.
_PROCESSES, _TREES, _GUESS, _TEXT_ON_PROCESSES, _TEXT_ALONE, _JOINT = range(6)
_MEMORY = 0.985
# The other members must earn their weight, as if the processes had been exact on so many labels.
_PRIOR_LABELS = 10.0
# For so many labels, guesses that were given are tried without that handicap.
_TRIAL_LABELS = 32
_FIRST_TREES, _MOST_TREE_CELLS = 64, 300_000
_TREE_OPTIONS = {
    "objective": "regression",
    "num_leaves": 8,
    "learning_rate": 0.14,
    "feature_fraction": 0.6,
    "min_data_in_leaf": 4,
    "min_data_in_bin": 1,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


@dataclass(kw_only=True)
class _Stack:
    """What `StackedAmounts` has learnt about its members.

    Attributes:
        products: The fading sums of the products of the members' errors. ``mass`` is the fading count of labels.
        due: The number of labels at which the weights are next fitted. ``trees_due`` is the same for the trees.
        trees: The fitted trees as text, and the unit of their predictions.
        stretch: Multiplies the deviation so that nine intervals in ten hold their label, as in `Committee`.
        excess_misses: The labels outside their interval since the last fit, beyond the one in ten that should be.
    """

    weights: Floats
    products: Floats
    mass: float = 0.0
    due: int = 1
    trees_due: int = _FIRST_TREES
    trees: tuple[str, float] | None = None
    stretch: float = 1.0
    excess_misses: float = 0.0


class StackedAmounts(LazyPredictor):
    """Predicts an amount as a weighted mean of several members: Gaussian processes, trees, text and given guesses.

    The weights add up to 1, and are fitted by least squares on the members' recent errors. They and the trees change
    only at set numbers of labels, which makes the state the same however the labels are batched. Labels are measured
    from the first one.
    """

    def __init__(self, features: Features) -> None:
        super().__init__()
        self._features, self._origin, self._ensemble = (
            features,
            np.nan,
            Ensemble(*features.standardised, 0.0, features.basis),
        )
        self._text = TextRidge(features.text) if features.text else None
        self._joint = None
        if features.text and features.matrix.size:
            self._joint = TextRidge(JointKernel(features.text, features.standardised[0]))
        members = _JOINT if self._joint is None else _JOINT + 1
        self._guesses = np.full(len(features), np.nan) if features.guesses is None else features.guesses.numbers
        self._rows, self._labels = np.empty(0, dtype=np.intp), np.empty(0)
        weights = np.eye(members)[_PROCESSES if features.guesses is None else _GUESS]
        self._stack = _Stack(weights=weights, products=np.zeros((members, members)))

    def extend(self, features: Features) -> bool:
        self._features, self._guesses = features, np.full(len(features), np.nan)
        self._ensemble.extend(features.standardised[0])
        return True

    def memo(self) -> Any:
        self._catch_up()
        if not self._rows.size:
            return None
        return {**self._ensemble.memo(), "stack": asdict(self._stack), "ridges": [each.memo() for each in self._ridges]}

    def resume(self, rows: Ints, labels: Floats, memo: Any) -> int:
        self._begin(float(labels[0]))
        self._rows, self._labels = rows[: memo["count"]], labels[: memo["count"]] - self._origin
        self._ensemble.resume(self._rows, self._labels[:, None], memo)
        self._stack = _Stack(**memo["stack"])
        for ridge, learnt in zip(self._ridges, memo["ridges"], strict=True):
            ridge.resume(learnt)
        return self._rows.size

    @property
    def _ridges(self) -> list[TextRidge]:
        return [each for each in (self._text, self._joint) if each is not None]

    def _begin(self, origin: float) -> None:
        self._origin, self._ensemble = origin, Ensemble(*self._features.standardised, origin, self._features.basis)

    def _predicted(self, rows: Ints) -> Floats:
        if not self._rows.size:
            guesses = self._guesses[rows]
            return np.column_stack([guesses, np.where(guesses == 0, 1.0, np.abs(guesses)), np.zeros(rows.size)])
        means, deviations = self._ensemble.verdicts(rows).T
        texts = None
        if self._text is not None:
            blocks = np.split(rows, range(2048, rows.size, 2048))
            texts = np.hstack([np.concatenate([*map(ridge.predict, blocks)]) for ridge in self._ridges])
        members = self._members(rows, means, texts, np.full(rows.size, self._labels.mean()))
        steps = self._stacked(members, deviations)
        return np.column_stack([steps, -np.log(steps[:, 1] + 1e-300)])

    def _learnt(self, rows: Ints, labels: Floats) -> Floats:
        found, done, count = np.empty((rows.size, 2)), 0, self._rows.size
        if not count:
            found[0] = self._predicted(rows[:1])[0, :2]
            self._begin(float(labels[0]))
        labels = labels - self._origin
        means, deviations = self._ensemble.learn(rows, labels[:, None]).T
        self._rows, self._labels = np.append(self._rows, rows), np.append(self._labels, labels)
        texts, levels = None, np.zeros(rows.size)
        if self._text is not None:
            levels = (np.cumsum(self._labels) - self._labels)[count:] / np.maximum(count + np.arange(rows.size), 1)
            texts = self._text.learn(rows, np.column_stack([labels - np.nan_to_num(means), labels - levels]))
            if self._joint is not None:
                texts = np.hstack([texts, self._joint.learn(rows, labels[:, None])])
        while done < rows.size:
            part = slice(done, done := min(self._stack.due - count, rows.size))
            if count + part.start:
                members = self._members(rows[part], means[part], None if texts is None else texts[part], levels[part])
                found[part] = self._stacked(members, deviations[part])
                self._score(members - labels[part, None], found[part, 1])
            if count + done == self._stack.due:
                self._refit(self._stack.due)
        return found

    def _members(self, rows: Ints, means: Floats, texts: Floats | None, levels: Floats) -> Floats:
        """Each member's prediction of each row. A member that has none repeats that of the processes."""
        members = np.tile(means[:, None], self._stack.weights.size)
        if self._stack.trees is not None:
            model, unit = self._stack.trees
            members[:, _TREES] = unit * predict_with_trees(model, self._inputs(rows))
        members[:, _GUESS] = np.where(np.isnan(self._guesses[rows]), means, self._guesses[rows] - self._origin)
        if texts is not None:
            members[:, _TEXT_ON_PROCESSES], members[:, _TEXT_ALONE] = means + texts[:, 0], levels + texts[:, 1]
            members[:, _JOINT:] = texts[:, 2:]
        return members

    def _stacked(self, members: Floats, deviations: Floats) -> Floats:
        stacked = members @ self._stack.weights
        # The processes cannot see the text beside other columns, so their disagreement then says little.
        rival = _PROCESSES if self._joint is None else int(self._stack.weights.argmax())
        doubts = np.hypot(deviations, 0.5 * (stacked - members[:, rival]))
        return np.column_stack([self._origin + stacked, self._stack.stretch * doubts])

    def _score(self, errors: Floats, deviations: Floats) -> None:
        stack = self._stack
        ages, fading = _MEMORY ** np.arange(len(errors))[::-1], _MEMORY ** len(errors)
        stack.products = fading * stack.products + (errors.T * ages) @ errors
        stack.mass = fading * stack.mass + ages.sum()
        if stack.weights[_PROCESSES] < 1:
            stack.excess_misses += float(np.sum((np.abs(errors @ stack.weights) > Z90 * deviations) - 0.1))

    def _refit(self, count: int) -> None:
        stack = self._stack
        stack.due = count + max(1, min(count // 32, 512))
        rate, products = 1 / (12 + stack.due - count), stack.products
        stack.stretch = float(np.clip(stack.stretch * np.exp(rate * stack.excess_misses), 0.01, 3.0))
        stack.excess_misses = 0.0
        if (size := products[0, 0]) > 1e-250:
            apart = (products - products[0] - products[:, :1] + size) / size
            charged = products / size + self._prior_labels(count) / stack.mass * apart
            scales = np.sqrt(np.maximum(charged.diagonal(), 1.0))
            values, vectors = np.linalg.eigh(charged / scales / scales[:, None])
            root = (vectors * np.sqrt(np.maximum(values, 0.0) + 1e-7)).T
            # The non-negative w of least wᵀCw + (1 − Σw)² is a multiple of the best weights that add up to 1.
            weights = scipy.optimize.nnls(np.vstack([root, 1 / scales]), np.eye(scales.size + 1)[-1])[0] / scales
            # A member that only repeats the processes has earned nothing.
            is_copy = apart.diagonal() < 1e-12
            weights[_PROCESSES], weights[1:] = weights[is_copy].sum(), np.where(is_copy, 0.0, weights)[1:]
            stack.weights = weights / weights.sum()
        if count >= stack.trees_due:
            self._fit_trees(count)

    def _prior_labels(self, count: int) -> float:
        if count <= _TRIAL_LABELS:
            return _PRIOR_LABELS if self._features.guesses is None else 0.0
        # A fixed share for the processes would swamp a member that errs far less.
        errors = self._stack.products.diagonal()
        return _PRIOR_LABELS * min(1.0, 2 * float(errors.min() / errors[_PROCESSES]))

    def _fit_trees(self, count: int) -> None:
        # Trees that have earned no weight are tried ever more rarely.
        self._stack.trees_due = count + max(16, count // (10 if self._stack.weights[_TREES] > 0.05 else 3))
        width = self._inputs(self._rows[:1]).shape[1]
        kept = evenly_spaced(count, max(_MOST_TREE_CELLS // max(width, 1), 2_000))
        if width and (unit := float(np.abs(self._labels[kept]).max())) > 1e-140:
            lightgbm = load_lightgbm()
            data = lightgbm.Dataset(self._inputs(self._rows[kept]), self._labels[kept] / unit, params=_TREE_OPTIONS)
            self._stack.trees = lightgbm.train(_TREE_OPTIONS, data, 100).model_to_string(), unit

    def _inputs(self, rows: Ints) -> Floats:
        # Rounding must not decide on which side of a split a value falls.
        points = self._features.standardised[0][rows].round(9)
        return points if self._features.guesses is None else np.column_stack([points, self._guesses[rows]])

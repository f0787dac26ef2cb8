"""Finding the told labels that are likeliest to be slips, by predicting each from all the others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy.linalg import cho_factor, cho_solve

from rueless.core.arrays import Floats, Ints
from rueless.core.seeds import generator
from rueless.order.features.encoding import Features
from rueless.order.gaussian.covariance import covariance
from rueless.order.labels import ClassNames, Labels
from rueless.order.tags import MOST_TAGS, TagSets, set_number, tags_in

# From this chance on, a label is called suspect.
LIKELY = 0.5
# The labels are judged in random lots of at most so many, and not at all while they are too few to judge by.
_LOT, _FEWEST = 2_048, 10
_TABLE_KERNELS = ((1.0, 0.1), (8.0, 0.1))
# The share of slips that is expected before the labels are seen, and how many labels that counts for.
_USUAL_SLIPS, _PRIOR_LABELS = 0.03, 100.0
_SLIP_WIDTH = 6.0


@dataclass(frozen=True)
class Suspect:
    """A told label, and what the other labels suggest for its row.

    Attributes:
        row: The row's position, from 0.
        guess: The row's prediction from all the other labels.
        score: The estimated chance, from 0 to 1, that the label is a slip.
    """

    row: int
    label: Any
    guess: Any
    score: float


def slip_chances(features: Features, told: Mapping[int, float], kind: Labels) -> dict[int, tuple[float, float]]:
    """For each told row, its guess and the chance that its label is a slip."""
    if len(told) < _FEWEST:
        return {}
    judge = _of_tags if isinstance(kind, TagSets) else _of_classes if isinstance(kind, ClassNames) else _of_amounts
    found: dict[int, tuple[float, float]] = {}
    for rows in np.array_split(generator(0).permutation(sorted(told)), -(-len(told) // _LOT)):
        guesses, chances = judge(features, rows, np.array([told[row] for row in rows.tolist()]))
        found |= zip(rows.tolist(), zip(guesses.tolist(), chances.tolist(), strict=True), strict=True)
    return found


def _left_out(features: Features, rows: Ints, targets: Floats, doubts: Floats) -> Iterator[tuple[Floats, Floats]]:
    """For each kernel, every row's prediction from the others and its variance. A doubted label counts for less."""
    points = features.moderated[0][rows]
    kernels = [(covariance(points, points, each), noise) for each, noise in _TABLE_KERNELS if features.matrix.size]
    if features.text is not None and features.text.is_long:
        words = features.text.word_vectors[rows].astype(float)
        kernels.append(((words @ words.T).toarray(), 1.0))
    elif features.text is not None:
        kernels.append((features.text.between(rows, rows), 2 * features.text.noise))
    for kernel, noise in kernels:
        extra = 5 * doubts**2
        inverse = cho_solve(cho_factor(kernel + np.diag(noise + extra), lower=True), np.eye(rows.size))
        variances = 1 / inverse.diagonal()
        yield targets - variances[:, None] * (inverse @ (targets - targets.mean(axis=0))), variances - extra


def _of_classes(features: Features, rows: Ints, labels: Floats) -> tuple[Floats, Floats]:
    classes, columns = np.unique(labels, return_inverse=True)
    targets, chances = np.eye(classes.size)[columns], np.zeros(rows.size)
    guessed = [] if features.guesses is None else [0.2 * (features.guesses.numbers[rows, None] == classes)]
    # The second time, the likely slips no longer mislead their neighbours.
    for _ in range(2):
        scores = np.stack([*(each for each, _ in _left_out(features, rows, targets, chances)), *guessed], axis=-1)
        odds, chances = _beside_slips(scores, columns)
    return classes[odds.argmax(axis=1)], chances


def _beside_slips(scores: Floats, columns: Ints) -> tuple[Floats, Floats]:
    """Fit a conditional logit in which a label is sometimes any other class. Gives log odds and slips' chances."""
    cases, others = np.arange(columns.size), max(scores.shape[1] - 1, 1)
    start = np.append(np.full(scores.shape[2], 8.0 / scores.shape[2]), np.log(_USUAL_SLIPS / (1 - _USUAL_SLIPS)))

    def ways(weights: Floats) -> tuple[Floats, Floats, Floats]:
        chances, rate = scipy.special.softmax(scores @ weights[:-1], axis=1), scipy.special.expit(weights[-1])
        return chances, (1 - rate) * chances[cases, columns], rate * (1 - chances[cases, columns]) / others + 1e-300

    def loss(weights: Floats) -> tuple[float, Floats]:
        (chances, true, slip), rate, apart = ways(weights), scipy.special.expit(weights[-1]), (weights - start)[:-1] / 8
        pulls = (true - rate * chances[cases, columns] / others) / (true + slip)
        slopes = apart / 8 - pulls @ (scores[cases, columns] - np.einsum("rc,rcs->rs", chances, scores))
        by_rate = (rate - slip / (true + slip)).sum() + _PRIOR_LABELS * (rate - _USUAL_SLIPS)
        prior = _PRIOR_LABELS * (np.logaddexp(0, weights[-1]) - _USUAL_SLIPS * weights[-1]) + apart @ apart / 2
        return float(prior - np.log(true + slip).sum()), np.append(slopes, by_rate)

    weights = scipy.optimize.minimize(loss, start, jac=True, method="BFGS").x
    _, true, slip = ways(weights)
    return scores @ weights[:-1], slip / (true + slip)


def _of_tags(features: Features, rows: Ints, labels: Floats) -> tuple[Floats, Floats]:
    """Each tag of each row is a class of its own, present or not. A row is as doubtful as its worst."""
    sets = list(map(tags_in, labels.tolist()))
    tags = np.array(sorted({tag for each in sets for tag in each}) or [0])
    targets = np.array([np.isin(tags, each) for each in sets], dtype=float)
    present = np.stack(
        [*(each for each, _ in _left_out(features, rows, targets, np.zeros(rows.size))), 0 * targets - 0.5]
    )
    scores = present.reshape(len(present), -1).T[:, None] * [[0.0], [1.0]]
    odds, chances = _beside_slips(scores, targets.ravel().astype(np.intp))
    guesses = [set_number(tags[each > 0][:MOST_TAGS].tolist()) for each in odds[:, 1].reshape(targets.shape)]
    return np.array(guesses), chances.reshape(targets.shape).max(axis=1)


def _of_amounts(features: Features, rows: Ints, labels: Floats) -> tuple[Floats, Floats]:
    """A slip is an error from a far wider law than the others', on the scale on which the labels are likelier."""
    unit = np.abs(labels).max() or 1.0
    means, chances, width = _amounts_left_out(features, rows, labels / unit)
    if (labels > 0).all():
        logs, by_logs, log_width = _amounts_left_out(features, rows, values := np.log(labels / unit))
        if np.log(log_width) + values.mean() < np.log(width):
            return unit * np.exp(logs), by_logs
    return unit * means, chances


def _amounts_left_out(features: Features, rows: Ints, values: Floats) -> tuple[Floats, Floats, float]:
    """Each value's prediction and its chance of being a slip, and the usual size of an error."""
    chances = np.zeros(rows.size)
    for _ in range(2):
        fits = list(_left_out(features, rows, values[:, None], chances))
        means, variances = min(fits, key=lambda fit: np.abs(fit[0][:, 0] - values).mean())
        errors = np.abs(means[:, 0] - values) / np.sqrt(variances)
        # Most errors may be tiny while the rest are still ordinary, so the unit comes from far out.
        width = float(np.quantile(errors, 0.9)) / np.log(10) + 1e-6
        chances = scipy.special.expit(np.log(_USUAL_SLIPS / _SLIP_WIDTH) + errors / width * (1 - 1 / _SLIP_WIDTH))
    return means[:, 0], chances, width * float(np.sqrt(variances).mean())

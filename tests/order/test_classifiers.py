"""Which of the user's estimators are classifiers."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import rueless
from rueless.models import Estimator

X = np.random.default_rng(0).normal(size=(80, 2))
LABELS = np.array([7, 1, 300])[(X @ [[1, -1, 0], [-0.5, -0.5, 1]]).argmax(axis=1)]


class Nearest:
    """Written for scikit-learn before it had tags."""

    _estimator_type = "classifier"

    def fit(self, points, labels):
        self.points, self.labels = points, labels

    def predict(self, points):
        return self.labels[np.linalg.norm(points[:, None] - self.points, axis=2).argmin(axis=1)]


@pytest.mark.parametrize(
    "estimator",
    [
        LinearSVC(),
        make_pipeline(StandardScaler(), SVC()),
        GridSearchCV(RidgeClassifier(), {"alpha": [1, 2]}, cv=KFold(2)),
        Nearest(),
    ],
)
def test_a_classifier_without_probabilities_predicts_classes(estimator):
    model = Estimator(estimator, growth=0.3)
    run = rueless.replay_order(X, LABELS, model=model, policies=["given"]).policies["given"]
    assert run.stds is None
    assert set(run.predictions[1:]) == {1, 7, 300}
    assert run.loss == pytest.approx((run.predictions != LABELS)[1:].mean())
    assert run.confidences[40:].mean() == pytest.approx((run.predictions == LABELS)[40:].mean(), abs=0.15)
    pick = rueless.Orderer(X, model=model, policy="given", labels=[*LABELS[:60], *[None] * 20]).ask()
    assert (pick.prediction, pick.confidence) == pytest.approx((run.predictions[60], run.confidences[60]))


def test_the_predictions_are_the_classifiers_own():
    pick = rueless.Orderer(X, model=Estimator(LinearSVC(), growth=0), labels=[*LABELS[:79], None]).ask()
    assert pick.prediction == LinearSVC().fit(X[:79], LABELS[:79]).predict(X[79:])[0]


def test_a_regressor_stays_one_on_whole_numbers():
    assert rueless.Orderer(X, model=Estimator(make_pipeline(LinearRegression())), labels=[*LABELS[:79], None]).ask().std


def test_a_run_that_holds_a_classifiers_predictions_as_amounts_goes_on(tmp_path):
    with rueless.start_run(tmp_path / "a.run", X, model=Estimator(LinearRegression())) as run:
        for _ in range(12):
            run.tell(pick := run.ask(), LABELS[pick.row] % 4)
    with rueless.open_run(tmp_path / "a.run", model=Estimator(LinearSVC())) as run:
        assert run.status().told == 12
        assert run.ask().prediction in (0, 1, 3)

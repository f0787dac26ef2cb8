"""Free text, another model's guesses, and estimators that want a data frame or one row at a time."""

import numpy as np
import pandas as pd
import pytest
from river import linear_model, naive_bayes, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.pipeline import make_pipeline

import rueless
from rueless.order.features.text import TextKernel
from rueless.order.text import ridge, surest

TOPICS = {
    "latin": (
        ["card declined", "payment refused"],
        ["app crashes", "screen frozen"],
        "please help with my it is again",
    ),
    "cyrillic": (
        ["карта отклонена", "платёж отменён"],
        ["приложение падает", "экран завис"],
        "помогите мне это опять было",
    ),
    "han": (["银行卡被拒绝", "付款没有成功"], ["应用程序崩溃", "屏幕卡住不动"], "请帮忙 我的 又是 今天 谢谢 为什么"),
}


def tickets(size, script="latin", seed=0):
    *phrases, fillers = TOPICS[script]
    random, space = np.random.default_rng(seed), "" if script == "han" else " "
    labels = random.integers(2, size=size)
    texts = [
        space.join(random.permutation([random.choice(phrases[label]), *random.choice(fillers.split(), 4)]))
        for label in labels
    ]
    return texts, np.array(["billing", "bugs"])[labels]


def loss(X, y, **options):
    return rueless.replay_order(X, y, policies=["auto"], **options).policies["auto"].loss


@pytest.mark.parametrize("script", TOPICS)
def test_text_is_learnt_in_any_script_beside_empty_and_identical_cells(script):
    texts, labels = tickets(120, script)
    frame = pd.DataFrame({"id": [f"INV-{row:04}" for row in range(140)], "text": texts + [""] * 10 + texts[:1] * 10})
    labels = [*labels, *["blank"] * 10, *labels[:1].repeat(10)]
    replay = rueless.replay_order(frame, labels, model="classes", policies=["auto"])
    assert replay.policies["auto"].loss < 0.12
    assert any("'id'" in note and "left out" in note for note in replay.notes)


def test_the_ridge_predicts_each_label_as_a_direct_solve_does(monkeypatch):
    monkeypatch.setattr(ridge, "LOT", 30)
    kernel, rows = TextKernel(tickets(70)[0]), np.random.default_rng(0).permutation(70)
    targets, matrix = np.random.default_rng(1).normal(size=(70, 2)), kernel.between(rows, rows)
    np.fill_diagonal(matrix, 1 + kernel.noise)

    def direct(step):
        lots = [slice(start, min(start + 30, step)) for start in range(0, step, 30)]
        fits = [matrix[step, lot] @ np.linalg.solve(matrix[lot, lot], targets[lot]) for lot in lots]
        return np.average(fits, axis=0, weights=[lot.stop - lot.start for lot in lots])

    learner = ridge.TextRidge(kernel)
    found = np.concatenate([learner.learn(rows[part], targets[part]) for part in np.split(np.arange(69), [1, 2, 40])])
    assert found[1:] == pytest.approx(np.array([direct(step) for step in range(1, 69)]))
    assert learner.predict(rows[69:])[0] == pytest.approx(direct(69))


@pytest.mark.parametrize("lot", [25, 4096])
def test_asking_row_by_row_a_replay_and_a_reopened_run_agree(tmp_path, monkeypatch, lot):
    for module in (ridge, surest):
        monkeypatch.setattr(module, "LOT", lot)
    texts, labels = tickets(60)
    frame, options = (
        pd.DataFrame({"text": texts, "size": np.arange(60) % 7}),
        {"model": "classes", "guesses": np.roll(labels, 1)},
    )
    replay, orderer = (
        rueless.replay_order(frame, labels, policies=["auto"], **options),
        rueless.Orderer(frame, **options),
    )
    rueless.start_run(tmp_path / "run", frame, **options).close()
    expected = replay.policies["auto"]
    for row in expected.order:
        with rueless.open_run(tmp_path / "run") as run:
            for learner in (orderer, run):
                learner.tell(pick := learner.ask(), labels[row])
                assert (pick.row, pick.prediction) == (row, expected.predictions[row])
                assert pick.confidence == pytest.approx(expected.confidences[row], abs=1e-5)


@pytest.mark.parametrize("model", ["auto", "linear"])
def test_text_helps_to_predict_an_amount(model):
    texts, labels = tickets(200)
    noise = np.random.default_rng(0).normal(size=200)
    assert loss(pd.DataFrame({"text": texts, "noise": noise}), 10.0 * (labels == "bugs") + noise, model=model) < 10


def test_guesses_count_as_far_as_they_prove_right():
    random = np.random.default_rng(0)
    points, labels, amounts = random.normal(size=(300, 2)), random.choice(list("abc"), 300), random.normal(size=300)
    mislabelled = [{"a": "b", "b": "c", "c": "a"}[each] for each in labels]
    # Over six seeds, it makes 2 to 4 mistakes before it trusts the guesses.
    assert loss(points, labels, model="classes", guesses=labels) <= 4 / 300
    assert loss(points, labels, model="classes", guesses=mislabelled) < 0.15
    assert loss(points, np.where(points[:, 0] > 0, "a", "b"), model="classes", guesses=labels) < 0.1
    assert loss(points, amounts, guesses=amounts + 0.1 * points[:, 0]) < 0.05
    assert loss(points, points[:, 0], guesses=amounts) < 0.02


def test_a_pick_names_its_row_by_the_index():
    orderer = rueless.Orderer(pd.DataFrame({"x": [1.0, 2.0]}, index=["p", "q"]))
    orderer.add(pd.DataFrame({"x": [3.0]}, index=[70]))
    assert {pick.row: pick.row_key for pick in orderer.ask_batch(3)} == {0: "p", 1: "q", 2: 70}


def test_a_sentence_model_knows_words_that_it_has_no_label_for(tmp_path, monkeypatch):
    texts = ["my dog barks", "a cat sleeps", "the truck broke down", "a fast car", "the puppy is hungry", "a slow bus"]
    options = {
        "model": "classes",
        "labels": ["pet", "pet", "road", "road", None, None],
        "embed": "Xenova/all-MiniLM-L6-v2",
    }
    assert rueless.Orderer(texts, **options).predict().values[4:].tolist() == ["pet", "road"]
    with rueless.start_run(tmp_path / "run", texts, **options) as run:
        run.add(["an old van"])
    with pytest.raises(rueless.InputError, match="could not be loaded"):
        rueless.Orderer(texts, **options | {"embed": tmp_path})
    monkeypatch.setattr("rueless.order.features.reading.model_files", None)
    with rueless.open_run(tmp_path / "run") as run:
        assert run.predict().values[4:].tolist() == ["pet", "road", "road"]


class OnlyPartly:
    def __init__(self):
        self.inner = SGDClassifier(random_state=0)
        self._estimator_type = "classifier"

    def partial_fit(self, X, y, classes):
        self.inner.partial_fit(X, y, classes)

    def predict(self, X):
        return self.inner.predict(X)


def test_an_estimator_gets_the_rows_in_the_form_that_it_needs(tmp_path):
    texts, labels = tickets(150)
    frame = pd.DataFrame({"text": texts, "x": np.where(labels == "bugs", 1.0, -1.0)})
    by_name = make_pipeline(make_column_transformer((TfidfVectorizer(), "text")), LogisticRegression(C=100))
    assert loss(frame, labels, model=by_name) < 0.2
    assert loss(texts, labels, model=make_pipeline(TfidfVectorizer(), LogisticRegression(C=100))) < 0.2
    assert loss(frame[["x"]], labels, model=OnlyPartly()) < 0.1
    assert loss(frame[["x"]], labels, model=preprocessing.StandardScaler() | naive_bayes.GaussianNB()) < 0.2
    assert loss(frame[["x"]], 3 * frame.x, model=linear_model.BayesianLinearRegression()) < 1
    assert loss(frame[["x"]], 3 * frame.x, model=Ridge(0.01)) < 1
    rueless.start_run(tmp_path / "run", frame, model=by_name, labels=[*labels[:100], *[None] * 50]).close()
    with rueless.open_run(tmp_path / "run", model=by_name) as run:
        assert (run.predict().values == labels).all()


def test_an_amount_that_depends_on_both_text_and_a_number():
    random = np.random.default_rng(0)
    topics, sizes = random.integers(4, size=300), random.normal(size=300)
    subjects = np.array(["broken screen", "lost parcel", "late refund", "wrong colour"])[topics]
    pool = {"text": [f"please help with my {each}, order {row}" for row, each in enumerate(subjects)], "size": sizes}
    labels = 10 * topics + 3 * sizes + 0.5 * random.normal(size=300)
    found = rueless.Orderer(pool, labels=[*labels[:200], *[None] * 100]).predict()
    assert np.std(found.values[200:] - labels[200:]) < 1


def test_nearly_exact_guesses_are_not_spoilt_by_the_other_models():
    random = np.random.default_rng(0)
    labels = random.normal(size=200)
    guesses = labels + 0.01 * random.normal(size=200)
    found = rueless.Orderer(random.normal(size=(200, 2)), labels=[*labels[:100], *[None] * 100], guesses=guesses)
    assert np.std(found.predict().values[100:] - labels[100:]) < 0.015


def test_a_class_is_spelt_as_its_label_was_and_not_as_a_guess():
    orderer = rueless.Orderer([[0], [1], [2]], model="classes", guesses=["BILLING", "BILLING", "BUGS"])
    orderer.observe(0, "billing")
    orderer.add([[3]], guesses=["Billing"])
    assert orderer.predict().values[[0, 1, 3]].tolist() == ["billing"] * 3


def test_a_river_model_that_takes_no_categories_gets_numbers():
    from river.linear_model import BayesianLinearRegression

    pool, labels = pd.DataFrame({"team": ["a", "b"] * 20}), [0.0, 10.0] * 20
    found = rueless.Orderer(pool, model=BayesianLinearRegression(), labels=[*labels[:38], None, None]).predict()
    assert found.values[38:] == pytest.approx([0, 10], abs=1)

"""Free text, stopping early, budgets and batches."""

from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import rueless
from benchmarks.datasets import pool
from benchmarks.timing import apart, timed

SENTENCES = "Xenova/all-MiniLM-L6-v2"


def labelled(data, name):
    """A pool of classes, its labels and its options."""
    if name in ("digits", "letter"):
        return *(each[:5000] for each in pool(data, name)), {}
    if name == "stance":
        frame = pd.read_csv(data / "pools/stance.csv")
        return (
            frame[["text"]],
            frame.stance.to_numpy(),
            {"guesses": frame.guess, "guess_confidence": frame.guess_confidence},
        )
    frame = pd.read_csv(data / "pools/banking77.csv")
    return frame[["text"]], frame.category.to_numpy(), {"embed": SENTENCES} if "sentence" in name else {}


def worked_through(orderer, labels, batch=1):
    picks = []
    while orderer.remaining:
        picks += (asked := orderer.ask_batch(batch))
        for pick in asked:
            orderer.tell(pick, labels[pick.row])
    return picks


def text_mistakes(data):
    """Mistakes over all of Banking77, beside exact kernel ridge on TF-IDF that is updated a row at a time."""
    for name, work in (("kernel ridge", _plain_ridge), ("banking", _ours), ("banking, sentence vectors", _ours)):
        (seconds, mistakes), peak = apart(timed, work, data, name)
        yield {"model": name, "mistakes": mistakes, "seconds": seconds, "MB": peak}


def _ours(data, name):
    X, y, options = labelled(data, name)
    return round(
        rueless.replay_order(X, y, model="classes", policies=["auto"], **options).policies["auto"].errors.sum()
    )


def tfidf(texts):
    kinds = {"ngram_range": (1, 2)}, {"analyzer": "char_wb", "ngram_range": (2, 5)}
    return (
        sparse.hstack([TfidfVectorizer(sublinear_tf=True, **each).fit_transform(texts) for each in kinds], "csr")
        / 2**0.5
    )


def _plain_ridge(data, _):
    X, y, _ = labelled(data, "banking")
    vectors, truths = tfidf(X.text), np.eye(77)[pd.factorize(y)[0]]
    kernel, explained, scores = (vectors @ vectors.T).toarray(), np.zeros((y.size, y.size)), np.zeros(truths.shape)
    variances, waits, row, mistakes = kernel.diagonal() + 0.3, np.ones(y.size, dtype=bool), 0, -1
    for step in range(y.size):
        mistakes += step == 0 or scores[row].argmax() != truths[row].argmax()
        explained[step] = (kernel[row] - explained[:step, row] @ explained[:step]) / variances[row] ** 0.5
        scores += np.outer(explained[step], (truths[row] - scores[row]) / variances[row] ** 0.5)
        variances, waits[row] = np.maximum(variances - explained[step] ** 2, 0.3), False
        if (rows := np.flatnonzero(waits)).size:
            row = rows[(np.diff(np.partition(scores[rows], -2)[:, -2:])[:, 0] / variances[rows] ** 0.5).argmax()]
    return mistakes


def stopping(data):
    """The share of the rows asked for, to promise at most 5% error with 95% confidence. Ten seeds."""
    for name in ("digits", "letter", "banking", "banking, sentence vectors", "stance"):
        (X, y, options), found = labelled(data, name), []
        for seed in range(10):
            orderer = rueless.Orderer(X, model="classes", max_error=0.05, seed=seed, **options)
            found.append([len(worked_through(orderer, y)) / y.size, np.mean(orderer.predict().values != y)])
        asked, wrong = np.transpose(found)
        yield {
            "pool": name,
            "asked": asked.mean(),
            "most asked": asked.max(),
            "wrong": wrong.mean(),
            "most wrong": wrong.max(),
        }


def careless_run(learner, labels, seed):
    """Work through an `Orderer` or a run as a labeller who types back half of the guesses in sight, unread.

    A guess is in sight if it comes with the ask, or if `predict`, and so an export, has it while the row is open.
    Gives the share of the rows that ends wrong.
    """
    random = np.random.default_rng(seed)
    while picks := learner.ask_batch(20):
        exported = learner.predict().values
        for pick in picks:
            guesses = [each for each in (pick.prediction, exported[pick.row]) if not pd.isna(each)]
            learner.tell(pick, guesses[0] if guesses and random.random() < 0.5 else labels[pick.row])
    assert learner.assurance is not None
    return np.mean(learner.predict().values != labels)


def careless_labeller(data):
    """How many live runs break a promise of at most 3% error with 95% confidence, on 300 digits."""
    X, y = (each[:300] for each in pool(data, "digits"))
    for name, runs, options in (("default", 200, {}), ("guesses shown", 50, {"blind_audit": False})):
        wrong = []
        for seed in range(runs):
            with (
                TemporaryDirectory() as folder,
                rueless.start_run(f"{folder}/run", X, model="classes", max_error=0.03, seed=seed, **options) as run,
            ):
                wrong.append(careless_run(run, y, seed))
        yield {
            "settings": name,
            "runs": runs,
            "broken": int(np.sum(np.array(wrong) > 0.03)),
            "wrong": np.mean(wrong),
            "most wrong": max(wrong),
        }


def budgets(data):
    """The share of the unlabelled rows guessed wrongly, beside scikit-activeml's margin sampling. Three seeds."""
    from skactiveml import classifier, pool

    for name, budget in (("digits", 100), ("letter", 500), ("banking", 400)):
        X, y, _ = labelled(data, name)
        codes, found = pd.factorize(y)[0], []
        if name == "banking":
            vectors = TfidfVectorizer(sublinear_tf=True, min_df=2, ngram_range=(1, 2)).fit_transform(X.text).toarray()
        else:
            vectors = StandardScaler().fit_transform(X)
        for seed in range(3):
            worked_through(orderer := rueless.Orderer(X, model="classes", budget=budget, seed=seed), y)
            told, strategy = np.full(y.size, np.nan), pool.UncertaintySampling("margin_sampling", random_state=seed)
            model = classifier.SklearnClassifier(LogisticRegression(C=10, max_iter=300), classes=np.unique(codes))
            for _ in range(20):
                rows = strategy.query(vectors, told, model, batch_size=budget // 20)
                told[rows] = codes[rows]
            ours, theirs = orderer.predict(), model.fit(vectors, told).predict(vectors)
            found.append([np.mean((ours.values != y)[~ours.told]), np.mean((theirs != codes)[np.isnan(told)])])
        yield dict(
            zip(["pool", "budget", "ours", "scikit-activeml"], [name, budget, *np.mean(found, axis=0)], strict=True)
        )


def batches(data):
    """1,200 diamonds in batches of 50, beside extra trees that are fitted again for each batch."""
    X, y = pool(data, "diamonds")
    rows = np.random.default_rng(0).permutation(y.size)[:1200]
    X, y, points = X.iloc[rows], y[rows], pd.get_dummies(X).to_numpy(float)[rows]

    def trees():
        fits = (ExtraTreesRegressor(random_state=0).fit(points[:done], y[:done]) for done in range(50, 1200, 50))
        return np.concatenate([fit.predict(each) for fit, each in zip(fits, np.split(points, 24)[1:], strict=True)])

    ours, picks = timed(lambda: worked_through(rueless.Orderer(X), y, 50)[50:])
    theirs, guesses = timed(trees)
    error = np.mean([(pick.prediction - y[pick.row]) ** 2 for pick in picks]) / np.mean((guesses - y[50:]) ** 2)
    yield {"error, over the trees'": error, "time, over the trees'": ours / theirs}


def large_texts(data):
    """Pools made by splicing two tickets of one class. The asks are the first 600."""
    for size in (10_000, 100_000):
        (first, usual), peak = apart(_asks, data, size)
        yield {"rows": size, "seconds to the second ask": first, "ms of the median ask": 1e3 * usual, "MB": peak}


def _asks(data, size):
    (X, y, _), random = labelled(data, "banking"), np.random.default_rng(0)
    texts, rows = X.text.to_numpy()[np.argsort(y, kind="stable")].reshape(77, 40), random.integers(77, size=size)
    spliced = [" ".join(random.choice(texts[row], 2)) for row in rows]
    orderer, times = rueless.Orderer({"text": spliced}, model="classes"), []
    for _ in range(600):
        taken, pick = timed(orderer.ask)
        orderer.tell(pick, rows[pick.row])
        times.append(taken)
    orderer.predict()
    return sum(times[:2]), median(times)


BENCHMARKS = [text_mistakes, stopping, careless_labeller, budgets, batches, large_texts]

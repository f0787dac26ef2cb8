"""Labelling with slips, with tags, on a log scale, with one's own vectors, and month after month."""

from functools import cache
from itertools import cycle

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier

import rueless
from benchmarks.datasets import pool
from benchmarks.labelling import SENTENCES, labelled, tfidf, worked_through
from rueless.order.features.model_files import model_files
from rueless.order.features.sentence_model import sentence_model


@cache
def tickets(data):
    """Banking77's texts, their sentence vectors and their classes."""
    X, y, _ = labelled(data, "banking")
    return X, sentence_model(model_files(SENTENCES)).vectors(X.text.tolist()), y


def slipped(label, classes, random):
    return random.choice(classes[classes != label])


def _by_cleanlab(points, told):
    from cleanlab.rank import get_label_quality_scores

    codes = pd.factorize(told)[0]
    chances = np.zeros((codes.size, codes.max() + 1))
    for known, held in KFold(10, shuffle=True, random_state=0).split(points):
        model = LogisticRegression(C=10, max_iter=500).fit(points[known], codes[known])
        chances[np.ix_(held, model.classes_)] = model.predict_proba(points[held])
    return np.argsort(get_label_quality_scores(codes, chances))


def slips(data):
    """Of 600 labels, 30 are changed at random. The share of those in the top tenth, over ten seeds."""
    (digits, y), (texts, vectors, teams) = pool(data, "digits"), tickets(data)
    for name, X, points, truth in (("digits", digits, digits.to_numpy() / 16, y), ("banking", texts, vectors, teams)):
        found = []
        for seed in range(10):
            rows = (random := np.random.default_rng(seed)).permutation(truth.size)[:600]
            told = truth[rows].copy()
            told[:30] = [slipped(each, np.unique(truth), random) for each in told[:30]]
            embed = points[rows] if name == "banking" else None
            suspects = rueless.Orderer(X.iloc[rows], model="classes", labels=told, embed=embed).suspects()
            rankings = np.array([each.row for each in suspects]), _by_cleanlab(points[rows], told)
            flagged = np.array([each.row for each in suspects if each.score >= 0.5])
            found.append([*((each[:60] < 30).sum() / 30 for each in rankings), flagged.size, (flagged < 30).sum()])
        yield {"pool": name} | dict(
            zip(["ours", "cleanlab", "called suspect", "of those, slips"], np.mean(found, 0), strict=True)
        )


def fallible_run(X, y, seed, *, rate=0.08, names=("ann", "bo", "cy"), **options):
    """Labellers take turns at five rows each. Gives the labels used, and the share of the rows that ends wrong."""
    orderer = rueless.Orderer(X, model="classes", seed=seed, **{"max_error": 0.05} | options)
    random, classes, labels, idle = np.random.default_rng(seed), np.unique(y), 0, 0
    for name in cycle(names):
        picks = orderer.ask_batch(5, by=name)
        for pick in picks:
            orderer.tell(pick, slipped(y[pick.row], classes, random) if random.random() < rate else y[pick.row])
        labels, idle = labels + len(picks), 0 if picks else idle + 1
        if idle == len(names):
            break
    return labels, np.mean(orderer.predict().values != y), orderer.assurance is not None


def rechecks(data):
    """Three labellers who each slip on 8% of rows, under a limit of 5% with 95% confidence."""
    X, y = pool(data, "digits")
    ways = {"faultless": {"rate": 0}, "slips": {}, "slips, recheck": {"recheck": True}}
    for rows, runs, names in ((y.size, 10, ways), (300, 200, list(ways)[1:])):
        for way in names:
            labels, wrong, promised = np.transpose(
                [fallible_run(X[:rows], y[:rows], seed, **ways[way]) for seed in range(runs)]
            )
            yield {
                "digits": rows,
                "labellers": way,
                "runs": runs,
                "labels": labels.mean(),
                "promised": promised.mean(),
                "past the limit": (wrong > 0.05).mean(),
                "wrong": wrong.mean(),
            }


def tags(data):
    """2,000 pairs of Banking77 tickets. The share of the other rows that is wrong, on the same labels. Three seeds."""
    X, y, _ = labelled(data, "banking")
    for classes, budget in ((10, 200), (77, 800)):
        found = []
        for seed in range(3):
            random, names = np.random.default_rng(seed), np.unique(y)
            pairs = random.choice(np.flatnonzero(np.isin(y, random.permutation(names)[:classes])), (2000, 2))
            texts, truth = (
                [" ".join(each) for each in X.text.to_numpy()[pairs]],
                [sorted(set(each)) for each in y[pairs]],
            )
            worked_through(orderer := rueless.Orderer({"text": texts}, model="tags", budget=budget, seed=seed), truth)
            ours, marks = orderer.predict(), (y[pairs][:, :, None] == names).any(axis=1)
            marks, vectors = marks[:, marks.any(axis=0)], tfidf(texts)
            rival = OneVsRestClassifier(LogisticRegression(C=100, class_weight="balanced", solver="liblinear"))
            theirs = rival.fit(vectors[ours.told], marks[ours.told]).predict(vectors)
            wrong = (
                [guess != each for guess, each in zip(ours.values, truth, strict=True)],
                (theirs != marks).any(axis=1),
            )
            found.append(np.array(wrong)[:, ~ours.told].mean(axis=1))
        yield dict(
            zip(
                ["classes", "budget", "ours", "one against the rest"],
                [classes, budget, *np.mean(found, 0)],
                strict=True,
            )
        )


def log_scale(data):
    """800 diamonds, of which 100 are in hand, beside the same with the price logged by hand. Five seeds."""
    (X, y), found = pool(data, "diamonds"), []
    for seed in range(5):
        rows = np.random.default_rng(seed).permutation(y.size)[:800]
        prices, errors = y[rows].astype(float), []
        for there, back in ((np.log, np.exp), (np.positive, np.positive)):
            orderer = rueless.Orderer(X.iloc[rows], labels=[*there(prices[:100]), *[None] * 700])
            picks = worked_through(orderer, there(prices))
            truths = prices[[each.row for each in picks]]
            errors.append(np.mean((back([each.prediction for each in picks]) - truths) ** 2))
        (low, high), is_dear = np.transpose([each.interval for each in picks]), truths > np.quantile(prices, 0.75)
        is_held = (low <= truths) & (truths <= high)
        found.append([errors[1] / errors[0], is_held.mean(), is_held[is_dear].mean(), (low < 0).sum()])
    names = "error over the logged", "coverage", "of the dearest quarter", "negative ends"
    yield dict(zip(names, np.mean(found, axis=0), strict=True))


def texts_and_vectors(data):
    """Banking77: the share of the other rows that is wrong, from 600 random labels. Three seeds."""
    X, vectors, y = tickets(data)
    ways = {"texts": X, "vectors": {"vector": vectors}, "both": {"text": X.text.tolist(), "vector": vectors}}
    found = {}
    for name, table in ways.items():
        known = [np.random.default_rng(seed).permutation(y.size) < 600 for seed in range(3)]
        guesses = [rueless.Orderer(table, model="classes", labels=np.where(each, y, None)).predict() for each in known]
        found[name] = np.mean([np.mean((each.values != y)[~each.told]) for each in guesses])
    yield found


def months(data):
    """Twelve batches of 1,000 letters, each with its own promise of at most 10% error, beside a fresh run on each."""
    X, y = pool(data, "letter")
    options = {"model": "classes", "max_error": 0.1}
    orderer = rueless.Orderer(X[:1000], **options)
    for month in range(12):
        rows = slice(1000 * month, 1000 * month + 1000)
        if month:
            orderer.add(X[rows])
        labels, fresh = worked_through(orderer, y, 10), worked_through(rueless.Orderer(X[rows], **options), y[rows], 10)
        wrong = np.mean(orderer.predict().values[rows] != y[rows])
        yield {
            "month": month + 1,
            "labels": len(labels),
            "a fresh run": len(fresh),
            "promised rows": orderer.assurance.rows,
            "wrong": wrong,
        }


BENCHMARKS = [slips, rechecks, tags, log_scale, texts_and_vectors, months]

"""Few labels, and finding a rare class with a proven recall."""

from collections import deque

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import rueless
from benchmarks.datasets import pool
from benchmarks.labelling import labelled, worked_through
from benchmarks.team import tickets
from benchmarks.timing import apart, timed
from rueless.order.finding.search import SOUGHT, Search
from rueless.order.options import OrderingOptions
from rueless.order.team import Standing

SCENES = ("a hidden second kind", "one row", "none", "skipped draws", "late answers")


def few_labels(data):
    """The share of all rows that is wrong after a budget. Five seeds."""
    (texts, vectors, teams), (digits, y, _), (letters, z, _) = (
        tickets(data),
        labelled(data, "digits"),
        labelled(data, "letter"),
    )
    pools = [
        ("digits", digits, y, None, 50),
        ("banking", texts, teams, vectors, 400),
        ("3,000 letters", letters[:3000], z[:3000], None, 400),
    ]
    for name, X, truth, embed, budget in pools:
        wrong = []
        for seed in range(5):
            worked_through(orderer := rueless.Orderer(X, model="classes", budget=budget, embed=embed, seed=seed), truth)
            wrong.append(np.mean(orderer.predict().values != truth))
        yield {"pool": name, "budget": budget, "wrong": np.mean(wrong)}


def review(data, name):
    frame = pd.read_csv(data / f"pools/screening_{name}.csv")
    return frame[["title", "abstract"]], frame.relevant.to_numpy()


def _as_asreview(X, is_relevant, first, needed):
    """ASReview 3's default model, ELAS u4, made from the same parts of scikit-learn and fitted after every row."""
    texts = X.fillna("").agg(" ".join, axis=1)
    vectors, read = (
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95).fit_transform(texts),
        list(first),
    )
    while (labels := is_relevant[read]).sum() < needed:
        weights = np.where(labels, 1, labels.sum() / (9.8 * (~labels).sum()))
        scores = (
            LinearSVC(C=0.11)
            .fit(vectors[read], labels, sample_weight=weights / weights.mean())
            .decision_function(vectors)
        )
        scores[read] = -np.inf
        read.append(scores.argmax())
    return len(read)


def searched(X, y, seed, recall):
    """From one relevant row and one other. Gives those two, and all the rows that were read, in order."""
    random = np.random.default_rng(seed)
    first = [random.choice(np.flatnonzero(y == each)) for each in ("yes", "no")]
    labels = np.where(np.isin(range(y.size), first), y, None)
    orderer = rueless.Orderer(X, labels=labels, find="yes", recall=recall, seed=seed)
    return first, np.array([*first, *(pick.row for pick in worked_through(orderer, y))])


def reviews(data):
    """The share of the rows read until 95% of the relevant ones are found, and until a recall is proven. Five seeds."""
    for name in ("nudges", "depression"):
        (X, y), found = review(data, name), []
        needed = np.ceil(0.95 * (y == "yes").sum())
        for seed in range(5):
            (first, ranked), (_, high), (_, low) = (searched(X, y, seed, recall) for recall in (None, 0.95, 0.8))
            ours = np.searchsorted(np.cumsum(y[ranked] == "yes"), needed) + 1
            reads = np.array([ours, _as_asreview(X, y == "yes", first, needed), high.size, low.size]) / y.size
            found.append([*reads, *((y[each] == "yes").sum() / (y == "yes").sum() for each in (high, low))])
        names = "to find 95%", "ASReview's model", "to prove 95%", "to prove 80%", "true recall at 95%", "at 80%"
        yield {"review": name} | dict(zip(names, np.mean(found, axis=0), strict=True))


def hostile_search(scene, seed, *, trusts_ranking=False, size=300, recall=0.9):
    """Whether a promised recall falls short. The ranking has 36 sought rows first, and five more last of all.

    With ``trusts_ranking``, the rows that were to be drawn come from the ranking instead, and count as drawn.
    """
    random, rows = np.random.default_rng(seed), np.arange(size)
    is_sought = {"one row": rows == size - 1, "none": rows < 0}.get(scene, (rows < 36) | (rows >= size - 5))
    search = Search(OrderingOptions(find=1, recall=recall), size, lambda *_: np.linspace(1, 0, size), (seed, 0))
    is_waiting, untold, place = np.ones(size, dtype=bool), deque(), 0
    while not (place % 10 == 9 and search.is_proven) and (is_waiting.any() or untold):
        if is_waiting.any():
            stage, place = search.next_place(is_waiting, plan=None, wanted=10)
            if trusts_ranking and not place:
                stage.rows[:] = np.flatnonzero(is_waiting)[: stage.rows.size]
            is_waiting[row := stage.rows[place]] = False
            # The labeller puts off, or gives up on, just the rows that would spoil the proof.
            is_awkward = stage.is_drawn and (is_sought[row] or random.random() < 0.01)
            if not is_awkward or scene not in ("skipped draws", "late answers"):
                untold.appendleft(row)
            elif scene == "late answers":
                untold.append(row)
        if untold and (scene != "late answers" or not (is_awkward and is_waiting.any())):
            search.learn(row := untold.popleft(), SOUGHT if is_sought[row] else 1.0, Standing.SURE)
    return search.is_proven and search.found < recall * is_sought.sum()


def recall_coverage():
    """The share of 1,000 hostile searches whose promise of 90% recall, with 95% confidence, was false."""
    for scene in SCENES:
        short = [
            np.mean([hostile_search(scene, seed, trusts_ranking=trusts) for seed in range(runs)])
            for trusts, runs in ((False, 1000), (True, 50))
        ]
        yield {"case": scene, "fell short": short[0], "if ranked rows counted as drawn": short[1]}


def large_graph(data):
    """100,000 rows, made by adding noise to letters. The asks are the first 300, without a budget and with one."""
    for options in ({}, {"budget": 300}):
        (first, usual), peak = apart(_asks, data, options)
        yield {
            "options": str(options),
            "seconds to the tenth ask": first,
            "ms of the mean later ask": 1e3 * usual,
            "MB": peak,
        }


def _asks(data, options):
    (X, y), random, times = pool(data, "letter"), np.random.default_rng(0), []
    rows = random.integers(y.size, size=100_000)
    orderer = rueless.Orderer(X.to_numpy()[rows] + random.normal(0, 0.5, (rows.size, 16)), model="classes", **options)
    for _ in range(300):
        taken, pick = timed(orderer.ask)
        orderer.tell(pick, y[rows[pick.row]])
        times.append(taken)
    return sum(times[:10]), np.mean(times[10:])


BENCHMARKS = [few_labels, reviews, recall_coverage, large_graph]

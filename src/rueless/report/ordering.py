"""The page on an ordering replay."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rueless.core.arrays import Ints, evenly_spaced
from rueless.core.wording import amount, counted, quoted
from rueless.order.gaussian.committee import Z90
from rueless.order.screening.notes import by_position
from rueless.replay.order_results import OrderReplay, OrderResult
from rueless.replay.words import order_words, sentence
from rueless.report.page import Chart, Page, PageTable, Series

_MOST_ROWS = 10
_MOST_DOTS = 2_000


def page(result: OrderReplay, source: str, names: Sequence[str] | None, target: str | None = None) -> Page:
    predicted = quoted(target) if target else "the label"
    subject = f"{source}: predicting {predicted}, in {counted(result.rows, 'labelled row')}."
    if not result.policies:
        return Page(subject, result.conclusion, [], result.notes)
    name = "auto" if "auto" in result.policies else next(iter(result.policies))
    ours = result.policies[name]
    picks = ours.order[-ours.errors.shape[1] :]
    charged = picks[ours.predictions[picks] == ours.predictions[picks]]
    usual = np.setdiff1d(charged, result.set_aside, assume_unique=True)
    details = _classes(result, ours, usual) if ours.stds is None else _amounts(result, ours, usual)
    details = details if usual.size else iter(())
    parts = [totals(result), _curves(result, name), *details, _worst(result, ours, picks, charged, names)]
    shown = [part for part in parts if (part.rows[1:] if isinstance(part, PageTable) else charged.size > 1)]
    return Page(subject, result.conclusion, shown, result.notes)


def totals(result: OrderReplay) -> PageTable:
    random, is_classes = result.policies.get("random"), result.labels.dtype == object
    error = "share of mistakes" if is_classes else "mean squared error"
    rows = [["order", error, "gain"] if random else ["order", error]]
    for name, each in sorted(result.policies.items(), key=lambda pair: pair[1].loss):
        rows.append([sentence(order_words(name)), amount(each.loss)])
        if random:
            rows[-1].append(f"{random.loss / each.loss:,.2f}" if each.loss else "")
    caption = (
        "Each row is predicted from the labels of the rows before it. Less error is better; always guessing the "
        f"{'commonest class' if is_classes else 'mean'} would score {amount(result.baseline)}."
    )
    if random:
        caption += " The gain is random order's error divided by this order's, and about 1.1 is usual."
    return PageTable("Totals", rows, caption)


def _curves(result: OrderReplay, subject: str) -> Chart:
    series = []
    for name in dict.fromkeys([subject, *result.policies]):
        sums = np.cumsum(result.policies[name].errors, axis=1)
        series.append(
            Series.along(
                sentence(order_words(name)),
                sums.mean(axis=0),
                (sums.min(axis=0), sums.max(axis=0)) if len(sums) > 1 else None,
            )
        )
    caption = "Ordering puts off errors, so judge by the right-hand end."
    if any(each.band is not None for each in series):
        caption += " The band spans all the random orders tried."
    return Chart(
        "Error so far", "rows done", "mistakes" if result.labels.dtype == object else "squared error", series, caption
    )


def _amounts(result: OrderReplay, ours: OrderResult, rows: Ints) -> Iterator[Chart]:
    labels, shown = result.labels, rows[evenly_spaced(rows.size, _MOST_DOTS)]
    ends = [labels[rows].min(), labels[rows].max()]
    series = [Series("a row", labels[shown], ours.predictions[shown], "dots"), Series("no error", ends, ends, "guide")]
    sampled = f"An even sample of {shown.size:,} rows." if shown.size < rows.size else ""
    sampled += " The labels that were set aside are left out." if result.set_aside else ""
    yield Chart("Predictions against the truth", "label", "prediction", series, sampled)
    assert ours.stds is not None
    misses = np.abs(ours.predictions - labels)[rows] - 1e-9 * np.abs(labels).max()
    shares = 100 * np.cumsum(misses <= Z90 * ours.stds[rows]) / np.arange(1, rows.size + 1)
    series = [Series.along("so far", shares), Series("promised", [1, rows.size], [90, 90], "guide")]
    caption = f"In all, {ours.coverage:.0%} of the labels fell within their 90% intervals."
    yield Chart(
        "Labels within their intervals",
        "rows done",
        "per cent",
        series,
        caption,
        y_range=(min(shares[-1] - 5, 50), 101),
    )


def _classes(result: OrderReplay, ours: OrderResult, rows: Ints) -> Iterator[Chart | PageTable]:
    assert ours.confidences is not None
    is_right, confidences = ours.predictions == result.labels, ours.confidences
    groups = np.array_split(rows[np.argsort(confidences[rows], kind="stable")], max(1, min(20, rows.size // 25)))
    stated, found = ([100 * values[group].mean() for group in groups] for values in (confidences, is_right))
    ends = [min(*stated, *found, 50.0), 100.0]
    series = [Series("rows of like confidence", stated, found, "marked"), Series("as stated", ends, ends, "guide")]
    yield Chart("Confidence against the truth", "confidence, per cent", "right, per cent", series)
    pairs = Counter((str(result.labels[row]), str(ours.predictions[row])) for row in rows[~is_right[rows]])
    yield PageTable(
        "Commonest mistakes",
        [["label", "prediction", "rows"], *([*pair, f"{count:,}"] for pair, count in pairs.most_common(_MOST_ROWS))],
    )


def _worst(
    result: OrderReplay, ours: OrderResult, picks: Ints, charged: Ints, names: Sequence[str] | None
) -> PageTable:
    def text(value: Any) -> str:
        return amount(value) if ours.confidences is None else str(value)

    def name(row: int) -> str:
        return names[row] if names else by_position(row)

    errors, places = np.zeros(result.rows), np.zeros(result.rows, np.intp)
    errors[picks] = ours.errors[0] * (1 if ours.confidences is None else ours.confidences[picks])
    places[picks] = np.arange(picks.size)
    rows = [["row", "label", "prediction", "place in the order"]]
    for row in result.set_aside[:_MOST_ROWS]:
        guess = "" if np.isnan(ours.predictions[row]) else text(ours.predictions[row])
        rows.append(
            [name(row), f"{text(result.labels[row])}, set aside", guess, f"{places[row] + 1:,}" if guess else ""]
        )
    for row in charged[np.argsort(-errors[charged], kind="stable")[:_MOST_ROWS]].tolist():
        if errors[row]:
            rows.append([name(row), text(result.labels[row]), text(ours.predictions[row]), f"{places[row] + 1:,}"])
    return PageTable(
        "The worst rows" if ours.confidences is None else "The most confident mistakes",
        rows,
        "A wrong label would show up here.",
    )

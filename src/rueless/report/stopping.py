"""The page on a replay that stops early."""

import numpy as np

from rueless.core.wording import amount, counted, quoted
from rueless.replay.order_results import OrderReplay
from rueless.report.page import Chart, Page, PageTable, Series

_WORDS = {"auto": "rueless: the least sure rows first", "random": "Rows in random order"}


def page(result: OrderReplay, source: str, target: str | None) -> Page:
    subject = f"{source}: labelling {quoted(target) if target else 'a pool'}, in {counted(result.rows, 'row')}."
    if result.rule and result.rule.tolerance:
        subject += f" A guess counts as wrong if it is off by more than {amount(result.rule.tolerance)}."
    scale = 100 if _counts_rows(result) else 1
    curves = {name: np.asarray(each.curve) for name, each in result.policies.items()}
    series = [Series(_WORDS.get(name, name), curve[:, 0], scale * curve[:, 1]) for name, curve in curves.items()]
    if result.rule and result.rule.max_error:
        ends = [0, max(curve[-1, 0] for curve in curves.values())]
        series.append(Series("The limit", ends, [100 * result.rule.max_error] * 2, "guide"))
    caption = "What would have been left had the labelling stopped at each point, with guesses for the other rows."
    rows = "the rows not in hand" if result.in_hand else "all rows"
    error = f"% of {rows} wrong" if scale == 100 else "mean squared error"
    parts: list[PageTable | Chart] = [
        PageTable("Labels needed", stopping_table(result)),
        Chart("Labels against remaining error", "labels", error, series, caption),
    ]
    return Page(subject, result.conclusion, parts, result.notes)


def stopping_table(result: OrderReplay) -> list[list[str]]:
    counts_rows = _counts_rows(result)
    rows = [["order", "labels", "share of the rows", "rows left wrong" if counts_rows else "mean squared error"]]
    for name, each in result.policies.items():
        labels = result.in_hand + (each.asked or 0.0)
        count = f"{labels:,.0f}" if each.promised in (None, 1) else f"{labels:,.0f}, ran out"
        loss = f"{each.loss:.1%}" if counts_rows else amount(each.loss)
        rows.append([_WORDS.get(name, name), count, f"{labels / result.rows:.0%}", loss])
    return rows


def _counts_rows(result: OrderReplay) -> bool:
    return bool(result.rule and result.rule.tolerance) or any(each.stds is None for each in result.policies.values())

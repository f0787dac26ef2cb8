"""The page on a search for one class."""

import numpy as np

from rueless.core.arrays import evenly_spaced
from rueless.core.wording import counted, quoted
from rueless.replay.finding import USUAL_RECALL, read_to_find
from rueless.replay.order_results import OrderReplay
from rueless.report.page import MOST_POINTS, Chart, Page, PageTable, Series

_WORDS = {"auto": "rueless: the likeliest rows first", "random": "Rows in random order"}


def page(result: OrderReplay, source: str) -> Page:
    goal, series, proofs = result.goal, [], []
    assert goal is not None
    for name, each in result.policies.items():
        curve = np.asarray(each.curve)
        series.append(Series(_WORDS.get(name, name), *curve[evenly_spaced(len(curve), MOST_POINTS)].T))
        proofs += [curve[-1]] if each.promised == 1 else []
    if proofs:
        read, found = np.transpose(proofs)
        series.append(Series(f"A recall of {goal.recall:.0%} is proven", read, found, "marks"))
    caption = "The steeper the start, the more reading is saved. A flat end is the price of the proof."
    parts: list[PageTable | Chart] = [Chart("Rows found against rows read", "rows read", "rows found", series, caption)]
    if goal.sought is not None:
        parts.insert(0, PageTable("Rows read", finding_table(result)))
    subject = f"{source}: finding {quoted(goal.name)}, in {counted(result.rows, 'row')}."
    return Page(subject, result.conclusion, parts, result.notes)


def finding_table(result: OrderReplay) -> list[list[str]]:
    goal = result.goal
    assert goal is not None
    rows = [["order", f"read to find {goal.recall or USUAL_RECALL:.0%}", "read to prove it", "found by then"]]
    for name, each in result.policies.items():
        found, read = read_to_find(each, goal), f"{result.in_hand + (each.asked or 0):,.0f}"
        proven = read if each.promised == 1 else f"{read}, ran out"
        rows.append(
            [_WORDS.get(name, name), "never" if found is None else f"{found:,}", proven, f"{1 - each.loss:.1%}"]
        )
    return [row if goal.recall else row[:2] for row in rows]

"""Replaying a search for one class."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints, read_only
from rueless.core.errors import InputError
from rueless.core.notes import Conclusion
from rueless.core.wording import amount, choices, counted, quoted
from rueless.order.engine import OrderingEngine
from rueless.order.finding.search import SOUGHT
from rueless.order.labels import ClassNames, Labels
from rueless.order.options import OrderingOptions
from rueless.order.team import Vote
from rueless.parallel.jobs import JobSet
from rueless.replay.order_results import OrderReplay, OrderResult, SearchGoal

# Without a recall to prove, orders are compared by how soon they find this share.
USUAL_RECALL = 0.95
_WORTHWHILE = 0.9


class Reading(NamedTuple):
    """The rows that have labels, in the order in which they got them, and whether the recall was then proven."""

    rows: list[int]
    is_proven: bool


def finding_jobs(
    starts: Mapping[str, Callable[[int], OrderingEngine]],
    options: OrderingOptions,
    *,
    labels: Floats,
    kind: Labels,
    known: Ints,
    batch: int,
    notes: tuple[str, ...],
) -> JobSet[OrderReplay]:
    """``starts`` makes each policy's engine for a run. The draws are random, so a small pool gets several."""
    assert isinstance(kind, ClassNames)
    if not (sought := int(np.count_nonzero(labels == SOUGHT))):
        raise InputError(
            f"No row has the class {quoted(options.find)}. {choices(str(options.find), list(map(str, kind.names[1:])))}"
        )
    goal = SearchGoal(name=kind.names[0], recall=options.recall, confidence=options.confidence, sought=sought)
    runs = 3 if labels.size <= 5_000 else 1

    def join(found: list[Reading]) -> OrderReplay:
        results = {
            name: search_result(found[runs * place : runs * (place + 1)], labels, goal, in_hand=known.size)
            for place, name in enumerate(starts)
        }
        names = np.fromiter(map(kind.label, labels), object)
        return OrderReplay(
            rows=labels.size,
            baseline=1.0,
            policies=results,
            notes=notes,
            conclusion=_verdict(results, goal, labels.size),
            labels=names,
            goal=goal,
            in_hand=known.size,
        )

    engines = (partial(start, run) for start in starts.values() for run in range(runs))
    return JobSet([partial(_one_pass, engine, labels, known, batch) for engine in engines], join)


def search_result(runs: list[Reading], labels: Floats, goal: SearchGoal, *, in_hand: int) -> OrderResult:
    """``labels`` may be NaN for a row that has not been read."""
    finds = [np.cumsum(labels[each.rows] == SOUGHT) for each in runs]
    missed = np.array([1 - each[-1] / goal.sought if goal.sought else np.nan for each in finds])
    order = np.append(runs[0].rows, np.setdiff1d(np.arange(labels.size), runs[0].rows))
    return OrderResult(
        loss=float(missed.mean()),
        loss_se=float(missed.std(ddof=1) / np.sqrt(missed.size)) if missed.size > 1 else 0.0,
        runs=len(runs),
        order=read_only(order),
        predictions=np.full(labels.size, np.nan),
        errors=np.zeros((len(runs), 0)),
        asked=float(np.mean([len(each.rows) - in_hand for each in runs])),
        curve=np.column_stack([np.arange(finds[0].size + 1), np.append(0, finds[0])]),
        promised=None if goal.recall is None else float(np.mean([each.is_proven for each in runs])),
    )


def read_to_find(result: OrderResult, goal: SearchGoal) -> int | None:
    """How many rows its first run had read when it had found the goal's share. None if it never did."""
    read, found = np.asarray(result.curve).T
    enough = found >= (goal.recall or USUAL_RECALL) * (goal.sought or np.inf) - 1e-9
    return int(read[enough.argmax()]) if enough.any() else None


def _one_pass(start: Callable[[], OrderingEngine], labels: Floats, known: Ints, batch: int) -> Reading:
    """With no recall to prove, it ends with the last sought row."""
    (engine := start()).hold(known, labels[known])
    search = engine.search
    assert search is not None
    most = np.count_nonzero(labels == SOUGHT) if search.recall is None else np.inf
    while (search.found < most or not engine.told) and (asked := list(engine.ask(batch))):
        for row, turn, *_ in asked:
            engine.tell(row, Vote(labels[row], turn=turn))
    return Reading(list(engine.told), search.is_proven)


def _verdict(results: Mapping[str, OrderResult], goal: SearchGoal, rows: int) -> Conclusion:
    ours = results.get("auto") or next(iter(results.values()))
    share, of = (
        f"{amount(100 * (goal.recall or USUAL_RECALL))}%",
        f"the {counted(goal.sought or 0, 'row')} of the class {quoted(goal.name)}",
    )
    if (read := read_to_find(ours, goal)) is None:
        return Conclusion(
            f"The search ended before it had found {share} of {of}.", f"It missed {ours.loss:.0%} of them."
        )
    found = f"It found {share} of {of} in the first {read:,} of the {rows:,} rows ({read / rows:.0%})."
    if goal.recall is None:
        lead = "The ranking saves much reading." if read < 0.8 * rows else "The ranking saves little reading."
        return Conclusion(
            lead, found, "A live search cannot know when it has got there, unless you give a recall to prove."
        )
    if ours.promised != 1:
        return Conclusion(f"The budget ran out before a recall of {share} was proven.", found)
    proven = ours.asked or 0.0
    lead = "You need not read every row." if proven < _WORTHWHILE * rows else "A proof takes nearly every row here."
    took = f"{counted(round(proven), 'ask')} ({proven / rows:.0%})"
    proof = f"Proving that with {amount(100 * goal.confidence)}% confidence took {took}."
    return Conclusion(lead, found, proof, f"By then it had really found {1 - ours.loss:.1%}.")

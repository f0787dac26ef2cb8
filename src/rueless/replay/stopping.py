"""Replaying a pool whose labelling stops early, at a promised error or a budget."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints, evenly_spaced, read_only
from rueless.order.engine import OrderingEngine
from rueless.order.labels import ClassNames, Labels
from rueless.order.stopping.rule import StopRule
from rueless.order.stopping.wording import small_classes, small_classes_note
from rueless.order.team import Vote
from rueless.parallel.jobs import JobSet
from rueless.replay.order_results import OrderReplay, OrderResult
from rueless.replay.stopping_verdict import StoppingVerdict

_CURVE_ROWS = 500


class _Pass(NamedTuple):
    """The rows asked for, every row's final value and spread, the curve, and what became of the promise."""

    asked: list[int]
    values: Floats
    curve: list[tuple[int, float]]
    is_promised: bool
    small_classes: list[Any]


def stopping_jobs(
    starts: Mapping[str, Callable[[int], OrderingEngine]],
    rule: StopRule,
    *,
    labels: Floats,
    kind: Labels,
    known: Ints,
    batch: int,
    notes: tuple[str, ...],
) -> JobSet[OrderReplay]:
    """``starts`` makes each policy's engine for a run. An audit is drawn at random, so a small pool gets several."""
    is_classes, draws = isinstance(kind, ClassNames), 3 if labels.size <= 2_000 else 1
    counts_rows = is_classes or rule.tolerance is not None
    losses = partial(_losses, rule, counts_rows)

    def join(found: list[_Pass]) -> OrderReplay:
        passes = {name: found[draws * place : draws * (place + 1)] for place, name in enumerate(starts)}
        results = {
            name: _result(each, labels, in_hand=known.size, kind=kind, rule=rule, losses=losses)
            for name, each in passes.items()
        }
        classes, counts = np.unique(labels, return_counts=True)
        usual = classes[counts.argmax()] if is_classes else labels.mean()
        baseline = float(losses(np.full(labels.size, usual), labels).mean())
        verdict = StoppingVerdict(
            rule, rows=labels.size, in_hand=known.size, baseline=baseline, counts_rows=counts_rows
        )
        return OrderReplay(
            rows=labels.size,
            baseline=baseline,
            policies=results,
            notes=(*notes, *small_classes_note(found[0].small_classes)),
            conclusion=verdict.on(results),
            instead=verdict.instead(results),
            labels=np.fromiter(map(kind.label, labels), object) if isinstance(kind, ClassNames) else labels,
            rule=rule,
            in_hand=known.size,
        )

    engines = (partial(start, run) for start in starts.values() for run in range(draws))
    return JobSet(
        [partial(_one_pass, engine, labels, known, batch, losses=losses, kind=kind) for engine in engines], join
    )


def _losses(rule: StopRule, counts_rows: bool, guesses: Floats, truths: Floats) -> Floats:
    return rule.are_wrong(guesses, truths).astype(float) if counts_rows else (guesses - truths) ** 2


def _one_pass(
    start: Callable[[], OrderingEngine],
    labels: Floats,
    known: Ints,
    batch: int,
    *,
    losses: Callable[[Floats, Floats], Floats],
    kind: Labels,
) -> _Pass:
    (engine := start()).hold(known, labels[known])
    asked, curve, stages = list[int](), list[tuple[int, float]](), 0
    unlabelled = labels.size - known.size
    while rows := [each.row for each in engine.ask(batch)]:
        if engine.stopper and stages < (stages := len(engine.stopper.stages)) and engine.told:
            left = np.append(rows, np.flatnonzero(engine.is_waiting))
            some = left[evenly_spaced(left.size, _CURVE_ROWS)]
            loss = losses(engine.predict_all(some)[:, 0], labels[some]).mean()
            curve.append((len(engine.told), float(loss) * left.size / unlabelled))
        for row in rows:
            engine.tell(row, Vote(labels[row], turn=engine.team.holds[row]))
        asked += rows
    values, (left, guessed) = np.column_stack([labels, np.full(labels.size, np.nan)]), engine.guesses()
    values[left] = guessed
    curve.append((len(engine.told), float(losses(values[:, 0], labels).sum()) / unlabelled))
    return _Pass(asked, values, curve, engine.assurance() is not None, small_classes(engine.stopper, kind))


def _result(
    passes: list[_Pass],
    labels: Floats,
    *,
    in_hand: int,
    kind: Labels,
    rule: StopRule,
    losses: Callable[[Floats, Floats], Floats],
) -> OrderResult:
    errors, first = np.array([losses(each.values[:, 0], labels) for each in passes]), passes[0]
    means, (values, spreads) = errors.sum(axis=1) / (labels.size - in_hand), first.values.T
    order = np.append(list(dict.fromkeys(first.asked)), np.setdiff1d(np.arange(labels.size), first.asked)).astype(
        np.intp
    )
    is_classes = isinstance(kind, ClassNames)
    return OrderResult(
        loss=float(means.mean()),
        loss_se=float(means.std(ddof=1) / np.sqrt(means.size)) if means.size > 1 else 0.0,
        runs=len(passes),
        order=read_only(order),
        predictions=np.fromiter(map(kind.label, values), object) if isinstance(kind, ClassNames) else values,
        stds=None if is_classes else spreads,
        confidences=spreads if is_classes else None,
        errors=errors[:, order],
        asked=float(np.mean([len(each.asked) for each in passes])),
        error=None if rule.max_error is None else float(means.mean()),
        promised=None if rule.max_error is None else float(np.mean([each.is_promised for each in passes])),
        curve=np.array(first.curve),
    )

"""Replaying a pool whose labels are known."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np
import scipy

from rueless.core.arrays import Floats, Ints, read_only
from rueless.core.catalogue import PLANNERS
from rueless.core.checks import whole_number
from rueless.core.errors import InputError, RuelessWarning
from rueless.core.options import shows_options
from rueless.core.seeds import generator
from rueless.core.threads import cores, in_threads
from rueless.order.choice import chosen_model, labels_for, with_model
from rueless.order.engine import OrderingEngine
from rueless.order.features.columns import columns_of
from rueless.order.features.encoding import features_of
from rueless.order.features.frames import own_frame
from rueless.order.features.guesses import checked_guesses
from rueless.order.features.per_row import check_aligned, checked_weights
from rueless.order.features.reading import text_reading
from rueless.order.gaussian.committee import Z90
from rueless.order.labels import ClassNames, Labels
from rueless.order.marks import without_guesses
from rueless.order.model import SMALL_POOL, Model
from rueless.order.options import NOT_OF_REPLAYS, OrderingOptions
from rueless.order.planner import Planner
from rueless.order.screening.notes import by_position
from rueless.order.stopping.rule import stop_rule
from rueless.parallel.jobs import JobSet, Progress
from rueless.replay.finding import finding_jobs
from rueless.replay.lineup import lineup
from rueless.replay.order_results import OrderReplay, OrderResult
from rueless.replay.stopping import stopping_jobs
from rueless.replay.verdicts import OrderAdvice, ordering_verdict
from rueless.replay.wild_labels import WildFindings, WildRows

# How often a policy that draws its order is run, by the most rows.
_DRAWS = ((500, 20), (2_000, 10), (10_000, 4), (np.inf, 2))
_CHEAP_MODELS = ("linear", "noiseless", "relu")


class _Pass(NamedTuple):
    """One run of one policy: its order, each step's prediction and spread, its warnings, and the wild labels."""

    order: Ints
    steps: Floats
    warnings: list[str]
    findings: WildFindings


@shows_options(OrderingOptions, NOT_OF_REPLAYS)
def replay_order(
    X: Any,
    y: Any,
    *,
    policies: Iterable[str | Planner] | None = None,
    weights: Any = None,
    in_hand: int = 0,
    batch: int = 1,
    guesses: Any = None,
    guess_confidence: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> OrderReplay:
    """Work through a pool in each policy's order, predicting every row from the labels before it.

    Args:
        X: An array or a data frame, as for `Orderer`.
        y: Each row's label, by position.
        policies: By default ``auto``, ``random``, ``given`` and ``centroid``; and only the first two with
            ``max_error``, ``find`` or a ``budget``, which stop the work early.
        weights: What each row's error counts for.
        in_hand: So many rows, drawn at random, are known from the start and not charged.
        batch: So many rows are predicted before their labels are told.
        guesses: As in `Orderer`, like ``guess_confidence``.
        progress: Called with the steps done and the steps in all.
        **options: Any of the options of ordering but ``policy`` and ``blind_audit``.

    Example:
        >>> X = np.random.default_rng(0).normal(size=(200, 5))
        >>> replay_order(X, X.sum(axis=1), model="noiseless").rows
        200
    """
    by_row = {"weights": weights, "guesses": guesses, "guess_confidence": guess_confidence}
    work = divided_order(X, y, policies=policies, in_hand=in_hand, batch=batch, **by_row, **options)
    return run_here(work, chosen_model(OrderingOptions.of(options).model), len(y), progress)


def run_here(work: JobSet[OrderReplay], model: Model, rows: int, progress: Progress | None) -> OrderReplay:
    """Do a replay's jobs in this process."""
    # The Gaussian processes spend their time in compiled code, and each run holds 2 kB a row.
    threads = min(cores(), 2) if model.is_gaussian and SMALL_POOL < rows <= 200_000 else 1
    passes = []
    # Each job swaps the process's handling of warnings, which threads would put back in the wrong order.
    with warnings.catch_warnings(), closing(in_threads(call, work.jobs, threads)) as results:
        for found in results:
            passes.append(found)
            if progress is not None:
                progress(len(passes), len(work.jobs))
    return work.join(passes)


def divided_order(
    X: Any,
    y: Any,
    *,
    policies: Iterable[str | Planner] | None = None,
    weights: Any = None,
    in_hand: int = 0,
    batch: int = 1,
    guesses: Any = None,
    guess_confidence: Any = None,
    row_name: Callable[[int], str] = by_position,
    **given_options: Any,
) -> JobSet[OrderReplay]:
    """`replay_order` as jobs: one for each run of each policy. ``row_name`` names a row in the notes."""
    check_aligned(
        X, y=y, embed=given_options.get("embed"), weights=weights, guesses=guesses, guess_confidence=guess_confidence
    )
    X, y = without_guesses(X, y, "y")
    options = with_model(OrderingOptions.of(given_options, NOT_OF_REPLAYS))
    chosen, kind = options.model, labels_for(options)
    usual = ("auto", "random") if options.stops_early else ("auto", "random", "given", "centroid")
    planners = lineup(usual if policies is None else policies, Planner, PLANNERS)
    embed, options = options.embed, replace(options, embed=None)
    if embed is None and options.find is None:
        features = features_of(X)
    else:
        features = text_reading(X, embed, is_search=options.find is not None).encode(columns_of(X), embed)
    chosen.check(*features.matrix.shape)
    labels, weights = kind.numbers(y, len(features), "y"), checked_weights(weights, len(features))
    guessed = checked_guesses(kind, guesses, guess_confidence, len(features))
    if guessed is not None or chosen.takes_frame:
        features = replace(features, guesses=guessed, frame=own_frame(X) if chosen.takes_frame else None)
    if np.isnan(labels).any():
        raise InputError(
            f"y, row {np.isnan(labels).argmax()}: the label is missing, or is a guess. A replay needs every label."
        )
    if labels.size < 2:
        raise InputError("A replay needs at least two rows.")
    if not weights.any():
        raise InputError("Every weight is 0, so no error would count.")
    in_hand = whole_number("in_hand", in_hand, least=0, most=labels.size - 1)
    batch = whole_number("batch", batch, least=1, most=labels.size - 1)
    known = np.sort(generator(options.seed, 0, 0).permutation(labels.size)[:in_hand])
    starts = {
        name: partial(OrderingEngine, features, weights, replace(options, policy=planner))
        for name, planner in planners.items()
    }
    if options.find is not None:
        return finding_jobs(
            starts, options, labels=labels, kind=kind, known=known, batch=batch, notes=(*features.notes, *kind.notes)
        )
    if rule := stop_rule(options, is_classes=isinstance(kind, ClassNames)):
        notes = (*features.notes, *kind.notes)
        return stopping_jobs(starts, rule, labels=labels, kind=kind, known=known, batch=batch, notes=notes)
    draws = next(count for most, count in _DRAWS if labels.size <= most * (10 if chosen.name in _CHEAP_MODELS else 1))
    runs = [(name, run) for name, planner in planners.items() for run in range(draws if planner.is_random else 1)]

    def join(found: list[_Pass]) -> OrderReplay:
        passes: dict[str, list[tuple[Ints, Floats]]] = {name: [] for name in planners}
        findings: dict[str, list[WildFindings]] = {name: [] for name in planners}
        for (name, _), each in zip(runs, found, strict=True):
            passes[name].append((each.order, each.steps))
            findings[name].append(each.findings)
        notes = (*features.notes, *kind.notes, *dict.fromkeys(note for each in found for note in each.warnings))
        return compared(passes, labels, weights, kind=kind, notes=notes, wild=WildRows(findings, row_name))

    return JobSet([partial(_one_pass, partial(starts[name], run), labels, known, batch) for name, run in runs], join)


def _one_pass(start: Callable[[], OrderingEngine], labels: Floats, known: Ints, batch: int) -> _Pass:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RuelessWarning)
        engine = start()
        engine.hold(known, labels[known])
        order, steps = engine.replay(labels, batch)
        findings = WildFindings.of(engine.screen, known.size, batch)
        return _Pass(order, steps, [str(warning.message) for warning in caught], findings)


def compared(
    passes: dict[str, list[tuple[Ints, Floats]]],
    labels: Floats,
    weights: Floats,
    *,
    kind: Labels,
    notes: tuple[str, ...],
    wild: WildRows | None = None,
) -> OrderReplay:
    wild = wild or WildRows({}, by_position)
    weights = wild.uncharged(weights)
    results, gain, interval = {name: _result(each, labels, weights, kind) for name, each in passes.items()}, None, None
    misled = wild.misled({name: each.errors for name, each in results.items()})
    if {"auto", "random"} <= results.keys() - set(misled) and results["auto"].loss > 0:
        gain = results["random"].loss / results["auto"].loss
        margin = (
            float(scipy.special.stdtrit(results["random"].runs - 1, 0.975))
            * results["random"].loss_se
            / results["auto"].loss
        )
        interval = max(gain - margin, 0.0), gain + margin
    is_classes = isinstance(kind, ClassNames)
    if is_classes:
        baseline = 1 - np.bincount(np.unique(labels, return_inverse=True)[1], weights).max() / weights.sum()
    else:
        baseline = np.average((labels - np.average(labels, weights=weights)) ** 2, weights=weights / weights.max())
    is_weighted = bool(np.ptp(weights[weights > 0]))
    if is_weighted:
        notes += ("Each row's error is weighted by its weight.",)
    losses = {name: (each.loss, each.loss_se) for name, each in results.items() if name not in misled}
    if warning := wild.verdict(misled):
        advice = OrderAdvice(warning, instead="Check the labels that the notes name, and replay again.")
    else:
        rows = next(iter(results.values())).errors.shape[1]
        advice = ordering_verdict(losses, rows, is_classes, float(baseline), is_weighted)
    notes = (*notes, *wild.notes(misled))
    truths = np.fromiter(map(kind.label, labels), object) if isinstance(kind, ClassNames) else labels
    return OrderReplay(
        rows=labels.size,
        baseline=float(baseline),
        policies=results,
        gain=gain,
        gain_interval=interval,
        notes=notes,
        conclusion=advice.conclusion,
        labels=truths,
        advised=advice.policy,
        instead=advice.instead,
        set_aside=wild.rows,
    )


def _result(passes: list[tuple[Ints, Floats]], labels: Floats, weights: Floats, kind: Labels) -> OrderResult:
    orders, steps = np.array([order for order, _ in passes]), np.array([steps for _, steps in passes])
    misses, is_charged = steps[..., 0] - labels[orders], ~np.isnan(steps[..., 0])
    shares = weights[orders] / weights.mean() * is_charged
    errors = shares * (misses != 0 if isinstance(kind, ClassNames) else np.nan_to_num(misses) ** 2)
    losses = errors.sum(axis=1) / np.maximum(shares.sum(axis=1), 1e-300)
    numbers, spreads = np.full((2, labels.size), np.nan)
    numbers[orders[0]], spreads[orders[0]] = steps[0].T
    order = read_only(np.concatenate([np.setdiff1d(np.arange(labels.size), orders[0]), orders[0]]))
    result = partial(
        OrderResult,
        loss=float(losses.mean()),
        loss_se=_standard_error(losses),
        runs=losses.size,
        order=order,
        errors=read_only(errors),
    )
    if isinstance(kind, ClassNames):
        names = np.fromiter(map(kind.label, numbers), object)
        return result(predictions=read_only(names), confidences=read_only(spreads))
    rounding = 1e-9 * np.abs(labels).max()
    coverage = float((np.abs(misses) <= Z90 * steps[..., 1] + rounding).sum() / max(is_charged.sum(), 1))
    return result(coverage=coverage, predictions=read_only(numbers), stds=read_only(spreads))


def _standard_error(losses: Floats) -> float:
    # Scaled first, since the square of a squared error may overflow.
    scale = losses.max()
    return float((losses / scale).std(ddof=1) / np.sqrt(losses.size) * scale) if losses.size > 1 and scale else 0.0

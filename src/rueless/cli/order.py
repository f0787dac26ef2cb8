"""``rueless order``."""

import math
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rueless.cli import sweeps
from rueless.cli.arguments import options_among
from rueless.cli.going_live import live_pool
from rueless.cli.output import CommandOutput, Section, progress_bar
from rueless.cli.pages import check_page, with_page
from rueless.cli.signals import endings_interrupt
from rueless.cli.tables import open_table, reading_from, roles_from
from rueless.core.catalogue import MODELS
from rueless.core.errors import InputError
from rueless.core.wording import counted, quoted
from rueless.formats.pools import PoolTable, read_pool
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import check_destination, write_in_order
from rueless.order import orderer
from rueless.order.choice import chosen_model, labels_for
from rueless.order.estimate import GainEstimate, estimate_gain
from rueless.order.labels import ClassNames
from rueless.order.options import NOT_OF_REPLAYS, OrderingOptions
from rueless.order.screening.notes import wild_notes
from rueless.parallel.batches import run_all
from rueless.parallel.jobs import JobSet
from rueless.replay.order_results import OrderReplay
from rueless.replay.ordering import divided_order, run_here
from rueless.replay.tabular import replay_json
from rueless.report.finding import finding_table
from rueless.report.ordering import totals
from rueless.report.page import NEXT, Callout
from rueless.report.stopping import stopping_table
from rueless.report.writing import page_for

_NO_TARGET = "No --target was given. If the table holds the labels, name them: they must not be features."
_FOLLOWS_LABELS = "This plan uses no labels. Under {}, a live run follows them, and can gain more."


@endings_interrupt()
def replay(options: Namespace) -> CommandOutput:
    check_page(options.report)
    cases = sweeps.cases(options, "table")
    options, pools = cases[0], dict[str, tuple[list[str], PoolTable]]()
    for case in cases:
        if case.table not in pools:
            table, pool = read(case, labelled_only=True)
            pools[case.table] = table.notes, pool

    def divided(case: Namespace) -> JobSet[OrderReplay]:
        pool = pools[case.table][1]
        return divided_order(
            pool.features if case.embed is None and case.find is None else pool.columns,
            pool.labels,
            policies=case.policy,
            weights=pool.weights,
            in_hand=case.in_hand,
            batch=case.batch,
            guesses=pool.guesses,
            guess_confidence=pool.guess_confidence,
            row_name=partial(_row_name, pool, case),
            **options_among(case, OrderingOptions, NOT_OF_REPLAYS),
        )

    with progress_bar("Replaying") as progress:
        if sweeps.is_spread(cases):
            works = [(case.table, divided(case)) for case in cases]
            found = run_all(works, options.workers, options.scheduler, progress)
        else:
            found = [run_here(divided(options), MODELS[options.model](), len(pool.names), progress)]
    results = [
        replace(each, notes=(*pools[case.table][0], *each.notes)) for case, each in zip(cases, found, strict=True)
    ]
    reports = [replay_report(each, case.table) for case, each in zip(cases, results, strict=True)]
    if cases[1:]:
        return sweeps.sweep_report(
            cases, "table", reports, "asked" if options.max_error or options.find else "loss", min
        )
    page = options.report and page_for(results[0], options.table, pool.names, options.target)
    instead = results[0].instead
    step = Callout(NEXT, instead) if instead else live_pool(options, results[0].advised)
    return with_page(reports[0], page, options, step)


@endings_interrupt()
def plan(options: Namespace) -> CommandOutput:
    policy, out = options.policy, Path(options.out)
    if Path(options.table).is_dir() or options.workers is not None or options.scheduler is not None:
        return _plan_by_partition(options, policy, out)
    check_destination(out, Path(options.table))
    table, pool = read(options)
    notes = [*table.notes, *pool.features.notes]
    # Where every row has its label, there is nothing left to do but plan them all.
    known = pool.is_known & ~pool.is_known.all()
    settings = {"model": options.model, "policy": policy, "seed": options.seed, "known": known, "weights": pool.weights}
    follows_labels = MODELS[options.model]().follows_labels
    with progress_bar("Planning"):
        order = orderer.plan(pool.features, **settings)
        estimate = None if follows_labels else estimate_gain(pool.features, **settings)
    if options.target is None:
        notes.append(_NO_TARGET)
    if known.any():
        notes.append(f"The {counted(int(known.sum()), 'row')} with a label in hand come first.")
    if not isinstance((model := MODELS[options.model]()).labels(), ClassNames):
        # The plan reads no label's value, but the labels in hand will teach whoever follows it.
        (screen := model.screen(pool.features)).tell_all(np.flatnonzero(known), np.asarray(pool.labels[known], float))
        notes += wild_notes(
            screen.wild(), partial(_row_name, pool, options), "The plan does not depend on it. Check it."
        )
    if estimate is None:
        notes.append(_FOLLOWS_LABELS.format(options.model))
    else:
        notes.append(_estimated(estimate))
    notes += write_in_order(table, order, out)
    return _plan_report(options, policy, order.size, notes, order=order.tolist(), estimate=estimate and vars(estimate))


def _plan_by_partition(options: Namespace, policy: str, out: Path) -> CommandOutput:
    from rueless.parallel.pools import plan_by_partition

    if policy != "auto":
        raise InputError("A pool is planned by partition only in the order of auto. Leave out --policy.")
    flags = {name: getattr(options, name) for name in ("model", "seed", "workers", "scheduler")}
    roles, reading = roles_from(options), reading_from(options)
    with progress_bar("Planning") as progress:
        done = plan_by_partition(Path(options.table), out, roles, reading=reading, progress=progress, **flags)
    notes = [f"Planned in {counted(done.partitions, 'partition')}.", *done.notes]
    if not options.target:
        notes.append(_NO_TARGET)
    if MODELS[options.model]().follows_labels:
        notes.append(_FOLLOWS_LABELS.format(options.model))
    return _plan_report(options, policy, done.rows, notes, order=None, estimate=None, partitions=done.partitions)


def _plan_report(options: Namespace, policy: str, rows: int, notes: list[str], **more: Any) -> CommandOutput:
    how, out = "easiest to predict first" if policy == "auto" else f"in the order of {policy}", Path(options.out)
    conclusion = f"Work through {out} from the top: it holds every row and column, {how}."
    heading = f"{options.table}: {counted(rows, 'row')}."
    return CommandOutput.of(heading, notes, conclusion, rows=rows, out=str(out), **more)


def read(options: Namespace, *, labelled_only: bool = False) -> tuple[Table, PoolTable]:
    chosen = OrderingOptions.of(options_among(options, OrderingOptions, ("policy", "seed")))
    model = chosen_model(chosen.model)
    others = sum(map(bool, [options.target, options.key_column, options.weight_column, *options.drop]))

    def check_shape(rows: int, columns: int) -> None:
        model.check(rows, columns - others)

    table = open_table(options.table, options, None if model.most_features is None else check_shape)
    return table, read_pool(table, roles_from(options), labels_for(chosen), labelled_only=labelled_only)


def _row_name(pool: PoolTable, options: Namespace, row: int) -> str:
    return f"the key {quoted(pool.names[row])}" if options.key_column else pool.names[row]


def replay_report(result: OrderReplay, source: str) -> CommandOutput:
    section = Section(f"{source}: {counted(result.rows, 'row')}.", result.notes, conclusion=result.conclusion)
    if result.goal is not None:
        return CommandOutput(replay_json(result), [replace(section, table=finding_table(result))])
    if result.rule is not None:
        return CommandOutput(replay_json(result), [replace(section, table=stopping_table(result))])
    table = totals(result)
    return CommandOutput(replay_json(result), [replace(section, table=table.rows, legend=table.caption)])


def _estimated(estimate: GainEstimate) -> str:
    limit = f", and that of any order at most {estimate.bound:.2f}" if estimate.bound < math.inf else ""
    return (
        f"For labels as the model expects them, the gain over random order on {counted(estimate.rows, 'row')} is about "
        f"{estimate.expected:.2f}{limit}. Real labels can gain more or less."
    )

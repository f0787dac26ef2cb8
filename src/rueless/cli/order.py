"""``rueless order``."""

import math
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from rueless.cli.output import Report, Section, progress_bar
from rueless.cli.pages import check_page, with_page
from rueless.cli.tables import open_table
from rueless.core.checks import one_of
from rueless.core.errors import InputError
from rueless.core.wording import amount, counted
from rueless.formats.pool import Pool, Roles, read_pool
from rueless.formats.table import Table
from rueless.formats.writer import check_destination, write_in_order
from rueless.order import orderer
from rueless.order.estimate import GainEstimate, estimate_gain
from rueless.order.models import MODELS
from rueless.replay.ordering import OrderReplay, replay_order
from rueless.report.writing import page_for


def replay(options: Namespace) -> Report:
    check_page(options.report)
    table, pool = read(options, labelled_only=True)
    with progress_bar("Replaying") as progress:
        result = replay_order(
            pool.features,
            pool.labels,
            model=options.model,
            policies=options.policy,
            seed=options.seed,
            weights=pool.weights,
            in_hand=options.in_hand,
            batch=options.batch,
            progress=progress,
        )
    result = replace(result, notes=(*table.notes, *result.notes))
    page = options.report and page_for(result, options.table, pool.names)
    return with_page(replay_report(result, options.table), page, options)


def plan(options: Namespace) -> Report:
    policy, out = one_policy(options), Path(options.out)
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
        notes.append("No --target was given. If the table holds the labels, name them: they must not be features.")
    if known.any():
        notes.append(f"The {counted(int(known.sum()), 'row')} with a label in hand come first.")
    if estimate is None:
        notes.append(f"This plan uses no labels. Under {options.model}, a live run follows them, and can gain more.")
    else:
        notes.append(_estimated(estimate))
    notes += write_in_order(table, order, out)
    how = "easiest to predict first" if policy == "auto" else f"in the order of {policy}"
    conclusion = f"Work through {out} from the top: it holds every row and column, {how}."
    data = {
        "rows": order.size,
        "out": str(out),
        "order": order.tolist(),
        "estimate": estimate and vars(estimate),
        "notes": notes,
        "conclusion": conclusion,
    }
    return Report(data, [Section(f"{options.table}: {counted(order.size, 'row')}.", notes, conclusion=conclusion)])


def read(options: Namespace, *, labelled_only: bool = False) -> tuple[Table, Pool]:
    kind = MODELS[one_of("model", options.model, list(MODELS))]().labels()
    table = open_table(options.table, options)
    roles = Roles(options.target, options.key_column, options.drop, options.weight_column)
    return table, read_pool(table, roles, kind, labelled_only=labelled_only)


def one_policy(options: Namespace) -> str:
    policy, *others = options.policy or ["auto"]
    if others:
        raise InputError("Give --policy once here, or compare several with 'rueless order replay'.")
    return str(policy)


def replay_report(result: OrderReplay, source: str) -> Report:
    random, is_classes = result.policies.get("random"), any(each.stds is None for each in result.policies.values())
    table = [["policy", "share of mistakes" if is_classes else "mean squared error", "standard error", "gain"]]
    table[0] += [] if is_classes else ["within 90% interval"]
    for name, each in result.policies.items():
        error = f"{amount(each.loss_se)} ({each.runs} runs)" if each.runs > 1 else ""
        gain = f"{random.loss / each.loss:,.2f}" if random is not None and each.loss > 0 else ""
        table.append([name, amount(each.loss), error, gain, *([] if is_classes else [f"{each.coverage:.0%}"])])
    usual = "commonest class" if is_classes else "labels' mean"
    legend = (
        f"Always predicting the {usual} would score {amount(result.baseline)}. 'given' is the file's order.\n"
        "Gain is random order's error over this one's. About 1.1 is usual; the model matters more than the order."
    )
    section = Section(f"{source}: {counted(result.rows, 'row')}.", result.notes, table, legend, result.conclusion)
    return Report(result._as_json(), [section])


def _estimated(estimate: GainEstimate) -> str:
    limit = f", and that of any order at most {estimate.bound:.2f}" if estimate.bound < math.inf else ""
    return (
        f"For labels as the model expects them, the gain over random order on {counted(estimate.rows, 'row')} is about "
        f"{estimate.expected:.2f}{limit}. Real labels can gain more or less."
    )

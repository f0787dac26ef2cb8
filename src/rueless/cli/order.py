"""``rueless order``."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from rueless.cli.output import Report, Section, progress_bar
from rueless.cli.tables import open_table
from rueless.core.errors import InputError
from rueless.core.wording import amount, counted
from rueless.formats.pool import Roles, labelled_pool, pool_features
from rueless.formats.writer import check_destination, write_in_order
from rueless.order import orderer
from rueless.replay.ordering import OrderReplay, replay_order


def replay(options: Namespace) -> Report:
    table = open_table(options.table, options)
    features, labels = labelled_pool(table, Roles(options.target, options.key_column, options.drop))
    with progress_bar("Replaying") as progress:
        result = replay_order(
            features,
            labels,
            model=options.model,
            policies=options.policy,
            seed=options.seed,
            progress=progress,
        )
    return replay_report(replace(result, notes=(*table.notes, *result.notes)), options.table)


def plan(options: Namespace) -> Report:
    policy, *others = options.policy or ["auto"]
    if others:
        raise InputError("A plan has one order. Give --policy once, or compare several with 'rueless order replay'.")
    out = Path(options.out)
    check_destination(out, Path(options.table))
    table = open_table(options.table, options)
    features = pool_features(table, Roles(options.target, options.key_column, options.drop))
    with progress_bar("Planning"):
        order = orderer.plan(features, model=options.model, policy=policy, seed=options.seed)
    notes = [*table.notes, *features.notes]
    if options.target is None:
        notes.append("No --target was given. If the table holds the labels, name them: they must not be features.")
    notes += write_in_order(table, order, out)
    conclusion = f"Work through {out} from the top: it holds every row and column, easiest to predict first."
    if policy != "auto":
        conclusion = f"Work through {out} from the top: it holds every row and column, in the order of {policy}."
    data = {
        "rows": order.size,
        "out": str(out),
        "order": order.tolist(),
        "notes": notes,
        "conclusion": conclusion,
    }
    return Report(data, [Section(f"{options.table}: {counted(order.size, 'row')}.", notes, conclusion=conclusion)])


def replay_report(result: OrderReplay, source: str) -> Report:
    policies = {
        name: {"loss": each.loss, "loss_se": each.loss_se, "runs": each.runs} for name, each in result.policies.items()
    }
    random = result.policies.get("random")
    table = [["policy", "mean squared error", "standard error", "gain"]]
    for name, each in result.policies.items():
        error = f"{amount(each.loss_se)} ({each.runs} runs)" if each.runs > 1 else ""
        gain = f"{random.loss / each.loss:,.2f}" if random is not None and each.loss > 0 else ""
        table.append([name, amount(each.loss), error, gain])
    legend = (
        f"Always predicting the labels' mean would score {amount(result.variance)}. 'given' is the file's order.\n"
        "Gain is random order's error over this one's. About 1.1 is usual; the model matters more than the order."
    )
    section = Section(f"{source}: {counted(result.rows, 'row')}.", result.notes, table, legend, result.conclusion)
    return Report({**vars(result), "policies": policies}, [section])

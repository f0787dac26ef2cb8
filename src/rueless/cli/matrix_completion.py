"""``rueless decide replay --problem matrix``."""

from argparse import Namespace

import numpy as np

from rueless.cli.arguments import flag_of
from rueless.cli.output import CommandOutput, Section, progress_bar
from rueless.cli.pages import with_page
from rueless.core.errors import InputError
from rueless.core.notes import Conclusion
from rueless.core.wording import amount, counted
from rueless.decide.options import DecidingOptions
from rueless.formats.histories.history import CostHistory
from rueless.replay.matrix_completion import replay_completion
from rueless.replay.verdicts import deciding_verdict
from rueless.report.page import Chart, Page, PageTable, Series

# These flags do not apply, and must have these values.
_UNUSED = {
    **dict.fromkeys(("instance", "current", "hints", "features", "slots", "every", "requests", "closed")),
    **{
        name: each.default
        for name, each in DecidingOptions.table(without=("policy", "horizon", "seed", "trial")).items()
    },
    "delay": 0,
}


def check_matrix_flags(options: Namespace) -> None:
    for flag, default in _UNUSED.items():
        if getattr(options, flag) != default:
            raise InputError(f"{flag_of(flag)} does not apply to --problem matrix. Leave it out.")


def completion_report(cells: CostHistory, options: Namespace) -> CommandOutput:
    if np.isinf(cells.costs).any():
        raise InputError(f"{cells.origin.source}: a cell is infinite, or says 'closed'. Empty it if it is unknown.")
    with progress_bar("Replaying") as progress:
        results = replay_completion(
            cells.costs, options.policy, radius=options.radius, seed=options.seed, progress=progress
        )
    rounds = cells.costs.size - cells.missing
    policies = {
        name: {
            "mean_absolute_error": float(each.errors.mean()),
            **dict.fromkeys(("realized", "expected"), float(each.errors.sum())),
            **{key: getattr(each, key) for key in ("bound", "solver_calls", "seconds")},
            **dict.fromkeys(("regret", "ratio_regret", "solver_seconds")),
        }
        for name, each in results.items()
    }
    table = [["policy", "mean absolute error", "solver calls", "seconds"]]
    table += [
        [name, amount(each.errors.mean()), f"{each.solver_calls:,}", f"{each.seconds:.1f}"]
        for name, each in results.items()
    ]
    errors = {name: each.errors for name, each in results.items()}
    if len(errors) > 1:
        verdict = deciding_verdict(errors, 1)
        advice, conclusion, saving = verdict.advice, verdict.conclusion, verdict.saving
    else:
        advice, saving = "cannot_tell", None
        conclusion = Conclusion("Replay a second policy, such as 'offsets', to see whether this error is low.")
    notes = list(cells.notes)
    if cells.missing:
        notes.append(f"{counted(cells.missing, 'empty cell')} left out.")
    heading = f"{options.costs}: {counted(len(cells.rounds), 'row')} by {counted(len(cells.items), 'column')}."
    legend = f"Each of the {rounds:,} filled cells is predicted, in a seeded order, and costs its absolute error."
    data: dict[str, object] = {
        "rounds": rounds,
        "items": cells.costs.size,
        "missing": cells.missing,
        "period": None,
        "hindsight": None,
        "foresight": None,
        "next": None,
        "saving": saving and saving.share,
        "saving_interval": saving and saving.interval,
    }
    report = CommandOutput(
        {**data, "policies": policies, "notes": notes, "advice": advice, "conclusion": conclusion},
        [Section(heading, notes, table, legend, conclusion)],
    )
    curves = [Series.along(name, np.cumsum(each)) for name, each in errors.items()]
    parts: list[Chart | PageTable] = [
        PageTable("Totals", table, legend),
        Chart("Error so far", "cells", "absolute error", curves),
    ]
    return with_page(report, Page(heading, conclusion, parts, notes), options)

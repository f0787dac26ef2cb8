"""``ask``, ``tell`` and ``add`` on a deciding run."""

import json
import math
from argparse import Namespace
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rueless.cli.output import CommandOutput
from rueless.cli.run_steps import ask_run, asked, closed_by, passed_over, table_for, tell_run
from rueless.core.errors import InputError
from rueless.core.notes import reworded
from rueless.core.wording import counted, listed
from rueless.decide.rounds.inputs import RoundInputs
from rueless.replay.words import decision_words, form_of
from rueless.runs.views import Proposal

if TYPE_CHECKING:
    from rueless.runs.deciding.run import DecidingRun


def ask(run: "DecidingRun", options: Namespace) -> CommandOutput:
    inputs, notes = _known_before(run, options)
    proposals = ask_run(run, options, inputs, notes)
    if set(proposals[0].closed or ()) - set(closed_by(options)):
        # The run has closed the hour that a clock change skips.
        notes += run.zone_notes()
    flag = "--value V" if run.feedback == "total" else "--costs FILE"
    return asked(options, proposals, notes, describe=partial(_described, run.problem), outcome_flag=flag)


def tell(run: "DecidingRun", options: Namespace) -> CommandOutput:
    gaps, costs, notes = run.gaps(), None, []
    if options.costs is not None:
        table = table_for(run, options.costs, options)
        costs, notes = run.costs_in(table, options.id, options.key), table.notes
    try:
        output = tell_run(run, options, costs)
    except InputError as error:
        if costs and any(map(math.isnan, costs.values())):
            # What was noted in reading the file may say why a cost is missing.
            raise InputError(reworded(error, lambda text: " ".join([text, *notes]))) from None
        raise
    return output.with_notes([*notes, *gap_notes(run.gaps() - gaps)])


def add(run: "DecidingRun", options: Namespace) -> CommandOutput:
    features = [table_for(run, path, options) for path in options.features or ()]
    gaps, history = run.gaps(), run.history_in(table_for(run, options.table, options))
    added = run.add(history, features)
    notes = [f"{table.source}: {note}" for table in features for note in table.notes]
    notes += history.notes
    notes += [*gap_notes(run.gaps() - gaps), *passed_over(len(history.rounds) - added, "round")]
    return CommandOutput.of(f"{options.run}: added {counted(added, 'round')}.", notes, added=added)


def gap_notes(count: int) -> list[str]:
    if count <= 0:
        return []
    return [f"{counted(count, 'missing cost')} filled in, with the item's last known cost or else the round's median."]


def _known_before(run: "DecidingRun", options: Namespace) -> tuple[RoundInputs, list[str]]:
    """The round's time, features and hint, and the notes on reading them."""
    time = options.time
    if options.date_format is not None:
        time = run.time_in(time or options.key, options.date_format) or time
    features = [table_for(run, path, options) for path in options.features or () if path != "none"]
    hint = None if options.hint is None else table_for(run, options.hint, options)
    inputs = run.inputs_in(options.key, time, features=features, hint=hint)
    if options.features == ["none"]:
        inputs = replace(inputs, features=run.missing_features())
    return inputs, [f"{table.source}: {note}" for table in filter(None, [*features, hint]) for note in table.notes]


def _described(problem: str | None, proposal: Proposal) -> str:
    if problem is None and proposal.solution != np.asarray(proposal.vector).tolist():
        words = json.dumps(proposal.solution, ensure_ascii=False)
    else:
        words = decision_words(form_of(problem), proposal.solution, proposal.items or {}, most=10_000)
    return f"{words}\n  Closed: {listed(proposal.closed)}." if proposal.closed else words

"""``ask``, ``tell`` and ``add`` on a deciding run."""

import json
import math
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rueless.cli.output import CommandOutput, Section
from rueless.cli.run_steps import ask_run, asked, closed_by, json_object, passed_over, table_for, tell_run
from rueless.core.errors import InputError
from rueless.core.notes import reworded
from rueless.core.wording import amount, counted, listed
from rueless.decide.rounds.inputs import RoundInputs
from rueless.formats.tables.reader import TABLE_SUFFIXES
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name
from rueless.formats.text import names_in, plain_suffix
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
    gaps, costs, played, notes = run.gaps(), None, None, []
    if options.costs is not None:
        table = table_for(run, options.costs, options)
        (costs, played), notes = run.outcome_in(table, options.id, options.key), table.notes
        if played is not None:
            use = "are taken as what was played" if options.played is None else "give way to those of --played"
            notes.append(f"The amounts in {table.source} {use}.")
    if options.played is not None:
        played = _solution(
            run, options.played, options, notes, partial(run.played_in, proposal=options.id, key=options.key)
        )
    try:
        output = tell_run(run, options, costs, played)
    except InputError as error:
        if isinstance(costs, dict) and any(map(math.isnan, costs.values())):
            # What was noted in reading the file may say why a cost is missing.
            raise InputError(reworded(error, lambda text: " ".join([text, *notes]))) from None
        raise
    return output.with_notes([*notes, *gap_notes(run.gaps() - gaps)])


def predict(run: "DecidingRun", options: Namespace) -> CommandOutput:
    inputs, notes = _known_before(run, options)
    outlook = run.predict(inputs, options.key)
    data = outlook.as_json(options.scenarios)
    if outlook.mean is None:
        raise InputError(str(outlook.why_no_range))
    header = ["item", *(name for name in ("mean", "low", "high") if data[name])]
    rows = [[item, *(data[name][item] for name in header[1:])] for item in run.names]
    if "scenarios" in data:
        header = [unused_name("scenario", run.names, "run_"), *run.names]
        rows = [[str(number), *costs] for number, costs in enumerate(data["scenarios"], 1)]
    notes += filter(None, [outlook.why_no_range])
    if options.out is not None:
        notes += run.write_outlook(header, rows, Path(options.out))
        return CommandOutput.of(f"Wrote {options.out}.", notes, **data, out=options.out)
    table = [header, *([cell if isinstance(cell, str) else amount(cell) for cell in row] for row in rows)]
    legend = "Each cost lies between low and high in 90% of rounds." if data["low"] and "scenarios" not in data else ""
    return CommandOutput(data | {"notes": notes}, [Section(f"{options.run}: the next round.", notes, table, legend)])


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
    """The round's time, features, hint and current, and the notes on reading them."""
    time = options.time
    if options.date_format is not None:
        time = run.time_in(time or options.key, options.date_format) or time
    features = [table_for(run, path, options) for path in options.features or () if path != "none"]
    hint = None if options.hint is None else table_for(run, options.hint, options)
    inputs = run.inputs_in(options.key, time, features=features, hint=hint)
    if options.features == ["none"]:
        inputs = replace(inputs, features=run.missing_features())
    notes = [f"{table.source}: {note}" for table in filter(None, [*features, hint]) for note in table.notes]
    if getattr(options, "current", None) is not None:
        read = partial(run.current_in, key=options.key, time=time)
        inputs = replace(inputs, current=_solution(run, options.current, options, notes, read))
    return inputs, notes


def _solution(run: "DecidingRun", text: str, options: Namespace, notes: list[str], read: Callable[[Table], Any]) -> Any:
    """A flag's value as names, as amounts in JSON, or as what ``read`` finds in the file that it names."""
    if text not in run.names:
        if text.lstrip().startswith("{"):
            return json_object(text, "A flag with amounts")
        if plain_suffix(Path(text)) in (*TABLE_SUFFIXES, ".txt"):
            amounts = read(table := table_for(run, text, options))
            notes += [f"{table.source}: {note}" for note in table.notes]
            return amounts
        return names_in(text)
    return [text]


def _described(problem: str | None, proposal: Proposal) -> str:
    def words(solution: Any, items: dict[str, float]) -> str:
        if problem is None and proposal.solution != np.asarray(proposal.vector).tolist():
            return json.dumps(solution, ensure_ascii=False)
        return decision_words(form_of(problem), solution, items, most=10_000)

    lines = [words(proposal.solution, proposal.items or {})]
    if proposal.interval is not None:
        lines.append(f"In 90% of rounds like this, its total is from {' to '.join(map(amount, proposal.interval))}.")
    if (other := proposal.runner_up) is not None:
        way = "worse" if other.extra >= 0 else "better"
        lines.append(f"Runner-up, expected {amount(abs(other.extra))} {way}: {words(other.solution, other.items)}")
    if proposal.source == "current":
        lines.append("This is the decision of your own rule.")
    if proposal.closed:
        lines.append(f"Closed: {listed(proposal.closed)}.")
    return "\n  ".join(lines)

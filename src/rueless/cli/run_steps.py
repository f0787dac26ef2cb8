"""The steps of ``ask`` and ``tell`` that are the same for both jobs."""

import json
import shlex
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rueless.cli.output import CommandOutput
from rueless.cli.tables import reading_from
from rueless.core.errors import InputError
from rueless.core.wording import counted, quoted
from rueless.decide.rounds.inputs import RoundInputs
from rueless.formats.tables.table import Table
from rueless.formats.text import names_in
from rueless.runs.views import Answer, Proposal, shown

if TYPE_CHECKING:
    from rueless.runs.run import AnyRun


def table_for(run: "AnyRun", path: str, options: Namespace) -> Table:
    return run.layout.read(path, reading_from(options))


def ask_run(run: "AnyRun", options: Namespace, inputs: RoundInputs, notes: list[str]) -> list[Proposal]:
    """Ask, with the request that the flags give, and write any sheet."""
    inputs = replace(inputs, request=_request(options), closed=closed_by(options) or None)
    if options.out is not None:
        run.check_sheet_may_replace(Path(options.out), reading_from(options))
    proposals = run.ask(options.count, options.key, inputs, again=options.again, by=options.by, row=options.row)
    if options.out is not None and proposals:
        notes += run.write_sheet(proposals, Path(options.out))
    return proposals


def asked(
    options: Namespace,
    proposals: list[Proposal],
    notes: list[str],
    *,
    describe: Callable[[Proposal], str],
    outcome_flag: str,
) -> CommandOutput:
    """What an ask prints. ``outcome_flag`` is how to tell the outcome without a sheet."""
    lines, path = [f"{options.run}: {counted(len(proposals), 'proposal')}."], shlex.quote(options.run)
    if options.out is None:
        lines += [f"\n{each.id}{f' ({each.key})' if each.key else ''}: {describe(each)}" for each in proposals]
        conclusion = f"When you know the outcome, 'rueless tell {path} {proposals[0].id} {outcome_flag}'."
    else:
        sheet = shlex.quote(options.out)
        conclusion = f"Fill in the answer column of {options.out}, then 'rueless tell {path} --from {sheet}'."
        if any(each.prediction is not None for each in proposals):
            conclusion += " Where the prediction is right, an x under accept_guess is enough."
    return CommandOutput.of("\n".join(lines), notes, conclusion, proposals=list(map(shown, proposals)))


def tell_run(run: "AnyRun", options: Namespace, costs: Any = None, played: Any = None) -> CommandOutput:
    """Tell a sheet, a typed value, or the ``costs`` that were read from a file."""
    notes, blank = [], 0
    if options.answers is not None:
        answers, blank = run.answers_in(table := table_for(run, options.answers, options))
        notes += table.notes
        if options.comment is not None:
            raise InputError("--comment is for one answer. A sheet has a column for each row's.")
    else:
        value = costs if options.value is None else run.typed_value(options.value, reading_from(options))
        answers = [Answer(value=value, proposal=options.id, key=options.key, comment=options.comment)]
    if played is not None and len(answers) != 1:
        raise InputError(
            f"--played is for one round, and the sheet answers {len(answers):,}. Tell that round by itself."
        )
    answers = [replace(each, fills_gaps=options.fill_gaps, played=played, by=each.by or options.by) for each in answers]
    stored = run.tell(answers, correct=options.correct)
    if repeated := sum(each.value is not None or not each.comment for each in answers) - stored:
        notes.append(f"{counted(repeated, 'answer')} had been stored already.")
    if blank:
        notes.append(f"{counted(blank, 'proposal')} left blank, and still open.")
    heading = f"{options.run}: stored {counted(stored, 'answer')}."
    return CommandOutput.of(heading, notes, stored=stored, repeated=repeated, blank=blank)


def passed_over(count: int, noun: str) -> list[str]:
    return [f"Passed over {counted(count, noun)} that the run held already."] if count else []


def closed_by(options: Namespace) -> list[str]:
    return [name for text in options.closed or () for name in names_in(text)]


def _request(options: Namespace) -> dict[str, Any] | None:
    request = {} if options.request is None else json_object(options.request, "--request")
    for key, end in (("from", options.source), ("to", options.target)):
        if end is not None and request.setdefault(key, end) != end:
            raise InputError(f"--{key} and --request give different values for {key!r}. Keep one of them.")
    return request or None


def json_object(text: str, flag: str) -> dict[str, Any]:
    try:
        if isinstance(found := json.loads(text), dict):
            return found
    except (ValueError, RecursionError):
        pass
    raise InputError(f"""{flag} takes a JSON object in single quotes, such as '{{"k": 2}}', not {quoted(text)}.""")

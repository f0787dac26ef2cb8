"""``ask``, ``tell`` and ``add`` on an ordering run."""

import shlex
from argparse import Namespace
from functools import partial
from typing import TYPE_CHECKING

from rueless.cli.output import CommandOutput, Section
from rueless.cli.run_steps import ask_run, asked, passed_over, table_for, tell_run
from rueless.core.checks import whole_number
from rueless.core.errors import InputError
from rueless.core.wording import amount, counted, listed
from rueless.decide.rounds.inputs import RoundInputs
from rueless.runs.layout import text_of
from rueless.runs.run import NO_SEPARATE_FEATURES
from rueless.runs.views import Proposal

if TYPE_CHECKING:
    from rueless.runs.ordering.run import OrderingRun


def ask(run: "OrderingRun", options: Namespace) -> CommandOutput:
    notes: list[str] = []
    # The run refuses any of these, by name.
    inputs = RoundInputs(time=options.time, features=options.features, hint=options.hint, current=options.current)
    proposals, standing = ask_run(run, options, inputs, notes), run.stopping_note()
    if proposals:
        if standing:
            notes.append(standing)
        describe = partial(_described, is_hidden=run.hides_guesses)
        return asked(options, proposals, notes, describe=describe, outcome_flag="--value V")
    conclusion = "No row is left to ask for. 'rueless status' lists any that wait for a tell."
    if options.by is not None and run.overview().stopping.get("remaining"):
        conclusion = f"No row is left for {options.by}. The rest need another labeller."
    elif standing:
        path = shlex.quote(options.run)
        conclusion = f"{standing} To write the results, run 'rueless export {path} --out FILE'."
    return CommandOutput.of(f"{options.run}: 0 proposals.", notes, conclusion, proposals=[])


def tell(run: "OrderingRun", options: Namespace) -> CommandOutput:
    if options.costs is not None:
        raise InputError("--costs is for a deciding run, and this one orders a pool.")
    classes = run.classes()
    output, notes = tell_run(run, options, played=options.played), list[str]()
    if standing := run.stopping_note():
        notes.append(standing)
    if classes and (new := [name for name in run.classes() if name not in classes]):
        notes.append(f"Classes not met before: {listed(new)}. If one is a slip, tell it again with --correct.")
    return output.with_notes(notes)


def add(run: "OrderingRun", options: Namespace) -> CommandOutput:
    if options.features:
        raise InputError(NO_SEPARATE_FEATURES)
    rows = run.rows_in(table := table_for(run, options.table, options))
    added = run.add(rows, embed=options.embed)
    notes = [*table.notes, *passed_over(len(rows.labels) - added, "row")]
    return CommandOutput.of(f"{options.run}: added {counted(added, 'row')}.", notes, added=added)


def suspects(run: "OrderingRun", options: Namespace) -> CommandOutput:
    found = run.shown_suspects(whole_number("--count", options.count, least=1))
    if not found:
        return CommandOutput.of(f"{options.run}: there are too few labels to judge any by the others.", [], suspects=[])
    table = [["id", "key", "label", "guess", "chance of a slip"]]
    for each in found:
        label, guess = (
            amount(cell) if isinstance(cell, float) else text_of(cell) for cell in (each["label"], each["guess"])
        )
        table.append([each["id"], each["key"] or "", label, guess, f"{each['score']:.0%}"])
    legend = "The guess is from all the other labels. Mend a slip with 'rueless tell RUN ID --value V --correct'."
    return CommandOutput({"suspects": found}, [Section(f"{options.run}: the likeliest slips.", [], table, legend)])


def _described(proposal: Proposal, *, is_hidden: bool) -> str:
    guess = "the guess is hidden" if is_hidden or proposal.id != f"row-{proposal.row}" else "no prediction yet"
    if proposal.std is not None:
        guess = f"predicted {amount(proposal.prediction)}, with standard deviation {amount(proposal.std)}"
    elif proposal.confidence is not None:
        guess = f"predicted {text_of(proposal.prediction)}, with confidence {proposal.confidence:.0%}"
    values = ", ".join(
        f"{column} = {'' if value is None else value}" for column, value in (proposal.values or {}).items()
    )
    return f"{guess}\n  {values}"

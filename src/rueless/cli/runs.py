"""The commands on a live run."""

import json
import shlex
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rueless.cli.output import CommandOutput, Section, gathered_warnings
from rueless.cli.tables import names_in, reading_from
from rueless.core.cells import NumberNotation
from rueless.core.compiled import short_lived
from rueless.core.errors import InputError
from rueless.core.wording import amount, counted, listed, quoted
from rueless.decide.rounds.inputs import RoundInputs
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import check_destination, write_table
from rueless.replay.words import decision_words, form_of
from rueless.runs.answers import answers_in, check_nothing_is_lost, sheet_of, typed_value
from rueless.runs.live import Proposal, checked_key, shown
from rueless.runs.opening import open_live
from rueless.runs.sheets import missing_in, notation_of

if TYPE_CHECKING:
    from rueless.runs.deciding.run import DecidingRun
    from rueless.runs.opening import AnyRun

_MOST_SHOWN = 20
_FIGURES = {"loss": "loss, on the rows asked for", "in_hand": "labels in hand at the start"}


def ask(options: Namespace) -> CommandOutput:
    with gathered_warnings() as notes, opened(options) as run, short_lived():
        if options.out is not None:
            _check_sheet(Path(options.out), run, options)
        inputs = replace(_known_before(run, options, notes), **_asked_for(options))
        proposals = run.ask(options.count, options.key, inputs)
        if options.out is not None and proposals:
            notes += write_table(sheet_of(run, proposals), Path(options.out))
        if run.job == "decide" and any(set(each.closed or ()) - set(inputs.closed or ()) for each in proposals):
            notes += _on_the_clock_change(run)
        standing, is_hidden = _standing(run), run.job == "order" and run.hides_guesses
    notes += standing * bool(proposals)
    path = shlex.quote(options.run)
    if standing and not proposals:
        conclusion = f"{standing[0]} To write every row's label or guess, run 'rueless export {path} --out FILE'."
    elif not proposals:
        conclusion = "No row is left to ask for. 'rueless status' lists any that wait for a tell."
    elif options.out is not None:
        sheet = shlex.quote(options.out)
        conclusion = f"Fill in the answer column of {options.out}, then 'rueless tell {path} --from {sheet}'."
        if any(each.prediction is not None for each in proposals):
            conclusion += " Where the prediction is right, an x under accept_guess is enough."
    else:
        is_itemised = run.setup.get("options", {}).get("feedback", "total") != "total"
        how = "--costs FILE" if is_itemised else "--value V"
        conclusion = f"When you know the outcome, 'rueless tell {path} {proposals[0].id} {how}'."
    form = form_of(run.setup["solver"]) if run.setup.get("problem") else "own"
    lines = [] if options.out else [_described(each, form, is_hidden=is_hidden) for each in proposals]
    heading = "\n".join([f"{options.run}: {counted(len(proposals), 'proposal')}.", *lines])
    return _report(heading, notes, conclusion, proposals=[shown(each) for each in proposals])


def tell(options: Namespace) -> CommandOutput:
    if options.answers is not None and (options.id or options.key):
        raise InputError("A sheet names its own proposals. Leave out the id and --key.")
    with gathered_warnings() as notes, opened(options, needs_solver=False) as run:
        blank, classes, gaps = 0, _classes(run), _gaps(run)
        if options.answers is not None:
            answers, blank = answers_in(table := _returned(options.answers, run, options), run)
            given, stored = (
                len(answers),
                run.tell_all([each._replace(fills_gaps=options.fill_gaps) for each in answers], options.correct),
            )
            notes += table.notes
        else:
            if options.costs is None:
                value = typed_value(options.value, run, reading_from(options).notation, options.missing)
            else:
                value = _told_costs(run, options, notes)
            try:
                is_new = run.tell(
                    options.id, value, key=options.key, correct=options.correct, fill_gaps=options.fill_gaps
                )
            except InputError as error:
                if options.costs is not None and np.isnan([*value.values()]).any():
                    # What was noted in reading the file may say why a cost is missing.
                    error.args = (" ".join([str(error), *notes]),)
                raise
            given, stored = 1, int(is_new)
        notes += gap_notes(_gaps(run) - gaps)
        notes += _standing(run)
        if classes and (new := [name for name in _classes(run) if name not in classes]):
            notes.append(f"Classes not met before: {listed(new)}. If one is a slip, tell it again with --correct.")
    notes += [f"{counted(given - stored, 'answer')} had been stored already."] * (given > stored)
    notes += [f"{counted(blank, 'proposal')} left blank, and still open."] * bool(blank)
    return _report(
        f"{options.run}: stored {counted(stored, 'answer')}.",
        notes,
        stored=stored,
        repeated=given - stored,
        blank=blank,
    )


def skip(options: Namespace) -> CommandOutput:
    with opened(options, needs_solver=False) as run:
        run.skip(options.id)
    return _report(f"{options.run}: skipped {options.id}.", [], skipped=options.id)


def add(options: Namespace) -> CommandOutput:
    if (options.table is None) == (options.items is None):
        raise InputError("Give either a table to add, or new items as --items a,b.")
    if options.items is not None:
        return _add_items(options)
    with gathered_warnings() as notes, opened(options, needs_solver=False) as run:
        tables = [_returned(path, run, options) for path in options.features or ()]
        if run.job == "order":
            rows = run.rows_in(table := _returned(options.table, run, options))
            given, added, noun = len(rows.labels), run.add(rows, features=tables or None), "row"
            notes += table.notes
        else:
            from rueless.core.edge_names import has_directions
            from rueless.formats.histories.reader import costs_from

            table, gaps = run.as_costs(_returned(options.table, run, options)), _gaps(run)
            history = costs_from(table, directed=has_directions(run.names))
            given, added, noun = len(history.rounds), run.add(history, features=tables), "round"
            notes += [f"{table.source}: {note}" for table in tables for note in table.notes]
            notes += [note for note in history.notes if not note.startswith("No round has")]
            notes += gap_notes(_gaps(run) - gaps)
    notes += [f"Passed over {counted(given - added, noun)} that the run held already."] * (given > added)
    return _report(f"{options.run}: added {counted(added, noun)}.", notes, added=added)


def _add_items(options: Namespace) -> CommandOutput:
    with opened(options, needs_solver=False) as run:
        given = _json(options.items, "--items") if options.items.startswith("{") else names_in(options.items)
        added = run.add_items(given)
    notes = [f"Passed over {counted(len(given) - added, 'item')} that the run held already."] * (len(given) > added)
    return _report(f"{options.run}: added {counted(added, 'item')}.", notes, added=added)


def status(options: Namespace) -> CommandOutput:
    with opened(options) as run:
        found, identity = run.status(), run.identity
    heading = f"{options.run}: {found.told:,} told, {found.skipped:,} skipped, {len(found.pending):,} pending."
    notes = [f"Pending: {listed(found.pending, _MOST_SHOWN)}."] * bool(found.pending) + found.notes
    figures = {name: value for name, value in found.figures.items() if isinstance(value, int | float)}
    table = [[_FIGURES.get(name, name.replace("_", " ")), amount(value)] for name, value in figures.items()]
    data = {name: getattr(found, name) for name in ("job", "told", "skipped", "pending", "notes")} | {"run": identity}
    return CommandOutput({**data, **found.figures}, [Section(heading, notes, table)])


def export(options: Namespace) -> CommandOutput:
    with opened(options, needs_solver=False) as run:
        return _report(f"Wrote {options.out}.", [*run.export(options.out), *_standing(run)], out=options.out)


@contextmanager
def opened(options: Namespace, *, needs_solver: bool = True) -> Iterator["AnyRun"]:
    with ExitStack() as stack:
        stack.callback((run := open_live(options.run, zone=getattr(options, "zone", None))).close)
        if options.solver is not None or options.solver_command is not None:
            if (
                run.job != "decide"
                or run.setup["problem"] is not None
                or None not in (options.solver, options.solver_command)
            ):
                raise InputError(
                    "Give one of --solver and --solver-command, and only to a run that began with its own solver."
                )
            if needs_solver:
                from rueless.cli.solvers import own_oracle

                promises = {name: run.setup["oracle"][name] for name in ("ratio", "sense", "radius")}
                oracle = stack.enter_context(own_oracle(run.names, options, domain=run.setup["domain"], **promises))
                run.solver.use(oracle.solve, takes_request=oracle.takes_request)
        yield run


def _returned(path: str, run: "AnyRun", options: Namespace) -> Table:
    """Unless the flags say otherwise, it marks gaps as the run's first table did and, if text, numbers and dates."""
    layout = run.setup["layout"]
    table = read_table(path, replace(reading_from(options), missing=missing_in(layout, options.missing)))
    if "decimal" in layout and "missing" not in layout:
        # Release 0.1 began this run, and seconds would not match the values that it holds.
        table = table.in_ticks()
    if isinstance(table, TextTable) and table.separator is not None:
        notation = notation_of(layout) if table.reading.notation == NumberNotation() else table.reading.notation
        table.reading = replace(
            table.reading, notation=notation, date_format=options.date_format or layout.get("date_format")
        )
    return table


def _asked_for(options: Namespace) -> dict[str, Any]:
    request = {} if options.request is None else _json(options.request, "--request")
    for key, end in (("from", options.source), ("to", options.target)):
        if end is not None and request.setdefault(key, end) != end:
            raise InputError(f"--{key} and --request give different values for {key!r}. Keep one of them.")
    closed = [name for text in options.closed or () for name in names_in(text)]
    return {"request": request or None, "closed": closed or None}


def _json(text: str, flag: str) -> dict[str, Any]:
    try:
        if isinstance(found := json.loads(text), dict):
            return found
    except (ValueError, RecursionError):
        pass
    raise InputError(f"""{flag} takes a JSON object in single quotes, such as '{{"k": 2}}', not {quoted(text)}.""")


def _known_before(run: "AnyRun", options: Namespace, notes: list[str]) -> RoundInputs:
    if run.job == "order" or not (options.time or options.features or options.hint or options.date_format):
        return RoundInputs(time=options.time, features=options.features, hint=options.hint)
    from rueless.runs.deciding.calendar import RunCalendar
    from rueless.runs.deciding.costs import one_round
    from rueless.runs.deciding.features import no_features, round_features

    time, key = options.time, checked_key(options.key)
    if options.date_format is not None:
        time = RunCalendar(date_format=options.date_format).time_in(time or key) or time
    moment, hint = run.timeline.calendar.moment_of(key, time), None
    tables = [_returned(path, run, options) for path in options.features or () if path != "none"]
    features = no_features(run) if options.features == ["none"] else round_features(tables, run, moment, key)
    if options.hint is not None:
        tables.append(run.as_costs(_returned(options.hint, run, options)))
        hint = one_round(tables[-1], run, moment, key)
    notes += [f"{table.source}: {note}" for table in tables for note in table.notes]
    return RoundInputs(time=time, features=features, hint=hint)


def _told_costs(run: "AnyRun", options: Namespace, notes: list[str]) -> dict[str, float]:
    from rueless.runs.deciding.costs import told_in

    if run.job != "decide":
        raise InputError("--costs is for a deciding run, and this one orders a pool.")
    table = run.as_costs(_returned(options.costs, run, options))
    costs = told_in(table, run, options.id, checked_key(options.key))
    notes += table.notes
    return costs


def _on_the_clock_change(run: "DecidingRun") -> list[str]:
    from rueless.runs.deciding.zones import zone_notes

    with run.transaction(writes=False):
        return zone_notes(run.timeline, run.names)


def _standing(run: "AnyRun") -> list[str]:
    """Where a run that stops early stands."""
    with run.transaction(writes=False):
        return run.stopping()[1] if run.job == "order" else []


def gap_notes(count: int) -> list[str]:
    if count <= 0:
        return []
    return [f"{counted(count, 'missing cost')} filled in, with the item's last known cost or else the round's median."]


def _gaps(run: "AnyRun") -> int:
    with run.transaction(writes=False):
        return run.gaps() if run.job == "decide" else 0


def _classes(run: "AnyRun") -> list[Any]:
    if run.job == "decide":
        return []
    from rueless.order.labels import ClassNames

    with run.transaction(writes=False):
        return run.labels.names if isinstance(run.labels, ClassNames) else []


def _check_sheet(path: Path, run: "AnyRun", options: Namespace) -> None:
    check_destination(path, Path(options.run))
    if path.exists() and path.stat().st_size:
        table = None
        with suppress(InputError):
            table = _returned(str(path), run, options)
        check_nothing_is_lost(path, run, table)


def _described(proposal: Proposal, form: str, *, is_hidden: bool) -> str:
    name = f"{proposal.id} ({proposal.key})" if proposal.key else proposal.id
    if proposal.row is None:
        words = decision_words(form, proposal.solution, proposal.items or {}, most=10_000)
        has_own_answer = form == "own" and proposal.solution != np.asarray(proposal.vector).tolist()
        closed = f"\n  Closed: {listed(proposal.closed)}." if proposal.closed else ""
        return f"\n{name}: {json.dumps(proposal.solution, ensure_ascii=False) if has_own_answer else words}{closed}"
    guess = "the guess is hidden" if is_hidden else "no prediction yet"
    if proposal.std is not None:
        guess = f"predicted {amount(proposal.prediction)}, with standard deviation {amount(proposal.std)}"
    elif proposal.confidence is not None:
        guess = f"predicted {proposal.prediction}, with confidence {proposal.confidence:.0%}"
    values = ", ".join(
        f"{column} = {'' if value is None else value}" for column, value in (proposal.values or {}).items()
    )
    return f"\n{name}: {guess}\n  {values}"


def _report(heading: str, notes: list[str], conclusion: str = "", **data: Any) -> CommandOutput:
    return CommandOutput(
        {**data, "notes": notes, "conclusion": conclusion or heading}, [Section(heading, notes, conclusion=conclusion)]
    )

"""``rueless status``, of one run or of many."""

from argparse import Namespace
from typing import Any

from rueless.cli.output import CommandOutput, Section
from rueless.cli.runs import opened
from rueless.core.compiled import short_lived
from rueless.core.errors import InputError, RuelessError
from rueless.core.wording import amount, counted, listed
from rueless.replay.words import is_telling
from rueless.runs.views import Status, status_json

_MOST_SHOWN = 20
_FIGURES = {"loss": "loss, on the rows asked for", "in_hand": "labels in hand at the start", "left": "estimated left"}
_HAS_ALERT = 3


def status(options: Namespace) -> CommandOutput:
    if len(options.runs) > 1:
        return _of_many(options)
    found, data = _status_of(path := options.runs[0], options)
    heading = f"{path}: {found.told:,} told, {found.skipped:,} skipped, {len(found.pending):,} pending."
    notes = [*found.notes, f"Pending: {listed(found.pending, _MOST_SHOWN)}."] if found.pending else found.notes
    figures = {name: value for name, value in found.figures.items() if isinstance(value, int | float)}
    if "found" in figures:
        figures.pop("loss", None)
    if not is_telling(figures.get("bound"), figures.get("expected")):
        figures.pop("bound", None)
    if not figures.get("overrides"):
        figures = {name: value for name, value in figures.items() if name not in ("overrides", "override_cost")}
    table = [[_FIGURES.get(name, name.replace("_", " ")), amount(value)] for name, value in figures.items()]
    return CommandOutput(data, [Section(heading, notes, table)], _HAS_ALERT if options.check and found.alerts else 0)


def _status_of(path: str, options: Namespace) -> tuple[Status, dict[str, Any]]:
    with opened(Namespace(**vars(options), run=path)) as run, short_lived():
        found = run.status()
    return found, status_json(found, run.identity)


def _of_many(options: Namespace) -> CommandOutput:
    """A run that cannot be read is a line of the table, so that it hides no other run's alert."""
    if options.solver is not None or options.solver_command is not None:
        raise InputError("A solver belongs to one run. Leave it out, or name only that run.")
    rows, runs, notes, failure = [["run", "job", "told", "pending", "saving", "alerts"]], [], [], 0
    for path in options.runs:
        try:
            found, data = _status_of(path, options)
        except RuelessError as error:
            rows.append([path, "", "", "", "", "unreadable"])
            runs.append({"file": path, "error": {"code": error.code, "message": str(error)}})
            notes.append(str(error))
            failure = failure or (2 if isinstance(error, InputError) else 1)
            continue
        saving = (found.figures.get("versus_current") or {}).get("saving")
        counts, codes = (f"{found.told:,}", f"{len(found.pending):,}"), [each["code"] for each in found.alerts]
        rows.append([path, found.job, *counts, "" if saving is None else f"{saving:.1%}", ", ".join(codes)])
        runs.append({"file": path, **data})
    alerted = sum(bool(each.get("alerts")) for each in runs)
    heading = f"{counted(len(runs), 'run')}, {alerted:,} with an alert."
    legend = "'rueless status RUN' explains a run's alerts." if alerted else ""
    exit_status = _HAS_ALERT if options.check and alerted else failure
    return CommandOutput({"runs": runs}, [Section(heading, notes, rows, legend)], exit_status)

"""The commands on a live run. Each opens the run, and hands what depends on its job to that job's module."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from rueless.cli import deciding_run, ordering_run
from rueless.cli.output import CommandOutput, gathered_warnings
from rueless.cli.run_steps import json_object, passed_over
from rueless.cli.tables import classes_in
from rueless.core.compiled import short_lived
from rueless.core.errors import InputError
from rueless.core.wording import counted
from rueless.formats.text import names_in
from rueless.runs.opening import open_live
from rueless.runs.run import for_forecasts, for_items, for_labels

if TYPE_CHECKING:
    from rueless.runs.run import AnyRun


_PROMISES = ("ratio", "sense", "radius", "domain", "takes_forecast")


def ask(options: Namespace) -> CommandOutput:
    with gathered_warnings() as warned, opened(options) as run, short_lived():
        output = deciding_run.ask(run, options) if run.job == "decide" else ordering_run.ask(run, options)
    return output.with_notes(warned)


def tell(options: Namespace) -> CommandOutput:
    if (options.value, options.costs, options.answers, options.played, options.comment) == (None,) * 5:
        raise InputError("Give what there is to tell, as --value, --costs or --from. See 'rueless tell --help'.")
    if options.answers is not None and (options.id or options.key):
        raise InputError("A sheet names its own proposals. Leave out the id and --key.")
    with gathered_warnings() as warned, opened(options, needs_solver=False) as run, short_lived():
        output = deciding_run.tell(run, options) if run.job == "decide" else ordering_run.tell(run, options)
    return output.with_notes(warned)


def skip(options: Namespace) -> CommandOutput:
    with opened(options, needs_solver=False) as run:
        run.skip(options.id)
    return CommandOutput.of(f"{options.run}: skipped {options.id}.", [], skipped=options.id)


def add(options: Namespace) -> CommandOutput:
    if [options.table, options.items, options.classes].count(None) != 2:
        raise InputError("Give either a table to add, new items as --items a,b, or new classes as --classes a,b.")
    with gathered_warnings() as warned, opened(options, needs_solver=False) as run:
        if options.items is not None:
            output = _add_items(run, options)
        elif options.classes is not None:
            added = for_labels(run).add_classes(classes_in(options.classes, options))
            output = CommandOutput.of(f"{options.run}: added {added:,} to the classes.", [], added=added)
        else:
            output = deciding_run.add(run, options) if run.job == "decide" else ordering_run.add(run, options)
    return output.with_notes(warned)


def _add_items(run: "AnyRun", options: Namespace) -> CommandOutput:
    given = json_object(options.items, "--items") if options.items.startswith("{") else names_in(options.items)
    added = for_items(run).add_items(given)
    notes = passed_over(len(given) - added, "item")
    return CommandOutput.of(f"{options.run}: added {counted(added, 'item')}.", notes, added=added)


def predict(options: Namespace) -> CommandOutput:
    with gathered_warnings() as warned, opened(options, needs_solver=False) as run, short_lived():
        output = deciding_run.predict(for_forecasts(run), options)
    return output.with_notes(warned)


def suspects(options: Namespace) -> CommandOutput:
    with opened(options, needs_solver=False) as run:
        return ordering_run.suspects(for_labels(run), options)


def export(options: Namespace) -> CommandOutput:
    with opened(options, needs_solver=False) as run:
        notes = run.export(options.out)
        if run.job == "order" and (standing := run.stopping_note()):
            notes.append(standing)
    return CommandOutput.of(f"Wrote {options.out}.", notes, out=options.out)


@contextmanager
def opened(options: Namespace, *, needs_solver: bool = True) -> Iterator["AnyRun"]:
    with ExitStack() as stack:
        run = stack.enter_context(closing(open_live(options.run, zone=getattr(options, "zone", None))))
        if options.solver is not None or options.solver_command is not None:
            if run.job != "decide" or run.problem is not None or None not in (options.solver, options.solver_command):
                raise InputError(
                    "Give one of --solver and --solver-command, and only to a run that began with its own solver."
                )
            if needs_solver:
                from rueless.cli.solvers import own_oracle

                promises = {name: getattr(run.oracle, name) for name in _PROMISES}
                oracle = stack.enter_context(own_oracle(run.names, options, **promises))
                run.use_solver(oracle.solve, takes_request=oracle.takes_request)
        yield run

"""``rueless order predict``."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from rueless.cli.arguments import options_among
from rueless.cli.output import CommandOutput, gathered_warnings, progress_bar
from rueless.cli.tables import layout_from, open_table, roles_from
from rueless.core.arrays import Texts
from rueless.core.errors import InputError
from rueless.core.times import as_durations, is_clock, spelt_duration
from rueless.core.wording import counted, quoted
from rueless.formats.earlier_output import marks_of
from rueless.formats.pools import read_pool
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.writer import check_destination, unused_name, write_table
from rueless.order.choice import labels_for
from rueless.order.labels import ClassNames
from rueless.order.marks import GUESS, PREFIX
from rueless.order.options import OrderingOptions
from rueless.order.orderer import Orderer
from rueless.order.value_columns import RowHistory, result_columns


def run(options: Namespace) -> CommandOutput:
    if options.target is None:
        raise InputError("Name the column whose blanks are to be filled, as --target COL.")
    check_destination(out := Path(options.out), Path(options.table))
    table = open_table(options.table, options)
    target = table.find(options.target, "--target")
    given = options_among(options, OrderingOptions)
    if options.model == "auto" and table.numbers(target) is None:
        given["model"] = "classes"
    pool = read_pool(table, roles_from(options), kind := labels_for(OrderingOptions.of(given)))
    if not pool.is_known.any() and pool.guesses is None:
        raise table.error(f"no row has a label in {quoted(options.target)} to learn from. Use 'rueless order start'")
    with gathered_warnings() as warned, progress_bar("Predicting"):
        guesses = {"guesses": pool.guesses, "guess_confidence": pool.guess_confidence}
        orderer = Orderer(pool.columns, labels=pool.labels, **guesses, **given)
        in_hand = dict.fromkeys(np.flatnonzero(pool.is_known).tolist(), "in hand")
        ours = result_columns(orderer.predict(), RowHistory(statuses=in_hand, suspects=orderer.suspects()))
    spelt = table.as_written if isinstance(table, TextTable) else table.texts
    columns = [spelt(column).tolist() for column in range(len(table.names))]
    # An accepted guess is known, though its cell is blank.
    is_given = pool.is_known & ~table.reading.missing.among(table.texts(target))
    values = ours["value"]
    if not isinstance(kind, ClassNames):
        values = _spelt_like(table.texts(target)[is_given], values)
    filled = zip(columns[target], values, is_given, strict=True)
    # The copy under 'value' shows which guesses have been corrected, if the table comes back.
    columns[target] = ours["value"] = [cell if is_theirs else value for cell, value, is_theirs in filled]
    outdated = marks_of(table, options.target).outdated
    kept = [column for column in range(len(columns)) if column not in outdated]
    names, columns = [table.names[each] for each in kept], [columns[each] for each in kept]
    names += [unused_name(each, names, PREFIX) for each in ours]
    rows = list(zip(*columns, *ours.values(), strict=True))
    written, guessed = write_table(layout_from(options, table).table_of(names, rows), out), ours["source"].count(GUESS)
    notes = list(dict.fromkeys([*table.notes, *orderer.notes, *warned, *written]))
    conclusion = (
        f"Wrote {out}, with guesses in {counted(guessed, 'row')}. Nothing is promised about them; for a limit on the "
        "errors, use 'rueless order start' with --max-error."
    )
    heading = f"{options.table}: {counted(table.size, 'row')}."
    return CommandOutput.of(heading, notes, conclusion, rows=table.size, guessed=guessed, out=str(out))


def _spelt_like(labels: Texts, amounts: list[float]) -> list[float] | list[str]:
    """Among durations, a guess is written as one too, to the millisecond. A column of both could not be read."""
    if not labels.size or as_durations(labels) is None:
        return amounts
    durations = [spelt_duration(round(seconds * 1_000) * 1_000_000) for seconds in amounts]
    return [each.removeprefix("0 days ") for each in durations] if is_clock(labels[0]) else durations

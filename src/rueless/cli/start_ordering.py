"""``rueless order start``."""

import shlex
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from rueless.cli.arguments import flag_of, options_among
from rueless.cli.output import CommandOutput, gathered_warnings, progress_bar
from rueless.cli.tables import layout_from, open_table, roles_from
from rueless.core.checks import folded
from rueless.core.wording import counted, quoted
from rueless.formats.pools import ColumnRoles
from rueless.formats.tables.table import Table
from rueless.order.choice import labels_for
from rueless.order.options import OrderingOptions
from rueless.runs.opening import check_unused, open_live
from rueless.runs.ordering.starting import start_from_table

# Two swapped letters in a name of four come to 0.75.
_NEAR = 0.75


def order(options: Namespace) -> CommandOutput:
    check_unused(path := Path(options.run))
    chosen = OrderingOptions.of(options_among(options, OrderingOptions))
    kind, table = labels_for(chosen), open_table(options.table, options)
    roles, layout = _as_spelt(roles_from(options), table), layout_from(options, table)
    with gathered_warnings() as warned, progress_bar("Planning"):
        labels = start_from_table(path, table, chosen, roles=roles, layout=layout, kind=kind).labels
    notes = list(table.notes)
    if roles.target is not None and roles.target not in table.names:
        notes.append(f"The table has no column {quoted(options.target)}, so every row starts without a label.")
    with closing(open_live(path)) as run:
        assert run.job == "order"
        notes += [*run.feature_notes(), *filter(None, [run.stopping_note()]), *warned]
    if options.guess_column:
        notes.append(f"The guesses in {options.guess_column!r} are used as far as they prove right.")
    if options.target is None:
        notes.append(
            "No --target was given. If the table holds labels, start again and name them: they are no features."
        )
    if (in_hand := sum(label is not None for label in labels)) == len(labels):
        notes.append("Every row has its label, so none is left to predict. Bring more with 'rueless add'.")
    return CommandOutput.of(
        f"{options.run}: {counted(len(labels), 'row')}, {in_hand:,} with a label in hand.",
        [*notes, *kind.notes],
        f"Go on with 'rueless ask {shlex.quote(options.run)}'.",
        run=options.run,
        rows=len(labels),
        in_hand=in_hand,
    )


def _as_spelt(roles: ColumnRoles, table: Table) -> ColumnRoles:
    """With each column's name as the table has it. The target may be a new column."""
    for role in ("key", "weight", "guess", "guess_confidence"):
        if name := getattr(roles, role):
            roles = replace(roles, **{role: table.names[table.find(name, flag_of(f"{role}_column"))]})
    if roles.target is None:
        return roles
    # A name near a column's is likelier to be a slip than a new column.
    target = roles.target.strip()
    if not target or get_close_matches(folded(target), list(map(folded, table.names)), cutoff=_NEAR):
        target = table.names[table.find(roles.target, "--target")]
    return replace(roles, target=target)

"""``rueless order start``."""

from argparse import Namespace
from contextlib import closing
from difflib import get_close_matches
from pathlib import Path

from rueless.cli.output import CommandOutput, gathered_warnings, progress_bar
from rueless.cli.start import notations, started
from rueless.cli.tables import open_table
from rueless.core.checks import folded, one_of
from rueless.core.wording import counted, quoted
from rueless.formats.tables.table import Table
from rueless.runs.opening import open_live, start_run
from rueless.runs.store.journal import check_unused

# Two swapped letters in a name of four come to 0.75.
_NEAR = 0.75


def order(options: Namespace) -> CommandOutput:
    from rueless.cli.order import one_policy, stop_options
    from rueless.core.catalogue import MODELS
    from rueless.formats.pools import ColumnRoles
    from rueless.runs.ordering.intake import rows_in

    check_unused(Path(options.run))
    kind, table = MODELS[one_of("model", options.model, list(MODELS))]().labels(), open_table(options.table, options)
    flags = {"target": options.target, "key": options.key_column, "weight": options.weight_column}
    flags |= {"guess": options.guess_column, "guess_confidence": options.guess_confidence_column}
    is_new = options.target is not None and not _has_column_like(table, options.target)
    if is_new:
        flags["target"] = None
    roles = {
        role: name and table.names[table.find(name, f"--{role.replace('_', '-')}{'-column' * (role != 'target')}")]
        for role, name in flags.items()
    }
    rows = rows_in(table, ColumnRoles(drop=options.drop, **roles), kind)
    layout = {**roles, **notations(options), "separator": getattr(table, "separator", None) or ","}
    if is_new:
        layout["target"] = options.target.strip()
        table.notes.append(f"The table has no column {quoted(options.target)}, so every row starts without a label.")
    with gathered_warnings() as warned, progress_bar("Planning"):
        start_run(
            options.run,
            rows,
            model=options.model,
            policy=one_policy(options),
            seed=options.seed,
            embed=options.embed,
            blind_audit=options.blind_audit,
            _layout=layout,
            **stop_options(options),
        ).close()
    with closing(open_live(options.run)) as run, run.transaction(writes=False):
        notes = [*table.notes, *([*run.features().notes, *run.stopping()[1]] if run.job == "order" else ()), *warned]
    notes += [f"The guesses in {options.guess_column!r} are used as far as they prove right."] * bool(
        options.guess_column
    )
    in_hand = sum(label is not None for label in rows.labels)
    if options.target is None:
        notes.append(
            "No --target was given. If the table holds labels, start again and name them: they are no features."
        )
    if in_hand == len(rows.labels):
        notes.append("Every row has its label, so none is left to predict. Bring more with 'rueless add'.")
    heading = f"{options.run}: {counted(len(rows.labels), 'row')}, {in_hand:,} with a label in hand."
    return started(options, heading, [*notes, *kind.notes], "", rows=len(rows.labels), in_hand=in_hand)


def _has_column_like(table: Table, name: str) -> bool:
    """A name near a column's is likelier to be a slip than a new column."""
    return not name.strip() or bool(get_close_matches(folded(name), list(map(folded, table.names)), cutoff=_NEAR))

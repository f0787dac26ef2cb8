"""Making the file of an ordering run."""

import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from rueless.core.catalogue import MODELS, PLANNERS
from rueless.core.json_values import as_json
from rueless.formats.pools import ColumnRoles
from rueless.formats.tables.table import Table
from rueless.order.choice import as_model, with_model
from rueless.order.features.reading import text_reading
from rueless.order.given import RowValues, aligned
from rueless.order.labels import Labels
from rueless.order.model import Model
from rueless.order.options import OrderingOptions
from rueless.order.planner import Planner
from rueless.order.screening.notes import new_wild_notes
from rueless.order.stopping.stopper import Promised
from rueless.runs.layout import Layout
from rueless.runs.live import warn
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.batches import rows_in
from rueless.runs.ordering.intake import add_rows, index_keys
from rueless.runs.ordering.learner import RunLearner
from rueless.runs.ordering.records import OrderingSetup, RowBatch
from rueless.runs.ordering.run import MEND_A_SLIP
from rueless.runs.store.journal import Journal
from rueless.runs.store.parts import described


def start(path: Path, X: Any, given: RowValues, options: OrderingOptions) -> None:
    """From Python's objects."""
    X, given = aligned(X, given)
    own_keys = index_keys(X) if given.keys is None else None
    setup = replace(_setup(X, options), has_index_keys=own_keys is not None)
    _create(path, setup, options, X, replace(given, keys=own_keys or given.keys))


def start_from_table(
    path: Path, table: Table, options: OrderingOptions, *, roles: ColumnRoles, layout: Layout, kind: Labels
) -> RowBatch:
    """Returns the rows. A target that the table lacks names the labels that are to come."""
    target = roles.target if roles.target in table.names else None
    rows = rows_in(table, replace(roles, target=target), kind)
    _create(path, replace(_setup(rows.columns, options), roles=roles, layout=layout), options, rows, RowValues())
    return rows


def _setup(X: Any, options: OrderingOptions) -> OrderingSetup:
    with_model(options)
    model = described("model", as_model(options.model), Model, MODELS)
    policy, text = (
        described("policy", options.policy, Planner, PLANNERS),
        text_reading(X, options.embed, is_search=options.find is not None),
    )
    stored = replace(options, model=model, policy=policy, embed=text.model, classes=as_json(options.classes))
    return OrderingSetup(identity=uuid.uuid4().hex, options=stored, layout=Layout(), roles=None, text=text)


def _create(path: Path, setup: OrderingSetup, options: OrderingOptions, X: Any, given: RowValues) -> None:
    with Journal.created(path) as journal:
        journal.append("start", setup)
        if options.max_error is not None:
            journal.append("promised", Promised())
        asks = OrderingAsks(journal, setup, options.model)
        learner = RunLearner(asks, options.policy)
        asks.catch_up()
        add_rows(asks, learner, X, given, options.embed)
        wild = learner.store_plan().screen.wild()
    for note in new_wild_notes(wild, set(), asks.row_name, MEND_A_SLIP):
        warn(note)

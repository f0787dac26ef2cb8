"""Adding rows to a live pool, without holding any row twice."""

from dataclasses import replace
from itertools import count, islice
from typing import Any

import numpy as np

from rueless.core.errors import InputError
from rueless.core.notices import logger
from rueless.core.wording import quoted
from rueless.order.features.appending import appended
from rueless.order.features.frames import row_keys
from rueless.order.features.guesses import checked_guesses
from rueless.order.features.own_vectors import own_vectors
from rueless.order.features.per_row import check_aligned
from rueless.order.given import RowValues
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.batches import rows_of
from rueless.runs.ordering.learner import RunLearner
from rueless.runs.ordering.pool import LivePool
from rueless.runs.ordering.records import RowBatch


def add_rows(asks: OrderingAsks, learner: RunLearner, X: Any, given: RowValues, embed: Any) -> int:
    """Store the rows that are new, within a transaction, and return how many there are. X may be a `RowBatch`."""
    pool, setup, model = asks.pool, asks.setup, asks.model
    check_aligned(X, embed=embed)
    if not isinstance(batch := X, RowBatch):
        names, missing = list(pool.cells) if pool.batches and setup.roles is None else None, setup.layout.markers()
        batch = rows_of(X, given, asks.new_labels(missing), names, missing)
    if setup.has_index_keys and not batch.keys:
        batch = replace(batch, keys=_index_keys_for(X, batch, pool))
    if not batch.keys and any(map(batch.repeats, pool.batches)):
        return 0
    if setup.has_index_keys and not batch.keys:
        batch = replace(batch, keys=_invented_keys(pool, len(batch.labels)))
    if pool.batches and bool(pool.keys) != bool(batch.keys):
        raise InputError("Either all of a pool's rows have keys, or none has. Give keys= exactly if the start did.")
    if batch.keys and pool.batches:
        new = [row for row, key in enumerate(batch.keys) if _is_new(asks, batch, row, key)]
        if setup.text.has_own_vectors and not callable(embed) and new:
            embed = own_vectors(embed, batch.columns, [], None)[new]
        batch = batch.only(new)
    if not (size := len(batch.labels)):
        return 0
    # Whatever would refuse the rows does so here, before they are stored.
    kind, columns = asks.numbering(), appended(pool.columns, batch.columns) if pool.batches else batch.columns
    kind.numbers(batch.labels, size, "labels")
    stand_in = np.zeros((len(columns[0].values), 1), np.float32) if setup.text.has_own_vectors else None
    model.check(*setup.text.features(columns, stand_in).matrix.shape)
    if checked_guesses(kind, batch.guesses, batch.guess_confidence, size):
        model.check_takes_guesses()
    batch = replace(batch, sentences=setup.text.added_sentences(columns, pool.sentences, embed))
    if pool.batches:
        learner.store_promises(closes=True)
    asks.journal.append("rows", batch)
    asks.catch_up()
    if setup.options.policy.name == "optimal":
        # It alone refuses a pool for its size, and only when it plans.
        learner.store_plan()
    return size


def _is_new(asks: OrderingAsks, batch: RowBatch, row: int, key: str) -> bool:
    pool = asks.pool
    if (held := pool.rows_by_key.get(key)) is None:
        return True
    if changed := pool.changed_cells(held, batch, row, without=asks.roles.target):
        raise InputError(
            f"The pool has the key {quoted(key)} already, with another {quoted(changed[0])}. Give it a new key."
        )
    label = batch.labels[row]
    if label is not None and not (held in pool.labels and asks.is_same(pool.labels[held], label)):
        raise InputError(f"The pool has the key {quoted(key)} already, without this label. Use tell for labels.")
    return False


def index_keys(X: Any) -> list[str] | None:
    """The labels of a pandas index. None if there is none, if it only counts the rows, or if it is unfit for keys."""
    keys = [str(label).strip() for label in row_keys(X, start=0, count=0)]
    if keys == list(map(str, range(len(keys)))):
        return None
    if len(set(keys)) < len(keys) or not all(key and key.isprintable() for key in keys):
        logger.warning("The index of X has repeated or blank labels, so it does not give the rows their keys.")
        return None
    return keys


def _index_keys_for(X: Any, batch: RowBatch, pool: LivePool) -> list[str] | None:
    """As `index_keys`, for rows that are added.

    An index of numbers that has no name may be left over from counting another table's rows. It gives no keys if it
    counts from 1, or if it has one of the pool's keys for another row.
    """
    keys = index_keys(X)
    if keys is None or X.index.name is not None or not all(key.isdecimal() for key in keys):
        return keys
    held = ((pool.rows_by_key[key], row) for row, key in enumerate(keys) if key in pool.rows_by_key)
    is_counting = keys == [str(row + 1) for row in range(len(keys))]
    return None if is_counting or any(pool.changed_cells(ours, batch, row) for ours, row in held) else keys


def _invented_keys(pool: LivePool, size: int) -> list[str]:
    """For rows that bring none to a pool that has keys. No number is one, since a later index might have it."""
    keys = (f"added-{row}" for row in count(pool.size))
    return list(islice((key for key in keys if key not in pool.rows_by_key), size))

"""What the engine needs of a live pool, from what its journal holds."""

from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.vectors import spelt_vectors
from rueless.order.features.columns import is_embedding
from rueless.order.features.encoding import Features
from rueless.order.features.frames import frame_of
from rueless.order.features.guesses import Guesses, checked_guesses
from rueless.order.features.reading import TextReading
from rueless.order.features.sentence_model import Sentences
from rueless.order.labels import Labels
from rueless.order.model import Model
from rueless.runs.ordering.pool import LivePool


def stored_reading(setup: dict[str, Any]) -> TextReading:
    """A run that began before free text was read goes on without it."""
    if "text" in setup:
        return TextReading(**setup["text"])
    return TextReading(names=setup.get("text_names", []), model=setup.get("embed"), is_early=True)


def stored_sentences(pool: LivePool) -> Sentences | None:
    """An early run may hold vectors of another length, from another model. Those count as not read."""
    if not pool.lots or pool.lots[0].sentences is None:
        return None
    width = pool.lots[0].sentences.shape[1]
    lots = (lot.sentences for lot in pool.lots)
    return np.vstack([each if each.shape[1] == width else np.zeros((len(each), width), np.float32) for each in lots])


def pool_features(pool: LivePool, setup: dict[str, Any], model: Model, kind: Labels) -> Features:
    features, guesses = stored_reading(setup).features(pool.columns, stored_sentences(pool)), None
    if any(lot.guesses is not None for lot in pool.lots):
        sizes = [len(lot.labels) for lot in pool.lots]
        each = (checked_guesses(kind, lot.guesses, lot.guess_confidence, len(lot.labels)) for lot in pool.lots)
        guesses = Guesses(*np.hstack([found or Guesses.none(size) for found, size in zip(each, sizes, strict=True)]))
    return replace(features, guesses=guesses, frame=frame_of(pool.columns) if model.takes_frame else None)


def whole_cells(pool: LivePool) -> dict[str, list[str]]:
    """The pool's cells, with every embedding written out in full."""
    cells, start = {name: list(each) for name, each in pool.cells.items()}, 0
    for lot in pool.lots:
        for name, values in lot.columns:
            if is_embedding(values) and name in cells:
                cells[name][start : start + len(values)] = spelt_vectors(values)
        start += len(lot.labels)
    return cells

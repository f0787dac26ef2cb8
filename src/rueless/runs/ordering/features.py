"""What the engine needs of a live pool, from what its journal holds."""

from dataclasses import replace
from typing import Any

import numpy as np

from rueless.order.features.encoding import Features, encode
from rueless.order.features.frames import frame_of
from rueless.order.features.guesses import Guesses, checked_guesses
from rueless.order.labels import ClassNames, Labels
from rueless.order.model import Model
from rueless.order.stopping.stopper import Stage
from rueless.runs.ordering.pool import LivePool


def text_names(setup: dict[str, Any]) -> list[str] | None:
    """None where they follow from the columns. A run that began before free text was read goes on without it."""
    names: list[str] | None = setup.get("text_names", [])
    return names


def pool_features(pool: LivePool, setup: dict[str, Any], model: Model, kind: Labels) -> Features:
    sentences = np.concatenate([lot.sentences for lot in pool.lots]) if setup.get("embed") else None
    features, guesses = encode(pool.columns, text_names(setup), sentences), None
    if any(lot.guesses is not None for lot in pool.lots):
        sizes = [len(lot.labels) for lot in pool.lots]
        each = (checked_guesses(kind, lot.guesses, lot.guess_confidence, len(lot.labels)) for lot in pool.lots)
        guesses = Guesses(*np.hstack([found or Guesses.none(size) for found, size in zip(each, sizes, strict=True)]))
    return replace(features, guesses=guesses, frame=frame_of(pool.columns) if model.takes_frame else None)


def stored_stage(stage: Stage, kind: Labels) -> dict[str, Any]:
    """The numbers of the classes may change with a correction, so their names are stored too."""
    return {**stage._asdict(), "classes": kind.names if isinstance(kind, ClassNames) else None}


def restored_stage(stored: dict[str, Any], kind: Labels) -> Stage:
    stage = Stage(**{name: stored[name] for name in Stage._fields})
    if stored["classes"] is None:
        return stage
    predictions, numbers = stage.predictions.copy(), np.array([*map(kind.number, stored["classes"]), np.nan])
    predictions[:, 0] = numbers[np.nan_to_num(predictions[:, 0], nan=-1).astype(np.intp)]
    return stage._replace(predictions=predictions)

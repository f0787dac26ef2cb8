"""The stages of a run that stops early, as its journal holds them."""

from typing import Any

import numpy as np

from rueless.order.labels import ClassNames, Labels
from rueless.order.stopping.cohort import Stage


def stored_stage(stage: Stage, kind: Labels) -> dict[str, Any]:
    """The numbers of the classes may change with a correction, so their names are stored too."""
    return {**stage._asdict(), "classes": kind.names if isinstance(kind, ClassNames) else None}


def restored_stage(stored: dict[str, Any], kind: Labels) -> Stage:
    stage = Stage(**{name: each for name, each in stored.items() if name != "classes"})
    if stored["classes"] is None:
        return stage
    predictions, numbers = stage.predictions.copy(), np.array([*map(kind.number, stored["classes"]), np.nan])
    predictions[:, 0] = numbers[np.nan_to_num(predictions[:, 0], nan=-1).astype(np.intp)]
    return stage._replace(predictions=predictions)

"""Which forecaster a run gets."""

from typing import Any

from rueless.core.catalogue import FORECASTERS
from rueless.core.checks import one_of
from rueless.core.errors import InputError
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.learner import Setting

MOST_LEARNED_ITEMS = 10_000


def checked_forecaster(forecaster: Any) -> Any:
    if isinstance(forecaster, str):
        return one_of("forecaster", forecaster, list(FORECASTERS))
    if isinstance(forecaster, type) or not all(
        callable(getattr(forecaster, name, None)) for name in ("fit", "predict")
    ):
        raise InputError(
            f"forecaster must be {FORECASTERS}, or a regressor: an object with the methods fit and predict, such as "
            f"sklearn.linear_model.Ridge(). It cannot be {forecaster!r}."
        )
    return forecaster


def chosen_forecaster(setting: Setting) -> Forecaster:
    name = setting.forecaster if isinstance(setting.forecaster, str) else "auto"
    forecaster: Forecaster = FORECASTERS[name](setting)
    return forecaster


def forecaster_notes(setting: Setting) -> list[str]:
    if setting.feedback != "full" and not isinstance(setting.forecaster, str):
        return ["Your regressor was not used. It needs every item's cost after each round, which is full feedback."]
    if setting.forecaster == "quick" or setting.feedback != "full" or setting.dim <= MOST_LEARNED_ITEMS:
        return []
    return [
        f"With more than {MOST_LEARNED_ITEMS:,} items, the costs are forecast by a cheaper method: a blend of running "
        "means, corrected by a linear fit on any features."
    ]

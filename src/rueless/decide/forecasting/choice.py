"""Which forecaster a run gets."""

from rueless.core.catalogue import FORECASTERS
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.learner import Setting

MOST_LEARNED_ITEMS = 10_000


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

"""The forecaster ``quick``: a blend of running means or, under partial feedback, Kalman filters."""

from rueless.decide.forecasting.blend import BlendedMeans
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.kalman_items import ItemKalman
from rueless.decide.forecasting.kalman_totals import TotalKalman
from rueless.decide.learner import Setting


def start(setting: Setting) -> Forecaster:
    if setting.feedback == "full":
        return BlendedMeans.start(setting)
    return ItemKalman.start(setting) if setting.feedback == "used" else TotalKalman.start(setting.dim)

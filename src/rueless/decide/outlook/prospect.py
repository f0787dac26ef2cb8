"""What to expect of one decision: the range of its total, and the best other solution."""

from typing import NamedTuple

from rueless.decide.asks import OpenAsk
from rueless.decide.geometry.cones import Orthant
from rueless.decide.learner import Setting
from rueless.decide.outlook.record import TrackRecord
from rueless.decide.outlook.runner_up import Alternative, KnownSolutions


class Prospect(NamedTuple):
    """In the user's own units. Both are None for a policy that forecasts nothing.

    Attributes:
        interval: The ends between which the decision's total, with its fee, lies in 90% of rounds.
    """

    interval: tuple[float, float] | None = None
    runner_up: Alternative | None = None


def prospect_of(ask: OpenAsk, setting: Setting, record: TrackRecord, known: KnownSolutions | None) -> Prospect:
    """``known`` is None where the solver may no longer allow its earlier answers."""
    if (expected := ask.expected) is None:
        return Prospect()
    sign, interval = 1 if setting.sense == "min" else -1, None
    if (ends := record.range_of(expected, ask.drawn)) is not None:
        if isinstance(setting.cone, Orthant) and (ask.drawn.amounts > 0).all():
            ends = setting.cone.project(ends)
        low, high = sorted((sign * (ends + ask.fees.realized) + 0.0).tolist())
        interval = low, high
    held = ask.previous and ask.previous.played
    if known is None:
        return Prospect(interval)
    return Prospect(interval, known.best_other(ask.variant.key, ask.drawn, expected.losses, held, setting.fees))

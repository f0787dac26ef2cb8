"""The options of the deciding job."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

from rueless.core.catalogue import FORECASTERS, POLICIES
from rueless.core.checks import one_of, whole_number
from rueless.core.errors import InputError
from rueless.core.options import Options, option, share_in

FEEDBACKS = ("full", "used", "total")
# A replay compares several policies, its horizon is the length of its history, and it needs no trial to know a cost.
NOT_OF_REPLAYS = ("policy", "horizon", "trial")


def _forecaster(name: str, given: Any) -> Any:
    if isinstance(given, str):
        return one_of(name, given, list(FORECASTERS))
    if isinstance(given, type) or not all(callable(getattr(given, method, None)) for method in ("fit", "predict")):
        raise InputError(
            f"{name} must be {FORECASTERS}, or a regressor: an object with the methods fit and predict, such as "
            f"sklearn.linear_model.Ridge(). It cannot be {given!r}."
        )
    return given


def _trial(name: str, share: object) -> float:
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= float(share) < 1:
        raise InputError(f"{name} must be a share from 0 to below 1, such as 0.2 for a fifth, not {share!r}.")
    return float(share)


@dataclass(frozen=True, kw_only=True, eq=False)
class DecidingOptions(Options):
    """What `Decider`, `replay_decisions`, `start_run` and the deciding commands can be told."""

    policy: Any = option(
        "auto", f"How to decide: {POLICIES}. In Python it may be an object from rueless.policies.", metavar="NAME"
    )
    feedback: str = option(
        "full",
        "What a tell reveals: every item's cost (full), those of the items played (used), or only their sum (total).",
        check=partial(one_of, known=FEEDBACKS),
        metavar="KIND",
    )
    forecaster: Any = option(
        "auto",
        "What predicts the costs under the policies auto and forecast. The forecaster auto learns from past costs, the "
        "calendar and your features, and quick blends running means. In Python, a regressor with the methods fit and "
        "predict takes the place of the boosted trees in auto.",
        check=_forecaster,
        metavar="NAME",
    )
    period: int | None = option(
        None,
        "The number of rounds in a cycle of the costs, such as 24 for hourly prices. Rounds that have a time follow "
        "the calendar instead. A history with regular times gives its own period.",
        check=partial(whole_number, least=1),
        parse=int,
    )
    # The engine checks it, since that takes the solver's items.
    switch_cost: Any = option(
        None,
        "A fee on every unit by which an item's amount rises over the previous decision. It is one number, or one for "
        "each item; a command takes those as an item,cost table. The first decision pays none.",
        metavar="X|FILE",
    )
    trial: float = option(
        0.2,
        "Under partial feedback, the share of the rounds in which your own rule's decision is played, if the ask gives "
        "it as current. Those rounds are drawn at random, so that the two can be compared. With 0, nothing is.",
        check=_trial,
        parse=share_in,
        metavar="SHARE",
    )
    horizon: int | None = option(
        None,
        "The number of rounds planned. Only the published policies need it.",
        check=partial(whole_number, least=1, most=10**12),
        parse=int,
    )
    max_calls: int | None = option(
        None, "The most solver calls that one ask may make.", check=partial(whole_number, least=1), parse=int
    )
    seed: int = option(0, "The same seed gives the same run.", check=partial(whole_number, least=0), parse=int)

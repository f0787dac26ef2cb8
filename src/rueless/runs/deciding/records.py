"""The records in a deciding run's journal, after its setup."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.recorded import RecordedAsk

ASK_PREFIX = "ask-"
# The entries of these kinds are found by a key that no user can give.
ITEMS_KEY, GAPS_KEY, ZONE_KEY = "\titems", "\tgaps", "\tzone"


@dataclass(frozen=True, kw_only=True, eq=False)
class Costs:
    """A ``tell`` or a ``correct``.

    Attributes:
        costs: A cost for each item that the round had, with NaN for those not given; or else their total.
        filled: The items whose costs were missing, and have stand-ins.
        played: What was really played, where that was not the decision. In a past round, what its total was paid for.
    """

    costs: Any
    filled: Ints
    played: Point | None = None

    @property
    def given(self) -> Any:
        """The costs without their stand-ins."""
        if not self.filled.size:
            return self.costs
        given = self.costs.copy()
        given[self.filled] = np.nan
        return given


@dataclass(frozen=True, kw_only=True, eq=False)
class Timed:
    """What the entry of every round says of its place in time.

    Attributes:
        latest: The latest local time of any round up to this one, in seconds since 1970, or minus infinity.
        may_be_utc: Whether its time could be in UTC although it has no offset.
        is_key_a_name: Whether its key stands for no time, however much it looks like a date.
    """

    latest: float
    may_be_utc: bool = False
    is_key_a_name: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class PastRound(Costs, Timed):
    """An ``observe``: a round of a history, which nobody asked about."""

    inputs: RoundInputs


@dataclass(frozen=True, kw_only=True, eq=False)
class AskedRound(Timed):
    """An ``ask``.

    Attributes:
        observed: The entry of a past round that has this ask's time or key, if there is one.
        is_same_date: Whether it has the time, and so is surely the same round.
        replaces: The earlier ask for this round, if it is decided again.
    """

    ask: RecordedAsk
    observed: int | None = None
    is_same_date: bool = False
    replaces: int | None = None

    @property
    def inputs(self) -> RoundInputs:
        return self.ask.inputs

    @property
    def repeats_a_past_round(self) -> bool:
        """Whether it would move the run's cycle on for a round that has done so already."""
        return self.is_same_date and self.replaces is None


@dataclass(frozen=True, kw_only=True)
class Withdrawn:
    """A ``withdraw``: the ask no longer counts, because its round was decided again ``by`` another."""

    by: int


@dataclass(frozen=True, kw_only=True, eq=False)
class AddedItems:
    """An ``items``: the new items' names, or a mapping from each to what its problem needs."""

    items: Any


@dataclass(frozen=True, kw_only=True)
class FilledCount:
    """A ``gaps``: by how many the costs that have stand-ins rose or fell. It spares a status reading every round."""

    change: int


@dataclass(frozen=True, kw_only=True)
class RunZone:
    """A ``zone``: the time zones that fit the run, and whether the user named it."""

    names: tuple[str, ...]
    is_named: bool

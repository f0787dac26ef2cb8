"""What a deciding policy must provide."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.core.errors import InputError
from rueless.core.seeds import generator
from rueless.decide.bound.certificate import Certificate
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.geometry.cones import Cone
from rueless.decide.options import DecidingOptions
from rueless.decide.rounds.calendar import Phase
from rueless.decide.rounds.inputs import NO_INPUTS, RoundInputs
from rueless.decide.solving.mixture import Mixture, Point
from rueless.decide.solving.solver import Solver


@dataclass(frozen=True, kw_only=True, eq=False)
class Setting(DecidingOptions):
    """What a policy knows before the first round. A policy sees only losses: payoffs are negated.

    Every option of deciding is an attribute too, such as ``feedback``, ``period``, ``horizon`` and ``max_calls``.

    Attributes:
        dim: The number of items.
        cone: Where the losses lie, and where the solver's weights must.
        ratio: The oracle's, as are ``radius``, ``items`` and ``sense``.
    """

    dim: int
    cone: Cone
    ratio: float | None
    radius: float | None
    items: tuple[str, ...] | None = field(default=None, repr=False)
    sense: str = "min"

    @property
    def fees(self) -> Floats | None:
        """What each item costs for each unit by which its amount rises from one decision to the next, or None."""
        fees: Floats | None = self.switch_cost
        return fees

    @property
    def charges_fees(self) -> bool:
        return self.fees is not None and bool(self.fees.any())


@dataclass(frozen=True, eq=False)
class Turn:
    """What a learner is told when it is asked to decide a round.

    Attributes:
        round: Counts asks and observed rounds, from 0.
        hint: The user's forecast of this round's losses, with NaN where it has none.
        inputs: All that the ask was given, in the user's own units.
        phases: Where the round falls in each cycle of the costs, such as the day and the week.
        variant: Equal for rounds that allow the same solutions: those with the same request and closed items.
        fees: Each item's switching cost, as in `Setting`. None where switching is free.
        held: The solution from which the fee is reckoned, if that may not be the learner's last, as after an
            override. It need not be one that the solver allows.
    """

    round: int
    hint: Floats | None
    _seed: int = field(repr=False)
    inputs: RoundInputs = field(default=NO_INPUTS, repr=False)
    phases: tuple[Phase, ...] = field(default=(), repr=False)
    variant: str = field(default="", repr=False)
    fees: Floats | None = field(default=None, repr=False)
    held: Point | None = field(default=None, repr=False)

    @cached_property
    def random(self) -> np.random.Generator:
        """This round's own randomness. Draw from no other source, or the seed will not repeat a run."""
        return generator(self._seed, self.round, 1)


@dataclass(frozen=True, eq=False)
class Feedback:
    """What one round revealed. Rounds may arrive late and in any order.

    Attributes:
        round: The round of the ask.
        losses: Each item's loss, NaN where it was not seen; None where only ``total`` was.
        played: The solution that was really played. None for a round that nobody asked about, unless only its total
            is known.
        mixture: What it was drawn from, or None for a round that nobody asked about.
        total: Its loss.
        is_imposed: Whether it is not the learner's own draw, but an override or the decision of the user's rule.
        memo: What the learner attached to its `Move` in that round.
        inputs: As in that round's `Turn`, as are ``phases`` and ``variant``.
        guessed: Under full feedback, the closed items whose losses were not told. ``losses`` holds the last known one
            for each or, before there is one, the median of the others. A wild loss that is held back is guessed too.
        unknown: Under full feedback, the items of which no earlier round had told a loss. Both are None for no item.
        hint: As in `Turn`.
        prediction: For a round that nobody asked about, what `Learner.predict` has just given, if anything.
        importance: For a forecaster that predicted a round of full feedback, how much each item's error matters.
    """

    round: int
    losses: Floats | None
    played: Point | None = None
    mixture: Mixture | None = None
    total: float = 0.0
    memo: Any = None
    inputs: RoundInputs = field(default=NO_INPUTS, repr=False)
    phases: tuple[Phase, ...] = field(default=(), repr=False)
    variant: str = field(default="", repr=False)
    guessed: Flags | None = field(default=None, repr=False)
    unknown: Flags | None = field(default=None, repr=False)
    hint: Floats | None = field(default=None, repr=False)
    prediction: Prediction | None = field(default=None, repr=False)
    importance: Floats | None = field(default=None, repr=False)
    is_imposed: bool = field(default=False, repr=False)

    @property
    def itemised(self) -> Floats:
        """Each item's loss, for a policy that takes no total feedback and so can rely on ``losses``."""
        assert self.losses is not None
        return self.losses

    @property
    def unguessed(self) -> Floats | None:
        """Each item's loss as it was told, with NaN in place of each that is only guessed."""
        return self.losses if self.guessed is None else np.where(self.guessed, np.nan, self.itemised)

    @property
    def first_seen(self) -> Flags | None:
        """The items of which this round tells the first loss."""
        if self.unknown is None:
            return None
        first = self.unknown if self.guessed is None else self.unknown & ~self.guessed
        return first if first.any() else None

    def as_turn(self) -> Turn:
        """What an ask for this round would have been told, for a round that nobody asked about."""
        return Turn(self.round, self.hint, 0, inputs=self.inputs, phases=self.phases)


class Move(NamedTuple):
    """The next state, the mixture to play, and a memo that comes back with this round's feedback.

    ``drawn`` is for a learner that must make the draw from the mixture itself.
    """

    learner: "Learner"
    mixture: Mixture
    memo: Any = None
    drawn: Point | None = None


class Learner(ABC):
    """A policy's state: plain data that is never changed in place.

    Each method returns the next state, so a failure part way leaves the old one whole. Only `propose`
    may call the solver, so a tell cannot fail on the solver's account.

    Attributes:
        can_rest: Whether it keeps its guarantee when it gets no solver call for a few rounds.
    """

    can_rest: ClassVar[bool] = False

    @abstractmethod
    def propose(self, solver: Solver, turn: Turn) -> Move: ...

    @abstractmethod
    def learn(self, feedback: Feedback) -> "Learner": ...

    def predict(self, turn: Turn) -> Prediction | None:
        """The losses to expect in this round, without deciding it. None for a learner that forecasts none."""
        return None

    def regret_certificate(self) -> Certificate | None:
        """The terms of the regret bound so far. None for a learner that proves no bound."""
        return None

    def with_new_certificate(self) -> Self:
        """The same learner, with a certificate that covers only its steps from here on."""
        return self

    def trust_in_parts(self) -> list[float] | None:
        """Each part's share of the next decision, for a learner that hedges between several."""
        return None


class Policy(ABC):
    """A way to decide, with its options. One object can start any number of runs.

    Attributes:
        name: What replays and messages call it.
        feedbacks: The kinds of feedback that it can learn from.
        takes_hints: Whether it reads `Turn.hint`.
        takes_requests: Whether it serves rounds with a request or closed items. It must then play only solutions that
            the solver gave in rounds of the same `Turn.variant`.
        solves_on_directions: Whether its weights are no costs, and so reach the solver on the scale of one round.
        doubts_wild_costs: Whether its learner is told the item's nearest earlier loss in place of a wild one, which is
            far from all those and has not been borne out.
    """

    name: ClassVar[str]
    feedbacks: ClassVar[tuple[str, ...]] = ("full",)
    takes_hints: ClassVar[bool] = False
    takes_requests: ClassVar[bool] = False
    solves_on_directions: ClassVar[bool] = False
    doubts_wild_costs: ClassVar[bool] = False

    @abstractmethod
    def start(self, setting: Setting, solver: Solver) -> Learner:
        """The state before the first round. Raise `rueless.InputError` for a setting that it cannot serve."""


def refusal(policy: Policy, cause: str, mend: str) -> InputError:
    """The error by which a policy refuses a setting. ``mend`` says what to do, such as which policy to use."""
    return InputError(f"The policy {policy.name!r} {cause}. {mend}.")

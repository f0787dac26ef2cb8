"""What an ask leaves for its tell, and how each round follows on from the one before."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from rueless.core.arrays import Floats, Ints
from rueless.core.ledger import Ledger
from rueless.decide.fees import Fees, Holding, fee_between
from rueless.decide.outlook.record import Expectation
from rueless.decide.rounds.calendar import Phase
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.mixture import Mixture, Point, blend
from rueless.decide.solving.variant import Variant

ID_PREFIX = "d"


class Assignment(NamedTuple):
    """The draw between the policy and the user's own rule.

    Attributes:
        chance: That of the rule, as it was before the draw.
        is_current: Whether the rule was drawn.
        is_blind: Whether the rule was followed only because no cost was known yet.
    """

    chance: float
    is_current: bool
    is_blind: bool = False


def number_of(key: str) -> int:
    return int(key.removeprefix(ID_PREFIX))


def source_of(is_current: bool) -> str:
    """Whose decision it is, as users are told."""
    return "current" if is_current else "rueless"


class Sides(NamedTuple):
    """In a round with the user's own decision: the policy's, its mixture, the user's, and the draw between them."""

    own: Point
    own_mixture: Mixture
    current: Point
    assignment: Assignment

    @property
    def agree(self) -> bool:
        return self.own.is_like(self.current)

    @property
    def drawn(self) -> Point:
        # Where the two agree, only the solver's point may have an answer to show.
        lacks_answer = self.current.answer is None and self.agree
        return self.current if self.assignment.is_current and not lacks_answer else self.own

    @property
    def mixture(self) -> Mixture:
        chance = self.assignment.chance
        return blend([self.own_mixture, Mixture([self.current])], [1 - chance, chance])


class Previous(NamedTuple):
    """What a round leaves for the one after it.

    Attributes:
        ask: Its id.
        played: What is really held: its ``decision``, or else an override, once that has been told.
        own: The policy's own draw and mixture, from which the policy's next draw follows.
        current: The user's own decision, and ``is_current`` whether that was followed.
        imposed: What the policy must take as held, where that may not be what it last proposed.
    """

    ask: str
    request: dict[str, Any] | None
    decision: Point
    played: Point
    own: Holding
    current: Point | None
    is_current: bool
    imposed: Point | None = None

    @property
    def override(self) -> Point | None:
        return None if self.played.key == self.decision.key else self.played

    def imposing(self) -> Self:
        return self._replace(imposed=self.imposed or self.own.point)


class OpenAsk(NamedTuple):
    """What an ask leaves for its tell.

    Attributes:
        drawn: The decision, and ``mixture`` the distribution from which it was drawn.
        is_proposed: False where the learner had no part in it.
        proposed: The learner's own mixture. With a switching cost, ``mixture`` keeps closer to the latest decision.
        fees: What the switch to the decision costs, as far as that was known at the ask.
        following: The next round, if it was told before this one, and so has been charged its fee.
        expected: The forecast on which it was decided, and the errors that were expected of that.
        override: At its tell, what was played in place of the decision.
    """

    round: int
    inputs: RoundInputs
    variant: Variant
    drawn: Point
    mixture: Mixture
    memo: Any = None
    is_proposed: bool = True
    phases: tuple[Phase, ...] = ()
    proposed: Mixture | None = None
    fees: Fees = Fees()
    sides: Sides | None = None
    previous: Previous | None = None
    following: Previous | None = None
    expected: Expectation | None = None
    override: Point | None = None

    @property
    def played(self) -> Point:
        return self.override or self.drawn

    @property
    def own(self) -> Point:
        """The policy's own draw."""
        return self.sides.own if self.sides else self.drawn

    @property
    def own_mixture(self) -> Mixture:
        return self.sides.own_mixture if self.sides else self.mixture

    @property
    def is_current(self) -> bool:
        return self.sides is not None and self.sides.assignment.is_current

    def beside_current(self, assignment: Assignment) -> Self:
        """The policy's own ask, with the decision that the draw between it and the user's rule gives."""
        sides = Sides(self.drawn, self.mixture, self.inputs.current, assignment)
        return self._replace(sides=sides, drawn=sides.drawn, mixture=sides.mixture)

    def rests_on(self, items: Ints | None) -> bool:
        """Whether the two sides differ in any of these items."""
        if items is None or (sides := self.sides) is None:
            return False
        own, current = (each.widened(self.drawn.dim).dense()[items] for each in (sides.own, sides.current))
        return bool((own != current).any())

    def fees_apart(self, fees: Floats | None) -> tuple[float, float]:
        """What the policy and the user's rule would pay for their switches, if each had always had its own way."""
        if (previous := self.previous) is None:
            return 0.0, 0.0
        current = fee_between(previous.current or previous.played, self.inputs.current, fees)
        return fee_between(previous.own.point, self.own, fees).realized, current.realized

    def next_fee_changed(self, point: Point, fees: Floats | None, *, on_paper: bool = False) -> Fees:
        """By how much the next round's fee, if it has been charged, changes with this point for the decision.

        ``on_paper`` gives the same for the fee that the next round's own decision would have paid.
        """
        if self.following is None:
            return Fees()
        after = self.following.decision if on_paper else self.following.played
        return fee_between(point, after, fees).less(fee_between(self.drawn, after, fees))

    def left_behind(self, key: str) -> Previous:
        return Previous(
            ask=key,
            request=self.inputs.request,
            decision=self.drawn,
            played=self.played,
            own=Holding(self.own, self.proposed or Mixture([self.own])),
            current=self.inputs.current,
            is_current=self.is_current,
            imposed=self.override,
        )

    def widened(self, dim: int) -> Self:
        """What the learner noted, and what was given by item, fits the old items only."""
        features = {name: each for name, each in (self.inputs.features or {}).items() if isinstance(each, float | str)}
        inputs = replace(self.inputs, hint=None, features=features or None)
        sides = self.sides and self.sides._replace(own_mixture=self.own_mixture.widened(dim))
        drawn, mixture = self.drawn.widened(dim), self.mixture.widened(dim)
        return self._replace(inputs=inputs, drawn=drawn, mixture=mixture, sides=sides, memo=None, expected=None)


@dataclass
class AskBook(Ledger[OpenAsk]):
    """The asks, each linked to the round before it. Tells may come in any order, and every fee still ends up right.

    Attributes:
        skipped: The asks that were given up. They may yet be decided again.
        latest: What the next new round follows on from.
    """

    prefix: str = ID_PREFIX
    skipped: dict[str, OpenAsk] = field(default_factory=dict)
    latest: Previous | None = None

    def copy(self) -> Self:
        return replace(self, open=dict(self.open), skipped=dict(self.skipped))

    def untold(self, key: str) -> OpenAsk:
        """An ask that is open or skipped."""
        return self.skipped.get(key) or self.find(key)[1]

    def opened(self, ask: OpenAsk, replacing: str | None) -> str:
        """Add an ask after all the others, or in the place of an untold one. Returns its id."""
        key = self.add(ask)
        if replacing is None:
            self.latest = ask.left_behind(key)
            return key
        del self._holder(replacing)[replacing]
        if (latest := self.latest) is not None:
            # The policy takes its last proposal for what is held, and that was for an earlier round.
            self.latest = latest.imposing()
        self._pass_on(replacing, ask.left_behind(key).imposing())
        return key

    def told(self, key: str, ask: OpenAsk) -> None:
        self.close(key)
        if ask.override is not None:
            self._pass_on(key, ask.left_behind(key))
        if ask.previous is not None and (before := ask.previous.ask) in (holder := self._holder(before)):
            holder[before] = holder[before]._replace(following=ask.left_behind(key))

    def skip(self, key: str) -> None:
        ask = self.find(key)[1]
        self.close(key)
        self.skipped[key] = ask._replace(memo=None, expected=None, proposed=None, mixture=Mixture([ask.drawn]))

    def _pass_on(self, key: str, previous: Previous) -> None:
        """Have the round after this ask follow on from ``previous`` instead."""
        if self.latest is not None and self.latest.ask == key:
            self.latest = previous
        for holder in (self.open, self.skipped):
            for other, ask in holder.items():
                if ask.previous is not None and ask.previous.ask == key:
                    holder[other] = ask._replace(previous=previous)

    def _holder(self, key: str) -> dict[str, OpenAsk]:
        return self.skipped if key in self.skipped else self.open

"""What the page and the API are shown of a deciding run, as plain records."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from rueless.core.arrays import Floats
from rueless.core.catalogue import PROBLEMS
from rueless.core.checks import folded
from rueless.core.edge_names import item_key
from rueless.decide.engine import DecidingEngine
from rueless.runs.asks import checked_key
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.calendar import Moment
from rueless.runs.views import Answer, Counts, PastAnswer

_MOST_OPEN = 20


@dataclass(frozen=True, kw_only=True)
class RoundAnswer(PastAnswer):
    """Its proposal comes without the forecast, which may be long.

    Attributes:
        expected: What the forecast made of the decision.
        played: What was really played, where that was not the decision.
        total: What the round came to, with its switching ``fee``.
        filled: The items whose costs are stand-ins.
    """

    expected: float | None
    played: dict[str, float] | None
    fee: float | None
    total: float | None
    filled: list[str]
    round_time: str | None


@dataclass(frozen=True, kw_only=True)
class RoundsOverview:
    """What the page opens with.

    Attributes:
        items: In the order in which the user listed them.
        features: Those that the run has been given.
        request_keys: What a request may hold. None for the user's own solver.
        rounds: The latest one, those that are open, and those of about today.
    """

    counts: Counts
    items: list[str]
    features: list[str]
    request_keys: list[str] | None
    rounds: list[RoundAnswer]


@dataclass(frozen=True, kw_only=True)
class CostsPreview:
    """What a tell would store: the costs by name or their sum, the items filled in, and the decision's total."""

    costs: Any
    filled: list[str]
    total: float


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """What each policy was charged in each round, the run's own first, as far as that has been worked out."""

    is_done: bool
    by_round: dict[str, Floats]
    conclusion: str | None


def round_answer(asks: DecidingAsks, subject: int) -> RoundAnswer:
    rounds, answer = asks.rounds, asks.past_answer(subject, _title(asks, subject))
    ask, forecast = rounds.ask(subject), answer.proposal.pop("forecast")
    told, moment = rounds.told(subject), rounds.timeline.moment_of(ask)
    return RoundAnswer(
        **vars(answer),
        expected=forecast and sum(forecast[name] * amount for name, amount in answer.proposal["items"].items()),
        played=rounds.amounts(told.played) if told and told.played else None,
        fee=rounds.fee(ask, rounds.played(ask)),
        total=rounds.total_of(ask),
        filled=rounds.named(rounds.filled_items(ask)),
        round_time=moment and moment.spelt(),
    )


def searched_text(asks: DecidingAsks, subject: int) -> str:
    return folded(f"{asks.id_of(subject)} {_title(asks, subject)}")


def overview_of(asks: DecidingAsks, engine: DecidingEngine) -> RoundsOverview:
    rounds, problem = asks.rounds, asks.rounds.setup.problem
    places = {item_key(name): place for place, name in enumerate(rounds.setup.layout.item_order or ())}
    items = sorted(rounds.names, key=lambda name: places.get(item_key(name), len(places))) if places else rounds.names
    subjects = [engine.asks.issued] if engine.asks.issued else []
    subjects += asks.journal.tally().pending[::-1][:_MOST_OPEN]
    # The browser's today may be the server's yesterday or tomorrow.
    for day in (str(date.today() + timedelta(shift)) for shift in (-1, 0, 1)):
        subjects += [entry.subject for entry in rounds.timeline.at(Moment.at(day), day) if entry.kind == "ask"]
    return RoundsOverview(
        counts=asks.counts(),
        items=list(items),
        features=list(engine.state.features.are_categories),
        request_keys=None if problem is None else list(getattr(PROBLEMS[problem.name], "request_keys", ())),
        rounds=[round_answer(asks, subject) for subject in dict.fromkeys(subjects)],
    )


def preview_of(asks: DecidingAsks, answer: Answer) -> CostsPreview:
    rounds, subject = asks.rounds, asks.subject_of(answer.proposal, checked_key(answer.key))
    told = asks.with_gaps_filled(ask := rounds.ask(subject), asks.checked(subject, answer))
    return CostsPreview(costs=asks.by_name(told.costs), filled=rounds.named(told.filled), total=rounds.paid(ask, told))


def _title(asks: DecidingAsks, subject: int) -> str:
    ask = asks.rounds.ask(subject)
    moment = None if ask.key else asks.rounds.timeline.moment_of(ask)
    return f"Round {ask.key or (moment.spelt() if moment else subject)}"

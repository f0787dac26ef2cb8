"""What the page and the API are shown of a deciding run, as plain records."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from rueless.core.arrays import Floats
from rueless.core.catalogue import PROBLEMS
from rueless.core.checks import folded
from rueless.core.edge_names import item_key, split_edge
from rueless.decide.alerts.watch import Alert
from rueless.decide.engine import DecidingEngine
from rueless.decide.rounds.solutions import override_of
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.recorded import RecordedAsk
from rueless.decide.versus.comparison import SavingSoFar
from rueless.replay.words import decision_words, form_of
from rueless.runs.asks import checked_key
from rueless.runs.deciding.alerts import alerts_of
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.calendar import Moment
from rueless.runs.deciding.notes import doubts_before_telling
from rueless.runs.views import Answer, Counts, PastAnswer

_MOST_OPEN = 20


@dataclass(frozen=True, kw_only=True)
class RoundAnswer(PastAnswer):
    """Its proposal comes without the forecast, which may be long.

    Attributes:
        stops: Those of a route, in order.
        words: The decision in words, and ``others`` likewise the ``runner_up``, the ``current`` and the ``played``.
        charge: A battery's, at the start of the round.
        expected: What the forecast made of the decision.
        played: What was really played, where that was not the decision.
        total: What the round came to, with its switching ``fee``.
        filled: The items whose costs are stand-ins.
    """

    stops: list[str] | None
    words: str
    others: dict[str, str]
    charge: float | None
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
        savings: Against the user's own rule, if any round has been compared with it.
        rounds: The latest one, those that are open, and those of about today.
    """

    counts: Counts
    items: list[str]
    features: list[str]
    request_keys: list[str] | None
    rounds: list[RoundAnswer]
    alerts: list[Alert]
    savings: list[SavingSoFar]


@dataclass(frozen=True, kw_only=True)
class CostsPreview:
    """What a tell would store: the costs by name or their sum, the items filled in, and the decision's total.

    ``doubts`` are sentences on what may be a slip.
    """

    costs: Any
    filled: list[str]
    total: float
    doubts: list[str]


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
    decided, problem = ask.record.ask, rounds.setup.problem
    others = {
        "runner_up": decided.runner_up and decided.runner_up.point,
        "current": decided.inputs.current,
        "played": told and told.played,
    }
    charge = None
    if problem and form_of(rounds.setup.solver) == "schedule":
        charge = (decided.inputs.request or {}).get("start", problem.arguments["start"].value)
    return RoundAnswer(
        **vars(answer),
        stops=_stops(asks, decided.decision, decided),
        words=_words(asks, decided.decision, decided),
        others={name: _words(asks, point, decided) for name, point in others.items() if point},
        charge=charge,
        expected=forecast and sum(forecast[name] * amount for name, amount in answer.proposal["items"].items()),
        played=rounds.amounts(told.played) if told and told.played else None,
        fee=rounds.fee(ask, rounds.played(ask)),
        total=rounds.total_of(ask),
        filled=rounds.named(rounds.filled_items(ask)),
        round_time=moment and moment.spelt(),
    )


def _stops(asks: DecidingAsks, point: Point, ask: RecordedAsk) -> list[str] | None:
    """A circuit that the user gave no stops for starts at the first node of their own list of items."""
    setup = asks.rounds.setup
    if setup.problem is None or form_of(setup.solver) != "stops" or point.answer is None:
        return None
    stops, edge = list(map(str, point.answer)), split_edge((setup.layout.item_order or [""])[0])
    is_free = "stops" not in setup.problem.arguments | (ask.inputs.request or {})
    if is_free and edge and edge[0] in stops and stops[0] == stops[-1]:
        first = stops.index(edge[0])
        return stops[first:] + stops[1 : first + 1]
    return stops


def _words(asks: DecidingAsks, point: Point, ask: RecordedAsk) -> str:
    form, stops = form_of(asks.rounds.setup.solver), _stops(asks, point, ask)
    return decision_words("list" if form == "stops" and stops is None else form, stops, asks.rounds.amounts(point))


def searched_text(asks: DecidingAsks, subject: int) -> str:
    ask = asks.rounds.ask(subject)
    used = (name for each in (ask.record.ask.decision, asks.rounds.played(ask)) for name in asks.rounds.amounts(each))
    return folded(" ".join([asks.id_of(subject), _title(asks, subject), *used]))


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
        rounds=[round_answer(asks, each) for each in dict.fromkeys(map(rounds.timeline.last_ask_for, subjects))],
        alerts=alerts_of(asks, engine),
        savings=engine.state.comparison.savings_so_far(engine.setting),
    )


def preview_of(asks: DecidingAsks, engine: DecidingEngine, answer: Answer) -> CostsPreview:
    rounds, subject = asks.rounds, asks.subject_of(answer.proposal, checked_key(answer.key))
    told = asks.with_gaps_filled(ask := rounds.ask(subject), asks.checked(subject, answer))
    return CostsPreview(
        costs=asks.by_name(told.costs),
        filled=rounds.named(told.filled),
        total=rounds.paid(ask, told),
        doubts=doubts_before_telling(rounds, engine, ask, told),
    )


def amounts_in(asks: DecidingAsks, id: str, played: Any) -> dict[str, float]:
    """The items of what was played in a round, by name."""
    decided = asks.rounds.ask(asks.subject_of(id, None)).record.ask
    point = override_of(asks.rounds.oracle, played, decided.decision, decided.variant)
    return asks.rounds.amounts(point or decided.decision)


def _title(asks: DecidingAsks, subject: int) -> str:
    ask = asks.rounds.ask(subject)
    moment = None if ask.key else asks.rounds.timeline.moment_of(ask)
    return f"Round {ask.key or (moment.spelt() if moment else subject)}"

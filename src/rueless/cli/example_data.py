"""Generated data for the demo, and for the manual's worked examples."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from itertools import combinations
from typing import Any

import numpy as np

from rueless.core.arrays import Floats

Rows = list[Sequence[Any]]

_TOWNS = ("Depot", "Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak")
_TOPICS = {
    "billing": "I was charged twice|my invoice is wrong|the refund has not arrived|my card was declined",
    "delivery": "my parcel is late|the tracking page shows nothing|it went to the wrong house|the courier never came",
    "account": "I cannot log in|the password reset never comes|please delete my profile|my email has changed",
    "repairs": "the screen is cracked|it will not switch on|the battery drains in an hour|a button is stuck",
    "returns": "I want to send it back|the size is wrong|where is the return label|I ordered it by mistake",
}
_TREATMENTS = "text reminders|default options|a new drug|exercise|cash rewards|group therapy|surgery|a diet|posters"
_OUTCOMES = "missed appointments|blood pressure|vaccine uptake|sleep|back pain|hand washing|smoking|recovery time"
_STUDIES = "a randomised trial|a cohort study|a pilot|a survey|a review|a model"
_OPENINGS = "|Hello,|Good morning,|Hi there,|Urgent:|Sorry to bother you, but|For the second time,|Dear team,"
_ENDINGS = "|Please help.|Thanks.|What can I do?|It has been a week.|This is about my last order.|Call me back."


def example_tables() -> dict[str, Rows]:
    """By file name, each with its header. Every history ends on 3 March 2026."""
    makers: list[Callable[[np.random.Generator], Iterator[tuple[str, Rows]]]] = [
        _routing,
        _battery,
        _suppliers,
        _tickets,
        _papers,
    ]
    return {name: rows for seed, make in enumerate(makers) for name, rows in make(np.random.default_rng(seed))}


def beam_deflections(designs: int = 300) -> tuple[Floats, Floats]:
    """A cantilever's deflection, measured to 1%."""
    random = np.random.default_rng(0)
    sizes = random.lognormal(0, [0.3, 0.15, 0.2, 0.1], size=(designs, 4))
    load, length, width, height = sizes.T
    return sizes, load * length**3 / (width * height**3) * random.normal(1, 0.01, size=designs)


def _days(count: int) -> list[str]:
    """So many past days, and then the day to decide."""
    return [(date(2026, 3, 4) - timedelta(ago)).isoformat() for ago in range(count, -1, -1)]


def _drift(random: np.random.Generator, shape: tuple[int, int], memory: float, size: float) -> Floats:
    steps = random.normal(0, size * (1 - memory**2) ** 0.5, shape)
    for row in range(1, shape[0]):
        steps[row] += memory * steps[row - 1]
    return steps


def _wide(days: list[str], items: Sequence[str], costs: Floats) -> Rows:
    return [["date", *items], *([day, *row] for day, row in zip(days, costs.round(1).tolist(), strict=True))]


def _routing(random: np.random.Generator) -> Iterator[tuple[str, Rows]]:
    """Minutes are distance, times a weekly rhythm, road works that come and go, and each day's luck."""
    days, places = _days(365), dict(zip(_TOWNS, random.uniform(0, 60, (len(_TOWNS), 2)), strict=True))
    lengths = {
        f"{one}--{other}": 5 + np.linalg.norm(places[one] - places[other]) for one, other in combinations(_TOWNS, 2)
    }
    roads, shape = list(lengths), (len(days), len(lengths))
    swings = np.resize(random.normal(0, 0.35, (7, shape[1])), shape) + _drift(random, shape, 0.9, 0.4)
    table = _wide(days, roads, np.array(list(lengths.values())) * np.exp(swings + random.normal(0, 0.1, shape)))
    yield from (("roads.csv", table[:-1]), ("roads_today.csv", [table[0], table[-1]]))
    yield "trips.csv", [["date", "from", "to"], *([day, *random.choice(_TOWNS, 2, replace=False)] for day in days[:-1])]
    yield "closures.csv", [["date", "item"], *([day, random.choice(roads)] for day in days[:-1:3])]


def _battery(random: np.random.Generator) -> Iterator[tuple[str, Rows]]:
    """Prices have a morning and an evening peak, and fall when it is windy."""
    days, hours = _days(240), [f"{hour:02}:00" for hour in range(0, 24, 2)]
    wind = 20 + _drift(random, (len(hours), len(days)), 0.7, 7.0).T.clip(-20)
    prices = (
        95 + np.array([-15, -20, -15, 5, 15, 0, -10, -5, 10, 25, 15, -5]) - 2 * wind + random.normal(0, 4, wind.shape)
    )
    table, expected = _wide(days, hours, prices), (wind + random.normal(0, 2, wind.shape)).clip(0).round(1)
    yield from (("prices.csv", table[:-1]), ("prices_today.csv", [table[0], table[-1]]))
    rows: Rows = [
        [day, hour, each]
        for day, row in zip(days, expected, strict=True)
        for hour, each in zip(hours, row, strict=True)
    ]
    header: Rows = [["date", "item", "wind"]]
    yield from (("wind.csv", header + rows[: -len(hours)]), ("wind_today.csv", header + rows[-len(hours) :]))


def _suppliers(random: np.random.Generator) -> Iterator[tuple[str, Rows]]:
    """Each supplier's price drifts slowly, and varies from order to order."""
    days, names = _days(400), [f"supplier_{letter}" for letter in "abcdefgh"]
    shape = len(days), len(names)
    table = _wide(days, names, 100 * np.exp(_drift(random, shape, 0.98, 0.25) + random.normal(0, 0.08, shape)))
    yield from (("suppliers.csv", table[:-1]), ("suppliers_today.csv", [table[0], table[-1]]))


def _tickets(random: np.random.Generator) -> Iterator[tuple[str, Rows]]:
    """One ticket in ten also mentions another team's matter."""

    def phrase(choices: str) -> str:
        return str(random.choice(choices.split("|")))

    def ticket(team: str) -> str:
        other_topic = phrase(_TOPICS[phrase("|".join(_TOPICS))])
        aside = f" and {other_topic}" if random.random() < 0.1 else ""
        return f"{phrase(_OPENINGS)} {phrase(_TOPICS[team])}{aside}. {phrase(_ENDINGS)}".strip()

    teams = [phrase("|".join(_TOPICS)) for _ in range(2_000)]
    header: Rows = [["text", "team"]]
    yield "tickets.csv", header + [[ticket(team), team] for team in teams[:1_000]]
    yield "inbox.csv", header + [[ticket(team), ""] for team in teams[1_000:]]


def _papers(random: np.random.Generator) -> Iterator[tuple[str, Rows]]:
    """A review seeks the studies of reminders and of defaults, unless they are surveys, reviews or models."""

    def paper() -> list[str]:
        treatment, outcome, study = (str(random.choice(each.split("|"))) for each in (_TREATMENTS, _OUTCOMES, _STUDIES))
        result = random.choice(["a clear effect", "a small effect", "no effect"])
        abstract = f"In {study} of {random.integers(40, 9_000)} people, we found {result} of {treatment} on {outcome}."
        is_relevant = treatment in _TREATMENTS.split("|")[:2] and study in _STUDIES.split("|")[:3]
        return [f"The effect of {treatment} on {outcome}", abstract, "yes" if is_relevant else "no"]

    header: Rows = [["title", "abstract", "relevant"]]
    yield "screened.csv", header + [paper() for _ in range(1_000)]
    yield "search.ris", [["title", "abstract"], *(paper()[:2] for _ in range(1_000))]

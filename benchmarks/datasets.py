"""The real histories and pools, with the problem or target that goes with each."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

import rueless
from rueless.core.catalogue import PROBLEMS


class History(NamedTuple):
    """``options`` are the problem's. Without an ``instance``, the items' names describe it."""

    file: str
    problem: str
    options: dict
    instance: str | None = None
    period: int | None = None
    features: str | None = None


BATTERY = {"capacity": 4, "power": 1, "efficiency": 0.9}
HISTORIES = {
    "seattle30": History("seattle30.csv", "round-trip", {}),
    "seattle60": History("seattle60.parquet", "steiner", {"terminals": [f"n{node:02}" for node in range(0, 60, 5)]}),
    "electricity": History("electricity.csv", "choose", {"k": 3}),
    "seattle12": History("seattle12_long.csv", "path", {"source": "n00", "target": "n11", "directed": True}),
    "la_minutes": History("la_minutes.csv", "set-cover", {}, "la_cover.txt", 288),
    "taxi_trips": History("taxi_trips.csv", "max-cut", {"domain": "nonnegative"}, period=24),
    "energy_values": History("energy_values.csv", "knapsack", {}, "energy_knapsack.txt", 7, "energy_features.csv"),
    "prices_de": History("prices_de.csv", "battery", BATTERY, features="prices_de_features.csv"),
    "prices_pjm": History("prices_pjm.csv", "battery", BATTERY, features="prices_pjm_features.csv"),
}
PARTLY_TOLD = ("seattle30", "seattle60", "electricity")


class Pool(NamedTuple):
    """``reference`` is the loss over the labels' variance that a prototype of ``kernel`` reached, to be matched."""

    file: str
    target: str
    reference: float | None = None
    separator: str = ","
    drop: tuple[str, ...] = ()


POOLS = {
    "yacht": Pool("yacht.csv", "y", 0.0053),
    "airfoil": Pool("airfoil.tsv", "Pressure", 0.0654, "\t"),
    "concrete": Pool("concrete.csv", "strength", 0.133),
    "wine_red": Pool("wine_red.csv", "quality", 0.573, ";"),
    "energy": Pool("energy.csv", "y1", 0.0138, drop=("y2",)),
    "auto_mpg": Pool("auto_mpg.csv", "mpg", drop=("name",)),
    "diamonds": Pool("diamonds.csv", "price"),
}
CLASSES = {"digits": Pool("digits.csv", "digit"), "letter": Pool("letter.csv", "letter")}


def history(data, name):
    file, name, options, instance, period, _ = HISTORIES[name]
    costs = rueless.read_costs(data / "costs" / file, directed=options.get("directed", False))
    if instance is None:
        problem = PROBLEMS[name](costs.items, **options)
    else:
        problem = rueless.read_instance(data / "costs" / instance, problem=name, **options)
    return problem.oracle(), replace(costs, period=period or costs.period)


def features(data, name):
    """The path of the history's features, if it has any."""
    return HISTORIES[name].features and data / "costs" / HISTORIES[name].features


def published(data):
    """Each instance's file, problem and published value."""
    optima = pd.read_csv(data / "instances/optima.csv")
    return [(data / "instances" / row.file, row.problem, row.value) for row in optima.itertuples()]


def pool(data, name):
    """Its features and its labels."""
    file, target, _, separator, drop = {**POOLS, **CLASSES}[name]
    frame = pd.read_csv(data / "pools" / file, sep=separator, na_values="?").drop(columns=list(drop))
    return frame, frame.pop(target).to_numpy()

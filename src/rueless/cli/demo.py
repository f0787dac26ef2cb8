"""``rueless demo``: both jobs on generated data."""

from argparse import Namespace
from itertools import combinations

import numpy as np

from rueless.cli import decide, order
from rueless.cli.output import CommandOutput, progress_bar
from rueless.core.arrays import Floats
from rueless.problems import RoundTrip
from rueless.replay.decisions import replay_decisions
from rueless.replay.ordering import replay_order


def run(options: Namespace) -> CommandOutput:
    random = np.random.default_rng(0)
    roads, minutes = _travel_times(random)
    with progress_bar("Deciding") as progress:
        decisions = replay_decisions(RoundTrip(roads).oracle(), minutes, period=7, progress=progress)
    with progress_bar("Ordering") as progress:
        ordering = replay_order(*_beam_deflections(random), progress=progress)
    first = decide.replay_report(decisions, "Decide. A daily round trip through 12 towns, on generated travel times")
    second = order.replay_report(ordering, "Order. Predicting how far beams bend, on generated designs")
    return CommandOutput({"decide": first.data, "order": second.data}, [*first.sections, *second.sections])


def _travel_times(random: np.random.Generator, days: int = 365) -> tuple[list[str], Floats]:
    """Distance, times a weekly rhythm, road works that come and go, and each day's luck."""
    towns = random.uniform(0, 60, size=(12, 2))
    pairs = list(combinations(range(len(towns)), 2))
    distances = np.array([np.linalg.norm(towns[one] - towns[other]) for one, other in pairs])
    weekly = random.normal(0, 0.25, size=(7, len(pairs)))
    works, minutes = np.zeros(len(pairs)), np.empty((days, len(pairs)))
    for day in range(days):
        works = 0.97 * works + random.normal(0, 0.08, size=len(pairs))
        minutes[day] = distances * np.exp(weekly[day % 7] + works + random.normal(0, 0.25, size=len(pairs)))
    return [f"town {one + 1}--town {other + 1}" for one, other in pairs], minutes


def _beam_deflections(random: np.random.Generator, designs: int = 300) -> tuple[Floats, Floats]:
    """A cantilever's deflection, measured to 1%."""
    sizes = random.lognormal(0, [0.3, 0.15, 0.2, 0.1], size=(designs, 4))
    load, length, width, height = sizes.T
    return sizes, load * length**3 / (width * height**3) * random.normal(1, 0.01, size=designs)

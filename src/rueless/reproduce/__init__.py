"""Experiments on the papers' claims. Each takes whether to run at the larger size, and a seed."""

from collections.abc import Callable

from rueless.reproduce import applications, ordering, rates
from rueless.reproduce.finding import Finding

EXPERIMENTS: dict[str, Callable[[bool, int], Finding]] = {
    "table-1": rates.full_feedback,
    "table-2": rates.total_feedback,
    "projection": rates.projection,
    "perturbed": applications.perturbed,
    "max-cut": applications.max_cut,
    "completion": applications.completion,
    "gain": ordering.gain,
    "relu": ordering.relu,
    "noise": ordering.noise,
}

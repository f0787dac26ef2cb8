"""The real histories and pools, with the problem or target that goes with each."""

from typing import NamedTuple

import pandas as pd

import rueless
from rueless.problems import Choose, RoundTrip, Steiner

HISTORIES = {
    "seattle30": ("csv", RoundTrip),
    "seattle60": ("parquet", lambda items: Steiner(items, terminals=[f"n{node:02}" for node in range(0, 60, 5)])),
    "electricity": ("csv", lambda items: Choose(items, k=3)),
}


class Pool(NamedTuple):
    """``reference`` is the loss over the labels' variance that the default must match."""

    file: str
    target: str
    reference: float
    separator: str = ","
    drop: tuple[str, ...] = ()


POOLS = {
    "yacht": Pool("yacht.csv", "y", 0.0053),
    "airfoil": Pool("airfoil.tsv", "Pressure", 0.0654, "\t"),
    "concrete": Pool("concrete.csv", "strength", 0.133),
    "wine_red": Pool("wine_red.csv", "quality", 0.573, ";"),
    "energy": Pool("energy.csv", "y1", 0.0138, drop=("y2",)),
}


def history(data, name):
    ending, problem = HISTORIES[name]
    costs = rueless.read_costs(data / "costs" / f"{name}.{ending}")
    return problem(costs.items).oracle(), costs


def pool_loss(data, name, policies):
    """Each policy's mean squared error over the labels' variance."""
    pool = POOLS[name]
    frame = pd.read_csv(data / "pools" / pool.file, sep=pool.separator).drop(columns=list(pool.drop))
    labels = frame.pop(pool.target)
    replay = rueless.replay_order(frame, labels, policies=policies)
    return {policy: result.loss / replay.variance for policy, result in replay.policies.items()}

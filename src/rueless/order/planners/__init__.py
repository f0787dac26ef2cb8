"""The ordering policies, by name."""

from collections.abc import Callable

from rueless.order.planner import Planner
from rueless.order.planners.auto import Auto
from rueless.order.planners.baselines import Centroid, Given, Random, Uncertain
from rueless.order.planners.beam import Beam
from rueless.order.planners.greedy import Greedy
from rueless.order.planners.optimal import Optimal
from rueless.order.planners.partition import Partition

PLANNERS: dict[str, Callable[[], Planner]] = {
    planner.name: planner for planner in (Auto, Partition, Greedy, Beam, Optimal, Random, Given, Centroid, Uncertain)
}

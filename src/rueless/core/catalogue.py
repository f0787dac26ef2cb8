"""The tables of every part that a user can choose by name.

A part is imported when it is first used, so the command line can list the names without loading numpy.
"""

from collections.abc import Callable, Iterator, Mapping
from pkgutil import resolve_name
from typing import Any


class Catalogue(Mapping[str, Callable[..., Any]]):
    """Gives, for each name, the class or function that makes the part. ``places`` are ``module:name`` in a package."""

    def __init__(self, package: str, places: dict[str, str]) -> None:
        self._package, self._places = package, places

    def __getitem__(self, name: str) -> Callable[..., Any]:
        maker: Callable[..., Any] = resolve_name(f"{self._package}.{self._places[name]}")
        return maker

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __str__(self) -> str:
        *others, last = self
        return f"{', '.join(others)} or {last}"


PROBLEMS = Catalogue(
    "rueless.problems",
    {
        "choose": "choose:Choose",
        "path": "path:Path",
        "spanning-tree": "spanning_tree:SpanningTree",
        "matching": "matching:Matching",
        "round-trip": "round_trip:RoundTrip",
        "tour": "tour:Tour",
        "steiner": "steiner:Steiner",
        "set-cover": "set_cover:SetCover",
        "vertex-cover": "vertex_cover:VertexCover",
        "facility": "facility:Facility",
        "knapsack": "knapsack:Knapsack",
        "max-cut": "max_cut:MaxCut",
        "sparsest-cut": "sparsest_cut:SparsestCut",
        "battery": "battery:Battery",
        "milp": "milp:Milp",
        "matrix": "matrix_completion.trace_ball:Matrix",
    },
)
FORECASTERS = Catalogue(
    "rueless.decide.forecasting",
    {
        "auto": "learned:start",
        "quick": "quick:start",
    },
)
POLICIES = Catalogue(
    "rueless.decide",
    {
        "auto": "policies.auto:Auto",
        "forecast": "policies.forecast:Forecast",
        "mirror": "policies.mirror:Mirror",
        "mirror-fixed": "published.mirror_fixed:MirrorFixed",
        "continuous-weights": "published.continuous:ContinuousWeights",
        "barycentric": "published.barycentric:Barycentric",
        "last": "policies.rules:Last",
        "average": "policies.rules:Average",
        "ewma": "policies.rules:Ewma",
        "seasonal": "policies.rules:Seasonal",
        "perturbed": "published.perturbed:Perturbed",
        "kkl": "published.rivals:Kkl",
        "garber": "published.rivals:Garber",
    },
)
MODELS = Catalogue(
    "rueless.order.models",
    {
        "auto": "kernel:Kernel",
        "kernel": "kernel:Kernel",
        "linear": "linear:Linear",
        "classes": "classes:Classes",
        "tags": "tags:Tags",
        "noiseless": "noiseless:Noiseless",
        "relu": "relu:Relu",
    },
)
PLANNERS = Catalogue(
    "rueless.order.planners",
    {
        "auto": "auto:Auto",
        "partition": "partition:Partition",
        "greedy": "greedy:Greedy",
        "beam": "beam:Beam",
        "optimal": "optimal:Optimal",
        "random": "baselines:Random",
        "given": "baselines:Given",
        "centroid": "baselines:Centroid",
        "uncertain": "baselines:Uncertain",
    },
)

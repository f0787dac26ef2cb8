"""The parts of the papers' algorithms, to study alone or to replace."""

from rueless.decide.geometry.cones import Cone, Lorentz, Semidefinite, Simplicial
from rueless.decide.geometry.maps import Entropy, Euclidean, MirrorMap, Quadratic
from rueless.decide.projection.cutting import CentreOfGravity, Ellipsoid, Projected, Projection, Task
from rueless.decide.published.mirror_fixed import Step
from rueless.decide.published.spanner import Spanner
from rueless.decide.published.subroutines import build_spanner, extended_oracle, project
from rueless.order.hardness.graphs import densest_subgraph, edge_vectors, pack_edges
from rueless.order.hardness.spanning import exact_spanning_cost, k_ssp_through_ssp, lift, solve_ssp_exactly
from rueless.order.spanning.solve import solve_ssp, spanning_cost
from rueless.replay.simulated_gain import Gain, gain_from_ordering

__all__ = [
    "CentreOfGravity",
    "Cone",
    "Ellipsoid",
    "Entropy",
    "Euclidean",
    "Gain",
    "Lorentz",
    "MirrorMap",
    "Projected",
    "Projection",
    "Quadratic",
    "Semidefinite",
    "Simplicial",
    "Spanner",
    "Step",
    "Task",
    "build_spanner",
    "densest_subgraph",
    "edge_vectors",
    "exact_spanning_cost",
    "extended_oracle",
    "gain_from_ordering",
    "k_ssp_through_ssp",
    "lift",
    "pack_edges",
    "project",
    "solve_ssp",
    "solve_ssp_exactly",
    "spanning_cost",
]

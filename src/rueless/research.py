"""The parts of the papers' algorithms, to study alone or to replace."""

from rueless.decide.geometry.cones import Cone, Lorentz, Semidefinite, Simplicial
from rueless.decide.geometry.maps import Entropy, Euclidean, MirrorMap, Quadratic
from rueless.decide.policies.published.mirror_fixed import Step
from rueless.decide.projection.cutting import CentreOfGravity, Ellipsoid, Projected, Projection, Task
from rueless.decide.spanner import Spanner
from rueless.decide.standalone import build_spanner, extended_oracle, project

__all__ = [
    "CentreOfGravity",
    "Cone",
    "Ellipsoid",
    "Entropy",
    "Euclidean",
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
    "extended_oracle",
    "project",
]

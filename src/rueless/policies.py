"""The policies that have options, and the parts of which to make your own deciding policy.

Pass an object in place of a name, as ``policy=Ewma(memory=0.95)``.
"""

from rueless.decide.learner import Feedback, Learner, Move, Policy, Setting, Turn
from rueless.decide.policies.mirror import Mirror
from rueless.decide.policies.rules import Ewma
from rueless.decide.published.barycentric import Barycentric
from rueless.decide.published.continuous import ContinuousWeights
from rueless.decide.published.mirror_fixed import MirrorFixed
from rueless.decide.published.rivals import Garber, Kkl
from rueless.order.planners.beam import Beam
from rueless.order.planners.optimal import Optimal

__all__ = [
    "Barycentric",
    "Beam",
    "ContinuousWeights",
    "Ewma",
    "Feedback",
    "Garber",
    "Kkl",
    "Learner",
    "Mirror",
    "MirrorFixed",
    "Move",
    "Optimal",
    "Policy",
    "Setting",
    "Turn",
]

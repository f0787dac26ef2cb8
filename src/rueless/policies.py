"""The policies that have options. Pass one in place of a name, as ``policy=Ewma(memory=0.95)``."""

from rueless.decide.policies.mirror import Mirror
from rueless.decide.policies.rules import Ewma
from rueless.order.planners.beam import Beam

__all__ = ["Beam", "Ewma", "Mirror"]

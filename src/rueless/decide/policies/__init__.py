"""The deciding policies, by name."""

from collections.abc import Callable

from rueless.decide.learner import Policy
from rueless.decide.policies.auto import Auto
from rueless.decide.policies.forecast import Forecast
from rueless.decide.policies.mirror import Mirror
from rueless.decide.policies.rules import Average, Ewma, Last, Seasonal
from rueless.decide.published.barycentric import Barycentric
from rueless.decide.published.continuous import ContinuousWeights
from rueless.decide.published.mirror_fixed import MirrorFixed
from rueless.decide.published.perturbed import Perturbed
from rueless.decide.published.rivals import Garber, Kkl

POLICIES: dict[str, Callable[[], Policy]] = {
    policy.name: policy
    for policy in (
        *(Auto, Forecast, Mirror),
        *(MirrorFixed, ContinuousWeights, Barycentric),
        *(Last, Average, Ewma, Seasonal, Perturbed, Kkl, Garber),
    )
}

"""The deciding policies, by name."""

from collections.abc import Callable

from rueless.decide.learner import Policy
from rueless.decide.policies.auto import Auto
from rueless.decide.policies.forecast import Forecast
from rueless.decide.policies.mirror import Mirror
from rueless.decide.policies.rules import Average, Ewma, Last, Seasonal

POLICIES: dict[str, Callable[[], Policy]] = {
    policy.name: policy for policy in (Auto, Forecast, Mirror, Last, Average, Ewma, Seasonal)
}

"""What an ordering policy must provide."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from rueless.core.arrays import Ints
from rueless.order.geometry import Geometry


class Planner(ABC):
    """A way to order a pool, with its options. It sees no label."""

    name: ClassVar[str]
    # Whether a replay must average over seeds to judge the policy.
    is_random: ClassVar[bool] = False
    # Whether a batch must follow the order as it stands.
    is_strict: ClassVar[bool] = True

    @abstractmethod
    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        """Every row once, first to last."""

"""The ordering models as objects. Pass one in place of a name, as ``model=Kernel()``."""

from rueless.order.models.classes import Classes
from rueless.order.models.estimator import Estimator
from rueless.order.models.kernel import Kernel
from rueless.order.models.linear import Linear
from rueless.order.models.noiseless import Noiseless
from rueless.order.models.relu import Relu
from rueless.order.models.tags import Tags

__all__ = ["Classes", "Estimator", "Kernel", "Linear", "Noiseless", "Relu", "Tags"]

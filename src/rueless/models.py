"""The ordering models as objects. Pass one in place of a name, as ``model=Kernel()``."""

from rueless.order.models.kernel import Kernel
from rueless.order.models.noiseless import Noiseless

__all__ = ["Kernel", "Noiseless"]

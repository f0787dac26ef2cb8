"""The ordering models, by name."""

from collections.abc import Callable

from rueless.order.model import Model
from rueless.order.models.kernel import Kernel
from rueless.order.models.noiseless import Noiseless

MODELS: dict[str, Callable[[], Model]] = {"auto": Kernel, "kernel": Kernel, "noiseless": Noiseless}

"""The ordering models, by name."""

from collections.abc import Callable

from rueless.order.model import Model
from rueless.order.models.classes import Classes
from rueless.order.models.kernel import Kernel
from rueless.order.models.linear import Linear
from rueless.order.models.noiseless import Noiseless
from rueless.order.models.relu import Relu

MODELS: dict[str, Callable[[], Model]] = {
    "auto": Kernel,
    **{model.name: model for model in (Kernel, Linear, Classes, Noiseless, Relu)},
}

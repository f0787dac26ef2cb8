"""Which model a pool gets."""

from typing import Any

from rueless.core.catalogue import MODELS
from rueless.core.checks import resolve
from rueless.order.model import Model
from rueless.order.models.fitting import way_to_learn


def as_model(given: Any) -> Any:
    """A bare estimator is wrapped, and anything else is left as it is."""
    if isinstance(given, Model) or way_to_learn(given) is None:
        return given
    from rueless.order.models.estimator import Estimator

    return Estimator(given)


def chosen_model(given: Any) -> Model:
    model: Model = resolve("model", as_model(given), Model, MODELS)
    return model

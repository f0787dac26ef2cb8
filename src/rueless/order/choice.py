"""Which model a pool gets."""

from dataclasses import replace
from typing import Any

from rueless.core.catalogue import MODELS
from rueless.core.checks import resolve
from rueless.order.labels import ClassNames
from rueless.order.model import Model
from rueless.order.models.fitting import way_to_learn
from rueless.order.options import OrderingOptions
from rueless.order.stopping.rule import stop_rule


def as_model(given: Any) -> Any:
    """A bare estimator is wrapped, and anything else is left as it is."""
    if isinstance(given, Model) or way_to_learn(given) is None:
        return given
    from rueless.order.models.estimator import Estimator

    return Estimator(given)


def chosen_model(given: Any) -> Model:
    model: Model = resolve("model", as_model(given), Model, MODELS)
    return model


def with_model(options: OrderingOptions) -> OrderingOptions:
    """The options with their model as an object. Those that do not suit its labels are refused, before any work."""
    model = chosen_model(options.model)
    stop_rule(options, is_classes=isinstance(model.labels(), ClassNames))
    return replace(options, model=model)

"""Which model, kind of label and screen a pool gets."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from rueless.core.catalogue import MODELS
from rueless.core.checks import resolve
from rueless.core.errors import InputError
from rueless.order.features.encoding import Features
from rueless.order.labels import ClassNames, Labels
from rueless.order.model import Model
from rueless.order.models.fitting import way_to_learn
from rueless.order.options import OrderingOptions
from rueless.order.screening.screen import Screen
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
    stop_rule(options, is_classes=isinstance(labels_for(options), ClassNames))
    return replace(options, model=model)


def labels_for(options: OrderingOptions) -> Labels:
    """The pool's kind of label, with no class met yet but those that the options allow."""
    kind = chosen_model(options.model).labels()
    if options.classes is not None:
        if not isinstance(kind, ClassNames):
            raise InputError("A list of classes is for the models 'classes' and 'tags', and this one predicts amounts.")
        kind.allow(options.classes)
    return kind


def screen_for(options: OrderingOptions, features: Features, confirmed: Collection[int] = ()) -> Screen:
    """``confirmed`` are the rows whose labels may not be set aside."""
    screen = Screen() if options.trust_labels else chosen_model(options.model).screen(features)
    screen.confirmed = frozenset(confirmed)
    return screen

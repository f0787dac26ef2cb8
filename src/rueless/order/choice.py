"""Which model, kind of label and screen a pool gets."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from rueless.core.catalogue import MODELS
from rueless.core.cells import Verbatim
from rueless.core.checks import one_of, resolve
from rueless.core.errors import InputError
from rueless.order.features.encoding import Features
from rueless.order.labels import ClassNames, Labels
from rueless.order.model import Model
from rueless.order.models.fitting import way_to_learn
from rueless.order.options import OrderingOptions
from rueless.order.screening.screen import Screen
from rueless.order.stopping.rule import stop_rule
from rueless.order.tags import TagSets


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
    """The pool's kind of label, with no class met yet but those that the options name."""
    return prepared(chosen_model(options.model).labels(), options)


def prepared(kind: Labels, options: OrderingOptions, more_classes: Iterable[Any] = ()) -> Labels:
    """A new kind of label, told of the class that is sought and of those that are allowed."""
    if options.classes is None and options.find is None:
        return kind
    if not isinstance(kind, ClassNames) or (options.find is not None and isinstance(kind, TagSets)):
        what = "a list of classes" if options.find is None else "find"
        raise InputError(f"This model predicts amounts or tags, and cannot take {what}. Use the model 'classes'.")
    if options.find is not None:
        if options.classes is not None and all(
            kind.gap(Verbatim(options.find), Verbatim(each)) for each in options.classes
        ):
            one_of("class", str(options.find), list(map(str, options.classes)))
        kind.seek(options.find)
    if options.classes is not None:
        kind.allow([*options.classes, *more_classes])
    return kind


def screen_for(options: OrderingOptions, features: Features, confirmed: Collection[int] = ()) -> Screen:
    """``confirmed`` are the rows whose labels may not be set aside."""
    screen = Screen() if options.trust_labels else chosen_model(options.model).screen(features)
    screen.confirmed = frozenset(confirmed)
    return screen

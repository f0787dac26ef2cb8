"""The model for labels that name a class."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats
from rueless.order.classes.margin import LargestMargin
from rueless.order.classes.stack import StackedClasses
from rueless.order.features.encoding import Features
from rueless.order.gaussian.posterior import KernelGeometry
from rueless.order.geometry import Geometry, PoolProgress
from rueless.order.labels import ClassNames, Labels
from rueless.order.model import Model, Predictor
from rueless.order.pickers import Picker
from rueless.order.text.surest import SurestText


@dataclass(frozen=True)
class Classes(Model):
    """Predict words or whole numbers, and count mistakes. The classes need not be known in advance.

    The processes of ``kernel`` score each class. Under ``auto`` the next row is the one whose labelled neighbours
    leave least doubt. Free text is scored by kernel ridge regression, and then decides the order. The pool's
    neighbour graph, and any guesses, count as far as they have proved right.
    """

    name = "classes"
    follows_labels = takes_guesses = is_gaussian = True

    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        return KernelGeometry(features.moderated[0], outlook)

    def start(self, features: Features, policy: str) -> Predictor:
        return StackedClasses(features)

    def labels(self) -> Labels:
        return ClassNames()

    def picker(self, features: Features, weights: Floats, policy: str, random: np.random.Generator) -> Picker | None:
        if policy != "auto":
            return None
        return SurestText(features.text, weights) if features.text else LargestMargin(features, weights)

"""The model for labels that name several classes."""

from dataclasses import dataclass

from rueless.order.classes.tag_sets import TagSetPredictor
from rueless.order.features.encoding import Features
from rueless.order.gaussian.posterior import KernelGeometry
from rueless.order.geometry import Geometry, PoolProgress
from rueless.order.labels import Labels
from rueless.order.model import Model, Predictor
from rueless.order.tags import TagSets


@dataclass(frozen=True)
class Tags(Model):
    """Predict up to eight classes a row. A prediction is a list, and is right only if the whole set is.

    A label is a list, or text with semicolons between the classes, in any order.
    """

    name = "tags"
    is_gaussian = True

    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        return KernelGeometry(features.moderated[0], outlook)

    def start(self, features: Features, policy: str) -> Predictor:
        return TagSetPredictor(features)

    def labels(self) -> Labels:
        return TagSets()

"""A committee of Gaussian processes, for labels that are noisy, nonlinear or both."""

from dataclasses import dataclass

from rueless.order.features.encoding import Features
from rueless.order.gaussian.posterior import KernelGeometry
from rueless.order.geometry import Geometry, PoolProgress
from rueless.order.model import Model, Predictor
from rueless.order.scales import TwoScales
from rueless.order.screening.noisy import NoisyScreen
from rueless.order.screening.screen import Screen


@dataclass(frozen=True)
class Kernel(Model):
    """Gaussian processes, from straight lines to near neighbours, weighted by their recent errors.

    It scales the features itself and has nothing to tune. It predicts NaN until one label is known, and
    stays within the range of the labels seen, widened by half on each side. The processes are exact for the first
    1,024 labels. After that they are low-rank and local, and each label takes the same time. Boosted trees, a ridge
    on any free text, and any guesses are mixed in as far as they have proved right. So is the same model on
    the labels' logarithms, where they are all positive.
    """

    name = "kernel"
    takes_guesses = is_gaussian = True

    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        return KernelGeometry(features.standardised[0], outlook)

    def start(self, features: Features, policy: str) -> Predictor:
        return TwoScales(features)

    def screen(self, features: Features) -> Screen:
        return NoisyScreen(features)

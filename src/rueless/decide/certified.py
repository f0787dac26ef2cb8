"""Learners that can prove a bound on their regret."""

from abc import abstractmethod
from typing import ClassVar, Self

from rueless.decide.certificate import Certificate
from rueless.decide.learner import Learner


class CertifiedLearner(Learner):
    """A learner that keeps the terms of a regret bound, or that wraps learners which may.

    It stands apart from `Learner`, so that a user's own learner is free to use these names.
    """

    # Whether it keeps its guarantee when it gets no solver call for a few rounds.
    can_rest: ClassVar[bool] = False

    @abstractmethod
    def certificate(self) -> Certificate | None:
        """The terms of the bound so far."""

    @abstractmethod
    def with_new_certificate(self) -> Self:
        """The same learner, accounting only for its steps from here on."""

    def trust(self) -> list[float] | None:
        """Each part's share of the next decision, for a learner that hedges between several."""
        return None


def certificate_of(learner: Learner) -> Certificate | None:
    return learner.certificate() if isinstance(learner, CertifiedLearner) else None


def trust_of(learner: Learner) -> list[float] | None:
    return learner.trust() if isinstance(learner, CertifiedLearner) else None


def with_new_certificate(learner: Learner) -> Learner:
    return learner.with_new_certificate() if isinstance(learner, CertifiedLearner) else learner

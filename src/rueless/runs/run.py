"""The public face of a live run."""

import os
from typing import TYPE_CHECKING, Any, Self

from rueless.core.errors import InputError
from rueless.decide.rounds.inputs import RoundInputs
from rueless.runs.live import LiveRun, Proposal, Status

if TYPE_CHECKING:
    from rueless.order.predictions import Predictions
    from rueless.order.stopping.rule import Assurance

__all__ = ["Proposal", "Run", "Status"]


class Run:
    """A learner that lives in a file. Get one from `start_run` or `open_run`.

    Each method is one transaction, durable when it returns. Several threads and processes may use one run.

    Attributes:
        job: ``"decide"`` or ``"order"``.
    """

    def __init__(self, live: LiveRun) -> None:
        self._live, self.job = live, live.job

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._live.close()

    def ask(
        self,
        *,
        key: object = None,
        time: Any = None,
        features: Any = None,
        request: Any = None,
        closed: Any = None,
        hint: Any = None,
    ) -> Proposal:
        """The next decision or row. An ask with a ``key`` that was used before returns the same proposal again.

        The other arguments are those of `Decider.ask`. A key that is a date also serves as the time, and a round is
        known by its time unless it has a key of another kind. A round that is asked again with another request, other
        closed items, other features or another hint is refused. So is an ask that has none of the features that the
        run has learnt from: give those that are not known as None.
        """
        for proposal in self.ask_batch(
            1, key=key, time=time, features=features, request=request, closed=closed, hint=hint
        ):
            return proposal
        raise InputError(
            "Every row has been asked for or has a label, or no more labels are needed. Add more, or check the "
            "status before you ask."
        )

    def ask_batch(
        self,
        count: int,
        *,
        key: object = None,
        time: Any = None,
        features: Any = None,
        request: Any = None,
        closed: Any = None,
        hint: Any = None,
    ) -> list[Proposal]:
        """So many proposals, or as many as the pool has left. A ``key`` stands for the whole batch."""
        return self._live.ask(
            count, key, RoundInputs(hint=hint, time=time, features=features, request=request, closed=closed)
        )

    def tell(
        self,
        proposal: Proposal | str | None,
        value: Any,
        *,
        key: object = None,
        correct: bool = False,
        fill_gaps: bool = False,
    ) -> bool:
        """Store a label, or a round's costs. Returns False if the run held that very value already.

        Args:
            proposal: A proposal or its id. None where ``key`` names it.
            value: As for `Orderer.tell` or `Decider.tell`.
            key: An ask's key, or a row's. A row may be told by its key without having been asked for.
            correct: Replace a different value told before. Without it, that is refused.
            fill_gaps: Take a missing cost at the item's last known one, from before that round, as in a history. It
                stays marked as filled in.
        """
        return self._live.tell(proposal, value, key=key, correct=correct, fill_gaps=fill_gaps)

    def skip(self, proposal: Proposal | str) -> None:
        """Give up on an ask. Its row is not offered again, and it may still be told."""
        self._live.skip(proposal)

    def pending(self) -> list[Proposal]:
        """The proposals that wait for their tell, oldest first."""
        return self._live.pending()

    def status(self) -> Status:
        return self._live.status()

    def predict(self) -> "Predictions":
        """Every row's label or guess, as from `Orderer.predict`."""
        found: Predictions = self._live.predict()
        return found

    @property
    def assurance(self) -> "Assurance | None":
        """The promise that ``max_error`` asked for, once it has been made."""
        found: Assurance | None = self._live.assurance()
        return found

    def export(self, path: str | os.PathLike[str]) -> list[str]:
        """Write every row or round to a .csv, .tsv, .parquet or .xlsx file, and return notes.

        It replaces an earlier export, but no other file.
        """
        return self._live.export(path)

    def add_items(self, items: Any) -> int:
        """Add items to a deciding run, as `Decider.add_items` does. Returns how many were new."""
        return self._live.add_items(items)

    def add(
        self,
        data: Any,
        *,
        labels: Any = None,
        weights: Any = None,
        keys: Any = None,
        features: Any = None,
        guesses: Any = None,
        guess_confidence: Any = None,
    ) -> int:
        """Add rows to a pool, or past rounds of costs to a deciding run. Returns how many were new.

        A row whose key, or a round whose date, the run holds already with the same content is passed over. So are
        rounds without labels that repeat the run's latest rounds, with a warning. The rounds may have ``features``,
        as in `replay_decisions`.
        """
        return self._live.add(
            data,
            labels=labels,
            weights=weights,
            keys=keys,
            features=features,
            guesses=guesses,
            guess_confidence=guess_confidence,
        )

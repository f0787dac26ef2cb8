"""`Run`, a live run as a Python program uses it. The commands and the server use the job's own class instead."""

import os
from typing import TYPE_CHECKING, Any, Self

from rueless.core.errors import InputError
from rueless.decide.rounds.inputs import RoundInputs
from rueless.runs.views import Answer, Proposal, Review, Status

if TYPE_CHECKING:
    from rueless.decide.outlook.outlook import Outlook
    from rueless.order.finding.search import RecallAssurance
    from rueless.order.predictions import Predictions
    from rueless.order.stopping.rule import Assurance
    from rueless.order.suspects import Suspect
    from rueless.runs.deciding.run import DecidingRun
    from rueless.runs.ordering.run import OrderingRun

    # A test of ``job`` tells the type checker which of the two a run is.
    AnyRun = DecidingRun | OrderingRun


NO_SEPARATE_FEATURES = "Separate features are for a deciding run. A pool's features are its own columns."


def for_items(run: "AnyRun") -> "DecidingRun":
    """The run, if items can be added to it."""
    if run.job == "order":
        raise InputError("Items belong to a deciding run, and this one orders a pool. Add rows as a table.")
    return run


def for_labels(run: "AnyRun") -> "OrderingRun":
    """The run, if it has labels."""
    if run.job == "decide":
        raise InputError("That is for a run that labels a pool, and this one decides rounds.")
    return run


def for_forecasts(run: "AnyRun") -> "DecidingRun":
    """The run, if it has rounds to forecast."""
    if run.job == "order":
        raise InputError("A round's forecast is for a deciding run, and this one orders a pool. Export its guesses.")
    return run


class Run:
    """A learner that lives in a file. Get one from `start_run` or `open_run`.

    Each method is one transaction, durable when it returns. Several threads and processes may use one run.

    Attributes:
        job: ``"decide"`` or ``"order"``.
    """

    def __init__(self, live: "AnyRun") -> None:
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
        current: Any = None,
        again: bool = False,
        by: Any = None,
        row: Any = None,
    ) -> Proposal:
        """The next decision or row. An ask with a ``key`` that was used before returns the same proposal again.

        The other arguments are those of `Decider.ask`. A key that is a date also serves as the time, and a round is
        known by its time unless it has a key of another kind. A round that is asked again with another request, other
        closed items, other features, another hint or another ``current`` is refused. So is an ask that has none of the
        features that the run has learnt from: give those that are not known as None.

        With ``again``, a round that has not been told is decided anew on these inputs, under a new id. It keeps its
        draw between rueless and your own rule, and its ``current`` unless you give another.

        ``by`` and ``row`` are those of `Orderer.ask`. A ``row`` that is text is a key, and a number is a position.
        """
        inputs = RoundInputs(hint=hint, time=time, features=features, request=request, closed=closed, current=current)
        if proposals := self._live.ask(1, key, inputs, again=again, by=by, row=row):
            return proposals[0]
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
        current: Any = None,
        by: Any = None,
    ) -> list[Proposal]:
        """So many proposals, or as many as the pool has left. A ``key`` stands for the whole batch."""
        inputs = RoundInputs(hint=hint, time=time, features=features, request=request, closed=closed, current=current)
        return self._live.ask(count, key, inputs, by=by)

    def tell(
        self,
        proposal: Proposal | str | None,
        value: Any,
        *,
        key: object = None,
        played: Any = None,
        correct: bool = False,
        fill_gaps: bool = False,
        by: Any = None,
        comment: str | None = None,
    ) -> bool:
        """Store a label, or a round's costs. Returns False if the run held that very value already.

        Args:
            proposal: A proposal or its id. None where ``key`` names it.
            value: As for `Orderer.tell` or `Decider.tell`.
            key: An ask's key, or a row's. A row may be told by its key without having been asked for.
            played: What was really done, as for `Decider.tell`.
            correct: Replace a different value told before. Without it, that is refused. What was played stays as it
                was unless you give it, and so do the costs if ``value`` is None.
            fill_gaps: Take a missing cost at the item's last known one, from before that round, as in a history. It
                stays marked as filled in.
            by: As for `Orderer.tell`.
            comment: What the labeller has to say of the row. It goes into the export.
        """
        answer = Answer(
            value=value, proposal=proposal, key=key, fills_gaps=fill_gaps, played=played, by=by, comment=comment
        )
        return self._live.tell([answer], correct=correct) == 1

    def skip(self, proposal: Proposal | str) -> None:
        """Give up on an ask. It may still be told. Its row goes to the other labellers if the ask named one."""
        self._live.skip(proposal)

    def pending(self) -> list[Proposal]:
        """The proposals that wait for their tell, oldest first."""
        return self._live.pending()

    def status(self) -> Status:
        return self._live.status()

    def predict(self, *, time: Any = None, features: Any = None, hint: Any = None) -> "Predictions | Outlook":
        """In an ordering run, as `Orderer.predict`. In a deciding run, as `Decider.predict`, with its arguments."""
        inputs = RoundInputs(hint=hint, time=time, features=features)
        if self._live.job == "order" and not inputs.given():
            return self._live.predict()
        return for_forecasts(self._live).predict(inputs)

    @property
    def assurance(self) -> "Assurance | RecallAssurance | None":
        """The promise that ``max_error`` or ``recall`` asked for, once it has been made."""
        return self._live.assurance() if self._live.job == "order" else None

    def export(self, path: str | os.PathLike[str]) -> list[str]:
        """Write every row or round to a .csv, .tsv, .jsonl, .parquet or .xlsx file, and return notes.

        It replaces an earlier export, but no other file.
        """
        return self._live.export(path)

    def suspects(self) -> "list[Suspect]":
        """The told labels, the likeliest slip first, as from `Orderer.suspects`."""
        return for_labels(self._live).suspects()

    def add_classes(self, classes: Any) -> int:
        """Allow more classes, in a run that began with a list of them. Returns how many were new."""
        return for_labels(self._live).add_classes(classes)

    def add_items(self, items: Any) -> int:
        """Add items to a deciding run, as `Decider.add_items` does. Returns how many were new."""
        return for_items(self._live).add_items(items)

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
        embed: Any = None,
    ) -> int:
        """Add rows to a pool, or past rounds of costs to a deciding run. Returns how many were new.

        A row whose key, or a round whose date, the run holds already with the same content is passed over. Rounds
        without labels are refused if they begin with some of the run's latest rounds. The rounds may have
        ``features``, as in `replay_decisions`, and the rows their own vectors as ``embed``.
        """
        if self._live.job == "decide":
            if any(each is not None for each in (labels, weights, keys, guesses, guess_confidence, embed)):
                raise InputError(
                    "labels, weights, keys and guesses are for the rows of a pool. This run takes rounds of costs."
                )
            return self._live.add(data, features)
        from rueless.order.given import RowValues

        if features is not None:
            raise InputError(NO_SEPARATE_FEATURES)
        given = RowValues(labels=labels, weights=weights, keys=keys, guesses=guesses, guess_confidence=guess_confidence)
        return self._live.add(data, given, embed)

    def review(self) -> Review:
        """The run's course so far, from which `write_report` makes its page."""
        return self._live.review()

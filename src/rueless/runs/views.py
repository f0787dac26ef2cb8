"""The plain records that pass between a run and Python, the commands or the page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from rueless.core.arrays import Floats
from rueless.core.checks import folded

if TYPE_CHECKING:
    from rueless.decide.alerts.watch import Alert
    from rueless.decide.outlook.runner_up import RunnerUp

# It leads the name of a labeller that is a program.
PROGRAM = "program: "
NOTHING_YET = "This run has nothing to report yet. Tell it the outcome of a prediction or a decision first."


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """An ask as the run recorded it. The other job's attributes are None.

    Attributes:
        id: Names it in a tell.
        key: The row's key if the pool has keys, and otherwise the one given to the ask.
        row: Ordering: the row's position, from 0.
        values: Ordering: its cells by column.
        prediction: Ordering: as in `Pick`, like ``std`` and ``confidence``, but None where there is none yet, or
            where ``max_error`` hides it.
        solution: Deciding: the solver's answer as JSON holds it, or else the vector as a list.
        items: Deciding: how much to use of each item that is used, by name.
        vector: Deciding: the same for every item, in order. It cannot be changed.
        forecast: Deciding: the cost that the policy expected of each item, by name. None as in `Decision`.
        request: Deciding: the round's request, if it had one.
        closed: Deciding: the round's closed items, if it had any.
        source: Deciding: ``"rueless"``, or ``"current"`` where it is the decision of your own rule.
        interval: Deciding: as in `Decision`, and so is ``runner_up``.
        current: Deciding: the items of your own rule's decision, if the ask gave it.
        is_audit: Ordering: True if the row was drawn at random to check the guesses.
        by: Ordering: the labeller to whom it went, if the ask named one.
    """

    id: str
    key: str | None
    row: int | None = None
    values: dict[str, Any] | None = None
    prediction: Any = None
    std: float | None = None
    confidence: float | None = None
    solution: Any = None
    items: dict[str, float] | None = None
    vector: Floats | None = field(default=None, repr=False, compare=False)
    forecast: dict[str, float] | None = field(default=None, repr=False, compare=False)
    request: dict[str, Any] | None = None
    closed: list[str] | None = None
    source: str | None = None
    interval: tuple[float, float] | None = None
    runner_up: "RunnerUp | None" = None
    current: dict[str, float] | None = None
    is_audit: bool | None = None
    by: str | None = None


def shown(proposal: Proposal) -> dict[str, Any]:
    """The attributes that belong to the proposal's job, as the command line and HTTP give them."""
    names = (
        ("solution", "items", "forecast", "source", "interval", "runner_up")
        if proposal.row is None
        else ("row", "values", "prediction", "std", "confidence")
    )
    given = [name for name in ("request", "closed", "current", "is_audit", "by") if getattr(proposal, name) is not None]
    found = {name: getattr(proposal, name) for name in ("id", "key", *names, *given)}
    return found if proposal.runner_up is None else found | {"runner_up": dict(vars(proposal.runner_up))}


@dataclass(frozen=True, kw_only=True)
class Answer:
    """One value to tell.

    Attributes:
        proposal: The ask that it is for, or that ask's id. It is None where ``key`` names the ask.
        place: Where the value stands in a file. It leads the message if the value is refused.
        revision: With it, the value replaces one that was told before, if that is the one which its sender saw.
        fills_gaps: Whether some of a round's costs may be missing.
        played: What was really done in a round. None for the decision or, in a correction, for what was told before.
        by: The labeller. None for the one whom the ask named.
        comment: What the labeller has to say of the row. With one, the value may be None.
    """

    value: Any
    proposal: Any = None
    key: object = None
    place: str = ""
    revision: int | None = None
    fills_gaps: bool = False
    played: Any = None
    by: object = None
    comment: str | None = None


@dataclass(frozen=True, kw_only=True)
class Status:
    """Where a run stands.

    Attributes:
        job: ``"decide"`` or ``"order"``.
        told: How many tells it holds. A correction is not one more.
        skipped: How many asks were skipped.
        pending: The ids that wait for their tell, oldest first.
        figures: Ordering: ``rows``, ``in_hand``, ``remaining``, ``loss`` and ``coverage``; if it stops early, also
            ``labels_needed`` and ``assurance``; under ``find``, ``found``, ``left`` and ``proven_recall``;
            with named labellers, ``disputed`` and ``labellers``.
            Deciding: ``observed`` and the attributes of `Summary`, with
            ``versus_current`` as a dict.
        notes: What deserves a look, in sentences. The comparison with your own rule, if there is one, comes first.
        alerts: What seems to have gone wrong in a deciding run, each as a dict of a ``code`` and a ``message``.
    """

    job: str
    told: int
    skipped: int
    pending: list[str]
    figures: dict[str, Any]
    notes: list[str]
    alerts: "list[Alert]" = field(default_factory=list)


def status_json(status: Status, identity: str) -> dict[str, Any]:
    """As the command line and HTTP give it, with the figures among the other keys."""
    return (
        {name: value for name, value in vars(status).items() if name != "figures"} | {"run": identity} | status.figures
    )


class Counts(NamedTuple):
    """How many asks are told, skipped and open. ``head`` rises with every change to the run."""

    told: int
    skipped: int
    open: int
    head: int


@dataclass(frozen=True, kw_only=True)
class PastAnswer:
    """An ask, or a label in hand, with what has become of it.

    Attributes:
        proposal: As `shown` gives it.
        status: ``"told"``, ``"skipped"`` or ``"pending"``.
        value: The label, the total, or the costs by name.
        revision: How often it has been told, skipped or corrected.
        time: When its latest entry was stored.
    """

    proposal: dict[str, Any]
    title: str
    status: str
    value: Any
    revision: int
    time: str | None

    def as_json(self) -> dict[str, Any]:
        return self.proposal | {name: value for name, value in vars(self).items() if name != "proposal"}


class FoundAnswers(NamedTuple):
    """One page of the answers that a search found, and how many it found in all."""

    total: int
    answers: list[PastAnswer]


def searched(subjects: list[int], search: str, text_of: Callable[[int], str]) -> list[int]:
    """Those whose folded text holds every word of the search."""
    if not (words := folded(search).split()):
        return subjects
    texts = ((subject, text_of(subject)) for subject in subjects)
    return [subject for subject, text in texts if all(word in text for word in words)]


@dataclass(frozen=True, kw_only=True)
class Review:
    """A run's course so far, for its report.

    Attributes:
        replay: That course in the form of a replay's result.
        source: The name of the run's file.
        row_names: Those of a pool's rows that have labels, and ``target`` the name of the labels.
        promises: Under a limit on errors, a table of the batches of rows, with its header.
        next_step: What to do now with a pool.
    """

    replay: Any
    source: str
    row_names: Sequence[str] | None = None
    target: str | None = None
    promises: Sequence[Sequence[str]] = ()
    next_step: str | None = None

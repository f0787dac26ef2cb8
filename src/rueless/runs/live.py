"""What both kinds of live run share: asks that are safe to repeat, and tells that count once."""

import os
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from rueless.core.arrays import Floats
from rueless.core.checks import whole_number
from rueless.core.errors import ConflictError, InputError, RuelessWarning
from rueless.core.wording import check_unicode, quoted
from rueless.decide.rounds.inputs import NO_INPUTS, RoundInputs
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.formats.tables.writer import check_destination, write_table
from rueless.runs.store.journal import OUTCOMES, Entry, Journal

MAX_BATCH = 100_000
NOTHING_YET = "This run has nothing to report yet. Tell it the outcome of a prediction or a decision first."

# Takes a sentence on something that deserves a look.
Note = Callable[[str], object]


def warn(message: str) -> None:
    warnings.warn(message, RuelessWarning, stacklevel=2)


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
        vector: Deciding: the same for every item, in order.
        forecast: Deciding: the cost that the policy expected of each item, by name. None as in `Decision`.
        request: Deciding: the round's request, if it had one.
        closed: Deciding: the round's closed items, if it had any.
        is_audit: Ordering: True if the row was drawn at random to check the guesses.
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
    is_audit: bool | None = None


def shown(proposal: Proposal) -> dict[str, Any]:
    """The attributes that belong to the proposal's job, as the command line and HTTP give them."""
    names = (
        ("solution", "items", "forecast")
        if proposal.row is None
        else ("row", "values", "prediction", "std", "confidence")
    )
    given = [name for name in ("request", "closed", "is_audit") if getattr(proposal, name) is not None]
    return {name: getattr(proposal, name) for name in ("id", "key", *names, *given)}


@dataclass(frozen=True)
class Status:
    """Where a run stands.

    Attributes:
        job: ``"decide"`` or ``"order"``.
        told: How many tells it holds. A correction is not one more.
        skipped: How many asks were skipped.
        pending: The ids that wait for their tell, oldest first.
        figures: Ordering: ``rows``, ``in_hand``, ``remaining``, ``loss`` and ``coverage``; if it stops early, also
            ``labels_needed`` and ``assurance``. Deciding: ``observed`` and
            the attributes of `Summary`.
        notes: What deserves a look, in sentences.
    """

    job: str
    told: int
    skipped: int
    pending: list[str]
    figures: dict[str, Any]
    notes: list[str]


class Answer(NamedTuple):
    """One value to tell, and the ask or key that it is for. ``place`` leads the message if it is refused.

    With a ``revision``, the value replaces one that was told before, but only if that is the one that its sender saw.
    """

    proposal: Any
    key: str | None
    value: Any
    place: str = ""
    revision: int | None = None
    fills_gaps: bool = False
    note: Note = warn


class LiveRun(ABC):
    """A run as the commands and the web page see it. `Run` offers part of it to Python, and documents that part.

    A subject is what an ask is about: the ask's number in a deciding run, and the row in an ordering run.
    """

    prefix: ClassVar[str]

    def __init__(self, journal: Journal, setup: dict[str, Any]) -> None:
        self.journal, self.setup, self._lock = journal, setup, threading.RLock()
        self._forget()

    def close(self) -> None:
        with self._lock:
            self.journal.close()

    def ask(self, count: int, key: object = None, inputs: RoundInputs = NO_INPUTS, note: Note = warn) -> list[Proposal]:
        count, key = whole_number("count", count, least=1, most=MAX_BATCH), checked_key(key)
        # The slow part of opening is done before the other processes are made to wait.
        with self.transaction(writes=False):
            if entries := self._asked_as(key, inputs):
                return list(map(self.proposal_of, entries))
            self._prepare()
            notes = self._notes_on_ask(inputs)
        proposals = self._new_proposals(count, key, inputs)
        for each in notes:
            note(each)
        return proposals

    @property
    @abstractmethod
    def job(self) -> str: ...

    def tell(
        self,
        proposal: Proposal | str | None,
        value: Any,
        *,
        key: object = None,
        correct: bool = False,
        fill_gaps: bool = False,
        note: Note = warn,
    ) -> bool:
        return self.tell_all([Answer(proposal, checked_key(key), value, fills_gaps=fill_gaps, note=note)], correct) == 1

    def skip(self, proposal: Proposal | str) -> None:
        with self.transaction():
            subject = self.subject_of(proposal, None)
            kinds = {entry.kind for entry in self.journal.about(subject)}
            if kinds & {"tell", "correct"}:
                raise InputError(
                    f"{self.id_of(subject)} has been told, so it cannot be skipped. A value can be corrected."
                )
            if "ask" not in kinds:
                raise InputError(f"{quoted(proposal)} has not been asked for, so it cannot be skipped.")
            if "skip" not in kinds:
                self.journal.append("skip", None, subject)

    def pending(self) -> list[Proposal]:
        with self.transaction(writes=False):
            return [self.proposal_of(self.journal.about(subject)[0]) for subject in self.journal.standing()[2]]

    def status(self) -> Status:
        with self.transaction(writes=False):
            told, skipped, pending = self.journal.standing()
            return Status(self.job, told, skipped, list(map(self.id_of, pending)), *self.figures())

    def export(self, path: str | os.PathLike[str]) -> list[str]:
        check_destination(Path(path), self.journal.path)
        _check_is_an_export(Path(path))
        with self.transaction(writes=False):
            table = self._exported()
        return write_table(table, Path(path))

    @abstractmethod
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
        """Returns how many rows or rounds were new."""

    def predict(self) -> Any:
        raise InputError("Only an ordering run has rows to predict. A proposal's forecast holds the costs expected.")

    def assurance(self) -> Any:
        return None

    def add_items(self, items: Any) -> int:
        raise InputError("Items belong to a deciding run, and this one orders a pool. Add rows as a table.")

    def _look(self) -> None:  # noqa: B027
        """As a transaction begins, take in what other processes may have changed."""

    def _new_proposals(self, count: int, key: str | None, inputs: RoundInputs) -> list[Proposal]:
        with self.transaction():
            return list(map(self.proposal_of, self._asked_as(key, inputs) or self._ask(count, key, inputs)))

    @contextmanager
    def transaction(self, *, writes: bool = True, waits: bool = True) -> Iterator[None]:
        with self._lock:
            try:
                with self.journal.transaction(writes=writes, waits=waits):
                    self._look()
                    yield
            except BaseException:
                # Memory may be ahead of the file now.
                self._forget()
                raise

    def tell_all(self, answers: Iterable[Answer], correct: bool) -> int:
        """All are stored, or none. Returns how many were new."""
        given, notes = dict[int, Any](), dict[int, Note]()
        with self.transaction():
            stored = 0
            for answer in answers:
                try:
                    subject = self.subject_of(answer.proposal, answer.key)
                    if isinstance(answer.value, str):
                        check_unicode(answer.value)
                    value = (self.with_gaps if answer.fills_gaps else self.checked)(subject, answer.value)
                    if not self.is_same(given.setdefault(subject, value), value):
                        raise InputError(f"{self.id_of(subject)} is answered twice, and differently. Delete one.")
                    self._check_revision(subject, value, answer.revision)
                    head = self.journal.head()
                    self._tell(subject, value, correct or answer.revision is not None)
                    notes[subject] = answer.note
                    stored += self.journal.head() > head
                except ConflictError:
                    raise
                except InputError as error:
                    raise InputError(f"{answer.place}{error}") from None
        for subject, note in notes.items():
            for each in self._notes_on_tell(subject):
                note(each)
        return stored

    def with_gaps(self, subject: int, value: Any) -> Any:
        """As `checked`, for costs of which some may be missing."""
        raise InputError("Only a round's costs can have gaps to fill.")

    def as_told(self, subject: int) -> Any:
        """As `held`, but without anything that was filled in."""
        return self.held(subject)

    def _notes_on_ask(self, inputs: RoundInputs) -> list[str]:
        return []

    def _notes_on_tell(self, subject: int) -> list[str]:
        """It is called once the tell is stored, outside any transaction."""
        return []

    def _check_revision(self, subject: int, value: Any, seen: int | None) -> None:
        held = None if seen is None else self.as_told(subject)
        if held is not None and not self.is_same(held, value) and (revision := self.revision(subject)) != seen:
            raise ConflictError("It has been given another answer elsewhere.", self.held(subject), revision)

    def _tell(self, subject: int, value: Any, correct: bool) -> None:
        if (held := self.as_told(subject)) is not None:
            if self.is_same(held, value):
                return
            if not correct:
                was = "other costs" if hasattr(held, "shape") else f"the value {quoted(held)}"
                raise InputError(
                    f"{self.id_of(subject)} has {was} already, which stays. To replace it, pass --correct."
                )
        self._store(subject, value)

    def _store(self, subject: int, data: Any) -> None:
        held = self.held(subject)
        outcomes = [entry for entry in self.journal.about(subject) if entry.kind in OUTCOMES]
        if outcomes or held is not None:
            self.journal.drop_snapshots(outcomes[0].seq if outcomes and outcomes[0].kind != "correct" else 0)
        self.journal.append("correct" if outcomes or held is not None else "tell", data, subject)

    def _asked_as(self, key: str | None, inputs: RoundInputs | None = None) -> list[Entry]:
        """The asks with this key. ``inputs`` are given where the key is being asked again."""
        return [] if key is None else [entry for entry in self.journal.keyed(key) if entry.kind == "ask"]

    def subject_of(self, proposal: object, key: str | None) -> int:
        if (proposal is None) == (key is None):
            raise InputError("Name the ask by its id or by its key, and not both.")
        if key is not None:
            if len(asks := self._asked_as(key)) != 1:
                found = f"names a batch of {len(asks):,}" if asks else "names nothing in this run"
                raise InputError(f"The key {quoted(key)} {found}. 'rueless status' lists the ids that are pending.")
            return int(asks[0].subject)
        text = str(getattr(proposal, "id", proposal)).strip().lower()
        number = text.removeprefix(self.prefix)
        is_shaped = number != text and number.isdecimal() and len(number) < 18
        if is_shaped and any(entry.kind == "ask" for entry in self.journal.about(int(number))):
            return int(number)
        raise InputError(f"No ask has the id {quoted(text)}. 'rueless status' lists those that are pending.")

    def id_of(self, subject: int) -> str:
        return f"{self.prefix}{subject}"

    @cached_property
    def identity(self) -> str:
        """Never changes. A run of the first release has none stored, and goes by its first entry."""
        with self.transaction(writes=False):
            first = self.journal.entry(1)
        return str(self.setup.get("id") or f"{first.time}-{first.crc:08x}")

    def revision(self, subject: int) -> int:
        """How often it has been told, skipped or corrected."""
        return sum(entry.kind in OUTCOMES for entry in self.journal.about(subject))

    @abstractmethod
    def _forget(self) -> None:
        """Drop all that memory holds of the journal."""

    @abstractmethod
    def _prepare(self) -> None:
        """Bring the learner up to date."""

    @abstractmethod
    def _ask(self, count: int, key: str | None, inputs: RoundInputs) -> list[Entry]: ...

    @abstractmethod
    def proposal_of(self, ask: Entry) -> Proposal: ...

    @abstractmethod
    def checked(self, subject: int, value: Any) -> Any:
        """The value as the journal holds it."""

    @abstractmethod
    def held(self, subject: int) -> Any:
        """The value that stands, or None."""

    @abstractmethod
    def is_same(self, one: Any, other: Any) -> bool: ...

    @abstractmethod
    def figures(self) -> tuple[dict[str, Any], list[str]]: ...

    @abstractmethod
    def warm_up(self) -> None:
        """Load and compile what the first asks and tells will need. It stores nothing."""

    @abstractmethod
    def _exported(self) -> Table: ...


def _check_is_an_export(path: Path) -> None:
    if path.exists() and path.stat().st_size:
        with suppress(InputError):
            names = {name.rpartition("run_")[2] for name in read_table(path, ReadOptions()).names}
            if names >= {"status", "order", "prediction"} or names >= {"status", "asked", "played"}:
                return
        raise InputError(f"{path} exists, and is no earlier export. Delete it, or give another name.")


def checked_key(key: object) -> str | None:
    text = None if key is None else str(key).strip()
    if text is not None and not (0 < len(text) <= 1_000 and text.isprintable()):
        raise InputError(f"A key must be from 1 to 1,000 printable characters, not {quoted(key)}.")
    return text

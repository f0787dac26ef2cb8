"""What both kinds of live run share: asks that are safe to repeat, and tells that count once."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from rueless.core.arrays import Floats
from rueless.core.checks import whole_number
from rueless.core.errors import InputError
from rueless.core.wording import check_unicode, quoted
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.formats.tables.writer import check_destination, write_table
from rueless.runs.store.journal import OUTCOMES, Entry, Journal

MAX_BATCH = 100_000


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """An ask as the run recorded it. The other job's attributes are None.

    Attributes:
        id: Names it in a tell.
        key: The row's key if the pool has keys, and otherwise the one given to the ask.
        row: Ordering: the row's position, from 0.
        values: Ordering: its cells by column.
        prediction: Ordering: as in `Pick`, like ``std`` and ``confidence``, but None where there is none yet.
        solution: Deciding: the solver's answer as JSON holds it, or else the vector as a list.
        items: Deciding: how much to use of each item that is used, by name.
        vector: Deciding: the same for every item, in order.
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

    def _shown(self) -> dict[str, Any]:
        names = ("solution", "items") if self.row is None else ("row", "values", "prediction", "std", "confidence")
        return {name: getattr(self, name) for name in ("id", "key", *names)}


@dataclass(frozen=True)
class Status:
    """Where a run stands.

    Attributes:
        job: ``"decide"`` or ``"order"``.
        told: How many tells it holds. A correction is not one more.
        skipped: How many asks were skipped.
        pending: The ids that wait for their tell, oldest first.
        figures: Ordering: ``rows``, ``in_hand``, ``remaining``, ``loss`` and ``coverage``. Deciding: ``observed`` and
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
    """``place`` leads the message if it is refused."""

    proposal: Any
    key: str | None
    value: Any
    place: str = ""


class Run(ABC):
    """A learner that lives in a file. Get one from `start_run` or `open_run`.

    Each method is one transaction, durable when it returns. Several threads and processes may use one run.
    """

    job: ClassVar[str]
    _prefix: ClassVar[str]

    def __init__(self, journal: Journal, setup: dict[str, Any]) -> None:
        self._journal, self._setup, self._lock = journal, setup, threading.RLock()
        self._forget()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._journal.close()

    def ask(self, *, key: object = None, hint: Any = None) -> Proposal:
        """The next decision or row. An ask with a ``key`` that was used before returns the same proposal again."""
        for proposal in self.ask_batch(1, key=key, hint=hint):
            return proposal
        raise InputError("Every row has been asked for or has a label. Add more, or check the status before you ask.")

    def ask_batch(self, count: int, *, key: object = None, hint: Any = None) -> list[Proposal]:
        """So many proposals, or as many as the pool has left. A ``key`` stands for the whole batch."""
        count, key = whole_number("count", count, least=1, most=MAX_BATCH), checked_key(key)
        # The slow part of opening is done before the other processes are made to wait.
        with self._transaction(writes=False):
            if entries := self._asked_as(key):
                return list(map(self._proposal, entries))
            self._prepare()
        return self._new_proposals(count, key, hint)

    def tell(self, proposal: Proposal | str | None, value: Any, *, key: object = None, correct: bool = False) -> bool:
        """Store a label, or a round's costs. Returns False if the run held that very value already.

        Args:
            proposal: A proposal or its id. None where ``key`` names it.
            value: As for `Orderer.tell` or `Decider.tell`.
            key: An ask's key, or a row's. A row may be told by its key without having been asked for.
            correct: Replace a different value told before. Without it, that is refused.
        """
        return self._tell_all([Answer(proposal, checked_key(key), value)], correct) == 1

    def skip(self, proposal: Proposal | str) -> None:
        """Give up on an ask. Its row is not offered again, and it may still be told."""
        with self._transaction():
            subject = self._subject(proposal, None)
            kinds = {entry.kind for entry in self._journal.about(subject)}
            if kinds & {"tell", "correct"}:
                raise InputError(
                    f"{self._id(subject)} has been told, so it cannot be skipped. A value can be corrected."
                )
            if "ask" not in kinds:
                raise InputError(f"{quoted(proposal)} has not been asked for, so it cannot be skipped.")
            if "skip" not in kinds:
                self._journal.append("skip", None, subject)

    def pending(self) -> list[Proposal]:
        """The proposals that wait for their tell, oldest first."""
        with self._transaction(writes=False):
            return [self._proposal(self._journal.about(subject)[0]) for subject in self._journal.standing()[2]]

    def status(self) -> Status:
        with self._transaction(writes=False):
            told, skipped, pending = self._journal.standing()
            return Status(self.job, told, skipped, list(map(self._id, pending)), *self._figures())

    def export(self, path: str | os.PathLike[str]) -> list[str]:
        """Write every row or round to a .csv, .tsv, .parquet or .xlsx file, and return notes.

        It replaces an earlier export, but no other file.
        """
        check_destination(Path(path), self._journal.path)
        _check_is_an_export(Path(path))
        with self._transaction(writes=False):
            table = self._exported()
        return write_table(table, Path(path))

    @abstractmethod
    def add(self, data: Any, *, labels: Any = None, weights: Any = None, keys: Any = None) -> int:
        """Add rows to a pool, or past rounds of costs to a deciding run. Returns how many were new.

        A row whose key, or a round whose date, the run holds already with the same content is passed over. So are
        rounds without labels that repeat the run's latest rounds, with a warning.
        """

    def _new_proposals(self, count: int, key: str | None, hint: Any) -> list[Proposal]:
        with self._transaction():
            return list(map(self._proposal, self._asked_as(key) or self._ask(count, key, hint)))

    @contextmanager
    def _transaction(self, *, writes: bool = True, waits: bool = True) -> Iterator[None]:
        with self._lock:
            try:
                with self._journal.transaction(writes=writes, waits=waits):
                    yield
            except BaseException:
                # Memory may be ahead of the file now.
                self._forget()
                raise

    def _tell_all(self, answers: Iterable[Answer], correct: bool) -> int:
        """All are stored, or none. Returns how many were new."""
        given: dict[int, Any] = {}
        with self._transaction():
            head = self._journal.head()
            for answer in answers:
                try:
                    subject = self._subject(answer.proposal, answer.key)
                    if isinstance(answer.value, str):
                        check_unicode(answer.value)
                    value = self._checked(subject, answer.value)
                    if not self._is_same(given.setdefault(subject, value), value):
                        raise InputError(f"{self._id(subject)} is answered twice, and differently. Delete one.")
                    self._tell(subject, value, correct)
                except InputError as error:
                    raise InputError(f"{answer.place}{error}") from None
            return self._journal.head() - head

    def _tell(self, subject: int, value: Any, correct: bool) -> None:
        if (held := self._held(subject)) is not None:
            if self._is_same(held, value):
                return
            if not correct:
                was = "other costs" if hasattr(held, "shape") else f"the value {quoted(held)}"
                raise InputError(f"{self._id(subject)} has {was} already, which stays. To replace it, pass --correct.")
        outcomes = [entry for entry in self._journal.about(subject) if entry.kind in OUTCOMES]
        if outcomes or held is not None:
            self._journal.drop_snapshots(outcomes[0].seq if outcomes and outcomes[0].kind != "correct" else 0)
        self._journal.append("correct" if outcomes or held is not None else "tell", value, subject)

    def _asked_as(self, key: str | None) -> list[Entry]:
        return [] if key is None else [entry for entry in self._journal.keyed(key) if entry.kind == "ask"]

    def _subject(self, proposal: object, key: str | None) -> int:
        if (proposal is None) == (key is None):
            raise InputError("Name the ask by its id or by its key, and not both.")
        if key is not None:
            if len(asks := self._asked_as(key)) != 1:
                found = f"names a batch of {len(asks):,}" if asks else "names nothing in this run"
                raise InputError(f"The key {quoted(key)} {found}. 'rueless status' lists the ids that are pending.")
            return int(asks[0].subject)
        text = str(getattr(proposal, "id", proposal)).strip().lower()
        number = text.removeprefix(self._prefix)
        is_shaped = number != text and number.isdecimal() and len(number) < 18
        if is_shaped and any(entry.kind == "ask" for entry in self._journal.about(int(number))):
            return int(number)
        raise InputError(f"No ask has the id {quoted(text)}. 'rueless status' lists those that are pending.")

    def _id(self, subject: int) -> str:
        return f"{self._prefix}{subject}"

    def _recent(self, count: int) -> list[dict[str, Any]]:
        """The latest outcomes, newest first: each proposal with its ``value``, which is None for a skip."""
        with self._transaction(writes=False):
            asks = [self._journal.about(subject)[0] for subject in self._journal.latest(count)]
            return [
                {**self._proposal(ask)._shown(), "value": self._held(ask.subject)} for ask in asks if ask.kind == "ask"
            ]

    @abstractmethod
    def _forget(self) -> None:
        """Drop all that memory holds of the journal."""

    @abstractmethod
    def _prepare(self) -> None:
        """Bring the learner up to date."""

    @abstractmethod
    def _ask(self, count: int, key: str | None, hint: Any) -> list[Entry]: ...

    @abstractmethod
    def _proposal(self, ask: Entry) -> Proposal: ...

    @abstractmethod
    def _checked(self, subject: int, value: Any) -> Any:
        """The value as the journal holds it."""

    @abstractmethod
    def _held(self, subject: int) -> Any:
        """The value that stands, or None."""

    @abstractmethod
    def _is_same(self, one: Any, other: Any) -> bool: ...

    @abstractmethod
    def _figures(self) -> tuple[dict[str, Any], list[str]]: ...

    @abstractmethod
    def _progress(self) -> list[float]:
        """What each of the latest outcomes cost, oldest first."""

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

"""The rules that both jobs have for a run's asks: each has an id, is answered once, and may be skipped or corrected."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from rueless.core.checks import whole_number
from rueless.core.errors import ConflictError, InputError
from rueless.core.notes import Note, led_by
from rueless.core.wording import check_unicode, quoted
from rueless.runs.store.entries import OUTCOMES, Entry
from rueless.runs.store.journal import Journal, Tally
from rueless.runs.views import Answer, Counts, PastAnswer, Proposal, Status, shown

MAX_BATCH = 100_000
NO_GAPS_TO_FILL = "Only a round's costs can have gaps to fill."
NO_LABELLERS = "A labeller's name, a row and a comment are for a run that labels a pool. Leave them out."


class Asks(ABC):
    """A run's asks and their answers, as its journal holds them. Every method is called within a transaction.

    A subject is what an ask is about: the ask's number in a deciding run, and the row in an ordering run. An id is the
    job's ``prefix`` followed by the subject.
    """

    prefix: ClassVar[str]

    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    @abstractmethod
    def proposal_of(self, ask: Entry[Any]) -> Proposal: ...

    @abstractmethod
    def as_told(self, subject: int) -> Any:
        """The value that stands, without anything that was filled in. None if there is none."""

    def shown_value(self, subject: int) -> Any:
        """The value that stands, as JSON holds it."""
        return self.as_told(subject)

    def id_of(self, subject: int) -> str:
        return f"{self.prefix}{subject}"

    def ask_of(self, subject: int) -> Entry[Any] | None:
        return next((entry for entry in self.journal.about(subject) if entry.kind == "ask"), None)

    def ask_named(self, proposal: object, key: str | None) -> Entry[Any] | None:
        return self.ask_of(self.subject_of(proposal, key))

    def tally(self) -> Tally:
        return self.journal.tally()

    def pending_ids(self) -> list[str]:
        return list(map(self.id_of, self.tally().pending))

    def asked_as(self, key: str | None) -> list[Entry[Any]]:
        """The asks that have this key."""
        return [] if key is None else [entry for entry in self.journal.keyed(key) if entry.kind == "ask"]

    def subject_of(self, proposal: object, key: str | None) -> int:
        if (proposal is None) == (key is None):
            raise InputError("Name the ask by its id or by its key, and not both.")
        if key is not None:
            if len(asks := self.asked_as(key)) != 1:
                found = f"names a batch of {len(asks):,}" if asks else "names nothing in this run"
                raise InputError(f"The key {quoted(key)} {found}. 'rueless status' lists the ids that are pending.")
            return int(asks[0].subject)
        text = str(getattr(proposal, "id", proposal)).strip().lower()
        number = text.removeprefix(self.prefix)
        is_shaped = number != text and number.isdecimal() and len(number) < 18
        if is_shaped and self.ask_of(int(number)):
            return int(number)
        raise InputError(
            Note(f"No ask has the id {quoted(text)}.", flags="'rueless status' lists those that are pending.")
        )

    @abstractmethod
    def pending(self) -> list[Proposal]: ...

    @abstractmethod
    def skip(self, proposal: Proposal | str) -> None: ...

    def counts(self) -> Counts:
        told, skipped, pending = self.tally()
        return Counts(told=told, skipped=skipped, open=len(pending), head=self.journal.head())

    def status(self, job: str) -> Status:
        """Without the job's own figures and notes."""
        told, skipped, _ = self.tally()
        return Status(job=job, told=told, skipped=skipped, pending=self.pending_ids(), figures={}, notes=[])

    def past_answer(self, subject: int, title: str) -> PastAnswer:
        entries, ask, value = self.journal.about(subject), self.ask_of(subject), self.shown_value(subject)
        return PastAnswer(
            proposal=shown(self.proposal_of(ask)) if ask else {"id": self.id_of(subject), "key": None},
            title=title,
            status="told" if value is not None else "skipped" if entries[1:] else "pending",
            value=value,
            revision=len(self.outcomes(subject)),
            time=entries[-1].time if entries else None,
        )

    def check_may_replace(self, subject: int, *, correct: bool, seen: int | None, was: str) -> None:
        """Refuse another value, unless it is a correction or its sender has seen the latest revision."""
        if seen is not None and (revision := len(self.outcomes(subject))) != seen:
            raise ConflictError("It has been given another answer elsewhere.", self.shown_value(subject), revision)
        if seen is None and not correct:
            raise InputError(f"{self.id_of(subject)} has {was} already, which stays. To replace it, pass --correct.")

    def outcomes(self, subject: int) -> list[Entry[Any]]:
        return [entry for entry in self.journal.about(subject) if entry.kind in OUTCOMES]


@contextmanager
def placed(answer: Answer) -> Iterator[None]:
    """Lead the refusal of an answer with its place in a file."""
    try:
        if isinstance(answer.value, str):
            check_unicode(answer.value)
        yield
    except InputError as error:
        if not answer.place:
            raise
        raise InputError(led_by(answer.place, error)) from None


def answered_twice(id: str) -> InputError:
    return InputError(f"{id} is answered twice, and differently. Delete one.")


def checked_count(count: object) -> int:
    return whole_number("count", count, least=1, most=MAX_BATCH)


def checked_key(key: object) -> str | None:
    text = None if key is None else str(key).strip()
    if text is not None and not (0 < len(text) <= 1_000 and text.isprintable()):
        raise InputError(f"A key must be from 1 to 1,000 printable characters, not {quoted(key)}.")
    return text

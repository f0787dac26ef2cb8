"""The rules that both jobs have for a run's asks: each has an id, is answered once, and may be skipped or corrected."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

from rueless.core.checks import whole_number
from rueless.core.errors import ConflictError, InputError
from rueless.core.notes import Note, led_by
from rueless.core.wording import check_unicode, quoted
from rueless.runs.store.entries import OUTCOMES, Entry
from rueless.runs.store.journal import Journal
from rueless.runs.views import Answer, Counts, PastAnswer, Proposal, Status, shown

MAX_BATCH = 100_000
NO_GAPS_TO_FILL = "Only a round's costs can have gaps to fill."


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
    def checked(self, subject: int, answer: Answer) -> Any:
        """The answer's value in the form that `as_told` gives and `store` takes."""

    @abstractmethod
    def as_told(self, subject: int) -> Any:
        """The value that stands, without anything that was filled in. None if there is none."""

    @abstractmethod
    def is_same(self, one: Any, other: Any) -> bool: ...

    @abstractmethod
    def store(self, subject: int, value: Any) -> None:
        """Append the value to the journal, with any corrections of other asks that follow from it."""

    def described(self, held: Any, other: Any) -> str:
        """The value that stands, as the refusal of another names it."""
        return f"the value {quoted(held)}"

    def shown_value(self, subject: int) -> Any:
        """The value that stands, as JSON holds it."""
        return self.as_told(subject)

    def id_of(self, subject: int) -> str:
        return f"{self.prefix}{subject}"

    def ask_of(self, subject: int) -> Entry[Any] | None:
        return next((entry for entry in self.journal.about(subject) if entry.kind == "ask"), None)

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

    def pending(self) -> list[Proposal]:
        return [self.proposal_of(self.journal.about(subject)[0]) for subject in self.journal.tally().pending]

    def counts(self) -> Counts:
        told, skipped, pending = self.journal.tally()
        return Counts(told=told, skipped=skipped, open=len(pending), head=self.journal.head())

    def status(self, job: str) -> Status:
        """Without the job's own figures and notes."""
        told, skipped, pending = self.journal.tally()
        return Status(job=job, told=told, skipped=skipped, pending=list(map(self.id_of, pending)), figures={}, notes=[])

    def past_answer(self, subject: int, title: str) -> PastAnswer:
        entries, ask, value = self.journal.about(subject), self.ask_of(subject), self.shown_value(subject)
        return PastAnswer(
            proposal=shown(self.proposal_of(ask)) if ask else {"id": self.id_of(subject), "key": None},
            title=title,
            status="told" if value is not None else "skipped" if entries[1:] else "pending",
            value=value,
            revision=len(self._outcomes(subject)),
            time=entries[-1].time if entries else None,
        )

    def skip(self, proposal: Proposal | str) -> None:
        subject = self.subject_of(proposal, None)
        kinds = {entry.kind for entry in self.journal.about(subject)}
        if kinds & {"tell", "correct"}:
            raise InputError(f"{self.id_of(subject)} has been told, so it cannot be skipped. A value can be corrected.")
        if "ask" not in kinds:
            raise InputError(f"{quoted(proposal)} has not been asked for, so it cannot be skipped.")
        if "skip" not in kinds:
            self.journal.append("skip", None, subject)

    def tell(self, answers: Iterable[Answer], *, correct: bool) -> dict[int, bool]:
        """Store the answers that are new. Returns the subject of each answer, and whether it was."""
        given, is_new = dict[int, Any](), dict[int, bool]()
        for answer in answers:
            try:
                subject = self.subject_of(answer.proposal, checked_key(answer.key))
                if isinstance(answer.value, str):
                    check_unicode(answer.value)
                value = self.checked(subject, answer)
                if subject not in given:
                    given[subject] = value
                    is_new[subject] = self._tell(subject, value, correct=correct, seen=answer.revision)
                elif not self.is_same(given[subject], value):
                    raise InputError(f"{self.id_of(subject)} is answered twice, and differently. Delete one.")
            except InputError as error:
                if not answer.place:
                    raise
                raise InputError(led_by(answer.place, error)) from None
        return is_new

    def append_outcome(self, subject: int, record: Any) -> None:
        """Write a value into the journal: as a tell or, if the ask has had an answer, as a correction."""
        outcomes = self._outcomes(subject)
        is_correction = bool(outcomes) or self.as_told(subject) is not None
        if is_correction:
            # The snapshots since the first answer have learnt from it. A label in hand is older than all of them.
            self.journal.drop_snapshots(outcomes[0].seq if outcomes and outcomes[0].kind != "correct" else 0)
        self.journal.append("correct" if is_correction else "tell", record, subject)

    def _tell(self, subject: int, value: Any, *, correct: bool, seen: int | None) -> bool:
        if (held := self.as_told(subject)) is not None:
            if self.is_same(held, value):
                return False
            if seen is not None and (revision := len(self._outcomes(subject))) != seen:
                raise ConflictError("It has been given another answer elsewhere.", self.shown_value(subject), revision)
            if seen is None and not correct:
                was = self.described(held, value)
                raise InputError(
                    f"{self.id_of(subject)} has {was} already, which stays. To replace it, pass --correct."
                )
        self.store(subject, value)
        return True

    def _outcomes(self, subject: int) -> list[Entry[Any]]:
        return [entry for entry in self.journal.about(subject) if entry.kind in OUTCOMES]


def checked_count(count: object) -> int:
    return whole_number("count", count, least=1, most=MAX_BATCH)


def checked_key(key: object) -> str | None:
    text = None if key is None else str(key).strip()
    if text is not None and not (0 < len(text) <= 1_000 and text.isprintable()):
        raise InputError(f"A key must be from 1 to 1,000 printable characters, not {quoted(key)}.")
    return text

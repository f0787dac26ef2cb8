"""Who has been asked for which row, what each labeller said, and which label stands."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import permutations
from typing import Any, Literal, NamedTuple

from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.order.labels import Numbers

# A row on which so many answers have not agreed waits for a correction.
_MOST_VOTES = 5
# Without a tolerance, an amount contradicts its guess if it is so many deviations away.
_DEVIATIONS = 3.0


class Standing(IntEnum):
    """How far a row's label can be relied on. Only a run that rechecks has labels that are unchecked."""

    NONE = 0
    DISPUTED = 1
    UNCHECKED = 2
    SURE = 3


class Vote(NamedTuple):
    """One labeller's answer. ``turn`` is the ask that it answers: 1 for the row's first, or for none."""

    value: Any
    by: str | None = None
    turn: int = 1


class Guess(NamedTuple):
    """What was expected of a row when it was first asked for. A guess that an audit has frozen may break a tie."""

    value: Any
    spread: float | None
    is_frozen: bool = False


def checked_name(by: object) -> str | None:
    name = None if by is None else " ".join(str(by).split())
    if name is not None and not (0 < len(name) <= 200 and name.isprintable()):
        raise InputError(f"A labeller's name must be from 1 to 200 printable characters, not {quoted(by)}.")
    return name


@dataclass(eq=False)
class Team:
    """The asks and answers of one pool. Its labels may be in any form for which ``gap`` gives a distance.

    Attributes:
        asked: For each row that has been asked for, whom each turn went to.
        holds: The rows that wait for an answer, oldest first, each with its latest turn.
        rulings: The labels that a correction has settled.
        settled: The rows whose label has a majority of at least two, or a ruling.
        confirmed: The rows whose label has been given twice, and so is no slip of the hand.
        doubted: The rows whose one label is to be asked for again.
        passed: The rows that a named labeller skipped, which go to the others. ``given_up`` go to nobody.
        seen: The rows that each named labeller has been given, or has answered.
        answered: How many asks have had an answer.
    """

    rechecks: bool = False
    tolerance: float | None = None
    gap: Callable[[Any, Any], float] = Numbers().gap
    votes: dict[int, list[Vote]] = field(default_factory=dict)
    asked: dict[int, dict[int, str | None]] = field(default_factory=dict)
    holds: dict[int, int] = field(default_factory=dict)
    rulings: dict[int, Vote] = field(default_factory=dict)
    settled: set[int] = field(default_factory=set)
    confirmed: set[int] = field(default_factory=set)
    disputed: set[int] = field(default_factory=set)
    doubted: set[int] = field(default_factory=set)
    passed: set[int] = field(default_factory=set)
    given_up: set[int] = field(default_factory=set)
    seen: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    answered: int = 0
    _guesses: dict[int, Guess | None] = field(default_factory=dict)
    _names: dict[str, str] = field(default_factory=dict)

    def known_as(self, by: object) -> str | None:
        """A labeller's name in its first spelling, so that Ann cannot be a second opinion on ann."""
        return None if (name := checked_name(by)) is None else self._names.get(name.casefold(), name)

    def label(self, row: int) -> Any:
        """The ruling or else the value with most votes, and of those the first."""
        if row in self.rulings:
            return self.rulings[row].value
        if len(self.votes[row]) == 1:
            return self.votes[row][0].value
        return max(self.votes[row], key=lambda vote: self._support(row, vote.value)).value

    def standing(self, row: int) -> Standing:
        """For a row that has a label."""
        if row in self.disputed:
            return Standing.DISPUTED
        return Standing.UNCHECKED if self.rechecks and row not in self.settled else Standing.SURE

    def next_turn(self, row: int) -> int:
        return 1 + max([*self.asked.get(row, ()), *(vote.turn for vote in self.votes.get(row, ()))], default=0)

    def asked_of(self, row: int, turn: int) -> str | None:
        return self.asked.get(row, {}).get(turn)

    def barred(self, by: str | None) -> set[int]:
        """The rows that this labeller may not be given now."""
        return self.holds.keys() | self.given_up | (set() if by is None else self.seen.get(by, set()))

    def wanted(self, by: str | None, also: set[int]) -> list[int]:
        """The rows that need another answer, and that this labeller may give it. ``also`` are further doubted ones."""
        rows = (self.doubted | also) - self.settled | self.disputed | self.passed
        return sorted(rows - self.barred(by)) if rows else []

    def held_by_others(self, by: str | None) -> list[int]:
        """Those that a named labeller may take over."""
        rows = () if by is None else (row for row in self.holds if row not in self.seen.get(by, ()))
        return [row for row in rows if row not in self.votes or self.standing(row) < Standing.SURE]

    def hold(self, row: int, by: str | None, turn: int, guess: Guess | None) -> None:
        self.asked.setdefault(row, {})[turn] = by
        self.holds[row] = turn
        self.passed.discard(row)
        self.given_up.discard(row)
        self._meet(by, row)
        if turn == 1 and self.rechecks:
            self._guesses[row] = guess

    def skip(self, row: int) -> None:
        if row not in self.holds:
            return
        if self.asked_of(row, self.holds.pop(row)) is None:
            self.given_up.add(row)
        elif row not in self.votes:
            self.passed.add(row)

    def earlier(self, row: int, vote: Vote) -> Vote | None:
        """What this labeller has said of the row already. Without a name, that is the answer to the same ask."""
        votes = self.votes.get(row, ())
        return next((each for each in votes if (each.by == vote.by if vote.by else each.turn == vote.turn)), None)

    def effect(
        self, row: int, vote: Vote, *, correct: bool, is_wild: Callable[[], bool], is_bulk: bool = False
    ) -> Literal["vote", "correction", "repeat", "conflict"]:
        """What telling this would be. The same value corrects a label only if it is disputed or wild.

        A table that is told again to correct one cell ``is_bulk``, and its unchanged answers settle nothing.
        """
        if row not in self.votes:
            return "vote"
        earlier, is_same = self.earlier(row, vote), not self.gap(self.label(row), vote.value)
        is_unchanged = earlier is not None and not self.gap(earlier.value, vote.value)
        if correct and not (is_bulk and (is_unchanged or earlier is None)):
            if not is_same or row in self.disputed or (row not in self.confirmed and is_wild()):
                return "correction"
            if self.holds.get(row) != vote.turn:
                return "repeat"
        if earlier is not None:
            return "repeat" if is_unchanged or (is_same and row in self.rulings) else "conflict"
        # An answer that was told without its name, and now comes with it, is no second opinion.
        nameless = (each for each in self.votes[row] if each.by is None and each.turn == vote.turn)
        return "repeat" if any(not self.gap(each.value, vote.value) for each in nameless) else "vote"

    def turn_for(self, row: int, by: str | None) -> int:
        """Which ask is answered by a label that comes for the row itself, and not under an ask's id.

        Without a name it is never an ask for a second opinion, since a table that is told again would answer that.
        """
        asked = self.asked.get(row, {})
        if theirs := [turn for turn, name in asked.items() if by is not None and name == by]:
            return theirs[-1]
        if row in self.votes:
            return next((each.turn for each in self.votes[row] if not self.gap(each.value, self.label(row))), 1)
        if by is None and len(set(asked.values())) > 1:
            raise InputError(
                "This row has gone to several labellers. Answer it by the id of its ask, or give your name."
            )
        return max(asked, default=1)

    def vote(self, row: int, vote: Vote) -> None:
        self.votes.setdefault(row, []).append(vote)
        self.answered += vote.turn in self.asked.get(row, ())
        self._close(row, vote)
        if row in self._guesses and len(self.votes[row]) == 1 and self._contradicts(self._guesses[row], vote.value):
            self.doubted.add(row)
        if len(votes := self.votes[row]) == 1 or row in self.rulings:
            return
        most = self._support(row, label := self.label(row))
        rivals = max(
            (self._support(row, each.value) for each in votes if not self._agree(label, each.value)), default=0
        )
        (self.settled.add if most > rivals else self.settled.discard)(row)
        (self.confirmed.add if most > rivals else self.confirmed.discard)(row)
        (self.disputed.discard if most > rivals else self.disputed.add)(row)
        if row in self.disputed and len(votes) >= _MOST_VOTES:
            self.given_up.add(row)

    def correct(self, row: int, vote: Vote) -> None:
        """Settle the row's label. A labeller who changes the only answer, which is their own, may slip again."""
        is_changed, earlier = bool(self.gap(self.label(row), vote.value)), self.earlier(row, vote)
        (self.confirmed.discard if is_changed else self.confirmed.add)(row)
        if earlier is not None and earlier.by == vote.by:
            self.votes[row][self.votes[row].index(earlier)] = earlier._replace(value=vote.value)
            if is_changed and len(self.votes[row]) == 1 and row not in self.rulings:
                return
        self.rulings[row] = vote
        self.settled.add(row)
        self.disputed.discard(row)
        self.holds.pop(row, None)
        self._close(row, vote)

    def authors(self, row: int) -> list[str]:
        """The named labellers who gave the label that stands."""
        votes = [*self.votes.get(row, ()), *([self.rulings[row]] if row in self.rulings else ())]
        return list(dict.fromkeys(each.by for each in votes if each.by and self._agree(each.value, self.label(row))))

    def labellers(self) -> dict[str, dict[str, Any]]:
        """For each name: its labels, how often another answered the same row, and the share of those that agree."""
        labels, compared, agreed = Counter[str | None](), Counter[str | None](), Counter[str | None]()
        for votes in self.votes.values() if self.seen else ():
            labels.update(vote.by for vote in votes)
            for one, other in permutations(votes, 2):
                compared[one.by] += 1
                agreed[one.by] += self._agree(one.value, other.value)
        shares = {name: agreed[name] / count for name, count in compared.items()}
        return {
            name: {"labels": labels[name], "compared": compared[name], "agreement": shares.get(name)}
            for name in sorted(self.seen)
        }

    def _close(self, row: int, vote: Vote) -> None:
        """A late answer to an earlier ask leaves the later one open."""
        if row in self.holds and (
            self.holds[row] == vote.turn or (vote.by and vote.by == self.asked_of(row, self.holds[row]))
        ):
            del self.holds[row]
        self.passed.discard(row)
        self.given_up.discard(row)
        self._meet(vote.by, row)

    def _meet(self, by: str | None, row: int) -> None:
        if by is not None:
            self.seen[self._names.setdefault(by.casefold(), by)].add(row)

    def _agree(self, one: Any, other: Any) -> bool:
        return bool(self.gap(one, other) <= (self.tolerance or 0.0))

    def _support(self, row: int, value: Any) -> float:
        """Among three or more answers that tie, one that agrees with the frozen guess leads."""
        votes, guess = self.votes[row], self._guesses.get(row)
        is_backed = len(votes) > 2 and guess is not None and guess.is_frozen and self._agree(value, guess.value)
        return sum(self._agree(value, each.value) for each in votes) + 0.5 * is_backed

    def _contradicts(self, guess: Guess | None, value: Any) -> bool:
        if guess is None:
            return True
        return not self.gap(guess.value, value) <= (self.tolerance or _DEVIATIONS * (guess.spread or 0.0))

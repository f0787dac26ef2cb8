"""Checking and storing the answers to an ordering run's asks. Every function is called within a transaction."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from rueless.core.errors import InputError
from rueless.core.wording import check_unicode, quoted
from rueless.order.labels import ClassNames
from rueless.order.team import Vote
from rueless.runs.asks import NO_GAPS_TO_FILL, answered_twice, checked_key, placed
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.records import Comment, Label
from rueless.runs.views import Answer

_LONGEST_COMMENT = 10_000


def tell(asks: OrderingAsks, answers: Iterable[Answer], *, correct: bool, is_wild: Callable[[int], bool]) -> int:
    """Store the labels and the comments that are new. Returns how many labels were."""
    given, stored = dict[tuple[int, Any], Any](), 0
    for answer in answers:
        with placed(answer):
            row, vote = _vote_in(asks, answer, correct=correct)
            if (comment := _new_comment(asks, row, vote, answer)) is not None:
                asks.journal.append("comment", comment)
            whose = row, vote.by or vote.turn
            if vote.value is not None and whose not in given:
                given[whose] = vote.value
                stored += _tell(asks, row, vote, answer, correct=correct, is_wild=is_wild)
            elif vote.value is not None and not asks.is_same(given[whose], vote.value):
                raise answered_twice(asks.id_of(row))
            asks.catch_up()
    return stored


def _vote_in(asks: OrderingAsks, answer: Answer, *, correct: bool) -> tuple[int, Vote]:
    """An answer without a name is that of the ask's labeller, unless it corrects a label or comes from the page."""
    key, team = checked_key(answer.key), asks.pool.team
    turn = asks.turn_of(row := asks.subject_of(answer.proposal, key), answer.proposal, key, team.known_as(answer.by))
    is_theirs = answer.revision is None and (not correct or team.holds.get(row) == turn)
    by = team.asked_of(row, turn) if answer.by is None and is_theirs else team.known_as(answer.by)
    return row, Vote(None if answer.value is None and answer.comment else _checked(asks, answer), by, turn)


def _checked(asks: OrderingAsks, answer: Answer) -> Any:
    if answer.fills_gaps:
        raise InputError(NO_GAPS_TO_FILL)
    if answer.played is not None:
        raise InputError("What was played is for a deciding run, and this run orders rows. Leave it out.")
    number = (kind := asks.new_labels(asks.setup.layout.markers())).number(answer.value)
    if not isinstance(kind, ClassNames):
        return number
    # Numbering a new class registers it, and refuses one that would be one too many.
    asks.numbering().number(label := kind.stored(answer.value))
    return label


def _new_comment(asks: OrderingAsks, row: int, vote: Vote, answer: Answer) -> Comment | None:
    if not (text := (answer.comment or "").strip()):
        return None
    check_unicode(text)
    if len(text) > _LONGEST_COMMENT:
        raise InputError(f"A comment may have {_LONGEST_COMMENT:,} characters, and this has {len(text):,}.")
    is_new = all(each.text != text for each in asks.pool.comments.get(row, ()))
    return Comment(row=row, text=text, by=vote.by) if is_new else None


def _tell(
    asks: OrderingAsks, row: int, vote: Vote, answer: Answer, *, correct: bool, is_wild: Callable[[int], bool]
) -> bool:
    team, seen = asks.pool.team, answer.revision
    effect = team.effect(row, vote, correct=correct, is_wild=partial(is_wild, row), is_bulk=bool(answer.place))
    if effect == "conflict" and answer.by is None and answer.proposal is None and row in team.holds:
        # The usual refusal would show the first answer to whoever has been asked for a second.
        raise InputError(
            f"This row is out for another opinion. Answer as {asks.ask_id(row, team.holds[row])}, or give your name."
        )
    if effect == "repeat" and seen is not None and not asks.is_same(asks.pool.labels[row], vote.value):
        effect = "conflict"
    if effect == "conflict" or (effect == "correction" and seen is not None):
        held = (team.earlier(row, vote) if row not in team.rulings else None) or Vote(asks.pool.labels[row])
        asks.check_may_replace(row, correct=correct, seen=seen, was=f"the value {quoted(held.value)}")
    if effect == "repeat":
        return False
    record = Label(value=vote.value, by=vote.by, turn=vote.turn)
    asks.journal.append("tell" if effect == "vote" else "correct", record, row)
    asks.catch_up()
    return True


def holds(asks: OrderingAsks, answer: Answer) -> bool:
    """Whether telling this answer would store nothing."""
    row, vote = _vote_in(asks, answer, correct=False)
    is_held = vote.value is None or asks.pool.team.effect(row, vote, correct=False, is_wild=bool) == "repeat"
    return is_held and _new_comment(asks, row, vote, answer) is None

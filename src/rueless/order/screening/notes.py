"""Telling the user which labels were set aside."""

from collections.abc import Callable, Sequence

from rueless.order.screening.screen import WildLabel

_MOST_NAMED = 20


def by_position(row: int) -> str:
    return f"row {row}"


def wild_notes(
    wild: Sequence[WildLabel], name: Callable[[int], str] = by_position, mend: str = "Check it."
) -> list[str]:
    """A note for each label. ``name`` gives a row's name as the user knows it."""
    notes = [
        f"The label {each.label:.15g} of {name(each.row)} is set aside, since it is far from what the other labels "
        f"suggest. {mend}"
        for each in wild[:_MOST_NAMED]
    ]
    if len(wild) > _MOST_NAMED:
        notes.append(f"The labels set aside number {len(wild):,} in all.")
    return notes


def new_wild_notes(
    wild: Sequence[WildLabel], named: set[int], name: Callable[[int], str] = by_position, mend: str = "Check it."
) -> list[str]:
    """Notes on the labels whose rows are not ``named`` yet, which it adds. A tentative one waits for more labels."""
    fresh = [each for each in wild if not each.is_tentative and each.row not in named]
    named.update(each.row for each in fresh)
    return wild_notes(fresh, name, mend)

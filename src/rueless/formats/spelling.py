"""Names that people typed in more than one way."""

from collections.abc import Iterable

from rueless.core.checks import folded
from rueless.core.wording import quoted


def one_spelling(names: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Each name's first spelling, where names differ only in letter case or spacing."""
    first: dict[str, str] = {}
    spellings = {name: first.setdefault(folded(name), name) for name in dict.fromkeys(names)}
    for name, usual in spellings.items():
        if name != usual:
            notes.append(f"Names that differ only in case or spacing, as {quoted(name)} and {quoted(usual)}, are one.")
            break
    return spellings

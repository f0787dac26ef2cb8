"""Names that people typed in more than one way."""

from collections.abc import Iterable

from rueless.core.checks import folded, name_key, without_point
from rueless.core.slots import clock_key
from rueless.core.wording import quoted


def one_spelling(names: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Each name's first spelling, where names differ only in letter case, spacing, a final ``.0`` or a time's form."""
    first: dict[str, str] = {}
    # 1 is preferred to 1.0, whichever comes first.
    distinct = sorted(dict.fromkeys(names), key=lambda name: name != without_point(name))
    spellings = {name: first.setdefault(clock_key(name), name) for name in distinct}
    for name, usual in spellings.items():
        if name != usual:
            how = "case or spacing" if folded(name) == folded(usual) else "a final '.0'"
            if name_key(name) != name_key(usual):
                how = "how a time is written"
            notes.append(f"Names that differ only in {how}, as {quoted(name)} and {quoted(usual)}, are one.")
            break
    return spellings

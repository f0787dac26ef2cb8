"""Small pieces of the messages that people read."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from rueless.core.errors import InputError


def quoted(value: object) -> str:
    """Show a user's text as text: control characters escaped, and cut where it is long."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def check_unicode(text: str) -> None:
    """Refuse a lone surrogate, which is how Python holds an undecodable byte of a command, or half a JSON pair."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"The text holds {quoted(text[error.start])}, which is no character. Give it as UTF-8."
        ) from None


def encodable(text: str) -> str:
    """The text with each lone surrogate spelt as its escape, since no file or array of text can hold one."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def listed(values: Iterable[object], most: int = 8) -> str:
    values = list(values)
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def amount(value: float) -> str:
    """A number for reading: four significant digits or more, and no exponent at everyday sizes."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def choices(wrong: object, known: Sequence[str]) -> str:
    """What to tell a user whose name matched nothing: the closest known name, and then the list."""
    close = get_close_matches(str(wrong), known[:10_000], n=1)
    guess = f"Did you mean {quoted(close[0])}? " if close else ""
    return f"{guess}Choose from {listed(known, most=16)}."

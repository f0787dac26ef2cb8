"""Sentences that carry their facts with them, so that no code has to read their words."""

from collections.abc import Callable
from typing import Self


class Note(str):
    """A note or an error's message. It is text, so it goes wherever a plain sentence does.

    Attributes:
        plain: The same without its advice on flags and commands, for the page, which has none.
    """

    plain: str

    def __new__(cls, text: str, *, flags: str = "", plain: str | None = None) -> Self:
        """``flags`` is advice that follows the text. Give ``plain`` instead where the text itself names a flag."""
        note = super().__new__(cls, f"{text} {flags}" if flags else text)
        note.plain = text if plain is None else plain
        return note


class Conclusion(str):
    """A ``headline``, which is one sentence, followed by its ``reasons``."""

    headline: str
    reasons: str

    def __new__(cls, headline: str, *reasons: str | None) -> Self:
        """A reason that is None is left out."""
        given = [*filter(None, reasons)]
        conclusion = super().__new__(cls, " ".join([headline, *given]))
        conclusion.headline, conclusion.reasons = headline, " ".join(given)
        return conclusion

    def followed_by(self, *reasons: str | None) -> "Conclusion":
        return Conclusion(self.headline, self.reasons, *reasons)


def without_flags(message: str | Exception) -> str:
    text = _text_of(message)
    return text.plain if isinstance(text, Note) else text


def reworded(message: str | Exception, change: Callable[[str], str]) -> Note:
    """The message with the same change to both its forms, such as its place put in front."""
    return Note(change(_text_of(message)), plain=change(without_flags(message)))


def led_by(words: str, message: str | Exception) -> Note:
    return reworded(message, lambda text: words + text)


def _text_of(message: str | Exception) -> str:
    if isinstance(message, str):
        return message
    return message.args[0] if message.args and isinstance(message.args[0], Note) else str(message)

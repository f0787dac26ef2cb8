"""What a word and a phrase look like, in any script."""

import re
import unicodedata
from typing import NamedTuple

# Thai, Lao, Burmese, Khmer, kana and Han, which put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# The Tai scripts, Balinese, Yi, Javanese, Bopomofo, narrow kana and rare Han.
_RARER_UNSPACED = (
    "\u1950-\u19df\u1a20-\u1aaf\u1b00-\u1b7f\u3100-\u312f\u31a0-\u31bf"
    "\ua000-\ua48f\ua980-\ua9df\uff66-\uff9f\U00020000-\U000323af"
)
# Many scripts write their vowels as marks, and Persian and Sinhala have joiners within words. To \w, none is a letter.
_MARKS = "\u200c\u200d" + re.sub(
    f"[{_UNSPACED}]", "", "".join(each for each in map(chr, range(0xFE00)) if unicodedata.category(each)[0] == "M")
)
# Tibetan, Ethiopic and Khmer have their own signs between words.
_GAPS = r"\s\u0f0b\u1361\u200b"
_LETTER = r"[^\W\d_]"


class WordRules(NamedTuple):
    """``phrase`` is found in a text of two words or more, and ``word`` matches each word of a text."""

    phrase: re.Pattern[str]
    word: str


def _phrase(opening: str, gaps: str, unspaced: str) -> re.Pattern[str]:
    """``opening`` is the least that makes a word."""
    return re.compile(
        rf"{opening}[^{gaps}\d]*[{gaps}]+(?:[^{gaps}]+[{gaps}]+)*?[^\w{gaps}]*{opening}|[{unspaced}]{{3}}"
    )


# One character of Korean, Han, kana or Bopomofo may be a whole word.
_SYLLABLE = "[\u3040-\u312f\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af]"
ANY_SCRIPT = WordRules(
    _phrase(f"(?:{_LETTER}(?:{_LETTER}|[{_MARKS}])|{_SYLLABLE})", _GAPS, _UNSPACED + _RARER_UNSPACED),
    rf"\w[\w{_MARKS}]+",
)
# Under these rules a word is letters and digits alone, so a vowel sign or another combining mark ends it.
WITHOUT_MARKS = WordRules(_phrase(_LETTER * 2, r"\s", _UNSPACED), r"\w\w+")

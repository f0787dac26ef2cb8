"""LP files: what HiGHS would refuse although it is right, and what it would accept although it is a slip."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted

# Each is taken whole, so that the exponent in 2e1x starts no name, and the digits in x2e1 no number.
TOKEN = re.compile(r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|[^\W\d][\w.]*(?:\[[^\]\s]*\][\w.]*)*")
PLAIN_NAME = re.compile(r"n_\d+_")
_MORE_ROWS = re.compile(r"\s*(lazy constraints|user cuts)\s*", re.IGNORECASE)
_LP_SOLVE = re.compile(r"\s*(/\*|(max|min)\w*\s*:.*;\s*$)", re.IGNORECASE)
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|\{.*\}")
_SLIP = re.compile(r"[()]|^[,;]|[,;]$|/[\d.]+$")


class LpRewriter:
    """Rewrites an LP file's lines so that HiGHS can read them, and checks the variables that it then finds.

    A name with square brackets gets a plain numbered one, and so does a name that looks like one of those.
    """

    maximises = False

    def __init__(self, path: Path) -> None:
        self.names: dict[str, str] = {}
        self.notes: list[str] = []
        self._path = path
        self._plains: dict[str, str] = {}

    def rewritten(self, lines: Iterable[str]) -> Iterator[str]:
        for line in map(str.rstrip, lines):
            if _LP_SOLVE.match(line):
                raise InputError(
                    f"{self._path}: this is lp_solve's dialect. Export it with 'lp_solve -wfmps FILE.mps'."
                )
            if _MORE_ROWS.fullmatch(line):
                yield ""
            else:
                yield TOKEN.sub(self._plain, line) if "[" in line or PLAIN_NAME.search(line) else line

    def check_variables(self, names: Sequence[str], unused: Sequence[str]) -> None:
        """Refuse names that look like slips, since in this format every misspelt name is a new variable."""
        spellings, known = Counter(map(_letters, names)), set(names)
        slips = [name for name in names if _SLIP.search(_BRACKETED.sub("", name))]
        slips += [name for name in unused if known.issuperset(name.split(",")) and "," in name]
        slips += [name for name in unused if spellings[_letters(name)] > 1]
        if slips:
            raise InputError(
                f"{self._path}: {quoted(slips[0])} is read as a variable of its own. Spell each name one way, put only "
                "spaces between names, and write terms as '0.5 x', without brackets or semicolons."
            )
        if unused:
            self.notes.append(f"These variables are in no constraint and have no cost: {listed(unused)}.")

    def _plain(self, match: re.Match[str]) -> str:
        if "[" not in match[0] and not PLAIN_NAME.search(match[0]):
            return match[0]
        plain = self._plains.setdefault(match[0], f"n_{len(self._plains)}_")
        self.names[plain] = match[0]
        return plain


def _letters(name: str) -> str:
    """Without case, and without an underscore that does not part two numbers."""
    return re.sub(r"(?<!\d)_|_(?!\d)", "", name.casefold())

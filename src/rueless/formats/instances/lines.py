"""A text file as lines of words, or as one stream of numbers, with messages that name the line.

Nothing here takes memory for a size that a header declares, only for what the file really holds.
"""

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.decide.solving.oracle import MAX_ITEMS
from rueless.formats.text import text_lines
from rueless.problems.graph import Graph


class TextLines:
    """Iterating gives each line's words. Empty lines, and all after a ``#``, are skipped."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.encoding, self.line = path, encoding, 0
        self._source: Iterator[tuple[int, str]] = enumerate(text_lines(path, encoding), start=1)
        self._words: list[str] = []
        self._taken = 0
        self.ends_mid_line = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> list[str]:
        if not self._has_more():
            raise StopIteration
        words, self._words, self._taken = self._words[self._taken :], [], 0
        return words

    def put_back(self, words: list[str]) -> None:
        self._words, self._taken = words, 0

    def peek(self) -> str:
        """The next word, or "" at the end."""
        return self._words[self._taken] if self._has_more() else ""

    def word(self, what: str) -> str:
        if not (word := self.peek()):
            raise self.error(f"the file ends before {what}. It is cut short, or its header counts too many")
        self._taken += 1
        return word

    def numbers(self, count: int, what: str) -> Floats:
        """The next ``count`` numbers, over any number of lines."""
        found = array("d")
        while len(found) < count:
            if not self.peek() or self.peek()[0].isalpha():
                end = f"{quoted(self.peek())} comes" if self.peek() else "the file ends"
                raise self.error(
                    f"{end} after {len(found):,} of the {count:,} {what}. "
                    "It is cut short, or its header counts too many"
                )
            words = self._words[self._taken : self._taken + count - len(found)]
            found.extend(map(self.real, words))
            self._taken += len(words)
        return np.array(found)

    def real(self, word: str) -> float:
        try:
            if abs(value := float(word)) <= LARGEST_NUMBER:
                return value
        except ValueError:
            pass
        if not word:
            raise self.error("a number is missing. Complete the line if the file was cut short")
        raise self.error(f"{quoted(word)} is not a finite number. Write numbers as 1234.5, with spaces between them")

    def whole(self, word: str, what: str, least: int, most: int) -> int:
        value = self.real(word)
        if not (least <= value <= most and value.is_integer()):
            raise self.error(f"{what} must be a whole number from {least:,} to {most:,}, not {quoted(word)}")
        return int(value)

    def size(self, word: str, what: str, most: int = MAX_ITEMS, *, least: int = 1) -> int:
        """A count in a header."""
        if self.real(word) > most:
            raise self.error(f"the header declares {word[:30]} {what}, which is past the limit of {most:,}")
        return self.whole(word, f"the number of {what}", least, most)

    def check_count(self, declared: int, found: int, what: str) -> None:
        if declared != found:
            mend = "It is cut short, or the count is wrong" if found < declared else "Correct the count"
            raise InputError(
                f"{self.path}: the header declares {declared:,} {what}, but the file has {found:,}. {mend}."
            )

    def check_end(self, after: str) -> None:
        if word := self.peek():
            raise self.error(f"{quoted(word)} follows {after}. Correct the count in the header, or delete the rest")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}.")

    def _has_more(self) -> bool:
        while self._taken == len(self._words):
            if (line := next(self._source, None)) is None:
                return False
            self.line, self._words, self._taken = line[0], line[1].partition("#")[0].split(), 0
            self.ends_mid_line = line[1][-1:].isdigit()
        return True


class EdgeLines:
    """Collects lines of two nodes, numbered from 1, and a cost."""

    def __init__(self, lines: TextLines, nodes: int) -> None:
        self._lines, self._nodes, self._ends, self._costs = lines, nodes, array("q"), array("d")

    def add(self, words: list[str], *, has_cost: bool = True) -> None:
        count, form = (3, "two nodes and a cost") if has_cost else (2, "two nodes")
        if len(words) != count:
            raise self._lines.error(
                f"an edge is {form}, not {quoted(' '.join(words))}. Complete the line if the file was cut short"
            )
        self._ends.extend((self.node(words[0]) - 1, self.node(words[1]) - 1))
        self._costs.append(self._lines.real(words[2]) if has_cost else 1.0)

    def node(self, word: str) -> int:
        return self._lines.whole(word, "by the header, a node", 1, self._nodes)

    def graph(self, declared: int | None, *, directed: bool = False) -> Graph:
        if declared is not None:
            self._lines.check_count(declared, len(self._costs), "arcs" if directed else "edges")
        tails, heads = np.array(self._ends, dtype=np.intp).reshape(-1, 2).T.copy()
        return Graph(range(1, self._nodes + 1), tails, heads, directed=directed, weights=np.array(self._costs))

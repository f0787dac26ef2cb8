"""What a command prints: a page for a person, or one JSON object."""

import json
import logging
import math
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any, Self, TextIO

from rueless.core.errors import RuelessWarning
from rueless.core.notices import logger


@dataclass(frozen=True)
class Section:
    """``table`` starts with its header row."""

    heading: str
    notes: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    legend: str = ""
    conclusion: str = ""


@dataclass(frozen=True)
class CommandOutput:
    data: dict[str, Any]
    sections: Sequence[Section]
    exit_status: int = 0

    @classmethod
    def of(cls, heading: str, notes: list[str], conclusion: str = "", **data: Any) -> Self:
        """One section without a table. The JSON has ``data``, the notes and the conclusion."""
        data |= {"notes": notes, "conclusion": conclusion or heading}
        return cls(data, [Section(heading, notes, conclusion=conclusion)])

    def with_notes(self, more: Sequence[str]) -> Self:
        """For an output of one section."""
        (section,) = self.sections
        notes = list(dict.fromkeys([*section.notes, *more]))
        return replace(self, data=self.data | {"notes": notes}, sections=[replace(section, notes=notes)])


def show(report: CommandOutput, as_json: bool) -> None:
    if as_json:
        _print(json.dumps(_finite(report.data), allow_nan=False), sys.stdout)
    else:
        _print("\n\n".join(block for section in report.sections for block in _blocks(section)), sys.stdout)


def show_error(code: str, message: str, as_json: bool) -> None:
    if as_json:
        _print(json.dumps({"error": {"code": code, "message": message}}), sys.stdout)
    else:
        _print(f"rueless: {message}", sys.stderr)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal's standard error, which is gone when the work ends."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def gathered_warnings() -> Iterator[list[str]]:
    """Our own warnings as notes, once each. The list is filled when the block ends."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RuelessWarning)
        yield notes
    notes += dict.fromkeys(str(each.message) for each in caught if each.category is RuelessWarning)
    for each in caught:
        if each.category is not RuelessWarning:
            warnings.showwarning(each.message, each.category, each.filename, each.lineno)


class _NoticePrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _print(f"rueless: {record.getMessage()}", sys.stderr)


@contextmanager
def printed_notices() -> Iterator[None]:
    """Say on standard error why a command is taking long."""
    level, printer = logger.level, _NoticePrinter()
    logger.setLevel(logging.INFO)
    logger.addHandler(printer)
    try:
        yield
    finally:
        logger.removeHandler(printer)
        logger.setLevel(level)


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keep what a user's solver prints, from Python or from a program that it starts, out of the results."""
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(results, 1)
        os.close(results)


def _blocks(section: Section) -> Iterator[str]:
    yield "\n".join([section.heading, *(f"- {note}" for note in section.notes)])
    if section.table:
        widths = [max(map(len, column)) for column in zip(*section.table, strict=True)]
        yield "\n".join(
            "  ".join(["", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
            for name, *cells in section.table
        )
    yield from filter(None, (section.legend, section.conclusion))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _print(text: str, stream: TextIO) -> None:
    """Control characters, and what the stream cannot encode, are shown as escapes."""
    shown = "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)
    encoding = stream.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)

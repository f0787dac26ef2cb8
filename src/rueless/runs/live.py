"""The base of both jobs' runs: the open file, the lock, and the transactions."""

import os
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rueless.core.errors import InputError, RuelessWarning
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.formats.tables.writer import check_destination, has_additions, write_table
from rueless.runs.asks import Asks
from rueless.runs.layout import Layout
from rueless.runs.sheets import Sheets
from rueless.runs.views import Answer, Proposal

# Takes a sentence on something that deserves a look.
Notify = Callable[[str], object]


def warn(message: str) -> None:
    warnings.warn(message, RuelessWarning, stacklevel=2)


class LiveRun(ABC):
    """An open run, as the commands and the server use it. `Run` offers part of it to Python.

    Only a run opens transactions. Each of its public methods is whole in itself, and returns plain records.

    Attributes:
        identity: Tells this run from every other, and never changes.
    """

    def __init__(self, asks: Asks, identity: str, layout: Layout) -> None:
        self.path, self.identity, self.layout = asks.journal.path, identity, layout
        self._asks, self._journal, self._lock = asks, asks.journal, threading.RLock()

    def close(self) -> None:
        with self._lock:
            self._journal.close()

    def head(self) -> int:
        """A number that rises with every change to the run."""
        with self._lock, self._journal.transaction(writes=False):
            return self._journal.head()

    def skip(self, proposal: Proposal | str) -> None:
        with self._transaction():
            self._asks.skip(proposal)

    def pending(self) -> list[Proposal]:
        with self._transaction(writes=False):
            return self._asks.pending()

    def export(self, path: str | os.PathLike[str]) -> list[str]:
        """Write every row or round, and return notes."""
        if self._has_content(Path(path)) and not _is_an_export(Path(path)):
            raise InputError(f"{path} exists, and is no earlier export. Delete it, or give another name.")
        with self._transaction(writes=False):
            table = self._exported()
        return write_table(table, Path(path))

    def check_sheet_may_replace(self, path: Path, reading: ReadOptions) -> None:
        """Only an earlier sheet may be written over, and only if all that was typed into it has been told."""
        if not self._has_content(path):
            return
        with suppress(InputError):
            table = self.layout.read(path, reading)
            with self._transaction(writes=False):
                if not has_additions(path) and self._sheets().is_told(table):
                    return
        raise InputError(
            f"{path} exists, and may hold what has not been told. Tell its answers with --from. If it holds other "
            "edits or notes, delete it or give --out another name."
        )

    def write_sheet(self, proposals: Sequence[Proposal], path: Path) -> list[str]:
        """Write a table with a blank column for the answers, and return notes."""
        with self._transaction(writes=False):
            table = self._sheets().blank(proposals)
        return write_table(table, path)

    def answers_in(self, sheet: Table) -> tuple[list[Answer], int]:
        """The answers in a sheet that has come back, and how many proposals it left blank."""
        with self._transaction(writes=False):
            return self._sheets().answers_in(sheet)

    @contextmanager
    def _transaction(self, *, writes: bool = True) -> Iterator[None]:
        with self._lock:
            try:
                with self._journal.transaction(writes=writes):
                    self._catch_up()
                    yield
            except BaseException:
                # Memory may be ahead of the file now.
                self._forget()
                raise

    def _has_content(self, destination: Path) -> bool:
        check_destination(destination, self.path)
        return destination.exists() and destination.stat().st_size > 0

    @abstractmethod
    def _catch_up(self) -> None:
        """Take in what other processes have written."""

    @abstractmethod
    def _forget(self) -> None:
        """Drop all that memory holds of the journal."""

    @abstractmethod
    def _sheets(self) -> Sheets: ...

    @abstractmethod
    def _exported(self) -> Table: ...


def _is_an_export(path: Path) -> bool:
    try:
        names = {name.rpartition("run_")[2] for name in read_table(path, ReadOptions()).names}
    except InputError:
        return False
    return names >= {"status", "order", "prediction"} or names >= {"status", "asked", "played"}

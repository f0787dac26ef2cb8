"""The SQLite file of a run: an append-only journal, and `Spares` that may be thrown away.

Damage must never pass for data. Each entry has a checksum, and entries are numbered without gaps. That leaves the
indexes, which could hide an entry, and the end of the table, which could be lost. So each index has a twin, the last
number is also in an index, and every look-up asks both. This takes no longer as the run grows.

A copy of the one file must hold all that was acknowledged. So each write ends by folding SQLite's log into the file,
which a long read would block. A reader therefore holds no lock: it notes the last entry, and looks no further.
"""

import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from rueless.core.atomic_files import clear_abandoned_drafts, draft_folder
from rueless.core.errors import InputError, StorageError
from rueless.formats.tables.writer import check_folder
from rueless.runs.store.codec import holds_record, pack_entry, unpack
from rueless.runs.store.database import Database
from rueless.runs.store.entries import Entry, PackedEntry, Record
from rueless.runs.store.spares import SNAPSHOTS, Spares

FORMAT = 5
_APPLICATION = int.from_bytes(b"Rues")
# A file's schema is compared with these, letter by letter.
_SCHEMA = (
    """CREATE TABLE journal (
    seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, subject INTEGER, key TEXT, time TEXT NOT NULL,
    crc INTEGER NOT NULL, data BLOB NOT NULL
)""",
    "CREATE INDEX by_subject ON journal (subject, kind) WHERE subject IS NOT NULL",
    "CREATE INDEX by_key ON journal (key) WHERE key IS NOT NULL",
    "CREATE TRIGGER no_update BEFORE UPDATE ON journal BEGIN SELECT RAISE(ABORT, 'the journal only grows'); END",
    "CREATE TRIGGER no_delete BEFORE DELETE ON journal BEGIN SELECT RAISE(ABORT, 'the journal only grows'); END",
    SNAPSHOTS,
)
# A file may lack these. It is then checked whole on opening, and gets them with its next write.
_TWINS = (
    "CREATE INDEX by_subject_twin ON journal (subject, kind) WHERE subject IS NOT NULL",
    "CREATE INDEX by_key_twin ON journal (key) WHERE key IS NOT NULL",
    "CREATE INDEX by_seq ON journal (seq)",
)


class Tally(NamedTuple):
    """How many subjects are told, how many are skipped, and which are pending, oldest first."""

    told: int
    skipped: int
    pending: list[int]


class Journal:
    """A run's file, as a list of entries that only grows. Messages call the file ``name``, if it is given."""

    def __init__(self, path: Path, name: Path | None = None) -> None:
        self.path = name or path
        if not path.is_file():
            raise InputError(f"{path}: there is no such run. Check the name, or begin one with 'start'.")
        self._db, self._has_twins = Database(path, self.path), False
        self._last_read: int | None = None
        self.spares = Spares(self._db)
        try:
            with self._db.transaction(writes=False):
                self._check()
            with self._db.explained():
                for setting in ("synchronous = FULL", "fullfsync = 1", "trusted_schema = 0", "cell_size_check = 1"):
                    self._db.execute(f"PRAGMA {setting}")
        except BaseException:
            self.close()
            raise

    @classmethod
    @contextmanager
    def created(cls, path: Path) -> Iterator[Self]:
        """A new journal to fill. Its file appears whole when the block ends, or not at all, and replaces no other."""
        check_unused(path)
        marks = f"PRAGMA application_id = {_APPLICATION}", f"PRAGMA user_version = {FORMAT}"
        try:
            with draft_folder(path.parent) as folder:
                with closing(sqlite3.connect(draft := folder / path.name)) as db:
                    db.executescript(
                        ";".join(["BEGIN", *marks, *_SCHEMA, *_TWINS, "COMMIT; PRAGMA journal_mode = WAL"])
                    )
                with closing(cls(draft, path)) as journal, journal.transaction():
                    yield journal
                _publish(draft, path)
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"{path} could not be made: {error}. Check the space and the permissions.") from error

    def close(self) -> None:
        try:
            self.write_spares()
        finally:
            self._db.close()

    def write_spares(self) -> None:
        """Store what reading has worked out. Every write transaction does so by itself."""
        if self.spares.has_news:
            self.spares.write()

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        """All that is written within is in the file when the block ends, or else none of it is stored."""
        if not writes:
            with self._reading():
                yield
            return
        try:
            with self._db.transaction(writes=True):
                if not self._has_twins:
                    for statement in sorted(set(_TWINS) - self._schema()):
                        self._db.execute(statement)
                yield
        except BaseException:
            self.spares.forget()
            raise
        self._has_twins = True
        self._db.fold_log()
        self.spares.write()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._db.transaction(writes=False):
            self._last_read = self.head()
        try:
            with self._db.explained():
                yield
        finally:
            self._last_read = None

    def append(self, kind: str, record: Record, subject: int | None = None, key: str | None = None) -> Entry[Record]:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        entry = PackedEntry(
            seq=self.head() + 1, kind=kind, subject=subject, key=key, time=time, packed=pack_entry(record)
        )
        if self._version < FORMAT:
            # The earlier entries stay as they are, and are upgraded each time that they are read.
            self._db.execute(f"PRAGMA user_version = {FORMAT}")
        query = "INSERT INTO journal (seq, kind, subject, key, time, data, crc) VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(query, *entry, entry.crc)
        return self._opened(entry)

    def head(self) -> int:
        """The number of the last entry."""
        if self._last_read is not None:
            return self._last_read
        last = self._agreed("SELECT seq FROM journal {} ORDER BY seq DESC LIMIT 1", "NOT INDEXED", "INDEXED BY by_seq")
        return int(last[0][0]) if last else 0

    def since(self, seq: int) -> Iterator[Entry[Any]]:
        return map(self.entry, range(seq + 1, self.head() + 1))

    def entry(self, seq: int) -> Entry[Any]:
        return self._opened(self.packed_entry(seq))

    def packed_entry(self, seq: int) -> PackedEntry:
        query = "SELECT crc, seq, kind, subject, key, time, data FROM journal NOT INDEXED WHERE seq = ?"
        if (row := self._db.execute(query, seq).fetchone()) is None or row[1] != seq:
            raise self._db.damaged(f"entry {seq} is missing")
        if not isinstance((entry := PackedEntry(*row[1:])).packed, bytes) or entry.crc != row[0]:
            raise self._db.damaged(f"entry {seq} fails its checksum")
        return entry

    def about(self, subject: int) -> list[Entry[Any]]:
        return self._found("subject", subject)

    def keyed(self, key: str) -> list[Entry[Any]]:
        return self._found("key", key)

    def keys(self) -> list[str]:
        return [
            key
            for (key,) in self._indexed(
                "SELECT DISTINCT key FROM journal {} WHERE key IS NOT NULL AND +seq <= ?", "key"
            )
        ]

    def outcomes(self) -> dict[int, bool]:
        """For each subject that was told or skipped, whether it was told."""
        return {subject: bool(is_told) for subject, is_told, is_skipped in self._subjects() if is_told or is_skipped}

    def tally(self) -> Tally:
        rows = self._subjects()
        pending = [subject for subject, is_told, is_skipped in rows if not (is_told or is_skipped)]
        told = sum(is_told for _, is_told, _ in rows)
        return Tally(told=told, skipped=len(rows) - told - len(pending), pending=pending)

    def _opened(self, entry: PackedEntry) -> Entry[Any]:
        read = partial(self._record_in, entry)
        return Entry(seq=entry.seq, kind=entry.kind, subject=entry.subject, key=entry.key, time=entry.time, read=read)

    def _record_in(self, entry: PackedEntry) -> Any:
        return unpack(entry.packed) if holds_record(entry.packed) else self._upgrade(entry)

    @cached_property
    def _upgrade(self) -> Callable[[PackedEntry], Any]:
        from rueless.runs.store.upgrade import upgrade_for

        return upgrade_for(self)

    def _subjects(self) -> list[Any]:
        """Each with whether it is told, and whether it is skipped. An ask that was withdrawn counts nowhere."""
        query = """
            SELECT subject, max(kind IN ('tell', 'correct')), max(kind = 'skip') FROM journal {}
            WHERE subject IS NOT NULL AND +seq <= ? GROUP BY subject
            HAVING NOT max(kind = 'withdraw') ORDER BY min(seq)
        """
        return self._indexed(query, "subject")

    def _found(self, column: str, value: object) -> list[Entry[Any]]:
        rows = self._indexed(
            f"SELECT seq FROM journal {{}} WHERE {column} = ? AND +seq <= ? ORDER BY seq", column, value
        )
        return [self.entry(seq) for (seq,) in rows]

    def _indexed(self, query: str, column: str, *values: object) -> list[Any]:
        """The query's last parameter is the last entry that it may see.

        It writes that test as ``+seq <= ?``. The plus keeps SQLite from searching by ``seq`` instead of the index.
        """
        last = self._last_read or sys.maxsize
        return self._agreed(query, f"INDEXED BY by_{column}", f"INDEXED BY by_{column}_twin", *values, last)

    def _agreed(self, query: str, first: str, second: str, *values: object) -> list[Any]:
        """The query's rows, if they are the same by both ways into the table. ``{}`` marks where the way is named."""
        rows = self._db.execute(query.format(first), *values).fetchall()
        if self._has_twins and rows != self._db.execute(query.format(second), *values).fetchall():
            raise self._db.damaged("two of its indexes disagree")
        return rows

    def _check(self) -> None:
        application, version = (
            self._db.execute(f"PRAGMA {each}").fetchone()[0] for each in ("application_id", "user_version")
        )
        if application != _APPLICATION or version < 1:
            raise self._db.foreign()
        if version > FORMAT:
            raise InputError(
                f"{self.path} is from a newer rueless: it has format {version}, and this release reads up to {FORMAT}. "
                "Upgrade rueless. The file is untouched."
            )
        if not (schema := self._schema()).issuperset(_SCHEMA):
            raise self._db.damaged("its tables are not those of a run")
        self._version, self._has_twins = version, schema.issuperset(_TWINS)
        if not self._has_twins and (finding := self._db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise self._db.damaged(f"it fails SQLite's check ({finding.splitlines()[-1]})")

    def _schema(self) -> set[str]:
        rows = self._db.execute("SELECT sql, rootpage FROM sqlite_master").fetchall()
        if len(set(pages := [page for _, page in rows if page])) < len(pages):
            raise self._db.damaged("two of its tables share a page")
        return {sql for sql, _ in rows}


def check_unused(path: Path) -> None:
    clear_abandoned_drafts(path.parent)
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, and is untouched. Go on with it, or give the new run another name.")
    if os.path.lexists(leftover := f"{path}-wal"):
        raise InputError(
            f"{leftover} holds the latest entries of an earlier run of this name. Move or delete it first."
        )
    check_folder(path)


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError:
        # The name was taken meanwhile, or the disk has no hard links.
        check_unused(path)
        draft.rename(path)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

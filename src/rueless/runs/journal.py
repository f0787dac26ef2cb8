"""The SQLite file of a run: an append-only journal, and snapshots that may be thrown away."""

import hashlib
import os
import sqlite3
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rueless.core.errors import InputError, LockedError, StorageError
from rueless.formats.writer import check_folder
from rueless.runs.codec import pack, unpack

FORMAT = 1
_APPLICATION = int.from_bytes(b"Rues")
_WAIT_SECONDS = 120
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE journal (
    seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, subject INTEGER, key TEXT, time TEXT NOT NULL,
    crc INTEGER NOT NULL, data BLOB NOT NULL
);
CREATE INDEX by_subject ON journal (subject, kind) WHERE subject IS NOT NULL;
CREATE INDEX by_key ON journal (key) WHERE key IS NOT NULL;
CREATE TRIGGER no_update BEFORE UPDATE ON journal BEGIN SELECT RAISE(ABORT, 'the journal only grows'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON journal BEGIN SELECT RAISE(ABORT, 'the journal only grows'); END;
CREATE TABLE snapshots (seq INTEGER PRIMARY KEY, build TEXT NOT NULL, crc INTEGER NOT NULL, data BLOB NOT NULL);
"""


class Entry(NamedTuple):
    """``subject`` is the ask's number in a deciding run, and the row in an ordering one."""

    seq: int
    kind: str
    subject: Any
    key: str | None
    time: str
    packed: bytes

    @property
    def data(self) -> Any:
        return unpack(self.packed)

    @property
    def crc(self) -> int:
        return zlib.crc32(self.packed, zlib.crc32(ascii(self[:-1]).encode()))


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise InputError(f"{path}: there is no such run. Check the name, or begin one with 'start'.")
        with self._explained():
            address = f"{path.resolve().as_uri()}?mode=rw"
            self._db = sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        try:
            with self._explained():
                self._check()
                self._db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = 1; PRAGMA trusted_schema = 0;")
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path, fill: Callable[["Journal"], None]) -> None:
        """The file appears whole or not at all, and never in place of another."""
        check_unused(path)
        try:
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
                with closing(sqlite3.connect(draft := Path(folder) / path.name)) as db:
                    db.executescript(f"{_SCHEMA} PRAGMA journal_mode = WAL;")
                with closing(cls(draft)) as journal:
                    journal.path = path
                    with journal.transaction():
                        fill(journal)
                    journal._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                _publish(draft, path)
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"{path} could not be made: {error}. Check the space and the permissions.") from error

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        """All that is written within is durable when the block ends, or else none of it is stored."""
        with self._explained():
            self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            try:
                yield
                self._db.execute("COMMIT")
            except BaseException:
                self._db.rollback()
                raise

    def append(self, kind: str, data: Any, subject: int | None = None, key: str | None = None) -> Entry:
        entry = Entry(self.head() + 1, kind, subject, key, datetime.now(UTC).isoformat(timespec="seconds"), pack(data))
        self._db.execute("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?)", (*entry[:-1], entry.crc, entry.packed))
        return entry

    def head(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(seq), 0) FROM journal").fetchone()[0])

    def since(self, seq: int) -> Iterator[Entry]:
        head = self.head()
        for entry in self._entries("seq > ? ORDER BY seq", seq):
            if entry.seq != (seq := seq + 1):
                break
            yield entry
        else:
            if seq >= head:
                return
        raise self._damaged(f"entry {seq} or the next is missing")

    def setup(self) -> dict[str, Any]:
        for entry in self._entries("seq = 1"):
            return dict(entry.data)
        raise self._damaged("its first entry is missing")

    def about(self, subject: int) -> list[Entry]:
        return list(self._entries("subject = ? ORDER BY seq", subject))

    def keyed(self, key: str) -> list[Entry]:
        return list(self._entries("key = ? ORDER BY seq", key))

    def last_of(self, kinds: tuple[str, str]) -> list[Entry]:
        return list(self._entries("kind IN (?, ?) ORDER BY seq DESC LIMIT 1", *kinds))

    def latest(self, count: int) -> list[int]:
        """The subjects that were last told, skipped or corrected, newest first."""
        query = "SELECT subject FROM journal WHERE kind IN ('tell', 'skip', 'correct') ORDER BY seq DESC LIMIT ?"
        return list(dict.fromkeys(subject for (subject,) in self._db.execute(query, (count,))))

    def standing(self) -> tuple[int, int, list[int]]:
        """How many subjects are told, how many are skipped, and which are pending, oldest first."""
        query = """
            SELECT subject, max(kind IN ('tell', 'correct')), max(kind = 'skip') FROM journal
            WHERE subject IS NOT NULL GROUP BY subject ORDER BY min(seq)
        """
        rows = self._db.execute(query).fetchall()
        pending = [subject for subject, is_told, is_skipped in rows if not (is_told or is_skipped)]
        told = sum(is_told for _, is_told, _ in rows)
        return told, len(rows) - told - len(pending), pending

    def snapshot(self) -> tuple[int, bytes] | None:
        """The newest that is whole and was made by this very code."""
        query = "SELECT seq, crc, data FROM snapshots WHERE build = ? ORDER BY seq DESC"
        with closing(self._db.execute(query, (_build(),))) as rows:
            return next(((seq, data) for seq, crc, data in rows if _is_whole(data, crc, seq)), None)

    def save_snapshot(self, seq: int, data: bytes) -> None:
        """Older ones thin out with age. They let a correction start from shortly before the tell that it mends."""
        self._db.execute("DELETE FROM snapshots WHERE build != ? OR seq >= ?", (_build(), seq))
        ages = set()
        for (older,) in self._db.execute("SELECT seq FROM snapshots ORDER BY seq").fetchall():
            if (age := (seq - older).bit_length() // 2) in ages:
                self._db.execute("DELETE FROM snapshots WHERE seq = ?", (older,))
            ages.add(age)
        self._db.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?)", (seq, _build(), zlib.crc32(data, seq), data))

    def drop_snapshots(self, since: int) -> None:
        self._db.execute("DELETE FROM snapshots WHERE seq >= ?", (since,))

    def _entries(self, condition: str, *values: object) -> Iterator[Entry]:
        query = f"SELECT crc, seq, kind, subject, key, time, data FROM journal WHERE {condition}"
        for crc, *fields in self._db.execute(query, values):
            if not isinstance((entry := Entry(*fields)).packed, bytes) or entry.crc != crc:
                raise self._damaged(f"entry {entry.seq} fails its checksum")
            yield entry

    def _check(self) -> None:
        application, version = (
            self._db.execute(f"PRAGMA {each}").fetchone()[0] for each in ("application_id", "user_version")
        )
        if application != _APPLICATION or version < 1:
            raise self._foreign()
        if version > FORMAT:
            raise InputError(
                f"{self.path} is from a newer rueless: it has format {version}, and this release reads up to {FORMAT}. "
                "Upgrade rueless. The file is untouched."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise InputError(f"{self.path}: {error} If the run is closed, open it again.") from error
        except sqlite3.DataError as error:
            raise InputError(f"{self.path}: one entry may hold at most 1 GB. Add the data in parts.") from error
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
                raise LockedError(
                    f"{self.path} is locked by another process. Nothing was stored; try again."
                ) from error
            if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
                cause = "is read-only, or its folder is. Nothing was stored; make both writable, or work on a copy"
            elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                cause = f"could not be written: {error}. Earlier entries are whole. If the disk is full, make room"
            else:
                raise self._damaged(str(error)) from error
            raise StorageError(f"{self.path} {cause}.") from error

    def _foreign(self) -> InputError:
        return InputError(f"{self.path} is not a rueless run, or its start is damaged. The file is untouched.")

    def _damaged(self, cause: str) -> StorageError:
        return StorageError(f"{self.path} is damaged: {cause}. Restore it from a backup.")


def check_unused(path: Path) -> None:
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


def _is_whole(data: object, crc: int, seq: int) -> bool:
    return isinstance(data, bytes) and zlib.crc32(data, seq) == crc


@cache
def _build() -> str:
    """Changes with any change to the learners, whose private state a snapshot holds."""
    package = Path(__file__).parent.parent
    files = sorted(file for part in ("core", "decide", "order", "runs") for file in (package / part).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]

"""The connection to a run's SQLite file: transactions, waits for its lock, and SQLite's errors in plain words."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rueless.core import notices
from rueless.core.errors import InputError, LockedError, StorageError

_WAIT_SECONDS = 120
# Ctrl-C cannot end SQLite's own wait, so it is made in slices.
_SLICE_SECONDS = 0.05
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)


class Database:
    """Messages call the file ``name``."""

    def __init__(self, path: Path, name: Path) -> None:
        self.name = name
        with self.explained():
            address = f"{path.resolve().as_uri()}?mode=rw"
            self._db = sqlite3.connect(address, _SLICE_SECONDS, isolation_level=None, check_same_thread=False, uri=True)

    def close(self) -> None:
        self._db.close()

    def execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        """Waits while another process holds the lock that the statement needs, and says so."""
        attempts = self._attempts()
        while True:
            try:
                return self._db.execute(statement, values)
            except sqlite3.OperationalError as error:
                if _code(error) not in _BUSY or not next(attempts, False):
                    raise

    def fold_log(self) -> None:
        """Move all that SQLite's write-ahead log holds into the file itself, so that a copy of the file is whole."""
        try:
            for _ in self._attempts():
                is_busy, logged, moved = self.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy or 0 <= logged == moved:
                    return
            cause = "another program keeps reading it"
        except sqlite3.DatabaseError as error:
            cause = str(error)
        raise StorageError(
            f"{self.name} could not be written: {cause}. The entry waits in {self.name}-wal, so keep that file. Close "
            "other programs, make room if the disk is full, and then send the same again."
        )

    def _attempts(self) -> Iterator[bool]:
        started, is_announced = time.monotonic(), False
        while (waited := time.monotonic() - started) < _WAIT_SECONDS:
            yield True
            if waited >= notices.QUIET_SECONDS and not is_announced:
                is_announced = True
                notices.logger.warning(
                    "Waiting up to %d seconds for %s, which another process has locked.", _WAIT_SECONDS, self.name
                )
            time.sleep(0.001)

    @contextmanager
    def transaction(self, *, writes: bool, waits: bool = True) -> Iterator[None]:
        """All that is written within is durable when the block ends, or else none of it is stored."""
        with self.explained():
            try:
                (self.execute if waits else self._db.execute)("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield
                self.execute("COMMIT")
            except BaseException:
                self._db.rollback()
                raise

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise InputError(f"{self.name}: {error} If the run is closed, open it again.") from error
        except sqlite3.DataError as error:
            raise InputError(f"{self.name}: one entry may hold at most 1 GB. Add the data in parts.") from error
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            code = _code(error)
            if code == sqlite3.SQLITE_NOTADB:
                raise self.foreign() from error
            if code in _BUSY:
                raise LockedError(
                    f"{self.name} is locked by another process. Nothing was stored; try again."
                ) from error
            if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
                cause = "is read-only, or its folder is. Nothing was stored; make both writable, or work on a copy"
            elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                cause = f"could not be written: {error}. Earlier entries are whole. If the disk is full, make room"
            else:
                raise self.damaged(str(error)) from error
            raise StorageError(f"{self.name} {cause}.") from error

    def foreign(self) -> InputError:
        return InputError(f"{self.name} is not a rueless run, or its start is damaged. The file is untouched.")

    def damaged(self, cause: str) -> StorageError:
        return StorageError(f"{self.name} is damaged: {cause}. Restore it from a backup.")


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF

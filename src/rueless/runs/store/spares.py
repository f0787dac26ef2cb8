"""What a run's file holds only for speed: at most two snapshots of its learner, and a cache of slow results.

Each is checked as it is read, and is passed over if it is damaged or was made by other code. It is written after the
journal's own transaction, and a failure to write it fails nothing.
"""

import hashlib
import math
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rueless.core.cache import Cache, Result
from rueless.core.errors import RuelessError
from rueless.runs.store.codec import pack, unpack
from rueless.runs.store.database import Database

SNAPSHOTS = (
    "CREATE TABLE snapshots (seq INTEGER PRIMARY KEY, build TEXT NOT NULL, crc INTEGER NOT NULL, data BLOB NOT NULL)"
)
_CACHE = """CREATE TABLE IF NOT EXISTS cache (
    name TEXT PRIMARY KEY, seq INTEGER NOT NULL, build TEXT NOT NULL, crc INTEGER NOT NULL, data BLOB NOT NULL
)"""
_MOST_CACHED_BYTES = 64_000_000
# The file is made smaller once so many of its pages are free, and a third of them all.
_FREE_PAGES = 64


class PackedSnapshot(NamedTuple):
    """A learner's state after the entry ``seq``."""

    seq: int
    packed: bytes


class Spares:
    """What it is given waits in memory until `write`, which is called outside any transaction."""

    def __init__(self, db: Database) -> None:
        self._db, self._is_tidy, self._is_damaged = db, False, False
        self.forget()

    def forget(self) -> None:
        """Drop what waits, since it may rest on entries that were rolled back."""
        self._snapshot: PackedSnapshot | None = None
        self._results: dict[str, tuple[int, bytes]] = {}
        self._stale_from = math.inf

    @property
    def has_news(self) -> bool:
        return bool(self._snapshot or self._results)

    def snapshots(self, last: float) -> Iterator[PackedSnapshot]:
        """Those up to this entry, newest first."""
        query = "SELECT seq FROM snapshots WHERE build = ? AND seq <= ? ORDER BY seq DESC"
        for (seq,) in self._read(query, _build(), last):
            for crc, data in self._read("SELECT crc, data FROM snapshots WHERE seq = ? AND build = ?", seq, _build()):
                if _is_whole(data, crc, seq):
                    yield PackedSnapshot(seq, data)

    def keep_snapshot(self, seq: int, packed: bytes, stale_from: float = math.inf) -> None:
        """Earlier snapshots from the entry ``stale_from`` on have learnt what a correction has since replaced."""
        self._snapshot, self._stale_from = PackedSnapshot(seq, packed), min(stale_from, self._stale_from)

    def result(self, name: str, seq: int, work: Callable[[], Result]) -> Result:
        """As `Cache.get`, for a result that holds until the rows of the entry ``seq`` are followed by more."""
        if self._read("SELECT 1 FROM sqlite_master WHERE name = 'cache'"):
            query = "SELECT crc, data FROM cache WHERE name = ? AND seq = ? AND build = ?"
            for crc, data in self._read(query, name, seq, _build()):
                if _is_whole(data, crc, _salt(name, seq)):
                    found: Result = unpack(data)
                    return found
        if len(packed := pack(made := work())) <= _MOST_CACHED_BYTES:
            self._results[name] = seq, packed
        return made

    def write(self) -> None:
        """Store what waits, delete what other code left, and give back the room, unless another process is writing."""
        if self._is_tidy and not self.has_news:
            return
        with suppress(RuelessError):
            try:
                if self._is_damaged:
                    self._start_anew()
                with self._db.transaction(writes=True, waits=False):
                    self._store()
                self._is_tidy = True
                self._shrink()
            except RuelessError as error:
                self._is_damaged |= _is_damage(error.__cause__)
            self._db.fold_log()
        self.forget()

    def _store(self) -> None:
        execute = self._db.execute
        execute("DELETE FROM snapshots WHERE build != ? OR seq >= ?", _build(), self._stale_from)
        if (snapshot := self._snapshot) is not None:
            earlier = [seq for (seq,) in execute("SELECT seq FROM snapshots WHERE seq < ? ORDER BY seq", snapshot.seq)]
            execute("DELETE FROM snapshots WHERE seq != ?", _to_keep(earlier, snapshot.seq))
            crc = zlib.crc32(snapshot.packed, snapshot.seq)
            execute("INSERT INTO snapshots VALUES (?, ?, ?, ?)", snapshot.seq, _build(), crc, snapshot.packed)
        for name, (seq, packed) in self._results.items():
            execute(_CACHE)
            execute("DELETE FROM cache WHERE build != ? OR seq < ? OR name = ?", _build(), seq, name)
            crc = zlib.crc32(packed, _salt(name, seq))
            execute("INSERT INTO cache VALUES (?, ?, ?, ?, ?)", name, seq, _build(), crc, packed)

    def _shrink(self) -> None:
        """SQLite's VACUUM is one transaction, so a kill leaves the file as it was before or after."""
        with self._db.explained():
            free, pages = (
                self._db.execute(f"PRAGMA {each}").fetchone()[0] for each in ("freelist_count", "page_count")
            )
            if free >= max(_FREE_PAGES, pages / 3):
                self._db.execute("VACUUM")

    def _start_anew(self) -> None:
        """Damaged pages cannot be deleted. So their tables are struck from the schema, and the rest is copied."""
        execute = self._db.execute
        with self._db.transaction(writes=True, waits=False):
            version = execute("PRAGMA schema_version").fetchone()[0]
            execute("PRAGMA writable_schema = ON")
            try:
                execute("DELETE FROM sqlite_master WHERE tbl_name IN ('snapshots', 'cache')")
                execute(f"PRAGMA schema_version = {version + 1}")
            finally:
                execute("PRAGMA writable_schema = RESET")
            execute(SNAPSHOTS)
        with self._db.explained():
            execute("VACUUM")
        self._is_damaged = False

    def _read(self, query: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(query, *values).fetchall()
        except sqlite3.DatabaseError as error:
            self._is_damaged |= _is_damage(error)
            return []


class PoolCache(Cache):
    """For results that follow from a pool's rows, whose latest batch is the entry ``seq``."""

    def __init__(self, spares: Spares, seq: int) -> None:
        self._spares, self._seq = spares, seq

    def get(self, name: str, work: Callable[[], Result]) -> Result:
        return self._spares.result(name, self._seq, work)


def _to_keep(earlier: list[int], seq: int) -> int:
    """The snapshot to keep beside the newest, so that a correction seldom has to start from the first entry.

    The longer it is kept, the more corrections it serves, and the more entries each of them has to learn again. The
    sum of the two costs is least when its age is near the square root of the run's length.
    """
    if not earlier:
        return 0
    return earlier[0] if seq - earlier[0] < 8 * math.sqrt(seq) else earlier[-1]


def _is_whole(data: object, crc: int, salt: int) -> bool:
    return isinstance(data, bytes) and zlib.crc32(data, salt) == crc


def _salt(name: str, seq: int) -> int:
    return zlib.crc32(name.encode(), seq)


def _is_damage(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT


@cache
def _build() -> str:
    """Changes with any change to the learners, whose private state a snapshot holds."""
    package = Path(__file__).parents[2]
    files = sorted(file for part in ("core", "decide", "order", "runs") for file in (package / part).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]

"""numba's cache of compiled functions, made safe against a damaged file or a full disk."""

import zlib
from contextlib import suppress
from typing import Any

from numba.core import caching, serialize


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code could crash the process, or compute something else."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        crc, data = payload
        return super().rebuild(target_context, serialize.loads(data)) if zlib.crc32(data) == crc else None


class ForgivingCache(caching.FunctionCache):
    """What cannot be read is compiled again, and what cannot be written is not kept."""

    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            # Unpickling damaged bytes can raise anything. An empty index lets the next save mend the cache.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)

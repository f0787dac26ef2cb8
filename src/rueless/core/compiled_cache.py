"""numba's cache of compiled functions, made safe against a damaged file or a full disk."""

import zlib
from contextlib import suppress
from functools import cache
from typing import Any

from numba.core import caching, serialize

from rueless.core.notices import logger


class _Checksummed(caching.CompileResultCacheImpl):
    """Stores machine code with a checksum, since damaged code could crash the process or compute something else."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        crc, data = payload
        return super().rebuild(target_context, serialize.loads(data)) if zlib.crc32(data) == crc else None


@cache
def _announce() -> None:
    logger.info("Compiling the numerical code for this machine. That takes some seconds, and is kept for next time.")


class ForgivingCache(caching.FunctionCache):
    """What cannot be read is compiled again, and what cannot be written is not kept."""

    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(sig, target_context)
        except Exception:
            # Unpickling damaged bytes can raise anything. An empty index lets the next save mend the cache.
            with suppress(OSError):
                self.flush()
            found = None
        if found is None:
            _announce()
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)

"""Arrays put aside: in memory while they are few, and then in a temporary file."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rueless.core.arrays import TEXT, Ints
from rueless.core.errors import StorageError

IN_MEMORY_BYTES = 32_000_000


class SpillFile:
    """A temporary file for the arrays that memory has no room for.

    The file lasts as long as the object that made it. A copy in another process reads the same file.
    """

    def __init__(self) -> None:
        self._room, self._path = IN_MEMORY_BYTES, ""

    def keep(self, rows: NDArray[Any]) -> "NDArray[Any] | SpilledMatrix":
        self._room -= rows.nbytes
        return rows if self._room >= 0 else SpilledMatrix(self, self.write(rows), length=rows.shape[1], kind=rows.dtype)

    def write(self, arrays: Iterable[NDArray[Any]]) -> Ints:
        """Append the arrays to the file, and return where each one starts."""
        try:
            if not self._path:
                handle, self._path = tempfile.mkstemp(prefix="rueless-")
                os.close(handle)
                weakref.finalize(self, Path(self._path).unlink, missing_ok=True)
            with Path(self._path).open("ab") as file:
                starts = [file.tell()]
                for array in arrays:
                    content = pickle.dumps(array) if array.dtype == TEXT else array.tobytes()
                    starts.append(starts[-1] + file.write(content))
        except OSError as error:
            raise StorageError(
                f"A large table is kept in {tempfile.gettempdir()}, and writing there failed: {error.strerror}. "
                "Make room, or set TMPDIR to another folder."
            ) from error
        return np.array(starts[:-1], dtype=np.intp)

    def read(self, starts: Ints, length: int, kind: np.dtype[Any]) -> NDArray[Any]:
        rows = np.empty((starts.size, length), kind)
        try:
            with Path(self._path).open("rb") as file:
                for start, row in zip(starts.tolist(), rows, strict=True):
                    file.seek(start)
                    if kind == TEXT:
                        row[:] = pickle.load(file)
                    elif file.readinto(row) < row.nbytes:
                        raise OSError(0, "it has been cut short")
        except OSError as error:
            raise StorageError(
                f"A large table is kept in {self._path}, which cannot be read: {error.strerror}. With a cluster, set "
                "TMPDIR to a folder that the workers share."
            ) from error
        return rows


@dataclass(frozen=True, eq=False)
class SpilledMatrix:
    """A matrix in a `SpillFile`. Indexing by a list picks rows, and `numpy.asarray` reads them."""

    file: SpillFile
    starts: Ints
    length: int
    kind: np.dtype[Any]

    def __getitem__(self, rows: list[int]) -> "SpilledMatrix":
        return replace(self, starts=self.starts[rows])

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        return self.file.read(self.starts, self.length, self.kind)

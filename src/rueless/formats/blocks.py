"""A matrix of any height in little memory."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rueless.core.arrays import Floats
from rueless.formats.spill import IN_MEMORY_BYTES, SpilledMatrix, SpillFile

BLOCK_CELLS = 500_000
# Each column of a block is written by itself, which must be worth the call.
_FEWEST_ROWS = 256

# A block of rows, transposed.
Part = NDArray[Any] | SpilledMatrix


def block_height(width: int) -> int:
    return max(BLOCK_CELLS // max(width, 1), _FEWEST_ROWS)


def rows_of(parts: Iterable[Part]) -> Iterator[NDArray[Any]]:
    return (np.ascontiguousarray(np.asarray(part).T) for part in parts)


class BlockMatrix:
    """Numbers or text in blocks of rows, which a `SpillFile` keeps. It is read block by block, or column by column."""

    def __init__(self, width: int, blocks: Iterable[NDArray[Any]] = ()) -> None:
        self.width, self.parts, self._heights, self._shelf = width, list[Part](), list[int](), SpillFile()
        for block in blocks:
            self.append(block)

    @classmethod
    def of(cls, matrix: NDArray[Any], height: int = 0) -> Self:
        """A matrix that is in memory already, where it lies."""
        height = height or max(BLOCK_CELLS // max(matrix.shape[1], 1), 1)
        blocks = np.split(matrix, range(height, len(matrix), height))
        return cls._made(matrix.shape[1], [block.T for block in blocks], list(map(len, blocks)))

    @classmethod
    def of_columns(cls, columns: Iterable[Floats], rows: int, most_columns: int) -> Self:
        if (height := block_height(most_columns)) >= rows or 8 * rows * most_columns <= IN_MEMORY_BYTES:
            return cls.of(np.array(list(columns)).reshape(-1, rows).T)
        shelf, blocks = SpillFile(), [slice(start, start + height) for start in range(0, rows, height)]
        starts = np.array([shelf.write(column[block] for block in blocks) for column in columns])
        heights = [len(range(rows)[block]) for block in blocks]
        parts = [SpilledMatrix(shelf, *each, np.dtype(np.float64)) for each in zip(starts.T, heights, strict=True)]
        return cls._made(len(starts), parts, heights)

    def append(self, block: NDArray[Any]) -> None:
        if len(block):
            self.parts.append(self._shelf.keep(block.T))
            self._heights.append(len(block))

    def __len__(self) -> int:
        return sum(self._heights)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return rows_of(self.parts)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle must outlive the shelf's file."""
        return {**vars(self), "parts": list(map(np.asarray, self.parts)), "_shelf": SpillFile()}

    def whole(self) -> NDArray[Any]:
        return np.concatenate([np.asarray(part).T for part in self.parts])

    def column(self, position: int) -> NDArray[Any]:
        return np.concatenate(
            [
                np.asarray(part[[position]])[0] if isinstance(part, SpilledMatrix) else part[position]
                for part in self.parts
            ]
        )

    def row(self, position: int) -> NDArray[Any]:
        block = int(np.searchsorted(np.cumsum(self._heights), position, side="right"))
        return np.asarray(self.parts[block])[:, position - sum(self._heights[:block])]

    def with_columns(self, positions: Sequence[int]) -> Self:
        if list(positions) == list(range(self.width)):
            return self
        return self._made(len(positions), [part[list(positions)] for part in self.parts], self._heights)

    def with_rows(self, start: int, stop: int) -> Self:
        parts, heights = list[Part](), []
        for part, height in zip(self.parts, self._heights, strict=True):
            if kept := range(height)[max(start, 0) : max(stop, 0)]:
                parts.append(part if len(kept) == height else np.asarray(part)[:, kept.start : kept.stop])
                heights.append(len(kept))
            start, stop = start - height, stop - height
        return self._made(self.width, parts, heights)

    @classmethod
    def _made(cls, width: int, parts: Sequence[Part], heights: list[int]) -> Self:
        blocks = cls(width)
        blocks.parts, blocks._heights = list(parts), list(heights)
        return blocks

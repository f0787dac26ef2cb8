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
        self.width, self.parts, self._spill = width, list[Part](), SpillFile()
        for block in blocks:
            self.append(block)

    @classmethod
    def of(cls, matrix: NDArray[Any], height: int = 0) -> Self:
        """Wrap a matrix that is in memory already, without a copy."""
        height = height or max(BLOCK_CELLS // max(matrix.shape[1], 1), 1)
        blocks = np.split(matrix, range(height, len(matrix), height))
        return cls._made(matrix.shape[1], [block.T for block in blocks])

    @classmethod
    def of_columns(cls, columns: Iterable[Floats], rows: int, most_columns: int) -> Self:
        if (height := block_height(most_columns)) >= rows or 8 * rows * most_columns <= IN_MEMORY_BYTES:
            return cls.of(np.array(list(columns)).reshape(-1, rows).T)
        spill, blocks = SpillFile(), [slice(start, start + height) for start in range(0, rows, height)]
        starts = np.array([spill.write(column[block] for block in blocks) for column in columns])
        parts = [
            SpilledMatrix(spill, starts[:, number], length=len(range(rows)[block]), kind=np.dtype(np.float64))
            for number, block in enumerate(blocks)
        ]
        return cls._made(len(starts), parts)

    def append(self, block: NDArray[Any]) -> None:
        if len(block):
            self.parts.append(self._spill.keep(block.T))

    def __len__(self) -> int:
        return sum(map(_height, self.parts))

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return rows_of(self.parts)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the blocks themselves, since it must outlive the temporary file."""
        return {**vars(self), "parts": list(map(np.asarray, self.parts)), "_spill": SpillFile()}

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
        heights = list(map(_height, self.parts))
        block = int(np.searchsorted(np.cumsum(heights), position, side="right"))
        return np.asarray(self.parts[block])[:, position - sum(heights[:block])]

    def with_columns(self, positions: Sequence[int]) -> Self:
        if list(positions) == list(range(self.width)):
            return self
        return self._made(len(positions), [part[list(positions)] for part in self.parts])

    def with_rows(self, start: int, stop: int) -> Self:
        parts = list[Part]()
        for part in self.parts:
            height = _height(part)
            if kept := range(height)[max(start, 0) : max(stop, 0)]:
                parts.append(part if len(kept) == height else np.asarray(part)[:, kept.start : kept.stop])
            start, stop = start - height, stop - height
        return self._made(self.width, parts)

    @classmethod
    def _made(cls, width: int, parts: Sequence[Part]) -> Self:
        blocks = cls(width)
        blocks.parts = list(parts)
        return blocks


def _height(part: Part) -> int:
    return part.length if isinstance(part, SpilledMatrix) else int(part.shape[1])

"""Columns turned into the matrix that models see, with a note of everything that was done."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, cmp_to_key
from itertools import accumulate
from typing import Any

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints, Texts, row_blocks
from rueless.core.cache import NO_CACHE, Cache
from rueless.core.checks import LARGEST_NUMBER, folded, name_key
from rueless.core.errors import InputError
from rueless.core.threads import cores, in_threads
from rueless.core.vectors import Vectors
from rueless.core.wording import counted, listed, quoted
from rueless.order.features.columns import Column, check_cells, columns_of, is_digits, is_embedding, settled
from rueless.order.features.frames import rows_of
from rueless.order.features.graph import GraphKernel
from rueless.order.features.guesses import Guesses
from rueless.order.features.scripts import ANY_SCRIPT, WordRules
from rueless.order.features.text import (
    MOST_CHARACTERS,
    TextKernel,
    free_text_names,
    joined_texts,
    nearly_all_differ,
    text_notes,
)


@dataclass(frozen=True, eq=False)
class Features:
    """A pool's rows as numbers.

    Attributes:
        matrix: Numbers as given, with missing cells filled, one 0/1 column for each category, and a column for
            each number of an embedding.
        sources: For each column of the matrix, the position of the table's column that it came from.
        is_category: Whether each of those table columns is text.
        notes: What was left out, filled in or merged, in sentences.
        text: The columns of free text, which are not in the matrix. With no other column, the matrix has none.
        frame: The user's own table, for an estimator that needs it.
        first_rows: If rows have been added, the number that `basis_after` gives.
    """

    matrix: Floats
    sources: Ints
    is_category: tuple[bool, ...]
    notes: tuple[str, ...]
    text: TextKernel | None = None
    guesses: Guesses | None = None
    frame: Any = None
    first_rows: int | None = None
    cache: Cache = NO_CACHE

    def __len__(self) -> int:
        return len(self.matrix)

    @cached_property
    def basis(self) -> int:
        """The number of leading rows that set the columns' scales, so that a few more rows change no earlier one.

        It is all the rows if there is free text, or if the later rows have a column that varies only with them.
        """
        if self.first_rows is None or self.text is not None or self.guesses is not None:
            return len(self)
        is_alike = np.array_equal(_varies(self.matrix[: self.first_rows]), _varies(self.matrix))
        return self.first_rows if is_alike else len(self)

    @cached_property
    def checksum(self) -> int:
        """The same for two stages of one pool just if the earlier rows have kept their features."""
        return zlib.crc32(self.matrix[: self.basis].tobytes("F"), self.basis)

    def extends(self, earlier: "Features") -> bool:
        return self.basis < len(self) and (self.basis, self.checksum) == (earlier.basis, earlier.checksum)

    def cached_in(self, cache: Cache) -> "Features":
        return replace(self, cache=cache, text=self.text and replace(self.text, cache=cache))

    @cached_property
    def flattened(self) -> "Features":
        """With a summary of any free text among the columns of the matrix, which are not scaled one by one."""
        if self.text is None:
            return self
        summary = self.text.summary / (np.abs(self.text.summary).max() or 1.0)
        sources = np.append(self.sources, np.full(summary.shape[1], len(self.is_category)))
        matrix, is_category = np.hstack([self.matrix, summary]), (*self.is_category, True)
        return replace(
            self, matrix=matrix, sources=sources, is_category=is_category, text=None, first_rows=None, cache=NO_CACHE
        )

    @cached_property
    def graph(self) -> GraphKernel:
        return GraphKernel(self.moderated[0] if self.matrix.size else None, self.text, self.basis, self.cache)

    @cached_property
    def squares(self) -> Floats:
        """Each row's squared length."""
        matrix, squares = self.matrix, np.empty(len(self))

        def fill(rows: slice) -> None:
            np.einsum("ij,ij->i", matrix[rows], matrix[rows], out=squares[rows])

        list(in_threads(fill, row_blocks(matrix), cores()))
        return squares

    @cached_property
    def standardised(self) -> tuple[Floats, Ints]:
        """Centred rows of mean square norm 1, and for each column its group: the table's column it came from.

        Numbers get unit variance first; categories do not, which would magnify the rare ones. An embedding
        is scaled as a whole, and one of d numbers weighs as much as √d columns. Constant columns go. The rest are
        sorted by content, so that their order and names cannot matter.
        """
        if self.text is not None and not self.matrix.size:
            # It takes every text to work out, and each prediction of an amount needs it.
            return self.cache.get("summary", lambda: self._scaled(1.0))
        return self._scaled(1.0)

    @cached_property
    def moderated(self) -> tuple[Floats, Ints]:
        """The same, but a number's unit is the geometric mean of its deviation and a quarter of its range.

        So a column that is nearly always the same, such as a pixel at the edge, does not rule the distances.
        """
        return self._scaled(0.5)

    def _scaled(self, power: float) -> tuple[Floats, Ints]:
        if self.text is not None and not self.matrix.size:
            points = self.text.summary - self.text.summary.mean(axis=0)
            return points / (np.sqrt((points**2).sum() / len(self)) or 1.0), np.zeros(points.shape[1], dtype=np.intp)
        first = slice(self.basis)
        varies = _varies(self.matrix[first])
        sources, spans = self.sources[varies], np.ptp(self.matrix[first], axis=0)[varies]
        # Contiguous columns: numpy then sums each one alike wherever it stands.
        columns = np.ascontiguousarray(self.matrix.T[varies])
        columns -= columns[:, first].mean(axis=1, keepdims=True)
        columns /= spans[:, None]
        for source in np.flatnonzero(~np.array(self.is_category)):
            own = slice(*np.searchsorted(sources, [source, source + 1]))
            if len(block := columns[own]) == 1:
                block /= (4 * block[0, first].std()) ** power / 4
            elif len(block):
                # Its numbers get their own proportions back.
                block *= spans[own, None] / spans[own].max()
                block *= len(block) ** 0.25 / np.sqrt(block[:, first].var(axis=1).sum())
        by_content = cmp_to_key(_compared)
        order = sorted(range(len(columns)), key=lambda column: by_content(columns[column, first]))
        columns, sources = columns[order], sources[order]
        numbering = {source: group for group, source in enumerate(dict.fromkeys(sources.tolist()))}
        groups = np.array([numbering[source] for source in sources.tolist()], dtype=np.intp)
        scale = np.sqrt((columns[:, first] ** 2).sum() / self.basis) or 1.0
        return np.divide(columns.T, scale, order="C"), groups


def basis_after(batch_sizes: Iterable[int]) -> int:
    """How many of a pool's rows set its scales. They are set anew once the pool has grown by a twentieth."""
    basis = 0
    for size in accumulate(batch_sizes):
        basis = size if size > 1.05 * basis else basis
    return basis


def _varies(matrix: Floats) -> Flags:
    return np.asarray(np.ptp(matrix, axis=0) > 1e-14 * np.abs(matrix).max(axis=0))


def among(features: Features, rows: Ints) -> Features:
    """The features of these rows alone."""
    features = features.cached_in(NO_CACHE)
    text, guesses, frame = features.text, features.guesses, features.frame
    if text is not None:
        sentences = None if text.sentences is None else text.sentences[rows]
        text = replace(text, texts=[text.texts[row] for row in rows], sentences=sentences)
    guesses = guesses and Guesses(guesses.numbers[rows], guesses.confidence[rows])
    frame = None if frame is None else rows_of(frame, rows)
    return replace(features, matrix=features.matrix[rows], text=text, guesses=guesses, frame=frame, first_rows=None)


def _compared(one: Floats, other: Floats) -> int:
    """Order two columns by their first difference beyond rounding, which nearly always comes early."""
    for stop in (64, one.size):
        if (differences := one[:stop].round(9) - other[:stop].round(9)).any():
            return 1 if differences[differences != 0][0] > 0 else -1
    return 0


def features_of(table: Any) -> Features:
    """Encode X. An array of plain numbers is not copied, so it must not change while the result is in use."""
    if type(table) is np.ndarray and table.ndim == 2 and table.size and table.dtype.kind == "f":
        check_cells(*table.shape)
        width = table.shape[1]
        matrix = table.astype(np.float64, copy=False)
        features = Features(matrix=matrix, sources=np.arange(width), is_category=(False,) * width, notes=())
        # This one pass shows that no cell is missing or out of range.
        if features.squares.max() <= LARGEST_NUMBER**2:
            return features
    return table if isinstance(table, Features) else encode(columns_of(table))


def encode(
    columns: Sequence[Column],
    text_names: Sequence[str] | None = None,
    sentences: Any = None,
    rules: WordRules = ANY_SCRIPT,
    most_characters: int = MOST_CHARACTERS,
    first_rows: int | None = None,
) -> Features:
    """Turn columns into features, and note what was filled in or left out.

    ``text_names`` are the columns of free text, by default those that look so. ``sentences`` are its vectors.
    """
    if not columns or not columns[0].values.size:
        raise InputError(f"The pool has no {'rows' if columns else 'feature columns'}.")
    notes: list[str] = []
    kept: list[tuple[Floats | Vectors | Ints, int]] = []
    filled: dict[str, int] = {}
    categorical: list[str] = []
    embeddings: list[str] = []
    padded: list[str] = []
    text_names, text = free_text_names(columns, rules) if text_names is None else text_names, None
    if text_names or sentences is not None:
        text = TextKernel(joined_texts(columns, text_names, most_characters), sentences, rules)
        notes += text_notes(columns, text_names, text, most_characters)
    for name, cells in (column for column in columns if column.name not in text_names):
        values = settled(cells)
        if values.dtype.kind != "f":
            codes = _category_codes(name, values, notes)
            if codes is not None:
                kept.append((codes, int(codes.max()) + 1))
                categorical.append(name)
            continue
        if is_digits(cells):
            padded.append(name)
        missing = np.isnan(values)
        if missing.all():
            notes.append(f"Column {quoted(name)} is empty, and is left out.")
            continue
        if is_embedding(values):
            embeddings.append(name)
            values, missing = values[:, ~missing.all(axis=0)], missing[:, ~missing.all(axis=0)]
        if missing.any():
            filled[name] = int(missing.reshape(len(values), -1).any(axis=1).sum())
            known = values if missing[:first_rows].all(axis=0).any() else values[:first_rows]
            values = np.where(missing, np.nanmedian(known, axis=0), values)
        kept.append((values, values.size // len(values)))
    if embeddings:
        notes.append(f"Each list of numbers is used as one embedding, in {listed(embeddings)}.")
    if categorical:
        notes.append(f"Text used as categories: {listed(categorical)}.")
    if padded:
        notes.append(
            f"Used as numbers, in spite of leading zeros: {listed(padded)}. For codes, pass --column text=NAME, or "
            "give a data frame's column a categorical type."
        )
    if filled:
        notes.append(
            f"{counted(sum(filled.values()), 'missing cell')} filled with the column's median, in {listed(filled)}."
        )
    if not kept and text is None:
        raise InputError(" ".join(["No column is left to predict from.", *notes]))
    sources = np.repeat(np.arange(len(kept)), np.array([width for _, width in kept], dtype=np.intp))
    is_category = tuple(values.dtype.kind != "f" for values, _ in kept)
    matrix = _matrix(kept, len(columns[0].values))
    return Features(
        matrix=matrix, sources=sources, is_category=is_category, notes=tuple(notes), text=text, first_rows=first_rows
    )


def _matrix(kept: list[tuple[Floats | Vectors | Ints, int]], rows: int) -> Floats:
    width = sum(width for _, width in kept)
    check_cells(rows, width)
    matrix = np.zeros((rows, width), order="F")
    start = 0
    for values, width in kept:
        if values.dtype.kind == "f":
            matrix[:, start : start + width] = values.reshape(rows, width)
        else:
            matrix[np.arange(rows), start + values.astype(np.intp)] = 1.0
        start += width
    return matrix


def _category_codes(name: str, cells: Texts, notes: list[str]) -> Ints | None:
    """Each cell's category, numbered as first met, or None for a column that is no feature."""
    texts: list[str] = cells.tolist()
    levels = {text: name_key(text) for text in dict.fromkeys(texts)}
    numbers = {level: number for number, level in enumerate(dict.fromkeys(levels.values()))}
    codes = np.array([numbers[levels[text]] for text in texts], dtype=np.intp)
    missing = int(np.count_nonzero(codes == numbers.get("", -1)))
    present, distinct = len(texts) - missing, len(numbers) - bool(missing)
    if present == 0:
        notes.append(f"Column {quoted(name)} is empty, and is left out.")
        return None
    if nearly_all_differ(distinct, present):
        notes.append(
            f"Column {quoted(name)} is text whose values nearly all differ ({distinct:,} in {present:,}), "
            "and is left out."
        )
        return None
    if missing:
        notes.append(f"{counted(missing, 'missing cell')} in {quoted(name)} taken as a category of its own.")
    if len(set(map(folded, levels))) < len(levels):
        notes.append(f"In {quoted(name)}, spellings that differ only in letter case or spacing are one category.")
    return codes

"""Free text as vectors, and the kernel by which two texts are alike."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rueless.core.arrays import TEXT, Floats, Ints, evenly_spaced
from rueless.core.cache import NO_CACHE, Cache
from rueless.core.threads import one_blas_thread
from rueless.core.wording import counted, listed
from rueless.order.features.columns import Column
from rueless.order.features.ngrams import Ngrams
from rueless.order.features.scripts import ANY_SCRIPT, WordRules

MOST_CHARACTERS = 2_000
_SAMPLE = 500
_SUMMARY_COLUMNS, _SUMMARY_ROWS = 32, 1_000
_BLOCK, _LONG_TEXT = 2_048, 50


def nearly_all_differ(distinct: int, cells: int) -> bool:
    """Whether a column has too many distinct values to be categories."""
    return distinct == cells > 2 or (distinct >= 10 and distinct > 0.6 * cells)


def _is_free_text(cells: Sequence[str], rules: WordRules) -> bool:
    """Whether these cells, none empty, hold phrases. Identifiers have one word at most, and categories repeat."""
    sample, distinct = [cells[row][:200] for row in evenly_spaced(len(cells), _SAMPLE).tolist()], len(set(cells))
    is_long = sum(map(len, sample)) > 30 * len(sample)
    is_varied = nearly_all_differ(distinct, len(cells)) or (distinct > 100 and is_long)
    return is_varied and 2 * sum(bool(rules.phrase.search(cell)) for cell in sample) >= len(sample)


def free_text_names(columns: Sequence[Column], rules: WordRules = ANY_SCRIPT) -> list[str]:
    cells = {name: list(filter(None, values.tolist())) for name, values in columns if values.dtype == TEXT}
    return [name for name, texts in cells.items() if _is_free_text(texts, rules)]


def text_cells(columns: Sequence[Column], names: Sequence[str], most: int = MOST_CHARACTERS) -> list[list[str]]:
    """The cells of each of these columns, as far as they are read."""
    by_name = dict(columns)
    return [[str(cell)[:most] for cell in by_name[name].tolist()] for name in sorted(names)]


def joined_texts(columns: Sequence[Column], names: Sequence[str], most: int = MOST_CHARACTERS) -> list[str]:
    if not names:
        return [""] * len(columns[0].values)
    return ["\n".join(row).strip() for row in zip(*text_cells(columns, names, most), strict=True)]


def text_notes(columns: Sequence[Column], names: Sequence[str], kernel: "TextKernel", most: int) -> list[str]:
    """How the free text was read, and what was not."""
    if not names:
        return []
    way = "its words and parts of words" if kernel.sentences is None else "sentence vectors"
    notes, by_name = [f"Read as free text, by {way}: {listed(names)}."], dict(columns)
    if kernel.sentences is not None and (unread := np.count_nonzero(kernel.shares_read < 1)):
        notes.append(
            f"The sentence model does not know the words of {counted(int(unread), 'row')}, or knows only some. "
            "That text is read by its words and parts of words."
        )
    cut = {name: sum(len(cell) > most for cell in by_name[name].tolist()) for name in names}
    if any(cut.values()):
        notes.append(
            f"Cut {counted(sum(cut.values()), 'long text')} after the first {most:,} characters, "
            f"in {listed(name for name in names if cut[name])}."
        )
    return notes


@dataclass(frozen=True, eq=False)
class TextKernel:
    """How alike two rows' texts are, from 0 to 1: by ``sentences``, their sentence vectors, or else by their n-grams.

    A sentence vector's squared length is the share of its text that the model read. The n-grams make up the rest.
    ``pairing`` is the weight of their cosine's square, which stands for pairs of n-grams.
    """

    texts: list[str]
    sentences: NDArray[np.float32] | None = None
    rules: WordRules = ANY_SCRIPT
    pairing: float = 0.75
    cache: Cache = NO_CACHE

    @property
    def noise(self) -> float:
        """The ridge that suits this kernel."""
        return 0.1 - 0.05 * float(self.shares_read.mean())

    @cached_property
    def shares_read(self) -> Floats:
        if self.sentences is None:
            return np.zeros(len(self.texts))
        return np.asarray(np.einsum("ij,ij->i", self.sentences, self.sentences, dtype=float).round(3))

    def variances(self, rows: Ints) -> Floats:
        """A text is wholly like itself, even if it has no known n-gram."""
        return np.ones(rows.size)

    def between(self, rows: Ints, others: Ints) -> Floats:
        if not self.shares_read.any():
            return self._by_ngrams(rows, others)
        found = self._by_sentences(rows, others)
        ours, theirs = np.sqrt(1 - self.shares_read[rows]), np.sqrt(1 - self.shares_read[others])
        if ours.any() and theirs.any():
            down, across = np.flatnonzero(ours), np.flatnonzero(theirs)
            alike = self._by_ngrams(rows[down], others[across])
            found[np.ix_(down, across)] += ours[down, None] * alike * theirs[across]
        return found

    def _by_sentences(self, rows: Ints, others: Ints) -> Floats:
        found, theirs = np.empty((rows.size, others.size)), self._directions[others].astype(float).T
        lengths = np.sqrt(self.shares_read[others])
        for start in range(0, rows.size, _BLOCK):
            some = rows[start : start + _BLOCK]
            alike = np.exp(self._sharpness * (self._directions[some].astype(float) @ theirs - 1))
            found[start : start + _BLOCK] = np.sqrt(self.shares_read[some, None]) * alike * lengths
        return found

    def _by_ngrams(self, rows: Ints, others: Ints) -> Floats:
        dense, rare = self._ngrams.of(others)
        found, theirs, across = np.empty((rows.size, others.size)), dense.astype(float).T, rare.astype(float)
        for start in range(0, rows.size, _BLOCK):
            dense, rare = self._ngrams.of(rows[start : start + _BLOCK])
            cosines = dense.astype(float) @ theirs + (across @ rare.astype(float).T).toarray().T
            found[start : start + _BLOCK] = cosines * (1 - self.pairing + self.pairing * cosines)
        return found

    @cached_property
    def is_long(self) -> bool:
        """Whether the texts have so many words that parts of words add little, and they have no sentence vectors."""
        sample = [self.texts[row] for row in evenly_spaced(len(self.texts), _SAMPLE).tolist()]
        return sum(text.count(" ") for text in sample) >= _LONG_TEXT * len(sample) and not self.shares_read.any()

    @cached_property
    def word_vectors(self) -> sparse.csr_array:
        """Each text's TF-IDF, which for long ones is that of their words and pairs of words alone."""
        if not self.is_long:
            dense, rare = self._ngrams.of(np.arange(len(self.texts)))
            return sparse.csr_array(sparse.hstack([sparse.csr_array(dense), rare]))
        from sklearn.feature_extraction.text import TfidfVectorizer

        words = TfidfVectorizer(token_pattern=self.rules.word, ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32)
        matrix = words.fit_transform(unicodedata.normalize("NFKC", text) for text in self.texts)
        # A term of one text is in no product of two.
        return sparse.csr_array(matrix[:, np.bincount(matrix.indices) > 1])

    @cached_property
    def summary(self) -> Floats:
        """A few columns that keep most of the kernel, for the models that need a plain matrix (Nyström, then PCA)."""
        size = len(self.texts)
        anchors = evenly_spaced(size, _SUMMARY_ROWS)
        among = self.between(anchors, anchors)
        means = among.mean(axis=0)
        with one_blas_thread():
            values, vectors = np.linalg.eigh(among - means - means[:, None] + means.mean())
        values, vectors = values[::-1][:_SUMMARY_COLUMNS], vectors[:, ::-1][:, :_SUMMARY_COLUMNS]
        axes = vectors * (values > 1e-9) / np.sqrt(np.maximum(values, 1e-9))
        blocks = np.split(np.arange(size), range(_BLOCK, size, _BLOCK))
        return np.concatenate([(self.between(block, anchors) - means) @ axes for block in blocks])

    @cached_property
    def _ngrams(self) -> Ngrams:
        unread = [text if share < 1 else "" for text, share in zip(self.texts, self.shares_read, strict=True)]
        return Ngrams(unread, self.rules.word, self.cache)

    @cached_property
    def _directions(self) -> NDArray[np.float32]:
        assert self.sentences is not None
        lengths = np.sqrt(np.where(self.shares_read > 0, self.shares_read, 1.0))
        return np.asarray(self.sentences / lengths[:, None], dtype=np.float32)

    @cached_property
    def _sharpness(self) -> float:
        """Some models put all texts close together."""
        centre = self._directions[self.shares_read > 0].mean(axis=0, dtype=float)
        return 1.5 / max(1 - float(centre @ centre), 0.05)

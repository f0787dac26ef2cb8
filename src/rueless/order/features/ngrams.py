"""Texts as TF-IDF vectors of their words and word pairs, and of 2 to 5 characters within words."""

import unicodedata
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rueless.core.arrays import Ints, evenly_spaced
from rueless.core.cache import Cache
from rueless.core.seeds import generator

_MOST_FITTED, _MOST_TERMS, _BLOCK = 20_000, 200_000, 10_000
# The commonest n-grams are kept dense, which makes the products of many rows several times quicker.
_DENSE_TERMS = 384
# The graph's nodes, and the first rows to be asked for, are among so many rows of one random order.
_CORE = 4_096


class Vectors(NamedTuple):
    """A row for each text: its commonest n-grams, and the others."""

    dense: NDArray[np.float32]
    rare: sparse.csr_array

    @classmethod
    def split(cls, matrix: sparse.csr_array) -> "Vectors":
        return cls(matrix[:, :_DENSE_TERMS].toarray(), matrix[:, _DENSE_TERMS:])

    def among(self, places: Ints) -> "Vectors":
        return Vectors(self.dense[places], self.rare[places])


class Ngrams:
    """Reads a text only when its vector is wanted.

    The cache holds the terms and the vectors of the core, the rows that most asks need. So an ask in a large pool
    reads few texts or none.
    """

    def __init__(self, texts: list[str], word: str, cache: Cache) -> None:
        self._texts, self._word, self._cache = texts, word, cache
        self._core_rows = np.sort(generator(0).permutation(len(texts))[:_CORE])
        self._all: Vectors | None = None
        self._fitted: sparse.csr_array | None = None
        self._read = 0

    def of(self, rows: Ints) -> Vectors:
        core, is_other = self._core, ~np.isin(rows, self._core_rows)
        if not is_other.any():
            return core.among(np.searchsorted(self._core_rows, rows))
        # Rows may be wanted again and again. Before long, it is quicker to read them all and keep them.
        self._read += rows.size
        if self._all is None and (self._fitted is not None or self._read > len(self._texts) // 8):
            self._all, self._fitted = Vectors.split(self._matrix(np.arange(len(self._texts)))), None
        return Vectors.split(self._matrix(rows)) if self._all is None else self._all.among(rows)

    @cached_property
    def _core(self) -> Vectors:
        def parts() -> tuple[Any, ...]:
            matrix = self._matrix(self._core_rows)
            return matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32), matrix.shape

        *arrays, shape = self._cache.get("n-grams", parts)
        return Vectors.split(sparse.csr_array(tuple(arrays), shape=shape))

    def _matrix(self, rows: Ints) -> sparse.csr_array:
        """Its columns are the terms, the commonest first."""
        vectorizers, commonest = self._vectorizers
        if self._fitted is not None:
            return self._fitted[rows]
        blocks = []
        for block in np.split(rows, range(_BLOCK, rows.size, _BLOCK)):
            texts = self._prepared(block)
            blocks.append(_joined([(share, each.transform(texts)) for share, each in vectorizers], block.size))
        return sparse.csr_array(sparse.vstack([each[:, commonest] for each in blocks], format="csr"))

    @cached_property
    def _vectorizers(self) -> tuple[list[tuple[float, Any]], Ints]:
        kinds, commonest = self._cache.get("terms", self._terms)
        vectorizers = []
        for kind, (terms, idf) in kinds.items():
            share, vectorizer = self._vectorizer(kind, vocabulary=terms)
            vectorizer.idf_ = idf
            vectorizers.append((share, vectorizer))
        return vectorizers, commonest

    def _terms(self) -> tuple[dict[str, Any], Ints]:
        """For each kind of n-gram, its terms and their inverse frequencies. Then all terms, the commonest first."""
        rows, kinds, parts = evenly_spaced(len(self._texts), _MOST_FITTED), {}, []
        texts, fewest_texts = self._prepared(rows), 2 if len(self._texts) >= 50 else 1
        for kind in ("words", "characters"):
            share, vectorizer = self._vectorizer(kind, min_df=fewest_texts, max_features=_MOST_TERMS)
            try:
                parts.append((share, vectorizer.fit_transform(texts)))
            except ValueError:
                # No word comes twice, as in a script without spaces.
                continue
            kinds[kind] = vectorizer.get_feature_names_out().tolist(), vectorizer.idf_
        matrix = _joined(parts, rows.size)
        commonest = np.argsort(-np.bincount(matrix.indices, minlength=matrix.shape[1]), kind="stable")
        if rows.size == len(self._texts):
            self._fitted = matrix[:, commonest]
        return kinds, commonest

    def _vectorizer(self, kind: str, **options: Any) -> tuple[float, Any]:
        """With its share of a vector's squared length."""
        from sklearn.feature_extraction.text import TfidfVectorizer

        options |= {"sublinear_tf": True, "dtype": np.float32}
        if kind == "words":
            return 0.4, TfidfVectorizer(token_pattern=self._word, ngram_range=(1, 2), **options)
        return 0.6, TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **options)

    def _prepared(self, rows: Ints) -> list[str]:
        # One word stands for no text, so that empty rows are alike.
        return [unicodedata.normalize("NFKC", self._texts[row]) or "\0\0" for row in rows.tolist()]


def _joined(parts: list[tuple[float, Any]], rows: int) -> sparse.csr_array:
    if not parts:
        return sparse.csr_array(np.zeros((rows, 1), np.float32))
    return sparse.csr_array(sparse.hstack([np.float32(share**0.5) * part for share, part in parts], format="csr"))

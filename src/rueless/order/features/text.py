"""Free text as vectors, and the kernel by which two texts are alike."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rueless.core.arrays import TEXT, Floats, Ints, evenly_spaced
from rueless.core.threads import one_blas_thread
from rueless.order.features.columns import Column

_TWO_WORDS = re.compile(r"[^\W\d_]{2}[^\s\d]*\s+(?:\S+\s+)*?[^\w\s]*[^\W\d_]{2}")
# Thai, Lao, Burmese, Khmer, kana and Han, which put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{3}")
_SAMPLE, _MOST_CHARACTERS, _MOST_FITTED, _MOST_TERMS = 500, 2_000, 20_000, 200_000
# The commonest n-grams are kept dense, which makes the products of many rows several times quicker.
_DENSE_TERMS = 384
_SUMMARY_COLUMNS, _SUMMARY_ROWS = 32, 1_000
_BLOCK = 2_048


def is_free_text(cells: Sequence[str], distinct: int) -> bool:
    """Whether these cells, none empty, hold phrases. Identifiers have one word at most, and categories repeat."""
    sample = [cells[row][:200] for row in evenly_spaced(len(cells), _SAMPLE).tolist()]
    is_varied = distinct == len(cells) > 2 or (distinct >= 10 and distinct > 0.6 * len(cells))
    is_varied = is_varied or (distinct > 100 and sum(map(len, sample)) > 30 * len(sample))
    return is_varied and 2 * sum(bool(_TWO_WORDS.search(cell) or _UNSPACED.search(cell)) for cell in sample) >= len(
        sample
    )


def free_text_names(columns: Sequence[Column]) -> list[str]:
    cells = {name: list(filter(None, values.tolist())) for name, values in columns if values.dtype == TEXT}
    return [name for name, texts in cells.items() if texts and is_free_text(texts, len(set(texts)))]


def joined_texts(columns: Sequence[Column], names: Sequence[str]) -> list[str]:
    """Each row's free text, as far as it is read."""
    cells = [values.tolist() for name, values in sorted(columns, key=lambda each: each.name) if name in names]
    return ["\n".join(str(cell)[:_MOST_CHARACTERS] for cell in row).strip() for row in zip(*cells, strict=True)]


class _Vectors(NamedTuple):
    dense: NDArray[Any]
    rare: sparse.csr_array | None


@dataclass(frozen=True, eq=False)
class TextKernel:
    """How alike two rows' texts are, from 0 to 1: by their n-grams, or by ``sentences``, their sentence vectors."""

    texts: list[str]
    sentences: NDArray[np.float32] | None = None

    @property
    def noise(self) -> float:
        """The ridge that suits this kernel."""
        return 0.1 if self.sentences is None else 0.05

    def variances(self, rows: Ints) -> Floats:
        """A text is wholly like itself, even if it has no known n-gram."""
        return np.ones(rows.size)

    def between(self, rows: Ints, others: Ints) -> Floats:
        dense, rare = self._vectors
        found, theirs = np.empty((rows.size, others.size)), dense[others].astype(float).T
        across = None if rare is None else rare[others].astype(float)
        for start in range(0, rows.size, _BLOCK):
            some = rows[start : start + _BLOCK]
            cosines = dense[some].astype(float) @ theirs
            if rare is None or across is None:
                found[start : start + _BLOCK] = np.exp(self._sharpness * (cosines - 1))
            else:
                cosines += (across @ rare[some].astype(float).T).toarray().T
                # The square stands for pairs of n-grams, and cuts the mistakes by a fifth.
                found[start : start + _BLOCK] = cosines * (0.25 + 0.75 * cosines)
        return found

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
    def _vectors(self) -> _Vectors:
        return _ngrams(self.texts) if self.sentences is None else _Vectors(self.sentences, None)

    @cached_property
    def _sharpness(self) -> float:
        """Some models put all texts close together."""
        centre = self._vectors.dense.mean(axis=0, dtype=float)
        return 1.5 / max(1 - float(centre @ centre), 0.05)


def _ngrams(texts: list[str]) -> _Vectors:
    """TF-IDF of words and word pairs, and of 2 to 5 characters within words."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    # One word stands for no text, so that empty rows are alike.
    texts = [unicodedata.normalize("NFKC", text) or "\0\0" for text in texts]
    sample, parts = [texts[row] for row in evenly_spaced(len(texts), _MOST_FITTED).tolist()], []
    shared = {"sublinear_tf": True, "min_df": 1 + (len(texts) >= 50), "max_features": _MOST_TERMS, "dtype": np.float32}
    for share, options in ((0.4, {"ngram_range": (1, 2)}), (0.6, {"analyzer": "char_wb", "ngram_range": (2, 5)})):
        vectorizer = TfidfVectorizer(**shared, **options)
        try:
            fitted = vectorizer.fit_transform(sample)
        except ValueError:
            # No word comes twice, as in a script without spaces.
            continue
        blocks = (vectorizer.transform(texts[start : start + 10_000]) for start in range(0, len(texts), 10_000))
        parts.append(np.float32(share**0.5) * (fitted if len(sample) == len(texts) else sparse.vstack(list(blocks))))
    matrix = sparse.csr_array(sparse.hstack(parts, format="csr")) if parts else sparse.csr_array((len(texts), 1))
    commonest = np.argsort(-np.bincount(matrix.indices, minlength=matrix.shape[1]), kind="stable")
    return _Vectors(matrix[:, commonest[:_DENSE_TERMS]].toarray(), matrix[:, np.sort(commonest[_DENSE_TERMS:])])

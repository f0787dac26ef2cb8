"""The user's own embedding of a pool's rows: an array, a .npy file, or a function from texts to an array."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from rueless.core.errors import InputError
from rueless.order.features.columns import Column
from rueless.order.features.sentence_model import Sentences
from rueless.order.features.text import joined_texts


def is_own(embed: Any) -> bool:
    """Whether ``embed`` gives vectors, rather than naming a sentence model."""
    return os.fspath(embed).lower().endswith(".npy") if isinstance(embed, str | os.PathLike) else embed is not None


def own_vectors(embed: Any, columns: Sequence[Column], names: Sequence[str], known: Sentences | None) -> Sentences:
    """Those of the rows after the ``known`` ones, at unit length. A row of zeros is left to its words."""
    start = 0 if known is None else len(known)
    if not is_own(embed):
        raise InputError("This pool began with vectors of your own. Give those of the new rows too, as embed.")
    if callable(embed):
        if not names:
            raise InputError("A function that embeds texts needs a column of free text, and this pool has none.")
        embed = embed(joined_texts(columns, names)[start:])
    try:
        given = np.load(embed, allow_pickle=False) if isinstance(embed, str | os.PathLike) else embed
        vectors = np.asarray(given.toarray() if hasattr(given, "toarray") else given, dtype=np.float64)
    except (OSError, EOFError, TypeError, ValueError) as error:
        raise InputError(f"embed must give a matrix of numbers, with one row for each row: {error}") from error
    rows = len(columns[0].values) - start
    if vectors.ndim != 2 or len(vectors) != rows or not vectors.size:
        raise InputError(f"embed must have a vector for each of the {rows:,} rows, but has shape {vectors.shape}.")
    if known is not None and vectors.shape[1] != known.shape[1]:
        raise InputError(f"The pool's vectors have {known.shape[1]:,} numbers, and the new ones {vectors.shape[1]:,}.")
    if not (is_finite := np.isfinite(vectors).all(axis=1)).all():
        raise InputError(f"embed, row {is_finite.argmin()}: the vector has a gap or an infinity. Give zeros for none.")
    vectors = vectors / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-300)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1.0), dtype=np.float32)

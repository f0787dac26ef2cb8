"""How a pool's free text is read. It is settled when the pool begins, so that added rows are read alike."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rueless.core.arrays import evenly_spaced
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.order.features.columns import Column, columns_of
from rueless.order.features.encoding import Features, basis_after, encode
from rueless.order.features.model_files import model_files
from rueless.order.features.own_vectors import is_own, own_vectors
from rueless.order.features.scripts import ANY_SCRIPT, WITHOUT_MARKS, WordRules
from rueless.order.features.sentence_model import SentenceModel, Sentences, sentence_model
from rueless.order.features.text import (
    MOST_CHARACTERS,
    TextKernel,
    free_text_names,
    joined_texts,
    text_cells,
    text_notes,
)

_ROWS_COMPARED = 16
# A search goes by whole words, which are quick to read, and an abstract ends with its findings.
_MOST_SEARCHED = 20_000


@dataclass(frozen=True)
class TextReading:
    """Plain data, which a run stores.

    Attributes:
        names: The columns of free text. None where they follow from the cells.
        model: The sentence model's folder or its name on Hugging Face, with the ``revision`` and ``digest`` of its
            `ModelFiles`. None where the text is read by n-grams.
        joins_columns: Whether the sentence model reads the start of all the columns' text as one, and words are told
            apart without combining marks. Such a reading has no digest.
        has_own_vectors: Whether the user gives each row's vector, in place of a sentence model.
        most_characters: How much of each cell its n-grams are taken from.
    """

    names: list[str] | None = None
    model: str | None = None
    revision: str | None = None
    digest: str | None = None
    joins_columns: bool = False
    has_own_vectors: bool = False
    most_characters: int = MOST_CHARACTERS

    def features(
        self, columns: Sequence[Column], sentences: Sentences | None, first_rows: int | None = None
    ) -> Features:
        return encode(columns, self.names, sentences, self._rules, self.most_characters, first_rows)

    def notes(self, columns: Sequence[Column], sentences: Sentences | None) -> list[str]:
        """Those of the features' notes that are about free text."""
        names = free_text_names(columns, self._rules) if self.names is None else self.names
        return (
            text_notes(columns, names, TextKernel(joined_texts(columns, names), sentences), self.most_characters)
            if names
            else []
        )

    @property
    def _rules(self) -> WordRules:
        return WITHOUT_MARKS if self.joins_columns else ANY_SCRIPT

    def encode(self, columns: Sequence[Column], embed: Any, before: Features | None = None) -> Features:
        """The features, with the sentence vectors worked out. ``before`` has those of the first rows."""
        known = before.text.sentences if before is not None and before.text else None
        more = self.added_sentences(columns, known, embed)
        basis = None if before is None else before.first_rows or len(before)
        first_rows = basis and basis_after([basis, len(columns[0].values) - basis])
        return self.features(columns, more if known is None or more is None else np.vstack([known, more]), first_rows)

    def added_sentences(self, columns: Sequence[Column], known: Sentences | None, embed: Any) -> Sentences | None:
        """The vectors of the rows that come after the ``known`` ones. Each column has its own stretch of a vector."""
        if self.has_own_vectors:
            return own_vectors(embed, columns, self.names or [], known)
        if is_own(embed):
            raise InputError("This pool did not begin with vectors of your own, so new rows can have none.")
        if self.model is None:
            return None
        files, names = model_files(self.model, self.revision), self.names or []
        start = 0 if known is None else len(known)
        if self.joins_columns and known is not None:
            return self._as_known(sentence_model(files), joined_texts(columns, names), known)
        if files.digest != self.digest:
            raise self._changed()
        by_column = [sentence_model(files).vectors(cells[start:]) for cells in text_cells(columns, names)]
        return np.hstack(by_column) / np.float32(len(by_column) ** 0.5)

    def _as_known(self, model: SentenceModel, texts: list[str], known: Sentences) -> Sentences:
        """Without a digest, the right model is the one that gives the vectors which the pool holds."""
        rows = evenly_spaced(len(known), _ROWS_COMPARED)
        again = model.opening_vectors([texts[row] for row in rows])
        if again.shape[1] != known.shape[1] or np.linalg.norm(again - known[rows], axis=1).max() > 0.01:
            raise self._changed()
        return model.opening_vectors(texts[len(known) :])

    def _changed(self) -> InputError:
        return InputError(
            f"The sentence model {quoted(self.model)} has changed since it read the pool's first rows, so new rows "
            "could not be compared with them. Put the earlier model back, or start a new run with all the rows."
        )


def text_reading(X: Any, embed: Any, *, is_search: bool = False) -> TextReading:
    """For a new pool. ``embed`` is the user's choice of a sentence model, if any."""
    if embed is None:
        return TextReading(most_characters=_MOST_SEARCHED) if is_search else TextReading()
    if is_own(embed):
        return TextReading(names=free_text_names(columns_of(X)), has_own_vectors=True)
    if not (names := free_text_names(columns_of(X))):
        raise InputError("A sentence model needs a column of free text, and this pool has none. Leave out --embed.")
    files = model_files(os.fspath(embed))
    return TextReading(names=names, model=files.name, revision=files.revision, digest=files.digest)

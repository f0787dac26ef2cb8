"""Sentence vectors, from a model in the ONNX format."""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rueless.core.notices import progress_notices
from rueless.core.threads import cores
from rueless.order.features.model_files import ModelFiles, explained

Sentences = NDArray[np.float32]

_BATCH, _MOST_TOKENS = 32, 256
# A text counts as wholly read from this share of its letters on.
_ENOUGH_READ = 0.8
_HAN = re.compile("[\u3400-\u9fff]")
# Some tokens stand for one byte of a character that the model does not know.
_BYTE = re.compile(r"<0x[0-9A-F]{2}>")


class SentenceModel:
    """Turns texts into vectors, on as many threads as linear algebra may use."""

    def __init__(self, files: ModelFiles, threads: int) -> None:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        tokenizers.set_max_threads(threads)
        self._session = onnxruntime.InferenceSession(files.graph, options, providers=["CPUExecutionProvider"])
        tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = tokenizer.truncation = None
        self._name, self._tokenizer = files.name, tokenizer.compile()
        self._truncation = tokenizers.Truncation(max_length=_MOST_TOKENS)
        vocabulary = json.loads(files.tokenizer.read_bytes())["model"]
        self._unknown = {vocabulary.get("unk_id"), self._tokenizer.token_to_id(vocabulary.get("unk_token") or "")}

    def vectors(self, texts: Sequence[str]) -> Sentences:
        """A vector for each text. Its squared length is the share of the text that the model could read.

        A long text is read in parts, whose vectors are averaged.
        """
        outputs = self._session.get_outputs()
        # BERT's pooler_output is not trained to stand for a sentence.
        pooled = (each.name for each in outputs if len(each.shape) == 2 and each.name != "pooler_output")
        output = next(pooled, outputs[0].name)
        parts = {text: self._parts(text) for text in dict.fromkeys(texts)}
        of_parts = self._pooled([part for each in parts.values() for part in each], output)
        found = {}
        for text, own in parts.items():
            mean = _unit(np.average([of_parts[part] for part in own], axis=0, weights=[len(part) for part in own]))
            found[text] = mean * self._share_read(text, own) ** 0.5
        return np.array([found[text] for text in texts], dtype=np.float32)

    def opening_vectors(self, texts: Sequence[str]) -> Sentences:
        """A vector of length 1 for each text, from its first 256 tokens alone and from the model's first output."""
        openings = [tuple(self._tokenizer.encode(text, truncation=self._truncation).ids) for text in texts]
        found = self._pooled(openings, self._session.get_outputs()[0].name)
        return np.array([found[each] for each in openings], dtype=np.float32)

    def _parts(self, text: str) -> list[tuple[int, ...]]:
        """The tokens of a text, which is halved, at a space if it has one, until the model can take each part."""
        if len(tokens := self._tokenizer.encode(text).ids) <= _MOST_TOKENS or len(text) < 2:
            return [tuple(tokens) or (0,)]
        middle = len(text) // 2
        space = text.rfind(" ", middle // 2 + 1, middle)
        cut = space if space > 0 else middle
        return [*self._parts(text[:cut]), *self._parts(text[cut:])]

    def _pooled(self, parts: list[tuple[int, ...]], output: str) -> dict[tuple[int, ...], Sentences]:
        """Each part's vector, of length 1. Where the output has one for each token, it is their mean."""
        distinct, found = sorted(set(parts), key=lambda part: (len(part), part)), dict[tuple[int, ...], Sentences]()
        note, wanted = progress_notices("Turning the texts into sentence vectors"), self._session.get_inputs()
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            mask = np.arange(len(batch[-1])) < np.array([[len(each)] for each in batch])
            (ids := np.zeros(mask.shape, dtype=np.int64))[mask] = np.concatenate(batch)
            given = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
            with explained(self._name):
                [states] = self._session.run([output], {each.name: given.get(each.name, 0 * ids) for each in wanted})
                vectors = states if states.ndim == 2 else np.einsum("rtd,rt->rd", states, mask.astype(states.dtype))
            found.update(zip(batch, _unit(vectors), strict=True))
            note(start, len(distinct))
        return found

    def _share_read(self, text: str, parts: list[tuple[int, ...]]) -> float:
        """The share of the letters that the model knows. In a script it never learnt, no token holds two letters."""
        known = sum(self._letters_known(token) for part in parts for token in part)
        share = known / letters if (letters := _letters(text)) else 1.0
        return 1.0 if share >= _ENOUGH_READ else share

    def _letters_known(self, token: int) -> int:
        piece = "" if token in self._unknown else _BYTE.sub("", self._tokenizer.decode([token]))
        return letters if (letters := _letters(piece)) > 1 or _HAN.search(piece) else 0


def sentence_model(files: ModelFiles) -> SentenceModel:
    return _loaded(files, cores())


@lru_cache(maxsize=1)
def _loaded(files: ModelFiles, threads: int) -> SentenceModel:
    with explained(files.name):
        return SentenceModel(files, threads)


def _letters(text: str) -> int:
    """Count letters, vowel signs and the parts of Korean syllables, but not accents, which many models drop."""
    letters = (each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return sum(unicodedata.category(each)[0] in "LM" for each in letters)


def _unit(vectors: NDArray[Any]) -> Sentences:
    vectors = vectors.astype(np.float32)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-30)))

"""Sentence vectors, from a model in the ONNX format."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rueless.core.errors import InputError
from rueless.core.notices import progress_notices
from rueless.core.wording import quoted
from rueless.order.features.columns import Column
from rueless.order.features.text import free_text_names, joined_texts

_BATCH, _MOST_TOKENS = 32, 256


def embedded_columns(columns: Sequence[Column]) -> list[str]:
    if not (names := free_text_names(columns)):
        raise InputError("A sentence model needs a column of free text, and this pool has none. Leave out --embed.")
    return names


def sentence_vectors(model: Any, columns: Sequence[Column], names: Sequence[str]) -> NDArray[np.float32]:
    """For each row, the mean of its tokens' vectors, with length 1."""
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"embed is a model's name on Hugging Face, or its folder, not {quoted(model)}.")
    texts, (encode, session) = joined_texts(columns, names), _loaded(os.fspath(model))
    distinct, found = sorted(set(texts), key=lambda text: (len(text), text)), dict[str, Any]()
    note, wanted = progress_notices("Turning the texts into sentence vectors"), session.get_inputs()
    for start in range(0, len(distinct), _BATCH):
        tokens = [encode(text).ids for text in distinct[start : start + _BATCH]]
        mask = np.arange(max(map(len, tokens))) < np.array([[len(each)] for each in tokens])
        (ids := np.zeros(mask.shape, dtype=np.int64))[mask] = np.concatenate(tokens)
        given = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
        try:
            states = session.run(None, {each.name: given.get(each.name, 0 * ids) for each in wanted})[0]
            vectors = states if states.ndim == 2 else np.einsum("rtd,rt->rd", states, mask.astype(states.dtype))
        except Exception as error:
            raise _unusable(os.fspath(model), error) from error
        found.update(zip(distinct[start : start + _BATCH], vectors, strict=True))
        note(start, len(distinct))
    vectors = np.array([found[text] for text in texts], dtype=np.float32)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-30)))


@lru_cache(maxsize=1)
def _loaded(model: str) -> tuple[Any, Any]:
    try:
        import onnxruntime
        import tokenizers
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise InputError(
            "A sentence model needs the extra 'text'. Install it with: pip install 'rueless[text]'"
        ) from error
    try:
        if (folder := Path(model)).is_dir():
            weights = next(
                iter(sorted([*folder.glob("model.onnx"), *folder.glob("onnx/model.onnx")])), folder / "model.onnx"
            )
            files = [str(folder / "tokenizer.json"), str(weights)]
        else:
            files = [hf_hub_download(model, name) for name in ("tokenizer.json", "onnx/model.onnx")]
        tokenizer = tokenizers.Tokenizer.from_file(files[0])
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MOST_TOKENS)
        return tokenizer.compile().encode, onnxruntime.InferenceSession(files[1], providers=["CPUExecutionProvider"])
    except Exception as error:
        raise _unusable(model, error) from error


def _unusable(model: str, error: Exception) -> InputError:
    return InputError(
        f"The sentence model {quoted(model)} could not be loaded. Give a name on Hugging Face, such as "
        "Xenova/all-MiniLM-L6-v2, or a folder; either must have tokenizer.json and onnx/model.onnx. The cause was: "
        f"{str(error).strip().splitlines()[0][:300] if str(error).strip() else type(error).__name__}"
    )

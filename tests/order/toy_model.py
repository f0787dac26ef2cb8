"""A tiny sentence model, written straight into ONNX's wire format: each token's vector is a row of a random table."""

import json

import numpy as np

_FLOAT, _INT64 = 1, 7


def _field(number, value):
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _message(*fields):
    return b"".join(_field(number, value) for number, value in fields)


def _port(name, kind, *axes):
    shape = _message(*((1, _field(2, axis)) for axis in axes))
    return _message((1, name), (2, _field(1, _message((1, kind), (2, shape)))))


def write_model(folder, words, *, seed=0, width=16, pooled=None, weights_file=None):
    """Returns the table. ``pooled`` names a second output, which is the greatest of the tokens' vectors."""
    vocabulary = {word: number for number, word in enumerate(["[UNK]", *words])}
    table = np.random.default_rng(seed).normal(size=(len(vocabulary), width)).astype("<f4")
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    content = [(9, table.tobytes())]
    if weights_file:
        (folder / "onnx" / weights_file).write_bytes(table.tobytes())
        content = [(13, _message((1, "location"), (2, weights_file))), (14, 1)]
    graph = [
        (1, _message((1, "table"), (1, "input_ids"), (2, "last_hidden_state"), (4, "Gather"))),
        (2, "toy"),
        (5, _message((1, len(table)), (1, width), (2, _FLOAT), (8, "table"), *content)),
        (11, _port("input_ids", _INT64, "rows", "tokens")),
        (12, _port("last_hidden_state", _FLOAT, "rows", "tokens", "width")),
    ]
    if pooled:
        axes, flat = _message((1, "axes"), (8, 1), (20, 7)), _message((1, "keepdims"), (3, 0), (20, 2))
        graph += [
            (1, _message((1, "last_hidden_state"), (2, pooled), (4, "ReduceMax"), (5, axes), (5, flat))),
            (12, _port(pooled, _FLOAT, "rows", "width")),
        ]
    (folder / "onnx" / "model.onnx").write_bytes(_message((1, 8), (7, _message(*graph)), (8, _field(2, 13))))
    return table

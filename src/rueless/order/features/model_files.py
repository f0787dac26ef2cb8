"""Finding a sentence model's files, in a folder or on Hugging Face, and telling one model from another."""

import hashlib
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rueless.core.errors import InputError
from rueless.core.wording import quoted

_TOKENIZER, _GRAPH = "tokenizer.json", "onnx/model.onnx"
# How ONNX names a file of weights: the key "location", then the length of the value, which follows.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")


@dataclass(frozen=True)
class ModelFiles:
    """Where a sentence model lies. ``digest`` is a hash of all its files, ``revision`` its commit on Hugging Face."""

    name: str
    tokenizer: Path
    graph: Path
    digest: str
    revision: str | None


def model_files(name: str, revision: str | None = None) -> ModelFiles:
    """Find the model's files in the folder ``name``, or else download the model of that name."""
    with explained(name):
        if (folder := Path(name)).is_dir():
            name, tokenizer = str(folder.resolve()), folder / _TOKENIZER
            graph = folder / "model.onnx" if (folder / "model.onnx").exists() else folder / _GRAPH
            weights = [graph.parent / each for each in _weight_files(graph)]
        else:
            from huggingface_hub import hf_hub_download

            tokenizer = Path(hf_hub_download(name, _TOKENIZER, revision=revision))
            revision = tokenizer.parent.name
            graph = Path(hf_hub_download(name, _GRAPH, revision=revision))
            weights = [Path(hf_hub_download(name, f"onnx/{each}", revision=revision)) for each in _weight_files(graph)]
        digest = hashlib.sha256(b"".join(map(_digest, [tokenizer, graph, *weights]))).hexdigest()
    return ModelFiles(name=name, tokenizer=tokenizer, graph=graph, digest=digest, revision=revision)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn whatever the libraries raise into a refusal that says what a model needs."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            "A sentence model needs the extra 'text'. Install it with: pip install 'rueless[text]'"
        ) from error
    except Exception as error:
        cause = str(error).strip().splitlines()[0][:300] if str(error).strip() else type(error).__name__
        raise InputError(
            f"The sentence model {quoted(name)} could not be loaded. Give a name on Hugging Face, such as "
            f"Xenova/all-MiniLM-L6-v2, or a folder; either must have {_TOKENIZER} and {_GRAPH}. The cause was: {cause}"
        ) from error


def _weight_files(graph: Path) -> list[str]:
    """The files of weights that the graph names. A large model keeps them beside it."""
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return sorted({data[each.end() : each.end() + ord(each[1])].decode() for each in _LOCATION.finditer(data)})


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()

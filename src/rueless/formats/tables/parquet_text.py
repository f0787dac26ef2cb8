"""Checking that a Parquet file's text will fit the limit on its size, before it is expanded in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from rueless.core.text_size import MAX_LONG_TEXT, SHORT_TEXT, TextBudget

_CODES_AT_ONCE = 1_000_000
_FEWEST_AT_ONCE = 16


def check_text(path: Path, metadata: Any, groups: Iterable[int], budget: TextBudget) -> None:
    """Refuse these row groups if their text is past the budget.

    The footer states the size of plain text. Text that a dictionary or a shared prefix repeats must be counted.
    """
    schema = [metadata.schema.column(at) for at in range(metadata.num_columns)]
    texts = [at for at, column in enumerate(schema) if column.physical_type.endswith("BYTE_ARRAY")]
    with path.open("rb") as file:
        for group in groups:
            for at in texts:
                chunk = metadata.row_group(group).column(at)
                size, cells = chunk.total_uncompressed_size, chunk.num_values
                is_delta = any(name.startswith("DELTA") for name in chunk.encodings)
                is_coded = any(name.endswith("DICTIONARY") for name in chunk.encodings)
                if chunk.physical_type != "BYTE_ARRAY":
                    budget.spend(schema[at].length * cells, cells)
                elif size - SHORT_TEXT * cells > budget.left or not (is_coded or is_delta):
                    budget.spend(size, cells)
                else:
                    name = chunk.path_in_schema
                    # No cell is longer than its chunk, which bounds a batch that cannot be read as codes.
                    height = max(MAX_LONG_TEXT // size, _FEWEST_AT_ONCE) if is_delta else _CODES_AT_ONCE
                    parquet = pyarrow.parquet.ParquetFile(
                        file, metadata=metadata, read_dictionary=[] if is_delta else [name], buffer_size=2**16
                    )
                    for batch in parquet.iter_batches(height, [group], [name], use_threads=False):
                        budget.spend(sum(map(_spelt_size, batch.columns)), batch.num_rows)


def _spelt_size(values: Any) -> int:
    kind = values.type
    if isinstance(values, pa.ExtensionArray):
        return _spelt_size(values.storage)
    if pa.types.is_dictionary(kind):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    if pa.types.is_struct(kind):
        return sum(map(_spelt_size, values.flatten()))
    return _spelt_size(values.values) if kind.num_fields else int(values.nbytes)

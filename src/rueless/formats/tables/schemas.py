"""What pandas, polars and Dask leave in a Parquet file's schema."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

_UNNAMED_INDEXES = "__index_level_", "__null_dask_index__"
_COUNTER = {b"pandas": b"range index"}


def is_unnamed_index(name: str) -> bool:
    return name.startswith(_UNNAMED_INDEXES)


def numbers_the_rows(field: Any) -> bool:
    return bool(field.metadata == _COUNTER or (is_unnamed_index(field.name) and pa.types.is_integer(field.type)))


def has_its_range(table: Any) -> bool:
    """Whether the range that pandas noted as the index still fits. Arrow keeps that note when a table loses rows."""
    rules = [each for each in (table.schema.pandas_metadata or {}).get("index_columns", ()) if isinstance(each, dict)]
    return all(len(range(each["start"], each["stop"], each["step"])) == table.num_rows for each in rules)


def with_named_range(table: Any, first: int = 0) -> Any:
    """Add a named index as a column. pandas stores evenly spaced ids as a range, which reordering the rows would break.

    ``first`` is the position of the table's first row in its file.
    """
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and isinstance(name := index["name"], str) and name not in table.schema.names:
            ids = index["start"] + index["step"] * np.arange(first, first + table.num_rows)
            table = table.append_column(pa.field(name, pa.int64(), metadata=_COUNTER), [ids])
    return table


def fit_to_reorder(schema: Any, source: Any) -> Any:
    """The schema, with pandas' notes from ``source`` on the columns that kept their type, and with no range index."""
    if (notes := source.pandas_metadata) is None:
        return schema.remove_metadata()
    kept = {each.name for each in source if each.name in schema.names and schema.field(each.name).type == each.type}
    notes["columns"] = [each for each in notes["columns"] if each.get("field_name") in kept]
    notes["index_columns"] = [each for each in notes["index_columns"] if isinstance(each, str) and each in kept]
    return schema.with_metadata({"pandas": json.dumps(notes)})


def plain(field: Any, *, keeps_categories: bool = False) -> Any:
    """The field without views, whose rows Arrow cannot pick, and without dictionaries, which differ by file."""
    kind, types = field.type, pa.types
    if types.is_dictionary(kind) and not keeps_categories:
        return plain(field.with_type(kind.value_type))
    parts = [plain(kind.field(at), keeps_categories=keeps_categories) for at in range(kind.num_fields)]
    if types.is_struct(kind):
        kind = pa.struct(parts)
    elif types.is_list(kind) or types.is_large_list(kind):
        kind = (pa.list_ if types.is_list(kind) else pa.large_list)(parts[0])
    elif types.is_fixed_size_list(kind):
        kind = pa.list_(parts[0], kind.list_size)
    elif types.is_string_view(kind) or types.is_binary_view(kind):
        kind = pa.large_string() if types.is_string_view(kind) else pa.large_binary()
    return field.with_type(kind)

"""The user's own table, kept for an estimator that picks its columns by name, and for the names of its rows."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from rueless.core.arrays import Ints
from rueless.order.features.columns import Column, settled


def own_frame(X: Any) -> Any:
    """A copy of a data frame, or of a list of texts. None for anything else."""
    frame = nw.from_native(X, pass_through=True, allow_series=True)
    if isinstance(frame, nw.DataFrame):
        return frame.clone().to_native()
    texts = frame.to_list() if isinstance(frame, nw.Series) else X
    return list(texts) if isinstance(texts, list | tuple) and any(isinstance(each, str) for each in texts) else None


def frame_of(columns: Sequence[Column]) -> Any:
    """A data frame made from the columns, for a pool whose own table is no longer at hand."""
    cells = {name: settled(values).tolist() for name, values in columns}
    return nw.from_dict(cells, backend="pandas" if find_spec("pandas") else "pyarrow").to_native()


def stacked(frame: Any, more: Any, columns: Sequence[Column]) -> Any:
    """The frame with more rows below. Where the two tables are not alike, it is made from ``columns``."""
    if frame is None or type(frame) is not type(more):
        return None if frame is None else frame_of(columns)
    if isinstance(frame, list):
        return frame + more
    top, bottom = nw.from_native(frame), nw.from_native(more)
    return nw.concat([top, bottom]).to_native() if top.schema == bottom.schema else frame_of(columns)


def rows_of(frame: Any, rows: Ints | list[int]) -> Any:
    return (
        [frame[row] for row in rows] if isinstance(frame, list) else nw.from_native(frame)[np.asarray(rows)].to_native()
    )


def row_keys(X: Any, start: int, count: int) -> Sequence[Any]:
    """The index of a pandas table, and otherwise the rows' positions in the pool."""
    return X.index if is_pandas_dataframe(X) or is_pandas_series(X) else range(start, start + count)

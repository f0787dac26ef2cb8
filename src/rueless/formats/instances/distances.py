"""TSPLIB's distance functions and matrix layouts (Reinelt, 1995). Coordinates come as one row an axis."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rueless.core.arrays import Floats, Ints


def _nearest(values: Floats) -> Floats:
    """Halves round up."""
    return np.floor(values + 0.5)


def _straight(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.sqrt(((a - b) ** 2).sum(axis=0)))


def _geographic(a: Floats, b: Floats) -> Floats:
    """Degrees and, after the point, minutes. Published lengths rest on this short π and on truncation."""
    a, b = (3.141592 * (np.trunc(each) + 5 * (each - np.trunc(each)) / 3) / 180 for each in (a, b))
    across, apart, summed = np.cos(a[1] - b[1]), np.cos(a[0] - b[0]), np.cos(a[0] + b[0])
    cosine = np.clip(0.5 * ((1 + across) * apart - (1 - across) * summed), -1, 1)
    return np.asarray(np.floor(6378.388 * np.arccos(cosine) + 1))


def _crystallographic(speeds: tuple[float, float, float], a: Floats, b: Floats) -> Floats:
    turns = np.abs(a - b)
    turns[0] = np.minimum(turns[0], np.abs(turns[0] - 360))
    return _nearest(100 * (turns / np.array(speeds)[:, None]).max(axis=0))


Distance = Callable[[Floats, Floats], Floats]
_BY_NORM: dict[str, Distance] = {
    "EUC": lambda a, b: _nearest(_straight(a, b)),
    "CEIL": lambda a, b: np.ceil(_straight(a, b)),
    "MAN": lambda a, b: _nearest(np.abs(a - b).sum(axis=0)),
    "MAX": lambda a, b: _nearest(np.abs(a - b)).max(axis=0),
}
# Each with its number of axes.
DISTANCES: dict[str, tuple[int, Distance]] = {
    **{f"{norm}_{axes}D": (axes, distance) for norm, distance in _BY_NORM.items() for axes in (2, 3)},
    "GEO": (2, _geographic),
    "ATT": (2, lambda a, b: np.ceil(np.sqrt(((a - b) ** 2).sum(axis=0) / 10))),
    "XRAY1": (3, partial(_crystallographic, (1.0, 1.0, 1.0))),
    "XRAY2": (3, partial(_crystallographic, (1.25, 1.5, 1.15))),
}

# Read by column, a triangle is the opposite one read by row.
_TRIANGLES = {
    "UPPER_ROW": (np.triu_indices, 1),
    "LOWER_COL": (np.triu_indices, 1),
    "UPPER_DIAG_ROW": (np.triu_indices, 0),
    "LOWER_DIAG_COL": (np.triu_indices, 0),
    "LOWER_ROW": (np.tril_indices, -1),
    "UPPER_COL": (np.tril_indices, -1),
    "LOWER_DIAG_ROW": (np.tril_indices, 0),
    "UPPER_DIAG_COL": (np.tril_indices, 0),
}
LAYOUTS = ("FULL_MATRIX", *_TRIANGLES)


def entries(layout: str, size: int) -> int:
    if layout == "FULL_MATRIX":
        return size**2
    return size * (size + 1) // 2 if "DIAG" in layout else size * (size - 1) // 2


def as_matrix(layout: str, size: int, values: Floats) -> Floats:
    if layout == "FULL_MATRIX":
        return values.reshape(size, size)
    indices, offset = _TRIANGLES[layout]
    cells: tuple[Ints, Ints] = indices(size, offset)
    matrix = np.zeros((size, size))
    matrix[cells] = matrix[cells[::-1]] = values
    return matrix

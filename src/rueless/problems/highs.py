"""A HiGHS model as plain data: to solve, to store, or to send to another process."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from rueless.core.errors import NoAnswerError
from rueless.problems.linear.model import LinearModel

_MODEL = ("num_col_", "num_row_", "col_cost_", "col_lower_", "col_upper_", "row_lower_", "row_upper_", "offset_")
_MATRIX = ("num_col_", "num_row_", "start_", "index_", "value_")

# HiGHS drops a coefficient of this size or less, whatever its options.
DROPPED = 1e-12
# With these it changes or refuses no other number, so they cover any limits that the user's model had.
WIDEST_LIMITS = {
    "small_matrix_value": DROPPED,
    "large_matrix_value": np.inf,
    "infinite_cost": np.inf,
    "infinite_bound": np.inf,
}
# Options that print, that belong to the model's own objective or to one process, or that would weaken a proof.
_NOT_KEPT = re.compile(r"^_|log|output|file|write|^objective_|^user_|threads|relaxation|tolerance|gap|limit|^mip_max_")


def check(status: Any) -> None:
    if status.name == "kError":
        raise NoAnswerError("HiGHS refused the model. Check that each of its numbers is finite, and of a usual size.")


def configure(solver: Any, options: Mapping[str, Any]) -> None:
    check(solver.resetOptions())
    for name, value in {"output_flag": False, **options, **WIDEST_LIMITS}.items():
        check(solver.setOptionValue(name, value))


def own_options(solver: Any) -> dict[str, Any]:
    """The options that the user has changed, and that steer the search."""
    import highspy

    options, usual = solver.getOptions(), highspy.HighsOptions()
    names = [name for name in dir(usual) if not _NOT_KEPT.search(name) and name not in WIDEST_LIMITS]
    return {name: getattr(options, name) for name in names if getattr(options, name) != getattr(usual, name)}


def matrix_of(linear: Any) -> csr_array:
    entries = linear.a_matrix_
    layout = csc_array if entries.format_.name == "kColwise" else csr_array
    parts = np.array(entries.value_, dtype=float), entries.index_, entries.start_
    return csr_array(layout(parts, (linear.num_row_, linear.num_col_)))


def constraints_of(linear: Any) -> LinearModel:
    kinds = np.array([kind.name for kind in linear.integrality_] or ["kContinuous"] * linear.num_col_)
    return LinearModel(
        matrix=matrix_of(linear),
        row_bounds=np.array([linear.row_lower_, linear.row_upper_]),
        bounds=np.array([linear.col_lower_, linear.col_upper_]),
        is_whole=np.isin(kinds, ("kInteger", "kSemiInteger")),
        is_semi=np.isin(kinds, ("kSemiContinuous", "kSemiInteger")),
    )


def row_names(linear: Any) -> list[str]:
    return [name or f"r{row}" for row, name in enumerate(linear.row_names_ or [""] * linear.num_row_)]


def loaded(model: LinearModel) -> Any:
    """A solver that holds a model without semi-continuous variables, at no cost."""
    matrix, (height, width) = csc_array(model.matrix), model.matrix.shape
    numbers = width, height, np.zeros(width), *model.bounds, *model.row_bounds, 0.0
    entries = width, height, matrix.indptr, matrix.indices, matrix.data
    return model_from(
        {
            "model": dict(zip(_MODEL, map(np.array, numbers), strict=True)),
            "matrix": dict(zip(_MATRIX, map(np.array, entries), strict=True)),
            # To minimise, with the matrix by columns.
            "sense": 1,
            "layout": 1,
            "kinds": [] if model.is_linear else model.is_whole.astype(int).tolist(),
            "names": [],
            "rows": [],
            "options": {},
        }
    )


def model_parts(solver: Any) -> dict[str, Any]:
    model = solver.getLp()
    return {
        "model": {name: np.array(getattr(model, name)) for name in _MODEL},
        "matrix": {name: np.array(getattr(model.a_matrix_, name)) for name in _MATRIX},
        "sense": int(model.sense_),
        "layout": int(model.a_matrix_.format_),
        "kinds": list(map(int, model.integrality_)),
        "names": list(model.col_names_),
        "rows": list(model.row_names_),
        "options": own_options(solver),
    }


def model_from(parts: dict[str, Any]) -> Any:
    import highspy

    model, solver = highspy.HighsLp(), highspy.Highs()
    for name in _MODEL:
        setattr(model, name, parts["model"][name].tolist())
    for name in _MATRIX:
        setattr(model.a_matrix_, name, parts["matrix"][name].tolist())
    model.sense_, model.a_matrix_.format_ = highspy.ObjSense(parts["sense"]), highspy.MatrixFormat(parts["layout"])
    model.integrality_, model.col_names_ = list(map(highspy.HighsVarType, parts["kinds"])), parts["names"]
    model.row_names_ = parts["rows"]
    # A run may hold an option that a later HiGHS no longer has.
    configure(solver, {name: each for name, each in parts["options"].items() if hasattr(solver.getOptions(), name)})
    check(solver.passModel(model))
    return solver

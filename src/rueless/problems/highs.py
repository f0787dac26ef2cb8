"""A HiGHS model as plain data, to store or to send to another process."""

from typing import Any

import numpy as np

_MODEL = ("num_col_", "num_row_", "col_cost_", "col_lower_", "col_upper_", "row_lower_", "row_upper_", "offset_")
_MATRIX = ("num_col_", "num_row_", "start_", "index_", "value_")


def model_parts(solver: Any) -> dict[str, Any]:
    model = solver.getLp()
    return {
        "model": {name: np.array(getattr(model, name)) for name in _MODEL},
        "matrix": {name: np.array(getattr(model.a_matrix_, name)) for name in _MATRIX},
        "kinds": (int(model.sense_), int(model.a_matrix_.format_), list(map(int, model.integrality_))),
        "names": list(model.col_names_),
    }


def model_from(parts: dict[str, Any]) -> Any:
    import highspy

    model, solver, (sense, layout, kinds) = highspy.HighsLp(), highspy.Highs(), parts["kinds"]
    for name in _MODEL:
        setattr(model, name, parts["model"][name].tolist())
    for name in _MATRIX:
        setattr(model.a_matrix_, name, parts["matrix"][name].tolist())
    model.sense_, model.a_matrix_.format_ = highspy.ObjSense(sense), highspy.MatrixFormat(layout)
    model.integrality_, model.col_names_ = list(map(highspy.HighsVarType, kinds)), parts["names"]
    solver.setOptionValue("output_flag", False)
    solver.passModel(model)
    return solver

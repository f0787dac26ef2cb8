"""A PuLP or Pyomo model as a HiGHS one, through the file that each can write. Neither library is imported."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import highspy

from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.problems.highs import check, configure

# Pyomo writes the objective's constant as the cost of a variable that is held at 1.
_PYOMO_CONSTANT = "ONE_VAR_CONSTANT"


class _Written(NamedTuple):
    """A model's file, and the user's name for each of its variables and constraints by that in the file."""

    path: Path
    names: dict[str, str]


def as_highs(model: Any) -> highspy.Highs:
    if isinstance(model, highspy.Highs):
        return model
    is_pulp = hasattr(model, "writeMPS")
    if not (is_pulp or hasattr(model, "component_data_objects")):
        raise InputError(
            f"Give a highspy.Highs, or a PuLP or Pyomo model, not {quoted(model)}. For a file, use "
            "rueless.read_instance."
        )
    highs = highspy.Highs()
    configure(highs, {})
    with TemporaryDirectory() as folder:
        try:
            path, names = (_from_pulp if is_pulp else _from_pyomo)(model, Path(folder))
        except Exception as error:
            raise InputError(f"The model cannot be written as a linear one: {error}") from error
        if highs.readModel(str(path)) == highspy.HighsStatus.kError:
            raise InputError("The model is not a mixed-integer linear one. Linearise it.")
    linear = highs.getLp()
    for column, name in enumerate(linear.col_names_):
        check(highs.passColName(column, names.get(name, name)))
    for row, name in enumerate(linear.row_names_):
        check(highs.passRowName(row, names.get(name, name)))
    if _PYOMO_CONSTANT in (columns := highs.getLp().col_names_) and not is_pulp:
        column = columns.index(_PYOMO_CONSTANT)
        check(highs.changeObjectiveOffset(linear.offset_ + linear.col_cost_[column]))
        check(highs.deleteCols(1, [column]))
    return highs


def _from_pulp(model: Any, folder: Path) -> _Written:
    if model.sos1 or model.sos2:
        raise ValueError("it has special ordered sets.")
    # Short names suit any reader of the format, whatever the user's hold.
    _, variables, constraints, _ = model.writeMPS(str(path := folder / "model.mps"), rename=True, with_objsense=True)
    return _Written(path, {short: name for name, short in (*variables.items(), *constraints.items())})


def _from_pyomo(model: Any, folder: Path) -> _Written:
    _, number = model.write(str(path := folder / "model.lp"))
    symbols = model.solutions.symbol_map.pop(number)
    names = {symbol: part.name for symbol, part in (*symbols.bySymbol.items(), *symbols.aliases.items())}
    # A constraint with two limits is written as two rows.
    return _Written(path, names | {row: f"{name} (upper)" for row, name in names.items() if row.startswith("r_u_")})

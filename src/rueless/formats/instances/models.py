"""MPS and LP files, which HiGHS parses."""

import re
import tempfile
from pathlib import Path

import highspy
import numpy as np

from rueless.core.errors import InputError
from rueless.core.wording import counted, quoted
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lp import Lp
from rueless.formats.instances.mps import Mps
from rueless.formats.text import plain_suffix, text_lines

# After these warnings the model is still as it was meant.
_HARMLESS = re.compile(r"less than or equal to|are summed|inconsistent bounds", re.IGNORECASE)


def read_model(path: Path, encoding: str | None) -> Instance:
    kind = _kind(path, encoding)
    file = Lp(path) if kind == "lp" else Mps(path)
    highs, said = highspy.Highs(), dict[str, list[str]](kError=[], kWarning=[])
    highs.setOptionValue("log_to_console", False)
    highs.cbLogging.subscribe(lambda event: said.get(event.data_out.log_type.name, []).append(event.message))
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / f"model.{kind}"
        with copy.open("w", encoding="utf-8") as written:
            written.writelines(f"{line}\n" for line in file.rewritten(text_lines(path, encoding)))
        status = highs.readModel(str(copy))
    highs.cbLogging.clear()
    highs.silent()
    faults = said["kError"] + [warning for warning in said["kWarning"] if not _HARMLESS.search(warning)]
    if faults or status == highspy.HighsStatus.kError:
        raise InputError(_explained(path, (faults or ["this is no model"])[0].replace(str(copy), "the file"), file))
    if not highs.getNumCol():
        raise InputError(f"{path}: the model has no variables.")
    if file.maximises:
        highs.changeObjectiveSense(highspy.ObjSense.kMaximize)
    linear = highs.getLp()
    names = [file.names.get(name, name) for name in linear.col_names_]
    if (crossed := np.flatnonzero(np.greater(linear.col_lower_, linear.col_upper_))).size:
        raise InputError(
            f"{path}: the model is infeasible: the upper bound of {quoted(names[crossed[0]])} is below its lower one, "
            "which is 0 unless given."
        )
    if isinstance(file, Lp):
        is_unused = (np.diff(linear.a_matrix_.start_) == 0) & (np.array(linear.col_cost_) == 0)
        file.check_variables(names, [names[column] for column in np.flatnonzero(is_unused)])
    for column, name in enumerate(names):
        highs.passColName(column, name)
    sizes = f"{counted(highs.getNumCol(), 'variable')} and {counted(highs.getNumRow(), 'constraint')}"
    notes = [*file.notes, *(_explained(path, warning, file).partition(": ")[2] for warning in said["kWarning"][:5])]
    return Instance(f"{kind.upper()}, {sizes}", {"model": highs}, notes=notes)


def _kind(path: Path, encoding: str | None) -> str:
    if (suffix := plain_suffix(path)) in (".lp", ".mps"):
        return suffix[1:]
    firsts = (line.split()[0].upper() for line in text_lines(path, encoding) if line.strip() and line[0] != "*")
    if next(firsts, "") in ("NAME", "ROWS"):
        return "mps"
    raise InputError(f"{path}: a model's file must end in .mps or .lp, which says how to read it.")


def _explained(path: Path, message: str, file: Lp | Mps) -> str:
    message = re.sub(r"n_\d+_", lambda plain: file.names.get(plain[0], plain[0]), message)
    cause = re.sub(r"^(ERROR|WARNING):\s*", "", message.strip().splitlines()[0]).removesuffix(": ignored")
    line, mend = re.search(r"--> .*:(\d+):\d+", message), re.search(r"= help: (.*)", message)
    return f"{path}{f', line {line[1]}' if line else ''}: {cause}{f'; {mend[1]}' if mend else ''}."

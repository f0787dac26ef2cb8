"""MPS and LP files, which HiGHS parses."""

import re
import tempfile
from pathlib import Path

import highspy
import numpy as np
from scipy.sparse import csc_array

from rueless.core.errors import InputError
from rueless.core.wording import counted, quoted
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lp import PLAIN_NAME, TOKEN, LpRewriter
from rueless.formats.instances.mps import MpsRewriter
from rueless.formats.text import plain_suffix, text_lines
from rueless.problems.highs import DROPPED, check, configure, matrix_of

# After these warnings the model is still as it was meant. Any other is a refusal, so new wording loses no data.
_HARMLESS = re.compile(r"are summed|inconsistent bounds", re.IGNORECASE)
_MAGNIFIED = 2.0**400


def read_model(path: Path, encoding: str | None) -> Instance:
    kind = _kind(path, encoding)
    file = LpRewriter(path) if kind == "lp" else MpsRewriter(path)
    with tempfile.TemporaryDirectory() as folder:
        copy, magnified = Path(folder) / f"model.{kind}", None
        with copy.open("w", encoding="utf-8") as written:
            written.writelines(f"{line}\n" for line in file.rewritten(text_lines(path, encoding)))
        # In a file, a bound of 1e20 or more means no bound.
        highs, errors, warned = _parsed(copy, infinite_bound=1e20)
        if warned and not errors:
            # HiGHS may have dropped tiny coefficients. It keeps them, and does not warn, once they are made large.
            copy.write_text(TOKEN.sub(_magnified, copy.read_text("utf-8")), "utf-8")
            magnified, errors, warned = _parsed(copy, infinite_bound=np.inf)
    if faults := errors + [warning for warning in warned if not _HARMLESS.search(warning)]:
        line = re.search(r"--> .*:(\d+):\d+", faults[0])
        place = f"{path}, line {line[1]}" if line else path
        raise InputError(f"{place}: {_explained(faults[0].replace(str(copy), 'the file'), file)}")
    if not highs.getNumCol():
        raise InputError(f"{path}: the model has no variables.")
    configure(highs, {})
    if magnified is not None:
        _restore_dropped(highs, magnified)
    if file.maximises:
        check(highs.changeObjectiveSense(highspy.ObjSense.kMaximize))
    linear = highs.getLp()
    names = [_with_own_names(name, file) for name in linear.col_names_]
    if (crossed := np.flatnonzero(np.greater(linear.col_lower_, linear.col_upper_))).size:
        is_semi = bool(linear.integrality_) and "Semi" in linear.integrality_[crossed[0]].name
        raise InputError(
            f"{path}: {'' if is_semi else 'the model is infeasible: '}the upper bound of {quoted(names[crossed[0]])} "
            "is below its lower one, which is 0 unless given."
        )
    if isinstance(file, LpRewriter):
        is_unused = (np.diff(linear.a_matrix_.start_) == 0) & (np.array(linear.col_cost_) == 0)
        file.check_variables(names, [names[column] for column in np.flatnonzero(is_unused)])
    else:
        for column in file.semi_integers:
            check(highs.changeColIntegrality(column, highspy.HighsVarType.kSemiInteger))
    for column, name in enumerate(names):
        check(highs.passColName(column, name))
    sizes = f"{counted(highs.getNumCol(), 'variable')} and {counted(highs.getNumRow(), 'constraint')}"
    notes = [*file.notes, *(_explained(warning, file) for warning in warned[:5])]
    return Instance(f"{kind.upper()}, {sizes}", {"model": highs}, notes=notes)


def _parsed(path: Path, *, infinite_bound: float) -> tuple[highspy.Highs, list[str], list[str]]:
    """The model, with HiGHS's errors and warnings."""
    highs, said = highspy.Highs(), dict[str, list[str]](kError=[], kWarning=[])
    configure(highs, {"output_flag": True, "log_to_console": False})
    check(highs.setOptionValue("infinite_bound", infinite_bound))
    highs.cbLogging.subscribe(lambda event: said.get(event.data_out.log_type.name, []).append(event.message))
    has_failed = highs.readModel(str(path)) == highspy.HighsStatus.kError
    highs.cbLogging.clear()
    if has_failed and not said["kError"]:
        said["kError"].append("this is no model")
    return highs, said["kError"], said["kWarning"]


def _magnified(token: re.Match[str]) -> str:
    is_tiny = token["number"] and 0 < float(token[0]) <= DROPPED
    return f"{float(token[0]) * _MAGNIFIED:.17e}" if is_tiny else token[0]


def _restore_dropped(highs: highspy.Highs, magnified: highspy.Highs) -> None:
    """Put tiny coefficients back. Their rows are multiplied by a power of two, so that HiGHS can hold them."""
    linear = highs.getLp()
    kept = matrix_of(linear)
    matrix = csc_array(kept + (matrix_of(magnified.getLp()) - kept) / _MAGNIFIED)
    factors = np.ones(linear.num_row_)
    np.maximum.at(factors, matrix.indices, np.exp2(np.ceil(np.log2(2 * DROPPED / np.abs(matrix.data)))))
    entries = linear.a_matrix_
    entries.start_, entries.index_ = matrix.indptr.tolist(), matrix.indices.tolist()
    entries.value_ = (matrix.data * factors[matrix.indices]).tolist()
    linear.row_lower_, linear.row_upper_ = (factors * [linear.row_lower_, linear.row_upper_]).tolist()
    check(highs.passModel(linear))


def _kind(path: Path, encoding: str | None) -> str:
    if (suffix := plain_suffix(path)) in (".lp", ".mps"):
        return suffix[1:]
    firsts = (line.split()[0].upper() for line in text_lines(path, encoding) if line.strip() and line[0] != "*")
    if next(firsts, "") in ("NAME", "ROWS"):
        return "mps"
    raise InputError(f"{path}: a model's file must end in .mps or .lp, which says how to read it.")


def _with_own_names(text: str, file: LpRewriter | MpsRewriter) -> str:
    return PLAIN_NAME.sub(lambda plain: file.names.get(plain[0], plain[0]), text)


def _explained(message: str, file: LpRewriter | MpsRewriter) -> str:
    """HiGHS's message as one sentence, with the file's own names."""
    message = _with_own_names(message, file)
    cause = re.sub(r"^(ERROR|WARNING):\s*", "", message.strip().splitlines()[0]).removesuffix(": ignored")
    mend = re.search(r"= help: (.*)", message)
    return f"{cause}; {mend[1]}." if mend else f"{cause}."

"""MPS and LP files, which HiGHS parses."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import highspy

from rueless.core.errors import InputError
from rueless.core.wording import counted
from rueless.formats.instances.instance import Instance
from rueless.formats.text import plain_suffix, text_lines

_SECTIONS = ("NAME", "OBJSENSE", "ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS", "ENDATA")
_MAXIMISES = re.compile(r"\*\s*sense\s*:\s*max|objsense\s+max", re.IGNORECASE)
_MARKER = re.compile(r"'(marker|intorg|intend)'", re.IGNORECASE)
# What HiGHS drops with these warnings leaves the model as it was meant.
_HARMLESS = re.compile(r"less than or equal to|fixed format|spaces|free row|inconsistent bounds", re.IGNORECASE)


def read_model(path: Path, encoding: str | None) -> Instance:
    suffix = plain_suffix(path)
    if suffix not in (".lp", ".mps"):
        raise InputError(f"{path}: a model's file must end in .mps or .lp, which says how to read it.")
    highs, said = highspy.Highs(), dict[str, list[str]](kError=[], kWarning=[])
    highs.setOptionValue("log_to_console", False)
    highs.cbLogging.subscribe(lambda event: said.get(event.data_out.log_type.name, []).append(event.message))
    lines = (line.rstrip() for line in text_lines(path, encoding))
    marks: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / f"model{suffix}"
        with copy.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in (_tidied(lines, marks) if suffix == ".mps" else lines))
        status = highs.readModel(str(copy))
    highs.cbLogging.clear()
    highs.silent()
    if suffix == ".mps" and "ENDATA" not in marks:
        raise InputError(f"{path}: the file ends without ENDATA. Check that it is not cut short.")
    faults = said["kError"] + [warning for warning in said["kWarning"] if not _HARMLESS.search(warning)]
    if faults or status == highspy.HighsStatus.kError:
        raise InputError(_explained(path, (faults or ["this is no model"])[0].replace(str(copy), "the file")))
    if not highs.getNumCol():
        raise InputError(f"{path}: the model has no variables.")
    if "max" in marks:
        highs.changeObjectiveSense(highspy.ObjSense.kMaximize)
    sizes = f"{counted(highs.getNumCol(), 'variable')} and {counted(highs.getNumRow(), 'constraint')}"
    notes = [_explained(path, warning).partition(": ")[2] for warning in said["kWarning"][:5]]
    return Instance(f"{suffix[1:].upper()}, {sizes}", {"model": highs}, notes=notes)


def _tidied(lines: Iterable[str], marks: list[str]) -> Iterator[str]:
    """Keywords in capitals, in place. ``marks`` gets the sections, and "max" for spellings that HiGHS passes over."""
    section = ""
    for line in lines:
        first = "".join(line.split()[:1])
        if _MAXIMISES.match(line):
            marks.append("max")
        if line[:1].strip() and first.upper() in _SECTIONS:
            marks.append(section := first.upper())
            yield line.replace(first, section, 1)
        elif section in ("OBJSENSE", "ROWS", "BOUNDS"):
            yield line.replace(first, first.upper(), 1)
        else:
            yield _MARKER.sub(lambda marker: marker[0].upper(), line)


def _explained(path: Path, message: str) -> str:
    cause = re.sub(r"^(ERROR|WARNING):\s*", "", message.strip().splitlines()[0]).removesuffix(": ignored")
    line, mend = re.search(r"--> .*:(\d+):\d+", message), re.search(r"= help: (.*)", message)
    return f"{path}{f', line {line[1]}' if line else ''}: {cause}{f'; {mend[1]}' if mend else ''}."

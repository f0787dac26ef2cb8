"""What openpyxl does not tell of a workbook: its exact text, and which formulas were never calculated."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from rueless.core.text_size import MAX_CELL_TEXT, TextBudget, long_cell

# An escaped character takes seven bytes, so a stretch of this size without a tag is past the limit on a cell.
_STRETCH = 8 * MAX_CELL_TEXT
_FORMULA_TAG = re.compile(rb"[<:]f[ >/]")
_ITEM, _TEXT, _RUN, _ROW, _FORMULA, _VALUE, _CALCULATION = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("si", "t", "r", "row", "f", "v", "calcPr")
)

Place = tuple[int, int]


class Formulas(NamedTuple):
    """The row and column, from 1, of the formulas that have no result, and of those whose 0 may be none."""

    uncalculated: set[Place]
    doubtful: list[Place]


class Workbook(ExcelReader):
    """Opens a workbook. A formula's cell holds its result, and text is escaped as in the file: see `unescaped`."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        super().__init__(file, read_only=True, data_only=True)
        self._path = path
        self._with_formulas = {name for name in self.valid_files if name.endswith(".xml") and self._scanned(name)}

    def read_strings(self) -> None:
        """Load the shared texts. openpyxl unescapes underscores, which turns a literal ``_x000D_`` into an escape."""
        parts = [each.PartName for each in self.package.Override if each.ContentType == SHARED_STRINGS]
        if not parts:
            return
        budget = TextBudget(self._path, self._path.stat().st_size)
        for item in self._elements(parts[0][1:], _ITEM):
            runs = [each.text or "" for each in (*item.findall(_TEXT), *item.findall(f"{_RUN}/{_TEXT}"))]
            # Each run has its own escapes, so none may form where two meet.
            text = "".join(map(unescaped, runs)).replace("_", "_x005F_") if runs[1:] else "".join(runs)
            budget.spend(len(text), 1)
            self.shared_strings.append(text)

    def formulas(self, title: str) -> Formulas:
        """Find the formulas of a sheet that were never calculated.

        A program that cannot calculate stores no result, or stores 0 and asks for a calculation on opening.
        Some let their user supply the results, which shows in a column as a result other than 0.
        """
        part = next(link.target for sheet, link in self.parser.find_sheets() if sheet.name == title)
        if part not in self._with_formulas:
            return Formulas(set(), [])
        settings = self._elements(self.parser.workbook_part_name, _CALCULATION)
        is_stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)
        blank, zeros, supplied = set[Place](), list[Place](), set[int]()
        for place, cell in self._formula_cells(part):
            result = cell.findtext(_VALUE)
            if result is None or not (result or cell.get("t") == "str"):
                blank.add(place)
            elif is_stale and result == "0" and cell.get("t", "n") == "n":
                zeros.append(place)
            else:
                supplied.add(place[1])
        doubtful = [place for place in zeros if place[1] in supplied]
        return Formulas(blank | set(zeros) - set(doubtful), doubtful)

    def _formula_cells(self, part: str) -> Iterator[tuple[Place, Any]]:
        number = 0
        for row in self._elements(part, _ROW):
            number, column = int(float(row.get("r", number + 1))), 0
            for cell in row:
                column = coordinate_to_tuple(name)[1] if (name := cell.get("r")) else column + 1
                if cell.find(_FORMULA) is not None and cell.get("t") != "inlineStr":
                    yield (number, column), cell

    def _elements(self, part: str, tag: str) -> Iterator[Any]:
        with self.archive.open(part) as source:
            for _, element in iterparse(source):
                if element.tag == tag:
                    yield element
                    element.clear()

    def _scanned(self, part: str) -> bool:
        """Whether it may hold a formula. A huge cell is refused here, before a parser takes it in whole."""
        has_formula, before = False, b""
        with self.archive.open(part) as source:
            while stretch := source.read(_STRETCH):
                if len(stretch) == _STRETCH and b"<" not in stretch and part.startswith("xl/"):
                    raise long_cell(self._path)
                has_formula = has_formula or _FORMULA_TAG.search(before + stretch) is not None
                before = stretch[-2:]
        return has_formula


def unescaped(text: str) -> str:
    """The text that a workbook means. It writes a control character as ``_x000D_``, and an emoji as two such."""
    if "_x" not in text:
        return text
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

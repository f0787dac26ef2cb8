import re
import zipfile
from datetime import timedelta

import openpyxl
import pytest
import xlsxwriter
from hypothesis import assume, example, given
from hypothesis import strategies as st

import rueless
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions
from rueless.formats.tables.writer import write_table
from rueless.runs.layout import Layout


def by_openpyxl(path, rows):
    """It stores no result for a formula."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def by_xlsxwriter(path, rows):
    """It stores 0 for a formula, or the result of a pair (formula, result)."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if isinstance(cell, tuple):
                    sheet.write_formula(row, column, cell[0], None, cell[1])
                else:
                    sheet.write(row, column, cell)
    return path


def edited(path, changes):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in changes.items():
        assert any(old in text for text in parts.values())
        parts = {name: text.replace(old, new) for name, text in parts.items()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize("writer", [by_openpyxl, by_xlsxwriter])
@pytest.mark.parametrize(
    ("rows", "cell"),
    [
        ([["round", "a", "b"], [1, 5, "=B2*2"], [2, 6, "=B3*2"]], "C2"),
        ([["a", "b"], [5, 2], ["=A2*10", "=B2*10"], [3, 2]], "A3"),
        ([["a", "b"], [5, 2], [3, 2], ["=A2*10", "=B2*10"]], "A4"),
        ([["round", "a", "=A1"], [1, 5, 2], [2, 6, 3]], "C1"),
        ([["round", "item", "cost"], [1, "a", 3], [1, "b", "=C2+1"]], "C3"),
    ],
)
def test_a_formula_that_was_never_calculated_is_refused(tmp_path, writer, rows, cell):
    with pytest.raises(rueless.InputError, match=f"cell {cell}: this formula was never calculated. Open .* save"):
        rueless.read_costs(writer(tmp_path / "costs.xlsx", rows))


@pytest.mark.parametrize("writer", [by_openpyxl, by_xlsxwriter])
def test_formulas_in_totals_that_are_skipped_do_no_harm(tmp_path, writer):
    rows = [["round", "a", "b", "total"], [1, 5, 2, "=B2+C2"], [2, 6, 3, "=B3+C3"], ["Total", "=B2+B3", "=C2+C3"]]
    assert rueless.read_costs(writer(tmp_path / "costs.xlsx", rows)).costs.tolist() == [[5, 2], [6, 3]]


def test_formulas_calculated_to_zero_or_to_empty_text_are_read(tmp_path):
    path = by_xlsxwriter(tmp_path / "costs.xlsx", [["round", "a", "b"], [1, "=1-1", 4], [2, "=2-2", ('=""', "none")]])
    history = rueless.read_costs(edited(path, {' fullCalcOnLoad="1"': "", "<v>none</v>": "<v></v>"}))
    assert history.filled().tolist() == [[0, 4], [0, 4]]
    assert history.missing == 1
    assert not history.notes


def test_results_that_the_writer_supplied_are_read_and_a_zero_among_them_is_named(tmp_path):
    rows = [["round", "a", "b"], [1, 5, ("=B2*2", 10)], [2, 0, ("=B3*2", 0)]]
    history = rueless.read_costs(by_xlsxwriter(tmp_path / "costs.xlsx", rows))
    assert history.costs.tolist() == [[5, 10], [0, 0]]
    assert "cell C3" in history.notes[0]


def test_a_sheet_of_durations_is_read_in_seconds(tmp_path):
    rows = [["round", "bus", "ship"], [1, timedelta(minutes=10, seconds=30), timedelta(hours=30)]]
    assert rueless.read_costs(by_openpyxl(tmp_path / "costs.xlsx", rows)).costs.tolist() == [[630, 108_000]]


PIECES = [
    "_",
    "x",
    "000D",
    "_x000D_",
    "_x005F_",
    "x005F_",
    "_x0041",
    "\r",
    "\n",
    "\x01",
    "\x1f",
    "<r>",
    "</r>",
    "&",
    "😀",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join), min_size=1, max_size=6))
@example(["one\r\ntwo", "_x000D_", "_x000D_x000D_", "_x000D_\r", "<r>a</r>", "<r>&</r>"])
def test_text_written_to_a_workbook_reads_back_the_same(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("book") / "texts.xlsx"
    assume(not any(re.search("[\r\x01\x1f]", text) and re.search(r"_x\w{4}[^_]|_x\w{4}_x|<r>", text) for text in texts))
    write_table(Layout().table_of(["size", "note"], [[1, text] for text in ["word", *texts]]), path)
    assert read_table(path, ReadOptions()).as_written(1).tolist() == ["word", *texts]


def test_text_that_the_writer_cannot_escape_is_refused(tmp_path):
    with pytest.raises(rueless.InputError, match="would not keep the text"):
        write_table(Layout().table_of(["note"], [["_x0041\r"]]), tmp_path / "texts.xlsx")


@pytest.mark.parametrize("writer", [by_xlsxwriter, by_openpyxl])
def test_the_escapes_that_excel_writes_are_read(tmp_path, writer):
    path = writer(tmp_path / "texts.xlsx", [["size", "note"], [1, "first"], [2, "second"], [3, "third"]])
    escapes = {">first<": ">a_x000D_\nb<", ">second<": ">_x005F_x000D_<", ">third<": ">_xD83D__xDE00_<"}
    assert read_table(edited(path, escapes), ReadOptions()).as_written(1).tolist() == ["a\r\nb", "_x000D_", "😀"]


def test_a_huge_cell_is_refused_before_it_is_parsed(tmp_path):
    path = by_xlsxwriter(tmp_path / "texts.xlsx", [["size", "note"], [1, "first"]])
    with pytest.raises(rueless.InputError, match="limit of 131,072"):
        rueless.read_costs(edited(path, {">first<": f">{'x' * 3_000_000}<"}))

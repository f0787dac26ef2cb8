from datetime import timedelta

import openpyxl

from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions


def test_a_workbooks_durations_may_pass_a_day(tmp_path):
    """openpyxl before 3.1.3 gives them as dates in 1900."""
    book = openpyxl.Workbook()
    for row in (["ship"], [timedelta(hours=23)], [timedelta(hours=30)], [timedelta(days=3, minutes=1)]):
        book.active.append(row)
    book.save(tmp_path / "costs.xlsx")
    assert read_table(tmp_path / "costs.xlsx", ReadOptions()).numbers(0).tolist() == [82_800, 108_000, 259_260]

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rueless.core.arrays import TEXT
from rueless.core.cells import BadCell, NumberNotation, as_numbers


def read(*cells, **marks):
    return as_numbers(np.array(cells, dtype=TEXT), NumberNotation(**marks))


@pytest.mark.parametrize(
    ("cell", "marks", "value"),
    [
        ("−1.5", {}, -1.5),
        ("(2.5)", {}, -2.5),
        ("2.5-", {}, -2.5),
        ("$3.25", {}, 3.25),
        ("12%", {}, 0.12),
        ("1,5", {"decimal": ","}, 1.5),
        ("1.234,5", {"thousands": "."}, 1234.5),
        ("1,234,567.5", {"thousands": ","}, 1234567.5),
        ("12,34,567", {"thousands": ","}, 1234567),
        ("1\u202f234,5", {"thousands": " ", "decimal": ","}, 1234.5),
        ("1’234.5", {"thousands": "'"}, 1234.5),
    ],
)
def test_numbers_as_people_write_them(cell, marks, value):
    assert read(cell, **marks).tolist() == [value]


@given(st.floats(-1e100, 1e100), st.sampled_from(".,"))
def test_a_written_number_reads_back_exactly(value, mark):
    assert read(repr(value).replace(".", mark), "?", decimal=mark)[0] == value


def test_missing_cells():
    assert np.isnan(read("1", "", "?", "NA", "n/a", "#N/A")[1:]).all()


@pytest.mark.parametrize(
    ("cell", "marks", "message"),
    [
        ("1,234", {}, "if it means 1.234, pass --decimal ','; if it means 1234, pass --thousands ','"),
        ("1,5", {"thousands": ","}, "--decimal ','"),
        ("1_000", {}, "not a number"),
        ("closed", {}, "not a number"),
        ("<5", {}, "not a plain number"),
        ("inf", {}, "finite"),
        ("5%", {}, "differ in unit"),
    ],
)
def test_a_doubtful_cell_is_refused_with_its_cause(cell, marks, message):
    with pytest.raises(BadCell, match=message) as caught:
        read("1", "2", cell, "3", **marks)
    assert caught.value.position == 2


def test_a_column_of_words_is_no_error():
    assert read("red", "green", "7") is None

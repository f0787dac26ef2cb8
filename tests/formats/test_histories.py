"""Cost histories as people save them: the right values, or a message that names the cause."""

from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rueless import InputError, read_costs
from rueless.formats.histories.reader import costs_from
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions

WIDE = "date,bus,train\n2024-01-13,1.5,2\n2024-01-14,3,4.25\n2024-01-15,0.5,6\n"
COSTS = [[1.5, 2], [3, 4.25], [0.5, 6]]
LONG = "round,item,cost\n1,bus,1.5\n1,train,2\n2,bus,3\n2,train,4.25\n3,bus,0.5\n3,train,6\n"


@pytest.fixture(autouse=True, params=["in memory", "on disk"])
def _both_ways(request):
    if request.param == "on disk":
        request.getfixturevalue("on_disk")


def by_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


SAVINGS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old mac line ends": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2),
    "no last line end": str.strip,
    "byte order mark": lambda text: "\ufeff" + text,
    "quotes": lambda text: by_line(text, lambda line: '"' + line.replace(",", '","') + '"'),
    "spaces": lambda text: text.replace(",", " , "),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n  \n,,\n"),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "title": lambda text: "Travel times, in minutes\n\n" + text,
    "padded title": lambda text: "Travel times,,\n,,\n" + text,
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "capitals": lambda text: text[:4].upper() + text[4:],
    "reversed columns": lambda text: by_line(text, lambda line: ",".join(line.split(",")[::-1])),
    "newest first": lambda text: "\n".join([text.split()[0], *text.split()[:0:-1]]),
    "totals row": lambda text: text + "Total,,17.25\n",
    "day first": lambda text: text.replace("2024-01-13", "13/01/2024").replace("2024-01-14", "14/01/2024"),
    "month first": lambda text: text.replace("2024-01-13", "1/13/24"),
    "named month": lambda text: text.replace("2024-01-14", "14 Jan 2024"),
}


def by_name(history):
    return history.costs[:, [history.items.index("bus"), history.items.index("train")]].tolist()


@pytest.mark.parametrize("clean", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_another_saving_gives_the_same_costs(write, clean, saving):
    history = read_costs(write(SAVINGS[saving](clean)))
    assert (by_name(history), len(history.items)) == (COSTS, 2)


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (WIDE.replace(",", ";").replace(".", ","), "line 2, column 'bus'.*--decimal ','", {"decimal": ","}),
        (
            WIDE.replace("2024-01-1", "02/0")
            .replace("3,1", "3/2024,1")
            .replace("4,3", "4/2024,3")
            .replace("5,0", "5/2024,0"),
            "day or the month first.*--date-format",
            {"date_format": "%m/%d/%Y"},
        ),
        ("n,bus,train\n1,1.5,2\n2,3,4.25\n5,0.5,6\n", "--column round=n", {"columns": {"round": "n"}}),
        ("train,bus\n2,1.5\n4.25,3\n6,0.5\n", "round=none", {"columns": {"round": "none"}}),
        (LONG.replace("cost", "minutes"), "--column cost=NAME", {"columns": {"cost": "minutes"}}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(write, text, message, options):
    with pytest.raises(InputError, match=message):
        read_costs(write(text))
    assert by_name(read_costs(write(text), **options)) == COSTS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_is_never_guessed(write, encoding):
    path = write(WIDE.replace("bus", "métro"), encoding=encoding)
    with pytest.raises(InputError, match=r"line 1.*--encoding"):
        read_costs(path)
    assert read_costs(path, encoding=encoding).items == ("métro", "train")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("date,bus\n", "no rows"),
        (WIDE.partition("\n")[2], "no header"),
        (WIDE.replace("4.25", "late"), "line 3, column 'train': 'late' is not a number"),
        (WIDE.replace("4.25", "-inf"), "line 3, column 'train'"),
        (WIDE[:-3], "line 4.*cut short"),
        (WIDE.replace("4.25", "4,25"), "line 3.*beyond the header"),
        (WIDE.replace("4.25", '"4.25'), "line 3.*quotes"),
        (WIDE.replace("train\n", "train\n,min,min\n"), "line 2.*units"),
        (WIDE.replace("train", "bus"), "both named 'bus'"),
        (WIDE.replace("-14", "-13"), "line 3.*also on line 2"),
        (WIDE.replace("01-14", "02-30"), "line 3.*not a date"),
        ("round;a;b\n1;1.234;2\n2;3;4\n", "decimals or thousands"),
        (LONG + "3,train,7\n", "line 8.*is 6 on line 7"),
    ],
)
def test_a_damaged_file_names_the_place_and_the_cause(write, text, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read_costs(write(text))


def test_two_directions_at_different_costs_ask_for_the_flag(write):
    path = write("round,source,target,cost\n1,a,b,1\n1,b,a,2\n")
    with pytest.raises(InputError, match="--directed"):
        read_costs(path)
    assert read_costs(path, directed=True).items == ("a->b", "b->a")
    assert read_costs(write("round,source,target,cost\n1,a,b,1\n2,B,a,2\n")).costs.tolist() == [[1], [2]]


def test_a_missing_cost_is_the_last_known_or_the_rounds_median(write):
    history = read_costs(write("round,a,b,c\n1,?,2,4\n2,5,,1\n3,NA,7,n/a\n"))
    assert (history.missing, history.filled().tolist()) == (4, [[3, 2, 4], [5, 2, 1], [5, 7, 1]])


@pytest.mark.parametrize(
    ("label", "period"),
    [
        (lambda step: datetime(2024, 1, 1) + timedelta(hours=step), 24),
        (lambda step: date(2024, 1, 1) + timedelta(days=step), 7),
        (lambda step: np.busday_offset("2024-01-01", step), 5),
        (lambda step: f"{2020 + step // 12}-{step % 12 + 1:02}", 12),
        (lambda step: 1_700_000_000 + 3600 * step, 24),
        (lambda step: 45_292 + step, 7),
        (lambda step: step, None),
    ],
)
def test_the_period_comes_from_the_times(write, label, period):
    assert read_costs(write("time,a\n" + "".join(f"{label(step)},1\n" for step in range(60)))).period == period


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


SHEET = [["Travel times"], [], ["date", "bus", "train"], *([date(2024, 1, 1 + n), *COSTS[n]] for n in range(3))]


def test_a_workbook_is_read_from_its_only_table(tmp_path):
    history = read_costs(workbook(tmp_path / "a.xlsx", About=[["Exported on Monday"]], Times=SHEET))
    assert by_name(history) == COSTS
    assert "'About'" in history.notes[-1]


def test_a_workbook_with_two_tables_asks_which(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Old=SHEET[:-1], New=SHEET)
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        read_costs(path)
    assert by_name(read_costs(path, sheet="new")) == COSTS


def test_a_sheets_error_cell_is_not_a_missing_cost(tmp_path):
    with pytest.raises(InputError, match="row 7, column 'bus': '#DIV/0!'"):
        read_costs(workbook(tmp_path / "a.xlsx", Times=[*SHEET, [date(2024, 1, 4), "#DIV/0!", 1]]))


@pytest.mark.parametrize("index", [None, "date"])
def test_parquet_and_data_frames(write, tmp_path, index):
    frame = pd.read_csv(write(WIDE), parse_dates=["date"], index_col=index)[::-1]
    frame.to_parquet(tmp_path / "a.parquet")
    assert by_name(read_costs(frame)) == by_name(read_costs(tmp_path / "a.parquet")) == COSTS


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.xls"])
def test_a_file_that_is_not_what_its_name_says(write, name):
    with pytest.raises(InputError, match=name):
        read_costs(write(WIDE, name))


def test_a_file_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr("rueless.formats.text.MAX_BYTES", 10)
    with pytest.raises(InputError, match="past the limit"):
        read_costs(write(WIDE))


@pytest.mark.parametrize("is_noted", [True, False])
def test_the_note_on_an_item_without_costs_can_be_left_out(write, is_noted):
    table = read_table(write("round,a,b\n1,4,\n2,3,\n"), ReadOptions())
    notes = costs_from(table, directed=False, notes_empty_items=is_noted).notes
    assert ["'b'" in note for note in notes] == ([True] if is_noted else [])

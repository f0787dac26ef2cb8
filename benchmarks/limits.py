"""Input just past each stated limit, given to a process that may take 1 GB."""

import gzip
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from benchmarks.timing import timed


def text(content):
    return lambda path: path.write_text(content() if callable(content) else content)


def holes(path):
    with path.open("wb") as file:
        file.truncate(1_000_000_001)


def packed(path):
    with gzip.open(path, "wb", compresslevel=1) as file:
        for _ in range(101):
            file.write(b"1234.5678,1234.5678\n" * 500_000)


def many_cells(path):
    with path.open("w") as file:
        file.write("a,b,c,d\n")
        for _ in range(51):
            file.write("1,2,3,4\n" * 1_000_000)


def constant_parquet(path):
    pq.write_table(pa.table({name: pa.chunked_array([np.ones(10**6, np.int8)] * 51) for name in "abcd"}), path)


def repeated_text(path):
    """One text of 32,000 characters in each of 100,000 rows."""
    note, count = "x" * 32_000, 100_000
    if path.suffix == ".parquet":
        notes = pa.DictionaryArray.from_arrays(np.zeros(count, np.int32), [note])
        pq.write_table(pa.table({"size": np.arange(count) % 7, "note": notes}), path, store_schema=False)
        return
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["size", "note"])
        for row in range(1, count + 1):
            sheet.write_number(row, 0, row % 7)
            sheet.write_string(row, 1, note)


def packed_text(start, megabyte):
    """900 MB behind ``start``. A gzip file may have many parts, so the megabyte is packed only once."""
    return lambda path: path.write_bytes(gzip.compress(start) + gzip.compress(megabyte) * 900)


def rows(header, count, row):
    return text(lambda: "".join([f"{header}\n", *(f"{row(each)}\n" for each in range(count))]))


def grid(count, width):
    return rows(",".join(f"c{each}" for each in range(width)), count, lambda each: ",".join([str(each % 7)] * width))


def line_graph(nodes):
    return rows("source,target,cost", nodes - 1, lambda each: f"{each},{each + 1},1")


_CHOOSE, _PLAN = "decide replay FILE --problem choose", "order plan FILE --out plan.csv"
_SMALL = "small.csv", text("round,a,b\n1,1,2\n2,2,1\n")
# For each limit: the file, how to write it, the command, and words of the message.
PAST = {
    "File size": ("big.csv", holes, _CHOOSE, "1,000,000,000"),
    "File size, unpacked": ("big.csv.gz", packed, _CHOOSE, "1,000,000,000"),
    "Long text, xlsx": ("notes.xlsx", repeated_text, _PLAN, "100,000,000"),
    "Long text, Parquet": ("notes.parquet", repeated_text, _PLAN, "100,000,000"),
    "Long text, gzip": (
        "notes.csv.gz",
        packed_text(b"size,note\n", (b"1," + b"x" * 31_247 + b"\n") * 32),
        _PLAN,
        "100,000,000",
    ),
    "A line": ("cell.csv.gz", packed_text(b"size,note\n1,", b"x" * 10**6), _PLAN, "50,000,000"),
    "A cell, with an open quote": (
        "open.csv.gz",
        packed_text(b'size,note\n1,"', (b"x" * 999 + b"\n") * 1_000),
        _PLAN,
        "131,072",
    ),
    "Columns": ("header.csv", text(lambda: "a," * 20_000_000 + "\n"), _CHOOSE, "10,000,000"),
    "Cells, CSV": ("cells.csv", many_cells, _CHOOSE, "200,000,000"),
    "Cells, Parquet": ("cells.parquet", constant_parquet, _CHOOSE, "200,000,000"),
    "Cells, long history": ("long.csv", rows("round,item,cost", 15_000, "{0},i{0},1".format), _CHOOSE, "200,000,000"),
    "Cells, categories": ("kinds.csv", rows("kind,y", 24_000, lambda each: f"k{each // 2},1"), _PLAN, "200,000,000"),
    "Items, declared": ("big.gr", text("p sp 9 10000001\n"), "decide solve FILE --problem path", "10,000,000"),
    "The size of a number": ("huge.csv", text("round,a,b\n1,1e101,2\n"), _CHOOSE, "1e+100"),
    **{
        f"Nodes, {name}": ("line.csv", line_graph(most + 1), f"decide solve FILE --problem {name}", f"{most:,}")
        for name, most in {"round-trip": 2_000, "sparsest-cut": 4_000, "matching": 20_000}.items()
    },
    "Nodes, tour": (
        "big.tsp",
        rows("DIMENSION: 4001\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION", 4_001, lambda at: f"{at + 1} {at} 0"),
        "decide solve FILE --problem tour",
        "4,000",
    ),
    "Nodes, max-cut": ("G0.txt", text("1000001 1\n1 2 1\n"), "decide solve FILE --problem max-cut", "1,000,000"),
    "Cells, matrix": ("matrix.csv", grid(1_001, 1_000), "decide replay FILE --problem matrix", "1,000,000"),
    "Effort": ("line.csv", line_graph(3), "decide solve FILE --problem round-trip --effort 1001", "1,000"),
    "Features, linear": ("wide.csv", grid(3_001, 3_001), f"{_PLAN} --model linear", "3,000"),
    "Features, relu": ("wide.csv", grid(1_001, 1_001), f"{_PLAN} --model relu", "1,000"),
    "Classes": ("many.csv", rows("x,y", 301, "{0},c{0}".format), f"{_PLAN} --model classes --target y", "300"),
    "Rows, optimal": ("rows.csv", grid(23, 2), f"{_PLAN} --policy optimal", "22"),
    "Proposals": (*_SMALL, "ask run --count 100001", "100,000"),
    "Seeds": (*_SMALL, f"{_CHOOSE} --seeds 1001", "1,000"),
    "Workers": (*_SMALL, f"{_CHOOSE} --workers 1025", "1,024"),
}


def refusal(name, folder, turns=1):
    """The seconds that the command took, or an AssertionError if it was not refused for that limit."""
    file, write, line, words = PAST[name]
    write(folder / file)

    def run(line):
        return subprocess.run(
            [sys.executable, "-m", "rueless", *line.replace("FILE", file).split()],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
            # Each thread of BLAS reserves addresses, which a machine with many cores would run out of.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "2"},
        )

    if line.startswith("ask"):
        run("decide start run --problem choose --history FILE")
    times, endings = zip(*(timed(run, line) for _ in range(turns)), strict=True)
    assert endings[0].returncode == 2, endings[0].stderr
    assert words in endings[0].stderr, endings[0].stderr
    return median(times)


def limits():
    """Seconds from start to refusal, the median of three, with the address space capped at 1 GB."""
    for name in PAST:
        with tempfile.TemporaryDirectory() as folder:
            yield {"limit": name, "seconds": refusal(name, Path(folder), 3)}


BENCHMARKS = [limits]

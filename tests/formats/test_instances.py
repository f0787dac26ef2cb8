"""Instance files, through ``decide solve``."""

import gzip
from typing import NamedTuple

import pandas as pd
import pytest

import rueless


class Sample(NamedTuple):
    text: str
    flags: str
    objective: float
    solution: object


STP = """33D32945 STP File, STP Format Version 1.0
SECTION Comment
Name "END of the line"
END
SECTION Graph
Nodes 4
Edges 3
E 1 2 1
E 2 3 1
E 1 3 5
END
SECTION Terminals
Terminals 2
T 1
T 3
END
EOF
"""
PACE = STP[STP.index("SECTION Graph") :].replace("EOF", "SECTION Tree Decomposition\ns td 1 3 4\nb 1 1 2 3\nEND\nEOF")
FILES = {
    "steinlib": Sample(STP, "steiner", 2, ["1--2", "2--3"]),
    "pace": Sample(PACE, "steiner", 2, ["1--2", "2--3"]),
    "dimacs": Sample("c roads\np sp 3 4\na 1 2 7\na 1 2 2\na 2 3 1\na 3 1 1\n", "path --from 1 --to 3", 3, [*"123"]),
    "gset": Sample("3 3\n1 2 3\n2 3 2\n1 3 -1\n", "max-cut", 5, ["1", "3"]),
    "scp": Sample("2 3\n1 1\n3\n2 1 3\n2\n2 3\n", "set-cover", 2, ["1", "2"]),
    "rail": Sample("2 3\n1 1 1\n1 1 2\n3 2 1 2\n", "set-cover", 2, ["1", "2"]),
    "cap": Sample("2 1\ncapacity 5.\ncapacity 1.\n9\n1 2\n", "facility", 3, {"site2": ["customer1"]}),
    "pisinger": Sample("3 6\n6 5\n4 3\n3 3\n", "knapsack", 7, ["2", "3"]),
    "generated": Sample("3\n1 6 5\n2 4 3\n3 3 3\n6\n", "knapsack", 7, ["2", "3"]),
    "titled": Sample("knapPI_1\nn 3\nc 6\nz 7\n1,6,5,0\n2,4,3,1\n3,3,3,1\n-----\n", "knapsack", 7, ["2", "3"]),
    "colouring": Sample("p edge 2 2\ne 1 2\ne 2 1\n", "spanning-tree", 1, ["1--2"]),
}
TABLES = {
    "edges": Sample("source,target,cost\na,b,1\nb,c,1\na,c,3\n", "path --from a --to c", 2, [*"abc"]),
    "spelt": Sample("source,target,cost\n1,2.0,1\n2,3.0,1\n", "spanning-tree", 2, ["1--2", "2--3"]),
    "both ways": Sample("From;To;Distance\na;b;1\nb;a;1\n", "spanning-tree", 1, ["a--b"]),
    "arcs": Sample("source,target,cost\na,b,1\nb,a,2\n", "tour --directed", 3, [*"ab"]),
    "renamed": Sample("u,v,km\na,b,2\n", "matching --column source=u --column target=v --column cost=km", 2, ["a--b"]),
    "square": Sample(",a,b,c\na,0,1,3\nb,1,0,1\nc,3,1,0\n", "round-trip", 4, [*"abcba"]),
    "bare": Sample("source,target\na,b\nb,c\n", "vertex-cover", 1, ["b"]),
    "cut": Sample("source,target,cost\na,b,9\nb,c,1\n", "sparsest-cut", 0.5, ["c"]),
    "items": Sample("item,cost\nbus,3\ntrain,1\n", "choose", 1, ["train"]),
    "sets": Sample("set,element,cost\nx,a,1\ny,a,3\ny,b,3\nz,b,1\n", "set-cover", 2, ["x", "z"]),
    "sites": Sample("item,cost\nA,5\nB,1\nA--x,1\nB--x,2\n", "facility", 3, {"B": ["x"]}),
    "sizes": Sample("item,weight,value\ntent,5,6\nstove,3,4\nrope,3,3\n", "knapsack --capacity 5", 6, ["tent"]),
}


@pytest.fixture
def solve(command):
    return lambda path, flags, status=0: command("decide", "solve", path, "--problem", *flags.split(), status=status)


@pytest.mark.parametrize("name", [*FILES, *TABLES])
@pytest.mark.parametrize("form", ["plain", "windows", "gzip"])
def test_a_file_gives_its_known_answer(solve, tmp_path, name, form):
    text, flags, objective, solution = (FILES | TABLES)[name]
    path = tmp_path / f"instance.{'txt' if name in FILES else 'csv'}{'.gz' * (form == 'gzip')}"
    text = "\ufeff" + text.replace("\n", " \r\n") if form == "windows" else text
    path.write_bytes(gzip.compress(text.encode()) if form == "gzip" else text.encode())
    found = solve(path, flags)
    assert (found["objective"], found["solution"]) == (objective, solution)


@pytest.mark.parametrize("name", FILES)
def test_case_and_tabs_make_no_difference(solve, write, name):
    text, flags, objective, _ = FILES[name]
    assert solve(write(text.swapcase().replace(" ", "\t"), "instance"), flags)["objective"] == objective


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_anywhere_is_refused_or_has_lost_nothing(write, name):
    text, flags, objective, _ = FILES[name]
    options = {"source": 1, "target": 3} if name == "dimacs" else {}
    refused = 0
    for length in range(len(text)):
        try:
            problem = rueless.read_instance(write(text[:length], "instance.txt"), problem=flags.split()[0], **options)
            assert problem.weights @ problem.solve().vector == objective
        except rueless.InputError:
            refused += 1
    assert refused > len(text) / 2


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("steinlib", "Edges 3", "Edges 4", "declares 4 edges, but the file has 3"),
        ("steinlib", "Terminals 2", "Terminals 3", "declares 3 terminals, but the file has 2"),
        ("steinlib", "T 3", "T 4", "Terminal '4' cannot be reached"),
        ("steinlib", "E 1 3", "E 1 5", "line 10: by the header, a node must be a whole number from 1 to 4"),
        ("steinlib", "Nodes 4", "Nodes 4000000000000", "past the limit"),
        ("steinlib", "T 3", "TP 3 7", "variant"),
        ("dimacs", "3 4", "3 3", "declares 3 arcs, but the file has 4"),
        ("dimacs", "a 2 3 1", "a 2 3 -1", "'2->3'"),
        ("gset", "3 3\n", "3 1e15\n", "past the limit"),
        ("scp", "2\n2 3\n", "0\n", "No set covers element '2'"),
        ("scp", "2 3\n1 1", "2 9999999\n1 1", "cut short"),
        ("cap", "2 1\n", "9000000 9000000\n", "past the limit"),
        ("pisinger", "3 6", "2 6", "declares 2 items, but the file has 3"),
        ("both ways", "b;a;1", "b;a;2", "--directed"),
        ("edges", "b,c,1", "b,c,", "line 3"),
        ("edges", "cost", "km", "--column cost=NAME"),
        ("sets", "y,b,3", "y,b,4", "set 'y' has another cost"),
    ],
)
def test_faults_are_named(solve, write, name, old, new, message):
    text, flags, _, _ = (FILES | TABLES)[name]
    path = write(text.replace(old, new, 1), "instance.txt" if name in FILES else "instance.csv")
    said = solve(path, flags, status=2)["message"]
    assert message in said
    assert path.name in said


def test_a_gzip_file_cut_short(solve, tmp_path):
    (path := tmp_path / "b.stp.gz").write_bytes(gzip.compress(STP.encode())[:-20])
    assert "cut short" in solve(path, "steiner", status=2)["message"]


def test_edges_from_parquet_a_workbook_and_a_data_frame(tmp_path):
    frame = pd.DataFrame({"source": [1, 2, 1], "target": [2, 3, 3], "cost": [1, 1, 3]})
    frame.to_parquet(tmp_path / "g.parquet")
    frame.to_excel(tmp_path / "g.xlsx", index=False)
    for source in (frame, tmp_path / "g.parquet", tmp_path / "g.xlsx"):
        assert rueless.read_instance(source, problem="spanning-tree").solve().answer == ["1--2", "2--3"]


@pytest.mark.parametrize(
    ("name", "history", "hindsight"),
    [
        ("steinlib", "round,3--1,2--3,1--2\n1,1,4,4\n2,1,4,4\n", 2),
        ("steinlib", "round,source,target,cost\n1,3,1,1\n1,2,3,4\n1,1,2,4\n", 1),
        ("scp", "round,x,y,z\n1,4,4,1\n", 1),
        ("scp", "round,3,1,2\n1,1,4,5\n", 1),
        ("scp", "round,item3,item2,item1\n1,1,4,5\n", 1),
    ],
)
def test_a_history_is_matched_by_name_or_else_by_position(command, write, name, history, hindsight):
    flags = ["--problem", FILES[name].flags, "--instance", write(FILES[name].text, "instance.txt")]
    assert command("decide", "replay", write(history), *flags)["hindsight"] == hindsight


def test_a_history_of_sites_is_checked_against_its_instance(command, write):
    flags = ["--problem", "facility", "--instance", write(FILES["cap"].text, "instance.txt")]
    said = command("decide", "replay", write("round,A,A--x\n1,5,1\n"), *flags, status=2)["message"]
    assert "has 1 site and 1 link, but" in said

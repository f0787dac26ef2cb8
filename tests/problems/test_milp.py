"""Models from MPS and LP files."""

import gzip

import highspy
import numpy as np
import pytest

import rueless
from rueless.problems import Milp

LP = """Maximize
 profit: 5 chairs + 4 tables + 10
Subject To
 wood: 6 chairs + 4 tables <= 24
 hours: chairs + 2 tables <= 6
General
 chairs tables
End
"""
MPS = """NAME          SHOP
OBJSENSE
    MAX
ROWS
 N  profit
 L  wood
 L  hours
COLUMNS
    MARKER    'MARKER'                 'INTORG'
    chairs    profit         5.0   wood           6.0
    chairs    hours          1.0
    tables    profit         4.0   wood           4.0
    tables    hours          2.0
    MARKER    'MARKER'                 'INTEND'
RHS
    RHS       wood          24.0   hours          6.0
    RHS       profit       -10.0
BOUNDS
 UP BND       chairs         9.0
 UP BND       tables         9.0
ENDATA
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shop.lp", LP),
        ("shop.LP", "\ufeff" + LP.lower().replace("\n", "\r\n")),
        ("shop.lp.gz", LP),
        ("shop.mps", MPS),
        ("shop.mps", MPS.lower()),
        ("shop.mps", MPS.replace("OBJSENSE\n    MAX", "OBJSENSE MAXIMIZE")),
        ("shop.mps", "*SENSE:Maximize\n" + MPS.replace("OBJSENSE\n    MAX\n", "")),
        ("shop", MPS),
        ("shop.mps", MPS.replace("24.0", "24.0    ").replace("hours", "ho rs").replace(" 1.0", " 1.0   $ a comment")),
        ("shop.mps", MPS.replace("ROWS\n", "OBJNAME\n    profit\nROWS\n N  other\n")),
        ("shop.mps", MPS.replace("tables", "name  ")),
        ("shop.lp", LP.replace("tables", "x[0,1]")),
    ],
    ids=range(12),
)
def test_one_model_in_many_spellings(command, tmp_path, name, text):
    (path := tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    found = command("decide", "solve", path, "--problem", "milp")
    assert (found["objective"], found["ratio"], found["solution"]) == (30, 1, {"chairs": 4})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.lp", LP.replace("<= 6", ">= 60"), "is infeasible"),
        ("m.lp", LP.replace("<=", ">="), "is unbounded"),
        ("m.lp", LP[: LP.index("General")], "found end of file"),
        ("m.lp", "Minimize\n cost: x + [ x^2 ] / 2\nSubject To\n c: x >= 1\nEnd\n", "quadratic"),
        ("m.mps", MPS[: MPS.index("BOUNDS")], "cut short"),
        ("m.mps", MPS.replace("RHS       wood", "RHS       wool"), "wool"),
        ("m.txt", LP, "must end in .mps or .lp"),
        ("m.mps", MPS.replace("BND       tables", "BND       tablez"), "no column 'tablez'"),
        ("m.lp", LP.replace("chairs tables", "chairs Tables"), "'Tables' is read as a variable of its own"),
        ("m.lp", "max: 3x + 2y;\nc1: x + y <= 4;\n", "lp_solve"),
    ],
    ids=range(10),
)
def test_each_fault_has_its_own_message(command, write, name, text, message):
    assert message in command("decide", "solve", write(text, name), "--problem", "milp", status=2)["message"]


def test_a_history_is_matched_by_name_and_the_model_fills_in_the_rest(command, write):
    history = write("round,Tables\n1,20\n2,20\n")
    printed = command("decide", "replay", history, "--problem", "milp", "--instance", write(LP, "shop.lp"))
    assert (printed["items"], printed["hindsight"]) == (2, 120)


@pytest.mark.parametrize(
    ("text", "objective"),
    [
        ("Minimize\n cost: 100 y + 1000 z\nSubject To\n a: x + z >= 1\n b: x - 1e8 y <= 0\nBinary\n y\nEnd\n", 100),
        ("Minimize\n cost: 1e15 x + 2e-3 y + 1e-3 z\nSubject To\n a: x + y + z >= 1\nBinary\n x y z\nEnd\n", 1e-3),
    ],
    ids=["big M", "wide costs"],
)
def test_numbers_of_very_different_sizes(command, write, text, objective):
    assert command("decide", "solve", write(text, "m.lp"), "--problem", "milp")["objective"] == objective


def market_split(*, has_slack):
    """Small, and far too hard to finish."""
    random, model = np.random.default_rng(0), highspy.Highs()
    model.silent()
    picks = model.addBinaries(70)
    for row in random.integers(0, 100, (8, 70)).tolist():
        slack = model.addVariable(obj=1.0) if has_slack else 0
        model.addConstr(sum(size * pick for size, pick in zip(row, picks, strict=True)) + slack == sum(row) // 2)
    return model


def test_running_out_of_time_gives_the_best_answer_so_far_or_says_that_there_is_none():
    with pytest.warns(rueless.RuelessWarning, match="time limit"):
        assert Milp(market_split(has_slack=True), time_limit=0.5).solve().ratio != 1
    with pytest.raises(rueless.SolverError, match="timed out"):
        Milp(market_split(has_slack=False), time_limit=0.1).solve()


def test_a_model_goes_on_after_weights_that_leave_it_unbounded(write):
    model = rueless.read_instance(
        write("Minimize\n x\nSubject To\n c: x >= 1\nEnd\n", "m.lp"), problem="milp", domain="any"
    )
    with pytest.raises(rueless.InputError, match="unbounded"):
        model.solve([-1])
    assert model.solve([2]).answer == {"x": 1}

"""Models from MPS and LP files."""

import gzip
import pickle

import highspy
import numpy as np
import pytest

import rueless
from rueless.problems import Milp
from rueless.problems.highs import model_from, model_parts, own_options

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


def lp(objective, *rows, rest="", sense="Minimize"):
    return "m.lp", f"{sense}\n {objective}\nSubject To\n " + "\n ".join(rows) + f"\n{rest}\nEnd\n"


def mps(*, head="", kind="G", columns=" x cost 1 need 1\n y cost 3 need 1\n", bounds="", tail=""):
    rows = f"ROWS\n N cost\n {kind} need\n"
    return "m.mps", f"NAME t\n{head}{rows}COLUMNS\n{columns}RHS\n R need 6.5\nBOUNDS\n{bounds}ENDATA\n{tail}"


SEMI = "Bounds\n 20 <= x <= 2000000\nSemi-Continuous\n x"
WHOLE_X = " M 'MARKER' 'INTORG'\n x cost 1 need 1\n M 'MARKER' 'INTEND'\n y cost 3 need 1\n"
ONCE_WRONG = {
    "large semi bound": (lp("x + 8e5 b", "x + 3e5 b >= 3e5", rest=f"{SEMI}\nBinary\n b"), 3e5),
    "large semi bound, no other way": (lp("x", "x >= 3e5", rest=SEMI), 3e5),
    "SC on a marked integer": (mps(columns=WHOLE_X, bounds=" LO B x 6\n SC B x 10\n"), 7),
    "SC after LI": (mps(bounds=" LI B x 6\n SC B x 10\n"), 7),
    "SC before LI": (mps(bounds=" SC B x 30\n LI B x 25\n"), 19.5),
    "OBJSEN": (mps(head="OBJSEN\n MAX\n", kind="L"), 19.5),
    "indented OBJSENSE": (mps(head=" OBJSENSE\n  MAX\n", kind="L"), 19.5),
    "indented OBJSENSE on one line": (mps(head=" objsense Maximise\n", kind="L"), 19.5),
    "priorities after the end": (mps(tail="IMPORTANCES\nx 2\n"), 6.5),
    "tiny costs on huge amounts": (lp("3e-9 x + 2e-9 y + 50 b", "x + y >= 1e12", "b >= 0.5", rest="Binary\n b"), 2050),
    "a tiny row": (lp("-3 a - 2 b - 2 c", "3e-8 a + 2e-8 b + 2e-8 c <= 4e-8", rest="Binary\n a b c"), -4),
    "exponent before an indexed name": (lp("2e1x[1] + 30 y", "x[1] + y >= 4"), 80),
    "other exponents": (lp("2.E+1x[1] + .3e2e[1] + 90 x2e1[1]", "5e-1x[1] + e[1] + x2e1[1] >= 4"), 120),
    "a name like a stand-in": (lp("2 x[1] + 3 n_0_", "x[1] >= 1", "n_0_ >= 2"), 8),
    "a speck": (lp("x", "x + 1e-17 y <= 3", sense="Maximize"), 3),
    "a speck that matters": (lp("y", "x + 1e-17 y <= 3", sense="Maximize"), 3e17),
    "small in MPS": (mps(columns=" x cost 1 need 1e-10\n y cost 1e12 need 1\n"), 6.5e10),
    "tiny in MPS": (mps(columns=" x cost 1 need 1e-14\n y cost 1e15 need 1\n"), 6.5e14),
    "huge": (lp("1e21 x", "1e16 x >= 1e16"), 1e21),
    "a variable twice in a row": (lp("x", "x + x >= 4"), 2),
}


@pytest.mark.parametrize("case", ONCE_WRONG)
def test_models_that_highs_alone_gets_wrong(command, write, case):
    (name, text), objective = ONCE_WRONG[case]
    found = command("decide", "solve", write(text, name), "--problem", "milp")
    assert (found["objective"], found["ratio"]) == (pytest.approx(objective, rel=1e-12), 1)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (mps(head="OBJNAME\n price\n"), "OBJNAME is 'price', but no N row"),
        (mps(head="OBJNAME need\n"), "OBJNAME is 'need', but no N row"),
        (mps(bounds="OBJNAME\n other\n"), "already 'cost'"),
        (mps(head="OBJECTSENSE\n MAX\n"), "line 2: 'OBJECTSENSE' is neither"),
        (mps(head=" MAX\n"), "line 2: 'MAX' is neither"),
        (mps(head="OBJSENSE\n MAX\n MIN\n"), "line 4: OBJSENSE takes one word"),
        (mps(head="OBJSENSE\n MINUS\n"), "MAX or MIN"),
        (mps(bounds=" FR B x 1 y\n"), "needs no number"),
        (mps(tail="BOUNDS\n UP B x 1\n"), "'BOUNDS' follows ENDATA"),
    ],
    ids=range(9),
)
def test_no_line_of_an_mps_file_is_passed_over(write, file, message):
    with pytest.raises(rueless.InputError, match=message):
        rueless.read_instance(write(file[1], file[0]), problem="milp")


def test_a_replay_keeps_a_large_semi_continuous_bound(command, write):
    (name, text), _ = ONCE_WRONG["large semi bound"]
    history = write("round,x,b\n1,1,800000\n2,2,900000\n")
    assert (
        command("decide", "replay", history, "--problem", "milp", "--instance", write(text, name))["hindsight"] == 9e5
    )


@pytest.mark.parametrize(
    ("option", "value", "factor", "limit"),
    [("small_matrix_value", 1e-12, 1e-11, 4e-11), ("large_matrix_value", 1e18, 1e16, 4e16)],
)
def test_a_model_with_its_own_limits_is_whole_wherever_it_goes(tmp_path, option, value, factor, limit):
    model = highspy.Highs()
    model.silent()
    model.setOptionValue(option, value)
    model.addConstr(factor * model.addVariable(obj=1, name="x") >= limit)
    problem = Milp(model)
    for each in (problem, pickle.loads(pickle.dumps(problem))):
        assert each.solve().answer == {"x": pytest.approx(4)}
    rueless.start_run(tmp_path / "run", problem).close()
    with rueless.open_run(tmp_path / "run") as run:
        assert run.ask().vector == pytest.approx([4])
    assert model.getOptionValue(option)[1] == value


def test_choices_of_method_are_stored_and_options_that_weaken_a_proof_are_not():
    model = market_split(has_slack=True)
    for name, value in {"presolve": "off", "solve_relaxation": True, "mip_feasibility_tolerance": 0.1}.items():
        model.setOptionValue(name, value)
    parts = model_parts(model)
    assert own_options(model_from(parts)) == {"presolve": "off"}

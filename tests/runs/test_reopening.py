"""A run is the learner that it stores, however often it is closed."""

import sqlite3
from contextlib import closing

import highspy
import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LinearRegression

import rueless
from rueless import problems
from rueless.core.catalogue import POLICIES
from rueless.order.gaussian import ensemble

RANDOM = np.random.default_rng(0)
TRIP = problems.RoundTrip(nx.complete_graph("abcd"))
COSTS = 1 + RANDOM.random((30, 6))
X = RANDOM.normal(size=(30, 3))
LINE = X @ [1, -2, 0.5]
LABELS = {"classes": np.where(LINE > 0, "up", "down"), "relu": np.maximum(LINE, 0)}
SETTINGS = [(name, feedback) for name, policy in POLICIES.items() for feedback in policy().feedbacks]


def revealed(feedback, costs, vector):
    return {"full": costs, "used": np.where(vector > 0, costs, np.nan), "total": costs @ vector}[feedback]


def once(path, step, **parts):
    with rueless.open_run(path, **parts) as run:
        return step(run)


@pytest.mark.parametrize(("policy", "feedback"), SETTINGS)
def test_a_deciding_run_closed_at_every_step_is_the_decider(tmp_path, policy, feedback):
    options = {"policy": policy, "feedback": feedback, "period": 3, "horizon": 300, "seed": 5}
    oracle = problems.Choose([*"abc"], k=2, domain="nonnegative").oracle()
    rueless.start_run(path := tmp_path / "run", oracle, **options).close()
    decider = rueless.Decider(oracle, **options)
    for costs in COSTS[:7, :3]:
        decision, proposal = decider.ask(), once(path, rueless.Run.ask)
        assert (proposal.vector.tolist(), proposal.solution) == (decision.vector.tolist(), decision.solution)
        decider.tell(decision, told := revealed(feedback, costs, decision.vector))
        with rueless.open_run(path) as run:
            run.tell(proposal, told)
    with rueless.open_run(path) as run:
        assert next(run._live._journal.spares.snapshots(100))
        figures = run.status().figures
        assert all(figures[key] == value for key, value in vars(decider.summary()).items() if key != "solver_seconds")
        run.tell("ask-2", 2 * run._live._rounds.told(2).costs, correct=True)
        assert run.status().figures["realized"] > figures["realized"]
        assert (run.status().figures["bound"] is None) == (figures["bound"] is None)
        assert run.ask().id == "ask-8"


@pytest.mark.parametrize(
    ("model", "policy"),
    [*((each, "auto") for each in ("auto", "linear", "classes", "noiseless", "relu")), ("relu", "partition")],
)
def test_an_ordering_run_closed_at_every_step_is_the_orderer(tmp_path, model, policy):
    labels = LABELS.get(model, LINE)
    options = {"model": model, "policy": policy, "labels": [labels[0], *[None] * 19]}
    rueless.start_run(path := tmp_path / "run", X[:20], **options).close()
    orderer = rueless.Orderer(X[:20], **options)
    for step in range(25):
        if step == 12:
            assert len(orderer.add(X[20:])) == once(path, lambda run: run.add(X[20:]))
        pick, proposal = orderer.ask(), once(path, rueless.Run.ask)
        assert proposal.row == pick.row
        assert (proposal.prediction, proposal.std, proposal.confidence) == pytest.approx(
            (pick.prediction, pick.std, pick.confidence), abs=1e-5
        )
        orderer.tell(pick, labels[pick.row])
        with rueless.open_run(path) as run:
            run.tell(proposal.id, labels[pick.row])


@pytest.mark.parametrize("model", ["auto", "classes"])
def test_reopening_across_the_end_of_the_exact_processes(tmp_path, monkeypatch, model):
    monkeypatch.setattr(ensemble, "EXACT_LABELS", 320)
    points = np.random.default_rng(1).normal(size=(400, 2))
    labels = np.sin(points).sum(axis=1) if model == "auto" else points[:, 0] > 0
    options = {"model": model, "labels": [*labels[:310], *[None] * 90]}
    rueless.start_run(path := tmp_path / "run", points, **options).close()
    orderer = rueless.Orderer(points, **options)
    while orderer.remaining:
        with rueless.open_run(path) as run:
            for pick, proposal in zip(orderer.ask_batch(6), run.ask_batch(6), strict=True):
                assert (proposal.row, proposal.prediction) == pytest.approx((pick.row, pick.prediction), abs=1e-4)
                orderer.tell(pick, labels[pick.row])
                run.tell(proposal, labels[pick.row])


def test_the_journal_alone_is_enough_and_needs_no_solver(tmp_path):
    noise, calls = np.random.default_rng(0), []

    def erratic(weights):
        calls.append(weights)
        return np.eye(6)[(weights * noise.uniform(1, 2, 6)).argmin()]

    with rueless.start_run(
        path := tmp_path / "run", rueless.Oracle(erratic, dim=6, ratio=2), history=COSTS[20:]
    ) as run:
        for costs in COSTS[:20]:
            run.tell(run.ask(), costs)
        expected = run.status().figures
    with closing(sqlite3.connect(path)) as db, db:
        assert db.execute("DELETE FROM snapshots").rowcount
    calls.clear()
    with rueless.open_run(path) as run:
        found = run.status().figures
        with pytest.raises(rueless.InputError, match="Give it again"):
            run.ask()
    assert not calls
    assert (found["expected"], found["observed"], found["hindsight"]) == (expected["expected"], 10, None)
    assert once(path, rueless.Run.status, solver=erratic).figures["bound"] > 0


@pytest.mark.filterwarnings("ignore:The label 999")
def test_a_correction_reaches_the_model(tmp_path):
    with rueless.start_run(tmp_path / "pool", X, policy="given") as run, rueless.open_run(tmp_path / "pool") as other:
        for row in range(12):
            other.tell(other.ask(), 999.0 if row == 2 else LINE[row])
        other.ask()
        run.tell("row-2", LINE[2], correct=True)
        clean = rueless.Orderer(X, policy="given", labels=[*LINE[:12], *[None] * 18])
        assert other.ask().prediction == pytest.approx([clean.ask(), clean.ask()][1].prediction)
        assert run.status().told == 12
    with rueless.start_run(tmp_path / "choice", problems.Choose([*"ab"]), policy="average") as run:
        for round in range(30):
            run.tell(run.ask(), [1, -500 if round == 3 else 2])
        assert run.ask().solution == ["b"]
        run.tell("ask-4", [1, 2], correct=True)
        assert run.ask().solution == ["a"]
        assert run.pending()[0].solution == ["b"]


def small_model():
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.addConstr(model.addBinary(name="x") + 2 * model.addIntegral(ub=3, name="y") >= 3)
    return model


@pytest.mark.parametrize(
    "problem",
    [
        TRIP,
        problems.Path(nx.grid_2d_graph(3, 3), source=(0, 0), target=(2, 2)),
        problems.Steiner(nx.wheel_graph(5), terminals=[1, 3], nodes=["lone"]),
        problems.Tour(nx.complete_graph(5), fixed=[(0, 1)]),
        problems.Matching(nx.complete_graph(4), sense="max"),
        problems.SpanningTree(iter([(0, 1), (1, 2), (0, 2)])),
        problems.MaxCut(nx.cycle_graph(5), domain="nonnegative"),
        problems.SparsestCut(nx.cycle_graph(5)),
        problems.VertexCover(nx.cycle_graph(5)),
        problems.SetCover({"a": {1, 2}, "b": [2, 3], "c": (1, 3)}),
        problems.SetCover(csr_array([[1, 0, 1], [0, 1, 1]])),
        problems.Facility(["A", "B"], ["A--x", "B--x", "B--y"]),
        problems.Knapsack(np.array([2, 3, 4.5]), capacity=7),
        problems.Milp(small_model()),
        problems.Matrix(2, 2, radius=3),
    ],
    ids=lambda problem: type(problem).__name__,
)
def test_a_built_in_problem_is_stored_whole(tmp_path, problem):
    history = 1 + np.random.default_rng(0).random((2, len(problem.items)))
    rueless.start_run(tmp_path / "run", problem, policy="last", history=history).close()
    assert once(tmp_path / "run", rueless.Run.ask).vector == pytest.approx(problem.solve(history[-1]).vector)


def test_options_are_stored_and_the_users_own_parts_are_given_again(tmp_path):
    model = rueless.models.Linear(intercept=False, prior_variance=1, noise_variance=1)
    rueless.start_run(tmp_path / "line", [[1], [4]], model=model, labels=[1, None]).close()
    assert once(tmp_path / "line", rueless.Run.ask).prediction == pytest.approx(2)
    model = rueless.models.Estimator(LinearRegression(), least_labels=2)
    rueless.start_run(tmp_path / "own", [[0], [1], [4]], model=model, labels=[0, 1, None]).close()
    with pytest.raises(rueless.InputError, match="model="):
        once(tmp_path / "own", rueless.Run.ask)
    assert once(tmp_path / "own", rueless.Run.ask, model=model).prediction == pytest.approx(4)

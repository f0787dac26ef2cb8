"""The forecaster that the contributors' page shows works where the page says to put it."""

import re
import sys
from pathlib import Path

import pytest

import rueless
from rueless.core.catalogue import FORECASTERS
from rueless.decide import forecasting

PAGE = (Path(__file__).parents[2] / "docs/code.md").read_text("utf-8")
ORACLE = rueless.problems.Choose(["bus", "train"]).oracle()


@pytest.fixture(autouse=True)
def _recipe(tmp_path, monkeypatch):
    (tmp_path / "latest.py").write_text(re.search(r"A forecaster.*?```py\n(.*?)```", PAGE, re.DOTALL)[1])
    monkeypatch.setattr(forecasting, "__path__", [*forecasting.__path__, str(tmp_path)])
    monkeypatch.setitem(vars(FORECASTERS)["_places"], *re.search(r'`"(latest)": "(.*?)"`', PAGE).groups())
    yield
    sys.modules.pop("rueless.decide.forecasting.latest", None)


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
def test_it_forecasts_in_a_run_that_is_reopened(tmp_path, feedback):
    path, history = tmp_path / "run", [[1, 9]] * 4 + [[7, 2]]
    with rueless.start_run(
        path, ORACLE, history=history, policy="forecast", forecaster="latest", feedback=feedback
    ) as run:
        proposal = run.ask()
        assert (proposal.forecast, proposal.solution) == ({"bus": 7, "train": 2}, ["train"])
        run.tell(proposal, {"full": [7, 3], "used": {"train": 3}, "total": 3}[feedback])
    with rueless.open_run(path) as run:
        assert run.ask().forecast == {"bus": 7, "train": 2 if feedback == "total" else 3}


def test_it_is_known_to_the_commands(write, command):
    history = write("bus,train\n1,9\n7,2\n7,3\n")
    found = command(
        "decide", "replay", history, "--problem", "choose", "--forecaster", "latest", "--policy", "forecast"
    )
    assert found["next"]["expected"] == 3

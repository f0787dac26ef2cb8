"""Times, features and forecasters in live runs."""

import httpx
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import rueless
from rueless.decide.forecasting import trees

ITEMS = [f"h{hour}" for hour in range(1, 13)]
BATTERY = rueless.problems.Battery(ITEMS, capacity=2, power=1, efficiency=0.9)
DAYS = pd.date_range("2026-01-01", periods=70).strftime("%Y-%m-%d")
WIND, NOISE = np.random.default_rng(0).normal(size=(2, 70, 12))
PRICES = 30 - 5 * WIND + 4 * NOISE
HISTORY = pd.DataFrame(PRICES, columns=ITEMS).assign(date=DAYS)
FEATURES = pd.DataFrame({"date": DAYS.repeat(12), "item": ITEMS * 70, "wind": WIND.ravel()})


def expected_forecasts(past, **options):
    decider, found = rueless.Decider(BATTERY.oracle(), **options), []
    for round, (day, wind, prices) in enumerate(zip(DAYS, WIND, PRICES, strict=True)):
        if round < past:
            decider.observe(prices, time=day, features={"wind": wind})
        else:
            decider.tell(decision := decider.ask(time=day, features={"wind": wind}), prices)
            found.append(dict(zip(ITEMS, decision.forecast.tolist(), strict=True)))
    return found


@pytest.mark.parametrize("own", [{}, {"forecaster": Ridge()}])
def test_a_run_that_is_reopened_decides_as_one_never_closed(tmp_path, own):
    path, past, found = tmp_path / "run", 55 if own else 30, []
    rueless.start_run(path, BATTERY, history=HISTORY[:past], features=FEATURES[: 12 * past], **own).close()
    for day, wind, prices in zip(DAYS[past:], WIND[past:], PRICES[past:], strict=True):
        with rueless.open_run(path, **own) as run:
            run.tell(proposal := run.ask(key=day, features={"wind": wind}), prices)
            assert run.ask(key=day).forecast == proposal.forecast
        found.append(proposal.forecast)
    assert found == expected_forecasts(past, **own)


def test_opening_a_run_fits_no_trees_again(tmp_path, monkeypatch):
    rueless.start_run(tmp_path / "run", BATTERY, history=HISTORY[:60], features=FEATURES[: 12 * 60]).close()
    expected = expected_forecasts(60)[0]
    monkeypatch.setattr(trees.Trees, "plus", None)
    with rueless.open_run(tmp_path / "run") as run:
        assert run.ask(key=DAYS[60], features={"wind": WIND[60]}).forecast == expected


def test_your_own_regressor_must_be_given_again(tmp_path):
    rueless.start_run(tmp_path / "run", BATTERY, forecaster=Ridge()).close()
    with rueless.open_run(tmp_path / "run") as run, pytest.raises(rueless.InputError, match="Give it again"):
        run.ask()
    with pytest.raises(rueless.InputError, match="keeps the forecaster"):
        rueless.open_run(tmp_path / "run", forecaster="quick")


def test_the_commands_and_http_forecast_as_python_does(tmp_path, command, serve):
    run, expected = tmp_path / "run", expected_forecasts(66)
    tables = {"first": HISTORY[:60], "more": HISTORY[60:66], "today": HISTORY[66:67], "all wind": FEATURES}
    for name, table in (tables | {"wind": FEATURES[:720], "more wind": FEATURES[720:792]}).items():
        table[sorted(table)].to_csv(tmp_path / f"{name}.csv", index=False)
    battery = "--problem", "battery", "--capacity", 2, "--power", 1, "--efficiency", 0.9
    history = "--history", tmp_path / "first.csv", "--features", tmp_path / "wind.csv"
    command("decide", "start", run, *battery, *history)
    command("add", run, tmp_path / "more.csv", "--features", tmp_path / "more wind.csv")
    stale = command("ask", run, "--key", DAYS[66], "--features", tmp_path / "wind.csv", status=2)
    assert "no row for the round '2026-03-08'" in stale["message"]
    (proposal,) = command("ask", run, "--time", DAYS[66], "--features", tmp_path / "all wind.csv")["proposals"]
    assert proposal["forecast"] == pytest.approx(expected[0])
    command("tell", run, proposal["id"], "--costs", tmp_path / "today.csv")
    with httpx.Client(base_url=serve(run), timeout=120, trust_env=False) as client:
        refused = client.post("/api/v1/ask", json={"features": {"wind": "strong"}})
        body = {"time": DAYS[67], "features": {"wind": dict(zip(ITEMS, WIND[67].tolist(), strict=True))}}
        (proposal,) = client.post("/api/v1/ask", json=body).json()["proposals"]
    assert (refused.status_code, proposal["id"]) == (400, "ask-2")
    assert proposal["forecast"] == pytest.approx(expected[1])


def test_a_run_that_began_with_a_series_is_told_series(tmp_path, command):
    hours = pd.date_range("2026-01-01", periods=24 * 4, freq="h")
    prices = pd.DataFrame({"time": hours, "price": 50 - np.abs(hours.hour - 18)})
    prices[:72].to_csv(tmp_path / "past.csv", index=False)
    prices[72:].to_csv(tmp_path / "today.csv", index=False)
    battery = "--problem", "battery", "--capacity", 1, "--power", 1, "--slots", "day"
    assert command("decide", "replay", tmp_path / "past.csv", *battery)["foresight"] == -3 * 18
    command("decide", "start", run := tmp_path / "run", *battery, "--history", tmp_path / "past.csv")
    assert command("ask", run, "--key", "2026-01-04")["proposals"][0]["items"] == {"00:00": 1, "18:00": -1}
    command("tell", run, "ask-1", "--costs", tmp_path / "today.csv")
    assert command("status", run)["realized"] == pytest.approx(-18)


def test_bad_features_leave_the_run_as_it_was(tmp_path):
    with rueless.start_run(tmp_path / "run", BATTERY, history=HISTORY[:3], features=FEATURES[:36]) as run:
        with pytest.raises(rueless.InputError, match="'calm' among numbers"):
            run.add(HISTORY[3:5], features=FEATURES[36:60].assign(wind="calm"))
        assert run.status().figures["observed"] == 3

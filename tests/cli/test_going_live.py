"""The commands that a replay prints do what its conclusion advises."""

import html
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.cli.main import main

DAYS = pd.date_range("2026-01-01", periods=30, name="date")
COSTS = pd.DataFrame(np.random.default_rng(0).uniform(5, 9, (30, 3)).round(2), DAYS, ["a", "b", "é"])


@pytest.fixture
def printed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def replay(line):
        assert main(shlex.split(line)) == 0
        found = re.findall(r"^  rueless ((?:decide|order|ask|tell) .*)", capsys.readouterr().out, re.MULTILINE)
        return [shlex.split(each.replace("DATE", "2026-03-02").replace("FILE", "today.csv")) for each in found]

    return replay


def test_a_tell_reads_its_file_as_the_history_was_read(printed):
    long = COSTS.reset_index().melt("date", var_name="link", value_name="minutes").assign(lanes=2)
    long.to_csv("my costs.csv", index=False, encoding="cp1252")
    long[long.date == DAYS[0]].assign(date="2026-03-02", minutes=3).to_csv("today.csv", index=False, encoding="cp1252")
    flags = "--column item=link --column cost=minutes --encoding cp1252 --policy ewma --policy last"
    assert list(map(main, printed(f"decide replay 'my costs.csv' --problem choose {flags}"))) == [0, 0, 0]
    with rueless.open_run("my costs.run") as run:
        assert (run.status().figures["realized"], run.status().figures["bound"]) == (3, None)


def test_a_log_of_played_costs_goes_live_under_used_feedback(printed):
    COSTS.where(np.eye(3, dtype=bool)[np.arange(30) % 3]).to_csv("played.csv")
    assert printed("decide replay played.csv --problem choose")[0][-2:] == ["--feedback", "used"]


def test_a_history_with_an_outage_gets_no_advice_but_goes_live_under_full_feedback(printed, command):
    outage = COSTS.copy()
    outage.iloc[10:15] = np.nan
    outage.to_csv("outage.csv")
    assert "Give those costs" in command("decide", "replay", "outage.csv", "--problem", "choose")["conclusion"]
    assert printed("decide replay outage.csv --problem choose")[0][-2:] == ["--feedback", "full"]


def test_a_pool_goes_live_in_the_order_that_was_judged(printed):
    COSTS.assign(a=2 * COSTS.b).to_csv("pool.csv", index=False)
    assert "--policy" not in printed("order replay pool.csv --target a --policy auto")[0]
    assert printed("order replay pool.csv --target a --policy greedy")[0][-2:] == ["--policy", "greedy"]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A history of 40 days with all that may go with it, and for each file the next day's under the name ``next_``."""
    monkeypatch.chdir(tmp_path)
    random, days = np.random.default_rng(0), pd.date_range("2026-01-21", periods=41, name="date")
    costs = pd.DataFrame(random.uniform(5, 15, (41, 4)).round(2), days, ["a", "b", "c, d", "-e"])
    hours = pd.date_range("2026-01-21", periods=41 * 4, freq="6h", tz="America/Chicago").tz_convert("UTC")
    series = pd.DataFrame({"time": hours, "price": costs.to_numpy().ravel()}, days.repeat(4))
    log = series.assign(item=np.tile(costs.columns, 41)).rename(columns={"price": "cost"})
    dated = {
        "costs": costs,
        "holes": costs.assign(a=costs.a.where(~days.day.isin(range(1, 28, 2)))),
        "hints": costs + random.normal(0, 0.1, costs.shape),
        "rain": pd.DataFrame({"rain": random.random(41)}, days),
        "wind": pd.DataFrame({"wind": costs.a + random.normal(size=41)}, days),
        "requests": pd.DataFrame({"k": 1 + np.arange(41) % 2}, days),
    }
    for name, table in (dated | {"series": series, "log": log}).items():
        table[: days[-2]].to_csv(f"{name}.csv", index=name in dated)
        table[days[-1] :].to_csv(f"next_{name}.csv", index=name in dated)
    closed = [(day, "a") for day in days[:-1] if day.day in range(1, 28, 2)] + [(days[-2], "c, d")]
    pd.DataFrame(closed, columns=["date", "item"]).to_csv("closed.csv", index=False)
    pd.DataFrame({"item": costs.columns, "cost": [1, 2, 0, 3]}).to_csv("fees.csv", index=False)
    return costs


def gone_live(line, capsys, command, *, leaving_out=None):
    """The replay's result, and the first proposal after its commands. Each FILE is the next day's of the replay's."""
    replay, words = command(*(line := shlex.split(f"decide replay {line}"))), []
    assert main(line) == 0
    given = {"--costs": [line[2]], "--hint": ["hints.csv"], "--features": ["rain.csv", "wind.csv"]}
    for printed in re.findall(r"^  rueless ((?:decide|ask|tell) .*)", capsys.readouterr().out, re.MULTILINE):
        words.append(shlex.split(printed.replace("DATE", "2026-03-02").replace("TOTAL", "7")))
        while "FILE" in words[-1]:
            at = words[-1].index("FILE")
            words[-1][at] = f"next_{given[words[-1][at - 1]].pop(0)}"
    start, ask, tell = words
    if leaving_out:
        del ask[ask.index(leaving_out) : ask.index(leaving_out) + 2]
    command(*start)
    (proposal,) = command(*ask)["proposals"]
    assert command(*tell)["stored"] == 1
    return replay, proposal


def assert_is_next(replay, items, forecast):
    assert replay["items"] == items
    assert replay["expected"] == pytest.approx(forecast and sum(forecast[name] * each for name, each in items.items()))


@pytest.mark.parametrize(
    "line",
    [
        "costs.csv --problem choose",
        "costs.csv --problem choose --hints hints.csv --seed 3",
        "holes.csv --problem choose --closed closed.csv --requests requests.csv",
        "holes.csv --problem choose --closed until-seen --policy ewma",
        "holes.csv --problem choose --feedback used --period 3",
        "costs.csv --problem choose --feedback total --delay 2 --forecaster quick",
        "costs.csv --problem choose --switch-cost fees.csv --max-calls 1",
        "costs.csv --problem choose --policy kkl",
        "series.csv --problem battery --capacity 2 --power 1 --start 2 --end 0 --slots day --zone America/Chicago",
        "log.csv --problem choose --every day --zone America/Chicago",
    ],
)
def test_the_commands_make_the_replays_next_decision(files, capsys, command, line):
    replay, proposal = gone_live(line, capsys, command, leaving_out="--hint" if "hints" in line else None)
    assert_is_next(replay["next"], proposal["items"], proposal.get("forecast"))
    assert (replay["next"]["request"], replay["next"]["closed"]) == (proposal.get("request"), proposal.get("closed"))


def test_the_commands_carry_the_trust_in_hints_and_every_feature_file(files, capsys, command):
    line = "costs.csv --problem choose --hints hints.csv --features rain.csv --features wind.csv"
    _, proposal = gone_live(line, capsys, command)
    # The hints are off by about 0.1, and nothing else foretells these costs to within 3.
    assert proposal["forecast"] == pytest.approx(files.iloc[-1].to_dict(), abs=0.5)
    assert not [note for note in command("status", "costs.run")["notes"] if "features lack" in note]


@pytest.mark.parametrize(
    "options",
    [
        {"switch_cost": 2.5, "feedback": "used", "seed": 4},
        {"switch_cost": np.arange(4.0), "policies": [rueless.policies.Ewma(memory=0.3)]},
        {"hints": "hints.csv", "features": ["rain.csv", "wind.csv"]},
        {"hints": "hints.csv", "feedback": "used"},
        {"closed": "closed.csv", "requests": "requests.csv", "forecaster": "quick"},
    ],
    ids=lambda options: "+".join(options),
)
def test_the_python_of_a_report_makes_the_replays_next_decision(files, options):
    oracle, history = (
        rueless.problems.Choose(files.columns).oracle(),
        "holes.csv" if "closed" in options else "costs.csv",
    )
    rueless.write_report(replay := rueless.replay_decisions(oracle, history, **options), "report.html")
    snippet = html.unescape(re.search(r"run = rueless[^<]*", Path("report.html").read_text("utf-8"))[0])
    names = {"rueless": rueless, "oracle": oracle, "history": history, "policy": options.get("policies", [None])[0]}
    names |= {"next_hint": None, "next_features": {"rain": None, "wind": None}, **options}
    exec(snippet, names)
    with names["run"] as run:
        assert_is_next(replay.next, names["proposal"].items, names["proposal"].forecast)
        run.tell(names["proposal"], files.iloc[-1])
        assert (run.status().figures["fees"] is not None) == ("switch_cost" in options)

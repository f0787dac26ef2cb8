"""Live rounds that are known by their times: partial logs, clock changes and asks with a time."""

import numpy as np
import pandas as pd
import pytest

import rueless


def hours(start, end):
    return pd.date_range(start, end, freq="h", tz="Europe/Berlin", inclusive="left")


def series(times):
    return pd.DataFrame({"time": times, "price": 10.0 + times.hour}).to_csv(index=False)


@pytest.mark.parametrize("has_offsets", [True, False])
def test_the_day_of_23_hours_can_be_told(tmp_path, command, write, exported, has_offsets):
    before, day = hours("2026-03-25", "2026-03-29"), hours("2026-03-29", "2026-03-30")
    before, day = (each if has_offsets else each.tz_localize(None) for each in (before, day))
    history = ["--history", write(series(before)), "--slots", "day"]
    command("decide", "start", run := tmp_path / "run", *history, "--problem", "choose")
    command("ask", run, "--key", "2026-03-29", "--closed", "02:00")
    command("tell", run, "--key", "2026-03-29", "--costs", write(series(day), "day.csv"))
    told = exported(run).iloc[-1]
    assert (told["01:00"], pd.isna(told["02:00"]), told["03:00"]) == (11, True, 13)


def test_a_note_on_weekly_slots_names_the_day_of_the_clock_change(command, write):
    path = write(series(hours("2026-10-12", "2026-11-02")))
    notes = command("decide", "replay", path, "--slots", "week", "--problem", "choose", "--policy", "last")["notes"]
    assert "went back on '2026-10-25'" in " ".join(notes)


def test_an_hourly_log_keeps_the_hour_that_came_twice(write):
    times = hours("2026-10-24", "2026-10-26") + pd.Timedelta(minutes=20)
    log = pd.DataFrame({"time": times, "item": "a", "cost": np.arange(49)}).to_csv(index=False)
    assert rueless.read_costs(write(log), every="hour").costs.ravel().tolist() == list(range(49))


def test_a_log_that_ended_partway_through_a_round_is_completed_once(tmp_path, command, write, exported):
    first = write("time,item,cost\n2026-03-05 08:00,a,3\n2026-03-05 08:00,b,4\n2026-03-06 08:00,a,3\n")
    command("decide", "start", run := tmp_path / "run", "--history", first, "--every", "day", "--problem", "choose")
    rest = write("time,item,cost\n2026-03-06 15:00,b,99\n2026-03-06 16:00,a,5\n", "rest.csv")
    found = [command("add", run, rest) for _ in range(2)]
    assert [each["added"] for each in found] == [1, 0]
    assert "For 1 item the log now gives another cost" in " ".join(found[0]["notes"])
    assert exported(run)[["a", "b"]].sum().tolist() == [6, 103]


@pytest.mark.parametrize("key", [[], ["--key", "job17"]])
def test_a_round_that_is_dated_by_its_time_is_learnt_once(tmp_path, command, write, exported, key):
    command("decide", "start", run := tmp_path / "run", "--items", "a,b", "--problem", "choose")
    command("ask", run, "--time", "2026-03-02", *key)
    command("tell", run, "ask-1", "--costs", write("date,a,b\n2026-03-02,1,2\n"))
    assert command("add", run, write("date,a,b\n2026-03-02,1,2\n2026-03-03,5,4\n"))["added"] == 1
    assert exported(run).time[0] == "2026-03-02T00:00:00"
    command("ask", run, "--time", "2026-03-03")
    notes = command("tell", run, "ask-2", "--costs", write("a,b\n5,4\n"))["notes"]
    assert "does not learn it twice" in " ".join(notes)

"""A round is known by its time, however it is spelt, and a run has one calendar."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import rueless

CHOICE = rueless.problems.Choose(["a", "b"])
BATTERY = ["--problem", "battery", "--capacity", 1, "--power", 1, "--slots", "day"]


def series(start, end, zone="Europe/Berlin", written_in=None):
    """Two in the morning is the cheapest hour, and six in the evening the dearest."""
    times = pd.date_range(start, end, freq="h", tz=zone, inclusive="left")
    prices = np.select([times.hour == 2, times.hour == 3, times.hour == 18], [1, 5, 90], 20)
    times = {None: times, "UTC": times.tz_convert("UTC"), "local": times.tz_localize(None)}[written_in]
    return pd.DataFrame({"time": times, "price": prices}).to_csv(index=False)


@pytest.fixture
def daily(tmp_path, command, write):
    """Its history shows that the day comes first."""
    history = write("date,a,b\n29/12/2026,1,2\n30/12/2026,1,2\n31/12/2026,1,2\n01/01/2027,1,2\n", "history.csv")
    command("decide", "start", tmp_path / "run", "--problem", "choose", "--history", history)
    return tmp_path / "run"


@pytest.mark.parametrize(
    "flags",
    [
        ["--time", "2027-01-04"],
        ["--time", "04/01/2027"],
        ["--key", "04/01/2027"],
        ["--key", "4 Jan 2027"],
        ["--key", "20270104"],
        ["--key", "2027-01-04T00:00"],
        ["--key", "job 17", "--time", "2027-01-04"],
        ["--time", "2027-01-04T06:00:00Z"],
    ],
    ids=" ".join,
)
def test_a_day_is_decided_once_however_it_is_spelt(daily, command, api, write, flags):
    command("ask", daily, *flags)
    client = api(daily)
    assert client.post("page/decide", json={"key": "2027-01-04"}).json()["id"] == "ask-1"
    assert client.post("ask", json={"time": "2027-01-04T00:00:00"}).json()["proposals"][0]["id"] == "ask-1"
    assert client.get("page/record?id=ask-1").json()["round_time"].startswith("2027-01-04")
    command("tell", daily, "--key", "2027-01-04", "--costs", write("a,b\n3,4\n"))
    assert command("add", daily, write("date,a,b\n2027-01-04,3,4\n"))["added"] == 0
    with rueless.open_run(daily) as run:
        assert run.ask(time=datetime(2027, 1, 4)).id == "ask-1"
        assert (run.status().told, run.status().pending, run.ask(key="2027-04-01").id) == (1, [], "ask-2")


def test_a_plain_date_is_the_days_only_round_but_no_hour_of_an_hourly_run(tmp_path):
    with rueless.start_run(tmp_path / "daily", CHOICE) as run:
        asks = [
            {"key": "2027-01-04"},
            {"time": "2027-01-04T06:00"},
            {"time": "2027-01-05T06:00"},
            {"key": "2027-01-05"},
        ]
        assert [run.ask(**each).id for each in asks] == ["ask-1", "ask-1", "ask-2", "ask-2"]
    with rueless.start_run(tmp_path / "hourly", CHOICE) as run:
        assert len({run.ask(time=hour).id for hour in pd.date_range("2027-01-04", periods=30, freq="h")}) == 30


def test_an_earlier_key_shows_whether_the_day_comes_first(tmp_path):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        assert [run.ask(key=key).id for key in ("31/01/2027", "01/02/2027")] == ["ask-1", "ask-2"]
    with rueless.open_run(tmp_path / "run") as run:
        assert [run.ask(key=key).id for key in ("2027-02-01", "02/01/2027")] == ["ask-2", "ask-3"]


def test_another_rounds_number_or_row_is_refused(tmp_path, command, write):
    table = pd.DataFrame({"a": 1, "b": 2}, index=pd.date_range("2027-01-04", periods=2))
    with rueless.start_run(path := tmp_path / "run", CHOICE) as run:
        with pytest.raises(rueless.InputError, match="dated '2027-01-04"):
            run.tell(run.ask(key="2027-01-05"), table.iloc[0])
        assert run.tell("ask-1", table.iloc[1])
        run.ask(key=20), run.ask(key=21)
    command("tell", path, "--key", 21, "--costs", write("round,a,b\n20,1,2\n"), status=2)
    command("tell", path, "--key", 21, "--costs", write("round,a,b\n21,1,2\n"))


def test_one_instant_is_one_round_and_the_hour_that_comes_twice_is_two(tmp_path):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        times = ["2026-10-25T02:00+02:00", "2026-10-25T00:00Z", "2026-10-25T02:00+01:00", "2026-10-25T01:00Z"]
        assert [run.ask(time=time).id for time in times] == ["ask-1", "ask-1", "ask-2", "ask-2"]


def test_an_old_round_is_found_among_rounds_that_came_out_of_order(tmp_path):
    days = np.random.default_rng(0).permutation(pd.date_range("2026-03-01", periods=20))
    with rueless.start_run(tmp_path / "run", CHOICE, policy="last") as run:
        ids = [run.ask(time=day).id for day in days]
        assert [run.ask(key=str(day)[:10]).id for day in days] == ids
        assert len(set(ids)) == 20


def test_rounds_with_names_of_their_own_may_share_a_time(tmp_path):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        assert [run.ask(key=truck, time="2027-01-04").id for truck in ("one", "two")] == ["ask-1", "ask-2"]
        with pytest.raises(rueless.InputError, match="batch of 2"):
            run.tell(None, [1, 2], key="2027-01-04")
        with pytest.raises(rueless.InputError, match="use a new key"):
            run.ask(time="2027-01-04", closed=["a"])
        assert run.ask(key="one", time="2027-01-04T08:05").id == "ask-1"
        with pytest.raises(rueless.InputError, match="a round at another time"):
            run.ask(key="one", time="2027-01-05")


def test_a_key_whose_day_and_month_could_be_swapped_is_refused_unless_the_run_knows_the_order(tmp_path, command):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        with pytest.raises(rueless.InputError, match="2027-01-04 or as 2027-04-01"):
            run.ask(key="04/01/2027")
        assert run.ask(key="04/01/2027", time="2027-01-04").id == run.ask(key="2027-01-04").id
        command("ask", tmp_path / "run", "--key", "05/01/2027", "--date-format", "%d/%m/%Y")
        assert (run.ask(key="2027-01-05").id, len(run.pending())) == ("ask-2", 2)


@pytest.mark.parametrize("ask", [["--key", "2027-01-04"], ["--time", "2027-01-04T08:00"], ["--key", "04/01/2027"]])
def test_a_file_of_another_day_is_refused(daily, command, write, api, ask):
    command("ask", daily, *ask)
    for stale in ("date,a,b\n2027-01-03,1,2\n", "date,item,cost\n2027-01-05,a,1\n2027-01-05,b,2\n"):
        assert (
            "this round is that of 2027-01-04"
            in command("tell", daily, "ask-1", "--costs", write(stale), status=2)["message"]
        )
        assert "is dated" in command("ask", daily, *ask, "--hint", write(stale), status=2)["message"]
        assert api(daily).post("page/read", json={"id": "ask-1", "text": stale}).status_code == 400
    assert command("status", daily)["told"] == 0
    for fresh in ("2027-01-04,3,3\n", "2027-01-04 17:30,3,3\n", "2027-01-03,9,9\n2027-01-04,3,3\n"):
        command("tell", daily, "ask-1", "--costs", write(f"date,a,b\n{fresh}"))
    assert command("status", daily)["realized"] == 3


def test_a_round_without_a_time_refuses_the_file_of_another_round(daily, command, write):
    command("ask", daily)
    refused = command("tell", daily, "ask-1", "--costs", write("date,a,b\n2026-12-31,1,2\n"), status=2)
    assert "another of the run's rounds" in refused["message"]


@pytest.mark.parametrize(
    ("step", "key", "fresh", "stale"),
    [
        ("h", "2027-01-04T08:00:03", "2027-01-04 08:00", "2027-01-04 07:00"),
        ("7D", "2027-01-04", "2027-01-08", "2027-01-01"),
        ("MS", "2027-01", "2027-01-31", "2027-02-01"),
    ],
)
def test_a_file_must_lie_within_a_round_of_any_length(tmp_path, command, write, step, key, fresh, stale):
    history = pd.DataFrame({"time": pd.date_range(end="2026-12-28", periods=6, freq=step), "a": 1, "b": 2})
    rueless.start_run(run := tmp_path / "run", CHOICE, history=history).close()
    command("ask", run, "--key", key)
    command("tell", run, "ask-1", "--costs", write(f"time,a,b\n{stale},1,2\n"), status=2)
    assert command("tell", run, "ask-1", "--costs", write(f"time,a,b\n{fresh},1,2\n"))["stored"] == 1


@pytest.mark.parametrize(
    ("written_in", "zone"), [(None, []), ("UTC", ["--zone", "Europe/Berlin"]), ("local", ["--zone", "Europe/Berlin"])]
)
def test_a_battery_rests_in_the_hour_that_does_not_exist(tmp_path, command, write, api, written_in, zone):
    history = write(series("2026-03-24", "2026-03-28", written_in=written_in))
    command("decide", "start", run := tmp_path / "run", *BATTERY, "--history", history, *zone)
    assert command("ask", run, "--key", "2026-03-28")["proposals"][0]["items"] == {"02:00": 1, "18:00": -1}
    (proposal,) = command("ask", run, "--key", "2026-03-29")["proposals"]
    assert (proposal["items"], proposal["closed"]) == ({"03:00": 1, "18:00": -1}, ["02:00"])
    assert command("ask", run, "--time", "2026-03-29T13:00", "--closed", "02:00")["proposals"] == [proposal]
    assert api(run).post("page/decide", json={"key": "2026-03-29"}).json()["id"] == proposal["id"]
    command("tell", run, proposal["id"], "--costs", write(series("2026-03-29", "2026-03-30", written_in=written_in)))
    assert command("status", run)["realized"] == -85


@pytest.mark.parametrize("time", [datetime(2026, 3, 8, tzinfo=ZoneInfo("America/New_York")), "2026-03-29T00:00+01:00"])
def test_a_decider_closes_the_hour_that_its_times_zone_skips(time):
    decider = rueless.Decider(rueless.problems.Battery(["01:00", "02:00", "03:00"], capacity=1, power=1).oracle())
    decider.observe([5, 1, 9])
    assert decider.ask(time="2026-03-01").vector.tolist() == [0, 1, -1]
    assert decider.ask(time=time).vector.tolist() == [1, 0, -1]


def test_a_series_in_utc_is_added_in_the_runs_own_time(tmp_path, command, write, exported):
    history, tables = write(series("2026-06-01", "2026-06-04"), "history.csv"), []
    for way, written_in in enumerate((None, "UTC", "UTC")):
        command("decide", "start", run := tmp_path / f"run{way}", *BATTERY, "--history", history)
        more = write(series("2026-06-04", "2026-06-06", written_in=written_in))
        with rueless.open_run(run) as opened:
            assert (opened.add(more) if way == 2 else command("add", run, more)["added"]) == 2
        tables.append(exported(run))
    assert tables[0]["02:00"].tolist() == [1] * 5
    assert all(each.equals(tables[0]) for each in tables)
    with rueless.open_run(run) as opened, pytest.raises(rueless.InputError, match="days of 'UTC'"):
        opened.add(rueless.read_costs(write(series("2026-06-06", "2026-06-09", written_in="UTC")), slots="day"))


def test_a_run_in_local_time_asks_once_for_its_zone_and_then_keeps_it(tmp_path, command, write, exported):
    history = write(series("2026-06-01", "2026-06-04", written_in="local"), "history.csv")
    command("decide", "start", run := tmp_path / "run", *BATTERY, "--history", history)
    more = write(series("2026-06-04", "2026-06-05", written_in="UTC"))
    assert "--zone" in command("add", run, more, status=2)["message"]
    command("add", run, more, "--zone", "Europe/Paris")
    command("add", run, more := write(series("2026-06-05", "2026-06-06", written_in="UTC")))
    assert exported(run)["02:00"].tolist() == [1] * 5
    assert "cannot become" in command("add", run, more, "--zone", "UTC", status=2)["message"]


def test_a_run_in_utc_asks_for_its_zone_when_londons_midnight_moves(tmp_path, command, write):
    history = write("time,a,b\n" + "".join(f"2026-03-{day}T00:00Z,1,2\n" for day in range(24, 30)), "history.csv")
    command("decide", "start", run := tmp_path / "run", "--problem", "choose", "--history", history)
    assert "--zone" in command("add", run, write("time,a,b\n2026-03-29T23:00Z,1,2\n"), status=2)["message"]
    assert "--zone" in command("ask", run, "--time", "2026-03-29T23:00Z", status=2)["message"]
    first = command("ask", run, "--time", "2026-03-29T23:00Z", "--zone", "Europe/London")["proposals"]
    assert command("ask", run, "--key", "2026-03-30")["proposals"] == first


def test_a_berlin_january_is_enough_to_know_the_day_of_23_hours(tmp_path, command, write):
    command(
        "decide", "start", run := tmp_path / "run", *BATTERY, "--history", write(series("2026-01-05", "2026-01-08"))
    )
    with rueless.open_run(run) as opened:
        assert [opened.ask(key=f"2026-03-{day}").closed for day in (22, 29)] == [None, ["02:00"]]
    assert "fit 'Europe/Berlin'" in command("ask", run, "--key", "2026-03-29")["notes"][0]
    assert "closed" not in command("ask", run, "--key", "2027-03-28", "--zone", "Africa/Lagos")["proposals"][0]


def test_londons_midnight_in_utc_is_the_round_of_its_own_day(tmp_path):
    days = pd.date_range("2026-03-20", "2026-04-05", tz="Europe/London").tz_convert("UTC")
    with rueless.start_run(
        tmp_path / "run", CHOICE, history=pd.DataFrame({"time": days.astype(str), "a": 1, "b": 2})
    ) as run:
        assert run.ask(time="2026-04-05T23:00Z").id == run.ask(key="2026-04-06").id
        assert run.add(pd.DataFrame({"date": ["2026-04-05"], "a": 1, "b": 2})) == 0

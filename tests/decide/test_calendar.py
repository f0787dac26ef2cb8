from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import rueless

ORACLE = rueless.problems.Choose(["road", "train"]).oracle()


def commutes(times, is_jammed):
    noise = np.random.default_rng(0).random((len(times), 2))
    return pd.DataFrame(noise + [[90 if is_jammed(time) else 10, 40] for time in times], columns=["road", "train"])


def over_foresight(times, is_jammed, **options):
    replay = rueless.replay_decisions(ORACLE, commutes(times, is_jammed).assign(time=times), **options)
    return next(iter(replay.policies.values())).expected / replay.foresight


@pytest.mark.parametrize("options", [{}, {"forecaster": "quick"}, {"policies": ["seasonal"]}])
def test_holidays_do_not_shift_the_week(options):
    days = pd.bdate_range("2025-01-06", periods=200).delete([7, 40, 71, 95, 133, 170])
    assert over_foresight(days, lambda day: day.weekday() == 4, **options) < 1.08


def test_many_missed_days_do_not_shift_the_week():
    days = pd.date_range("2025-01-06", periods=300)[np.random.default_rng(1).random(300) < 0.7]
    assert over_foresight(days, lambda day: day.weekday() == 4) < 1.08


def test_the_rush_hour_follows_the_local_clock():
    hours = pd.date_range("2025-03-10", periods=24 * 35, freq="h", tz="Europe/Berlin")
    costs = commutes(hours, lambda hour: hour.hour == 8).assign(time=hours)
    by_round = rueless.replay_decisions(ORACLE, costs, policies=["auto"]).policies["auto"].by_round
    assert by_round[hours >= "2025-03-30"].max() < 45


def test_hourly_costs_get_their_daily_and_their_weekly_cycle():
    hours = pd.date_range("2025-01-06", periods=24 * 7 * 6, freq="h")
    costs = commutes(hours, lambda hour: hour.hour == 8 and hour.weekday() < 5).assign(time=hours)
    by_round = rueless.replay_decisions(ORACLE, costs, policies=["auto"]).policies["auto"].by_round
    assert (by_round - costs[["road", "train"]].min(axis=1))[24 * 7 * 3 :].max() < 2


def test_the_week_is_learnt_under_used_feedback_too():
    days = pd.bdate_range("2025-01-06", periods=400).delete([7, 40, 71, 95, 133, 170, 250, 330])
    costs = commutes(days, lambda day: day.weekday() == 4)
    dated, counted = (
        rueless.replay_decisions(ORACLE, each, feedback="used", period=5, policies=["auto"]).policies["auto"].expected
        for each in (costs.assign(time=days), costs)
    )
    assert dated < 0.9 * counted


def test_rounds_without_a_time_keep_in_step_with_a_dated_history():
    days = pd.bdate_range("2025-01-06", periods=63)
    decider, played = rueless.Decider(ORACLE, period=5), []
    for round, costs in enumerate(commutes(days, lambda day: day.weekday() == 4).to_numpy()):
        if round < 48:
            decider.observe(costs, time=days[round])
        else:
            played += (decision := decider.ask()).solution
            decider.tell(decision, costs)
    assert played == ["train" if day.weekday() == 4 else "road" for day in days[48:]]


def test_a_period_that_is_not_the_calendars_is_still_counted():
    days = pd.date_range("2025-01-01", periods=200)
    assert over_foresight(days, lambda day: day.day_of_year % 10 == 0, period=10, policies=["seasonal"]) < 1.06


@pytest.mark.parametrize(
    "spelt",
    [
        lambda day: day,
        date.isoformat,
        np.datetime64,
        pd.Timestamp,
        lambda day: f"{day}T08:00+01:00",
        lambda day: datetime(day.year, day.month, day.day, 23, tzinfo=ZoneInfo("America/Los_Angeles")),
    ],
)
def test_every_spelling_of_a_time_gives_the_same_weekday(spelt):
    decider = rueless.Decider(ORACLE)
    for day in (date(2026, 1, 5) + timedelta(days) for days in range(28)):
        decider.observe([90 if day.weekday() == 4 else 10, 40], time=spelt(day))
    assert [decider.ask(time=f"2026-02-0{day}").solution for day in (5, 6)] == [["road"], ["train"]]


@pytest.mark.parametrize("time", ["tomorrow", "04/03/2026", 20260304, pd.NaT, np.datetime64("NaT", "s"), ""])
def test_a_time_that_is_no_date_is_refused(time):
    with pytest.raises(rueless.InputError, match="is not a date"):
        rueless.Decider(ORACLE).ask(time=time)

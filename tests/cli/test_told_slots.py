"""A day's prices, told to a run whose items are times of day."""

import pandas as pd
import pytest


def prices(first, count, step="h"):
    return pd.DataFrame({"time": pd.date_range(first, periods=count, freq=step), "price": range(count)})


@pytest.fixture
def tell(command, tmp_path):
    run, path = tmp_path / "run", tmp_path / "prices.csv"
    prices("2026-06-01", 72).to_csv(path, index=False)
    command("decide", "start", run, "--history", path, "--slots", "day", "--problem", "choose")
    command("ask", run, "--key", "2026-06-04")

    def told(frame, *flags, status=0):
        frame.to_csv(path, index=False)
        if status:
            return str(command("tell", run, "--key", "2026-06-04", "--costs", path, *flags, status=status))
        command("tell", run, "--key", "2026-06-04", "--costs", path, *flags)
        command("export", run, "--out", export := tmp_path / "export.csv")
        return pd.read_csv(export).loc[:, "00:00":"23:00"].iloc[-1].tolist()

    return told


@pytest.mark.parametrize("form", ["{}:00", "{:02}:00:00"])
def test_one_row_may_have_its_times_respelt(tell, form):
    assert tell(pd.DataFrame([{form.format(hour): hour for hour in range(24)}])) == list(range(24))


def test_quarters_are_told_as_their_hours_means(tell):
    assert tell(prices("2026-06-04", 96, "15min")) == [4 * hour + 1.5 for hour in range(24)]


def test_a_day_that_ends_early_is_refused_with_the_cause(tell):
    assert "add a row for 23:00" in tell(prices("2026-06-04", 23), status=2)
    assert tell(prices("2026-06-04", 23), "--fill-gaps")[-2:] == [22, 71]

"""The commands that a replay prints do what its conclusion advises."""

import re
import shlex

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


def test_a_pool_goes_live_in_the_order_that_was_judged(printed):
    COSTS.to_csv("pool.csv", index=False)
    assert "--policy" not in printed("order replay pool.csv --target a --policy auto")[0]
    assert printed("order replay pool.csv --target a --policy greedy")[0][-2:] == ["--policy", "greedy"]

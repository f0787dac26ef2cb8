"""What a report says must be true."""

import re
import shlex

import numpy as np
import pytest

import rueless
from rueless.replay.verdicts import deciding_verdict, ordering_verdict
from rueless.replay.words import decision_words

RANDOM = np.random.default_rng(0)
POINTS, ONES = RANDOM.normal(size=(60, 2)), np.ones(100)
CHOICE = rueless.problems.Choose(["a", "b"])


def text_of(result, tmp_path):
    rueless.write_report(result, tmp_path / "page.html")
    return (tmp_path / "page.html").read_text()


def test_skipped_rows_are_named_and_make_no_gain(tmp_path):
    with rueless.start_run(tmp_path / "run", POINTS) as run:
        for step in range(60):
            run.tell(each := run.ask(), POINTS[each.row].sum()) if step < 12 else run.skip(run.ask())
        assert "No gain can be stated" in (text := text_of(run, tmp_path))
    assert "48 of the others were skipped" in text


def test_a_first_batch_has_a_report(tmp_path):
    with rueless.start_run(tmp_path / "run", POINTS) as run:
        for each in run.ask_batch(20):
            run.tell(each, POINTS[each.row].sum())
        assert "20 of the 60 rows have a label" in text_of(run, tmp_path)


def test_a_live_report_counts_gaps_skips_and_open_asks_and_says_what_it_did_cost(tmp_path):
    with rueless.start_run(tmp_path / "run", CHOICE, history=[[1, 2], [np.nan, 2], [1, np.nan]]) as run:
        run.tell(run.ask(), {"a": 3}, fill_gaps=True)
        run.skip(run.ask())
        run.ask()
        text = text_of(run, tmp_path)
    assert all(words in text for words in ("3 missing costs", "1 round had to be skipped", "1 decision still waiting"))
    assert "would have cost" not in text
    assert 'class="chart"' not in text


def test_the_headline_is_against_the_best_rival_and_claims_nothing_for_the_bound():
    said = deciding_verdict({"auto": 1.004 * ONES, "last": ONES, "average": 2.4 * ONES}, 1).conclusion
    assert said.startswith("Expect no gain")
    assert "0.4% more than the best simple alternative" in said
    assert " less" not in said
    assert "bound" not in said


def test_a_rule_that_did_better_is_named_beside_what_was_played():
    said = deciding_verdict({"auto": ONES, "last": 0.997 * ONES, "current": 2 * ONES}, 1).conclusion
    assert "50.0% less than what you really did" in said
    assert "0.3% more than the best simple alternative" in said


def test_an_order_that_did_better_is_named_and_a_useless_model_is_called_so():
    conclusion, policy, _ = ordering_verdict({"auto": (9.8, 0), "random": (10, 0.5), "centroid": (4, 0)}, 100)
    assert ("--policy centroid" in conclusion, policy) == (True, "centroid")
    assert "do not predict the label" in ordering_verdict({"auto": (0.6, 0)}, 100, True, 0.5).conclusion


def test_payoffs_are_earned_weights_are_named_and_rounding_is_no_regret(tmp_path):
    oracle = rueless.problems.Choose(["a", "b"], sense="max").oracle()
    text = text_of(replay := rueless.replay_decisions(oracle, [[0.7, 0.1]] * 33), tmp_path)
    assert ("cost" in text, "more is better" in text, replay.policies["last"].regret) == (False, True, 0)
    weighted = rueless.replay_order(POINTS, POINTS[:, 0], model="linear", weights=np.arange(60))
    assert "weighted" in text_of(weighted, tmp_path)


def test_the_first_rounds_guess_decides_no_advice():
    for first in (0, 300):
        verdict = deciding_verdict({"auto": np.r_[first, 0.9 * ONES], "current": np.r_[1, ONES]}, 1, blind=1)
        assert verdict.advice == "adopt"


def test_the_saving_the_next_decision_and_the_commands_to_go_live(write, tmp_path, monkeypatch, command, capsys):
    monkeypatch.chdir(tmp_path)
    write("round,a,b\n" + "".join(f"{day},{1 + 4 * (day % 2)},3\n" for day in range(200)), "costs.csv")
    line = ["decide", "replay", "costs.csv", "--problem=choose", "--delay", "0", "--k", "1", "--report", "page.html"]
    found = command(*line)
    best = min(each["expected"] for name, each in found["policies"].items() if name != "auto")
    assert found["saving"] == pytest.approx(1 - found["policies"]["auto"]["expected"] / best)
    assert 0 < found["saving_interval"][0] < found["saving"] < found["saving_interval"][1]
    assert (found["advice"], found["next"]["solution"]) == ("adopt", ["a"])
    start = (tmp_path / "page.html").read_text().partition("<pre>")[2].splitlines()[0]
    assert start == "rueless decide start costs.run --history costs.csv --problem=choose --k 1"
    assert command(*shlex.split(start)[1:])["rounds"] == 200


@pytest.mark.parametrize("memory", [0.0, 0.7])
def test_the_advice_is_calibrated_on_rounds_that_resemble_their_neighbours(memory):
    from scipy.signal import lfilter

    def share_adopted(gain):
        noise = lfilter([(1 - memory**2) ** 0.5], [1, -memory], RANDOM.normal(0, 0.15, (1000, 2, 500)))
        return np.mean(
            [deciding_verdict({"auto": 1 - gain + one, "last": 1 + other}, 1).advice == "adopt" for one, other in noise]
        )

    assert share_adopted(0.0) <= 0.05
    assert share_adopted(0.1) >= 0.9


def test_arrows_between_stops_that_are_written_from_the_right_keep_their_direction():
    assert decision_words("stops", ["حيفا", "شفاعمر", "Acre"], {}) == "\u2068حيفا\u2069 → \u2068شفاعمر\u2069 → Acre"  # noqa: RUF001


def test_a_label_that_was_set_aside_leads_the_worst_rows_under_the_name_that_the_notes_use(write, tmp_path, command):
    labels = np.where(np.arange(60) == 40, 1e6, POINTS.sum(axis=1))
    table = write("a,b,y\n" + "".join(f"{a},{b},{y}\n" for (a, b), y in zip(POINTS, labels, strict=True)))
    found = command("order", "replay", table, "--target", "y", "--model", "linear", "--report", tmp_path / "page.html")
    assert any("line 42" in note for note in found["notes"])
    text = (tmp_path / "page.html").read_text()
    assert re.search(r">line 42</td><td[^>]*>1,000,000, set aside", text)
    assert not re.search(r">[\d.]+[kM]</text>", text.partition("against the truth")[2].partition("</svg>")[0])


def test_the_next_step_follows_the_advice(write, tmp_path, command):
    noise = np.random.default_rng(3).normal(size=(40, 3))
    table = write("a,b,y\n" + "".join(f"{a},{b},{y}\n" for a, b, y in noise))
    found = command("order", "replay", table, "--target", "y", "--model", "linear", "--report", tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text()
    assert "do not predict" in found["conclusion"]
    assert ("To go live" in text, "Add columns that bear on the label" in text) == (False, True)
    costs = [[1, 2] if day // 20 % 2 else [2, 1] for day in range(200)]
    replay = rueless.replay_decisions(CHOICE.oracle(), costs, policies=["average", "last"])
    assert (replay.advice, replay.next["solution"]) == ("prefer_rule", ["a"])
    assert "policy=&#39;last&#39;" in text_of(replay, tmp_path)


def test_an_open_decision_is_not_counted_as_used_and_one_skipped_row_hides_no_gain(tmp_path):
    with rueless.start_run(tmp_path / "choice", CHOICE) as run:
        run.tell(run.ask(closed=["b"]), {"a": 1})
        run.ask(closed=["a"])
        table = text_of(run, tmp_path).partition("The items used most")[2].partition("</table>")[0]
    assert re.findall(r">([^<>]+)</td>", table) == ["a", "1"]
    with rueless.start_run(tmp_path / "pool", POINTS, model="linear") as run:
        for step in range(60):
            run.tell(each := run.ask(), POINTS[each.row].sum()) if step != 7 else run.skip(run.ask())
        assert "Random order" in text_of(run, tmp_path)


def test_a_battery_earns_profits_in_order_of_time_and_the_terms_are_stated(tmp_path):
    battery = rueless.problems.Battery(["h00", "h01", "h02"], capacity=1, power=1, efficiency=0.5)
    text = text_of(
        rueless.replay_decisions(battery.oracle(), [[9, 50, 1], [1, 2, 60]] * 20 + [[9, 1, 50]] * 99), tmp_path
    )
    hours = re.findall(r">(h0\d)</td>", text)
    assert ("total profit" in text, "total cost" in text, hours) == (True, False, ["h00", "h01", "h02"])
    assert "every item&#39;s cost became known" in text
    stopped = rueless.replay_order(POINTS, POINTS[:, 0], model="linear", max_error=0.2, tolerance=0.25)
    assert "off by more than 0.25" in text_of(stopped, tmp_path)


def test_a_trial_is_reported_with_its_chart_its_ranges_and_the_next_step(tmp_path):
    draws, ranges = np.random.default_rng(0), []
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        for costs in np.array([1, 2]) + draws.random((80, 2)):
            run.tell(proposal := run.ask(current=["b"]), costs)
            if proposal.interval:
                ranges.append(proposal.interval[0] <= proposal.vector @ costs <= proposal.interval[1])
        text = text_of(run, tmp_path)
    assert f"in {sum(ranges)} of the {len(ranges)} rounds" in text
    assert ("Saving against your own rule" in text, "Let rueless decide" in text) == (True, True)


def test_each_batch_has_its_line_among_the_promises(tmp_path):
    with rueless.start_run(tmp_path / "run", POINTS[:40], model="classes", max_error=0.3) as run:
        while run.assurance is None:
            run.tell(each := run.ask(), int(POINTS[each.row, 0] > 0))
        run.add(POINTS[40:])
        text = text_of(run, tmp_path)
    assert re.search(r"rows 1 to 40.*at most 30% of them are wrong.*\n.*rows 41 to 60.*not made", text)
    assert "Go on labelling" in text

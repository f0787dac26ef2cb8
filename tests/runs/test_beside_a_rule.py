"""A live run that is overridden, runs beside the user's own rule, or decides a round again."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rueless
from rueless.cli.main import main
from rueless.problems import Choose, Path
from rueless.replay.player import revealed

ITEMS, PRICES = ["bus", "taxi", "train"], {"bus": 5, "taxi": 9, "train": 7}


@pytest.fixture
def start(tmp_path):
    def start(**options):
        rueless.start_run(tmp_path / "a.run", Choose(ITEMS), forecaster="quick", **options).close()
        return tmp_path / "a.run"

    return start


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_the_bill_is_true_through_late_tells_skips_corrections_and_rounds_decided_again(
    tmp_path_factory, feedback, seed
):
    random, path = np.random.default_rng(seed), tmp_path_factory.mktemp("run") / "a.run"
    costs, fees, plays, told = random.uniform(5, 9, (10, 3)), random.uniform(0, 2, 3), [], set()
    run = rueless.start_run(path, Choose(ITEMS), feedback=feedback, switch_cost=fees, forecaster="quick", trial=0.5)
    sources, decisions = [], []
    for _ in range(40):
        action, round = random.choice(["ask", "tell", "again", "skip", "reopen"]), random.integers(len(plays) + 1)
        if round == len(plays) and round < 10:
            proposal = run.ask(key=f"day {round}", current=[random.choice(ITEMS)])
            plays.append(proposal.vector)
            decisions.append(proposal.vector)
            sources.append(proposal.source)
        elif action == "reopen" or round == 10:
            figures = run.status().figures
            run.close()
            run = rueless.open_run(path)
            assert run.status().figures | {"solver_seconds": 0} == figures | {"solver_seconds": 0}
        elif action in ("tell", "ask"):
            plays[round] = np.eye(3)[random.integers(3)] if action == "tell" else plays[round]
            value = revealed(feedback, costs[round], plays[round])
            run.tell(None, value, key=f"day {round}", played=plays[round], correct=True)
            told.add(round)
        elif round not in told and action == "again":
            proposal = run.ask(key=f"day {round}", again=True, closed=[ITEMS[0]], current=[random.choice(ITEMS[1:])])
            assert (proposal.source, proposal.closed) == (sources[round], [ITEMS[0]])
            plays[round] = decisions[round] = proposal.vector
        elif round not in told:
            for proposal in run.pending():
                if proposal.key == f"day {round}":
                    run.skip(proposal)
    paid = np.append(0, np.diff(plays, axis=0).clip(0) @ fees)
    bills = [costs[round] @ plays[round] + paid[round] for round in sorted(told)]
    status = run.status()
    assert (status.figures["realized"], status.figures["fees"]) == pytest.approx((sum(bills), paid[[*told]].sum()))
    if feedback == "full" and len(told) == len(plays):
        decided = (costs[: len(plays)] * decisions).sum() + (np.diff(decisions, axis=0).clip(0) @ fees).sum()
        assert status.figures["override_cost"] == pytest.approx(sum(bills) - decided, abs=1e-9)
    assert (status.told, status.told + status.skipped + len(status.pending)) == (len(told), len(plays))
    run.export(path.with_suffix(".csv"))
    exported = pd.read_csv(path.with_suffix(".csv")).sort_values("key")
    assert (len(exported), exported.total.dropna().tolist()) == (len(plays), pytest.approx(bills))
    if told:
        assert run.review().replay.policies["auto"].realized == pytest.approx(sum(bills))
    run.close()


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
def test_a_run_that_is_reopened_every_round_compares_as_a_decider_does(start, feedback):
    path, decider = (
        start(feedback=feedback),
        rueless.Decider(Choose(ITEMS).oracle(), feedback=feedback, forecaster="quick"),
    )
    for round, costs in enumerate(np.random.default_rng(0).normal([9, 8, 5], 1, (40, 3))):
        decision = decider.ask(current=["bus"])
        for _ in range(2):
            with rueless.open_run(path) as run:
                proposal = run.ask(key=f"day {round}", current=["bus"])
            assert (proposal.source, proposal.solution) == (decision.source, decision.solution)
        decider.tell(decision, told := revealed(feedback, costs, decision.vector))
        with rueless.open_run(path) as run:
            run.tell(proposal, told)
    with rueless.open_run(path) as run:
        status, versus = run.status(), decider.summary().versus_current
        assert (status.figures["versus_current"], status.notes[0]) == (vars(versus), versus.conclusion)
        assert run.review().replay.conclusion == versus.conclusion


def test_a_correction_changes_the_costs_or_what_was_played_and_keeps_the_other(start):
    with rueless.open_run(start()) as run:

        def figures():
            return [run.status().figures[name] for name in ("realized", "overrides", "override_cost")]

        proposal = run.ask()
        assert (run.tell(proposal, PRICES, played="taxi"), figures()) == (True, [9, 1, 4])
        assert "Against the decisions, that lost 4 in all." in run.status().notes[0]
        assert not run.tell(proposal, PRICES, played={"taxi": 1})
        with pytest.raises(rueless.InputError, match="something else as played"):
            run.tell(proposal, PRICES, played=["train"])
        run.tell(proposal, PRICES | {"taxi": 3}, correct=True)
        assert figures() == [3, 1, -2]
        run.tell(proposal, None, played=["train"], correct=True)
        assert figures() == [7, 1, 2]
        run.tell(proposal, None, played=proposal.solution, correct=True)
        assert figures() == [5, 0, 0]
        with pytest.raises(ValueError, match="read-only"):
            proposal.vector[0] = 0


def test_an_item_that_was_added_after_the_ask_can_be_played(start):
    with rueless.open_run(path := start(feedback="used")) as run:
        first, second = run.ask(), run.ask()
        run.tell(second, PRICES)
        run.add_items(["bike"])
        run.tell(first, {"bike": 2}, played=["bike"])
        with pytest.raises(rueless.InputError, match="added after this round was first answered"):
            run.tell(second, {"bike": 2}, played=["bike"], correct=True)
    with rueless.open_run(path) as run:
        assert run.review().replay.policies["auto"].expected == run.status().figures["realized"] == 7


def test_a_refused_solution_stores_nothing(start):
    with rueless.open_run(path := start()) as run:
        proposal, before = run.ask(key="first", current=["bus"]), path.read_bytes()
        for refused, cause in (
            (lambda: run.ask(current=["boat"]), "no item 'boat'"),
            (lambda: run.ask(current=["bus"], closed=["bus"]), "closed"),
            (lambda: run.ask(current=["bus", "taxi"]), "chooses 1"),
            (lambda: run.ask(key="first", current=["taxi"]), "another decision of your own rule"),
            (lambda: run.ask(key="first", current=["boat"], again=True), "no item 'boat'"),
            (lambda: run.ask(key="second", again=True), "has not been asked"),
            (lambda: run.ask(again=True), "Say which round"),
            (lambda: run.tell(proposal, PRICES, played=["boat"]), "no item 'boat'"),
            (lambda: run.tell(proposal, None, played=["taxi"]), "Give the round's costs"),
        ):
            with pytest.raises(rueless.InputError, match=cause):
                refused()
        assert (path.read_bytes(), run.pending()) == (before, [proposal])


def test_only_the_last_decision_of_a_round_counts(start):
    with rueless.open_run(start()) as run:
        first = run.ask(key="2026-03-04", current=["taxi"])
        second = run.ask(time="2026-03-04", closed=["bus"], again=True)
        assert (second.key, second.source, second.solution) == ("2026-03-04", "current", ["taxi"])
        run.skip(second)
        third = run.ask(key="2026-03-04", closed=["bus", "taxi"], again=True)
        assert (third.source, third.solution, third.current) == ("rueless", ["train"], None)
        assert run.ask(key="2026-03-04", closed=["bus", "taxi"]) == third
        with pytest.raises(rueless.InputError, match="decided again, as ask-3"):
            run.tell(first, PRICES)
        run.tell(None, PRICES, key="2026-03-04")
        with pytest.raises(rueless.InputError, match="has been told"):
            run.ask(key="2026-03-04", again=True)
        status = run.status()
        assert (status.told, status.skipped, status.pending, status.figures["observed"]) == (1, 0, [], 0)


def test_a_battery_that_is_decided_again_starts_with_the_charge_of_the_round_before(tmp_path):
    battery = rueless.problems.Battery(["night", "day"], capacity=2, power=2, start=1)
    with rueless.start_run(tmp_path / "a.run", battery) as run:
        run.ask(key="monday")
        run.ask(key="tuesday", request={"end": 0})
        assert run.ask(key="tuesday", again=True).request is None


def test_what_an_override_cost_follows_an_earlier_round_that_is_decided_again(tmp_path):
    costs = {"a": 1, "b": 2, "c": 9}
    with rueless.start_run(tmp_path / "a.run", Choose([*"abc"]), switch_cost=3) as run:
        run.ask(key="first")
        run.tell(run.ask(key="second"), costs, played=["b"])
        run.tell(run.ask(key="first", closed=["a", "c"], again=True), costs)
        assert [run.status().figures[name] for name in ("realized", "override_cost")] == [4, -2]


def test_a_battery_that_was_emptied_by_an_override_starts_empty(tmp_path):
    battery = rueless.problems.Battery([*"wxyz"], capacity=2, power=1, efficiency=0.9, start=2)
    with rueless.start_run(tmp_path / "a.run", battery) as run:
        run.tell(run.ask(), [40, 30, 20, 10], played={"w": -0.9, "x": -0.9})
        assert run.ask().request == {"start": 0}


@pytest.mark.parametrize(
    ("log", "booked"),
    [
        ("item,quantity,unit_price\nbus,5,40\ntaxi,2,50\n", 300),
        ("item,amount,total\nbus,5,250\nbus,2,110\n", 360),
        ("item,amount,total\nbus,5,250\ntaxi,,40\n", "'taxi' is listed without an amount"),
        ("item,amount,total\nbus,5,250\nbus,2,\n", "line 3, column 'total': this is empty"),
        ("item,amount,total\nbus,5,250\nbus,-5,-200\ntaxi,1,40\n", "add up to 90"),
    ],
)
def test_a_days_log_is_booked_at_its_sum_or_refused(command, write, start, log, booked):
    command("ask", run := start(feedback="used"))
    told = command("tell", run, "ask-1", "--costs", write(log), status=2 * isinstance(booked, str))
    if isinstance(booked, str):
        assert booked in told["message"]
    else:
        assert (command("status", run)["realized"], len(told["notes"])) == (pytest.approx(booked), 1)


def test_a_sheet_that_says_what_was_played_is_not_booked_to_the_decision(command, write, start):
    command("ask", run := start(feedback="total"))
    refusal = command("tell", run, "--from", write("id,answer,played\nask-1,9,taxi\n"), status=2)
    assert "--played" in refusal["message"]


def test_a_round_whose_difference_rests_on_a_filled_cost_is_not_compared(start):
    with rueless.open_run(start(history=[[5, 9, 7]])) as run:
        run.tell(run.ask(current=["taxi"]), {"bus": 5, "train": 7}, fill_gaps=True)
        run.tell(run.ask(current=["taxi"]), {"bus": 5, "taxi": 9}, fill_gaps=True)
        versus = run.status().figures["versus_current"]
    assert (versus["rounds"], versus["left_out"]) == (1, 1)


@pytest.mark.parametrize(
    "given",
    [
        "a,b,c",
        "b--c, b--a",
        '{"a--b": 1, "b--c": 1}',
        "item\na--b\nb--c\n",
        "Item;Quantity\nb--c;1\na--b;1\na--c;0\n",
        "source,target\na,b\nc,b\n",
        "a--b,a--c,b--c\n1,,1\n",
        "date,item,amount\n2026-03-03,a--c,1\n2026-03-04,a--b,1\n2026-03-04,b--c,1\n",
    ],
)
def test_the_commands_take_a_solution_as_names_amounts_or_a_file(command, write, tmp_path, given):
    run, flag = tmp_path / "a.run", write(given) if "\n" in given else given
    command("decide", "start", run, "--problem", "path", "--items", "a--b,b--c,a--c", "--from", "a", "--to", "c")
    (proposal,) = command("ask", run, "--key", "2026-03-04", "--current", flag)["proposals"]
    assert (proposal["source"], proposal["solution"]) == ("current", ["a", "b", "c"])
    command("ask", run, "--key", "2026-03-04", "--again", "--current", "a,c")
    costs = write("a--b,b--c,a--c\n1,2,9\n", "costs.csv")
    command("tell", run, "--key", "2026-03-04", "--costs", costs, "--played", flag)
    status = command("status", run)
    assert [status[name] for name in ("realized", "overrides", "override_cost")] == [3, 1, -6]
    assert status["versus_current"]["interval"] == [None, None]


def test_a_file_of_costs_does_not_pass_for_amounts(command, write, start):
    command("ask", run := start(feedback="used"))
    costs = write("item,cost\ntaxi,9\n")
    assert "no amounts" in command("tell", run, "ask-1", "--costs", costs, "--played", costs, status=2)["message"]


def test_http_takes_the_same(api, tmp_path):
    rueless.start_run(path := tmp_path / "a.run", Path(["a--b", "b--c", "a--c"], source="a", target="c")).close()
    client = api(path)
    assert client.post("ask", json={"key": "k", "current": ["a", "x"]}).status_code == 400
    client.post("ask", json={"key": "k", "current": ["a", "b", "c"]})
    (proposal,) = client.post("ask", json={"key": "k", "current": {"a--c": 1}, "again": True}).json()["proposals"]
    assert (proposal["id"], proposal["source"], proposal["solution"]) == ("ask-2", "current", ["a", "c"])
    client.post("tell", json={"key": "k", "costs": [1, 2, 9], "played": ["a--b", "b--c"]}).raise_for_status()
    status = client.get("status").json()
    assert (status["realized"], status["versus_current"]["interval"]) == (3, [None, None])
    assert client.get("answers").json()["answers"][0]["played"] == {"a--b": 1, "b--c": 1}
    assert "Without your overrides it would be 9." in client.get("page/comparison").json()["verdict"]
    assert "too early to say" in client.get("report").text


def test_a_loose_bound_is_left_out_of_the_prose(start, capsys):
    with rueless.open_run(path := start()) as run:
        run.tell(run.ask(), PRICES)
        assert run.status().figures["bound"] > 5
    main(["status", str(path)])
    assert "  bound" not in capsys.readouterr().out


def test_an_ordering_run_refuses_these(tmp_path):
    with rueless.start_run(tmp_path / "a.run", [[1.0], [2.0]]) as run:
        for refused in (
            lambda: run.ask(current=["a"]),
            lambda: run.ask(key="k", again=True),
            lambda: run.tell(run.ask(), 1.0, played=["a"]),
        ):
            with pytest.raises(rueless.InputError, match="deciding run"):
                refused()


def purchases(form):
    """Thirty days of buying two of three items, of which taxi is the cheapest."""
    random, prices, rows = np.random.default_rng(0), {"bus": 8.0, "taxi": 3.0, "train": 6.0}, []
    for day in range(1, 31):
        amounts = {item: int(random.integers(1, 5)) for item in random.choice(ITEMS, 2, replace=False).tolist()}
        date, total = f"2026-03-{day:02}", sum(prices[item] * amount for item, amount in amounts.items())
        if form == "wide":
            rows.append({"date": date, **amounts, "paid": total})
        for line, (item, amount) in enumerate({} if form == "wide" else amounts.items()):
            paid = {"lines": prices[item] * amount, "repeated": total, "once": total if line else None}[form]
            rows.append({"date": date, "item": item, "quantity": amount, "paid": paid})
    return pd.DataFrame(rows)


@pytest.mark.parametrize("form", ["lines", "repeated", "once", "wide"])
def test_a_log_of_purchases_starts_a_run_and_goes_on_with_it(command, write, tmp_path, form):
    run, log = tmp_path / "a.run", purchases(form)
    past, today = (write(log[(log.date < "2026-03-30") == each].to_csv(index=False), f"{each}.csv") for each in (1, 0))
    flags = ["--column", "total=paid", *([] if form == "wide" else ["--column", "amount=quantity"])]
    command("decide", "start", run, "--problem", "choose", "--history", past, "--feedback", "total", *flags)
    assert command("add", run, past, *flags)["added"] == 0
    (proposal,) = command("ask", run, "--key", "2026-03-30")["proposals"]
    assert proposal["forecast"] == pytest.approx({"bus": 8, "taxi": 3, "train": 6}, rel=0.03)
    command("tell", run, "--key", "2026-03-30", "--costs", today, *flags)
    command("export", run, "--out", tmp_path / "out.csv")
    last, bill = pd.read_csv(tmp_path / "out.csv").iloc[-1], purchases("wide").iloc[-1].dropna()
    assert (last.total, json.loads(last.played)) == (bill.paid, bill.drop(["date", "paid"]).to_dict())


def test_totals_that_could_be_of_lines_or_of_rounds_are_not_guessed(tmp_path):
    def start(form, name, **options):
        columns = {"total": "paid"} | ({} if form == "wide" else {"amount": "quantity"})
        history = rueless.read_costs(purchases(form), columns=columns)
        with rueless.start_run(tmp_path / name, Choose([*ITEMS, "bike"]), history=history, **options) as run:
            return run.status().figures["observed"], run.ask().forecast["taxi"]

    assert [start("lines", "a"), start("wide", "b")] == [(30, pytest.approx(3, rel=0.1))] * 2
    with pytest.raises(rueless.InputError, match="each line's or the whole round's"):
        start("repeated", "c")
    with pytest.raises(rueless.InputError, match="only each round's total"):
        start("wide", "d", feedback="used")
    with pytest.raises(rueless.InputError, match="only each round's total"):
        rueless.replay_decisions(
            Choose(ITEMS).oracle(), rueless.read_costs(purchases("wide"), columns={"total": "paid"})
        )


def test_several_lines_for_one_item_give_its_mean_price_by_amount(write):
    history = rueless.read_costs(write("date,item,amount,total\n2026-03-01,bus,1,10\n2026-03-01,bus,3,6\n"))
    assert (history.costs.tolist(), history.totals) == ([[4.0]], None)


def test_an_item_that_is_listed_without_an_amount_is_not_taken_for_unused(start, command, write):
    run, costs = start(), write("bus,taxi,train\n5,9,7\n", "costs.csv")
    command("ask", run, "--key", "today")
    tell = ["tell", run, "--key", "today", "--costs", costs, "--played"]
    assert "'bus' is listed without" in command(*tell, write("item,amount\nbus,n/a\ntaxi,1\n"), status=2)["message"]
    command(*tell, write("bus,taxi,train\n,2,\n"))
    assert command("status", run)["realized"] == 18


@pytest.mark.parametrize("feedback", ["used", "total"])
def test_buying_more_of_what_was_decided_is_compared_as_the_decision(feedback):
    found = []
    for litres in (1, 60):
        decider = rueless.Decider(Choose(ITEMS).oracle(), feedback=feedback, trial=0.5, forecaster="quick")
        for _ in range(60):
            item = (decision := decider.ask(current=["taxi"])).solution[0]
            costs = {item: PRICES[item]} if feedback == "used" else litres * PRICES[item]
            decider.tell(decision, costs, played={item: litres})
        found.append(decider.summary())
    assert (found[1].versus_current.rounds, found[1].versus_current.verdict) == (60, "better")
    assert found[1].versus_current.saving == pytest.approx(found[0].versus_current.saving, abs=0.05)
    assert found[1].realized > 50 * found[0].realized


def test_a_log_with_the_users_own_headers_is_never_read_as_wide_and_keeps_its_roles(tmp_path, command, write):
    header = "date,Dairy,Litres,Price per litre\n"
    line = ["decide", "start", run := tmp_path / "run", "--problem", "choose", "--history"]
    line.append(write(f"{header}2026-03-01,North,40,1.2\n2026-03-02,South,50,1.1\n"))
    assert "--column item=NAME" in command(*line, status=2)["message"]
    assert "The items are 'North', 'South'." in command(*line, "--column", "item=Dairy")["notes"]
    command("ask", run, "--key", "2026-03-03")
    day = write(f"{header}2026-03-03,North,60,1.5\n")
    command("tell", run, "ask-1", "--costs", day)
    assert command("tell", run, "ask-1", "--costs", day, "--column", "amount=Litres")["repeated"] == 1
    assert command("status", run)["realized"] == 90

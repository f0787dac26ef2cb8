"""What an ask or a tell brings is used, or else it is refused."""

import numpy as np
import pandas as pd
import pytest

import rueless

ITEMS = ["a", "b", "c", "d"]
CHOICE = rueless.problems.Choose(ITEMS)
DAYS = pd.date_range("2026-01-01", periods=40).strftime("%Y-%m-%d")
RAIN, WIND = np.random.default_rng(0).random(40), np.random.default_rng(1).random((40, 4))
SKY = np.where(np.arange(40) % 3, "dry", "wet")
HISTORY = pd.DataFrame(5 + WIND + np.outer(9 * RAIN + 9 * (SKY == "wet"), [1, 0, 0, 0]), columns=ITEMS).assign(
    date=DAYS
)
TODAY = {"rain": 0.9, "sky": "wet", "wind": dict.fromkeys(ITEMS, 0.5)}


@pytest.fixture
def path(tmp_path):
    features = {"rain": RAIN, "sky": SKY, "wind": WIND}
    rueless.start_run(tmp_path / "run", CHOICE, history=HISTORY, features=features).close()
    return tmp_path / "run"


def test_names_and_categories_of_features_match_as_items_do():
    def forecast(**features):
        decider = rueless.Decider(CHOICE.oracle())
        for costs, rain, sky in zip(HISTORY[ITEMS].to_numpy(), RAIN, SKY, strict=True):
            decider.observe(costs, features={"rain": rain, "sky": sky})
        return decider.ask(features=features).forecast.tolist()

    assert forecast(**{"Rain ": 0.9, "SKY": "Wet"}) == forecast(rain=0.9, sky="wet")
    assert forecast(rain=0.9) != forecast(rain=0.9, sky="wet") != forecast(sky="wet")


def test_a_file_with_other_capitals_is_the_same_ask(path, command, write):
    with rueless.open_run(path) as run:
        first = run.ask(key="2026-02-10", features=TODAY)
    tables = "Date,Rain,Sky\n2026-02-10,0.9,Wet\n", "item,WIND\n" + "".join(f"{item.upper()},0.5\n" for item in ITEMS)
    flags = [word for number, text in enumerate(tables) for word in ("--features", write(text, f"{number}.csv"))]
    assert command("ask", path, "--key", "2026-02-10", *flags)["proposals"][0]["id"] == first.id


@pytest.mark.parametrize("features", [None, {}, {"temperature": 3}])
def test_an_ask_without_any_learnt_feature_is_refused(path, api, features):
    reply = api(path).post("ask", json={"features": features})
    assert (reply.status_code, "learnt from 'rain', 'sky', 'wind'" in reply.text) == (400, True)
    with rueless.open_run(path) as run:
        with pytest.raises(rueless.InputError, match="give them as missing"):
            run.ask(features=features)
        assert run.status().pending == []


def test_a_feature_is_not_learnt_from_a_round_that_was_never_told(tmp_path):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        run.skip(run.ask(features={"rian": 1}))
        assert run.ask().id == "ask-2"


def test_features_may_be_given_as_missing(path, command, write, api):
    command("ask", path, status=2)
    command("ask", path, "--features", "none")
    command("ask", path, "--key", "2026-02-11", "--features", write("date,rain,sky\n2026-02-11,,\n"))
    client = api(path)
    assert client.post("page/decide", json={"key": "2026-02-12"}).status_code == 400
    assert client.post("page/decide", json={"key": "2026-02-12", "is_without_features": True}).status_code == 200
    assert "notes" not in client.post("ask", json={"features": dict.fromkeys(TODAY)}).json()
    assert len(command("status", path)["pending"]) == 4


def test_a_feature_for_half_the_items_is_refused_and_lesser_gaps_are_named(path, command, write, api):
    half = command("ask", path, "--features", write("item,wind\na,1\nb,1\n"), status=2)
    assert "no value for 2 of the 4 items" in half["message"]
    command("ask", path, "--features", write("item,wind\na,1\nb,1\n"), "--closed", "c,d")
    notes = api(path).post("ask", json={"features": {"rain": 1}}).json()["notes"]
    assert notes == ["This round was decided without 'sky', 'wind', which the run has learnt from."]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": TODAY | {"rain": 0.1}}, "other values of 'rain'"),
        ({"features": TODAY | {"sky": None}}, "other values of 'sky'"),
        ({"features": TODAY | {"wind": [0.5, 0.5, 0.5, 0.6]}}, "other values of 'wind'"),
        ({"features": TODAY | {"fog": 1}}, "other values of 'fog'"),
        ({"hint": {"a": 2}}, "another hint"),
        ({"hint": {"a": 1, "b": 1}}, "another hint"),
    ],
)
def test_a_key_that_is_asked_again_with_other_inputs_is_refused(path, api, change, message):
    same, client = {"key": "monday", "features": TODAY, "hint": {"a": 1}}, api(path)
    first = client.post("ask", json=same).json()
    assert message in client.post("ask", json=same | change).json()["error"]["message"]
    assert client.post("ask", json=same).json() == client.post("ask", json={"key": "monday"}).json() == first


def test_features_or_a_hint_that_come_after_the_decision_are_refused(tmp_path):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        run.ask(key="monday")
        for late, message in (({"features": {"rain": 1}}, "without features"), ({"hint": [1] * 4}, "without a hint")):
            with pytest.raises(rueless.InputError, match=message):
                run.ask(key="monday", **late)


@pytest.mark.parametrize("has_history", [True, False])
def test_a_bare_list_is_refused_where_its_order_is_in_doubt(tmp_path, command, write, api, has_history):
    items = ["--history", write("round,train,bike,bus\n1,25,30,40\n")] if has_history else ["--items", "train,bike,bus"]
    command("decide", "start", path := tmp_path / "run", "--problem", "choose", *items)
    with rueless.open_run(path) as run:
        proposal = run.ask()
        for bare in ([25, 30, 40], (25, 30, 40), np.array([25.0, 30, 40]), pd.Series([25, 30, 40])):
            for use in (
                lambda bare: run.tell(proposal, bare),
                lambda bare: run.tell(proposal, bare, fill_gaps=True),
                lambda bare: run.ask(hint=bare),
                lambda bare: run.ask(features={"queue": bare}),
                lambda bare: run.add([bare]),
            ):
                with pytest.raises(rueless.InputError, match="by name"):
                    use(bare)
        with pytest.raises(rueless.InputError, match="closed items by name"):
            run.ask(closed=[True, False, False])
        assert api(path).post("tell", json={"id": proposal.id, "costs": [25, 30, 40]}).status_code == 400
        run.tell(proposal, pd.Series({"train": 25, "bike": 30, "bus": 40}))
        assert run.ask().solution == ["train"]


def test_a_bare_list_is_taken_where_the_orders_agree(tmp_path, command, write):
    command(
        "decide", "start", path := tmp_path / "run", "--problem", "choose", "--history", write("round,a,b\n1,1,2\n")
    )
    with rueless.open_run(path) as run:
        assert run.tell(run.ask(), [1, 2])


def test_items_that_are_added_twice_are_stored_once(tmp_path, api):
    rueless.start_run(path := tmp_path / "run", rueless.problems.Knapsack({"tent": 3}, capacity=5)).close()
    client = api(path)
    sent = [{"lamp": 2}, {"lamp": 2.0}, {"Lamp": 2, "mat": 1}, {"lamp": 3}]
    assert [client.post("items", json={"items": each}).json().get("added") for each in sent] == [1, 0, 1, None]

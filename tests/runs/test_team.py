"""Several labellers in one live run, and a program among them."""

import itertools
import json
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rueless

NAMES = np.array(["billing", "bugs, crashes", "=other"])
TRUTH = NAMES[np.random.default_rng(0).integers(3, size=80)]
FRAME = pd.DataFrame(5 * (TRUTH[:, None] == NAMES) + np.random.default_rng(1).normal(size=(80, 3)), columns=[*"xyz"])


@pytest.fixture
def start(tmp_path, command, write):
    def start(*flags):
        FRAME.assign(ticket=[f"t{row}" for row in range(80)]).to_csv(table := tmp_path / "pool.csv", index=False)
        classes = write("\n".join(NAMES), "classes.txt")
        command(
            "order",
            "start",
            run := tmp_path / "a.run",
            table,
            "--target",
            "team",
            "--key-column",
            "ticket",
            "--classes",
            classes,
            *flags,
        )
        return run

    return start


@pytest.mark.parametrize("options", [{}, {"recheck": True}, {"recheck": True, "max_error": 0.1}])
@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_a_run_that_is_reopened_and_told_twice_does_what_an_orderer_does(tmp_path_factory, options, seed):
    random, path = np.random.default_rng(seed), tmp_path_factory.mktemp("run") / "a.run"
    orderer = rueless.Orderer(FRAME, classes=NAMES, **options)
    run, open_asks, told = rueless.start_run(path, FRAME, classes=NAMES, **options), [], 0
    for _ in range(70):
        by = random.choice(["ann", "bo", "cy", None])
        picks, proposals = orderer.ask_batch(2, by=by), run.ask_batch(2, by=by)
        assert [each.row for each in picks] == [each.row for each in proposals]
        open_asks += zip(picks, proposals, strict=True)
        while len(open_asks) > 3:
            pick, proposal = open_asks.pop(random.integers(len(open_asks)))
            label = str(TRUTH[pick.row] if random.random() < 0.8 else random.choice(NAMES))
            orderer.tell(pick, label)
            assert [run.tell(proposal, label) for _ in range(2)] == [True, False]
            told += 1
        if random.random() < 0.1:
            run.close()
            run = rueless.open_run(path)
    with run:
        assert run.predict().values.tolist() == pytest.approx(orderer.predict().values.tolist(), nan_ok=True)
        assert (run.assurance, run.status().told) == (orderer.assurance, told)
        assert [each.score for each in run.suspects()] == pytest.approx(
            [each.score for each in orderer.suspects()], abs=1e-3
        )


def test_a_sheet_has_the_classes_as_a_list_and_takes_a_name_and_a_comment(start, command, tmp_path, exported):
    run, path = start(), tmp_path / "sheet.xlsx"
    rows = [each["row"] for each in command("ask", run, "--count", 3, "--by", "ann", "--out", path)["proposals"]]
    sheet = (book := openpyxl.load_workbook(path)).worksheets[0]
    columns, (rule,) = {cell.value: cell.column_letter for cell in sheet[1]}, sheet.data_validations.dataValidation
    tab, cells = rule.formula1.split("!")
    assert [(cell.value, cell.data_type) for (cell,) in book[tab][cells.replace("$", "")]] == [
        (name, "s") for name in NAMES
    ]
    assert str(rule.sqref) == f"{columns['answer']}2:{columns['answer']}4"
    for name, line, text in [
        ("answer", 2, "billing"),
        ("answer", 3, "Billing"),
        ("by", 3, "bo"),
        ("comment", 4, "unreadable"),
    ]:
        sheet[f"{columns[name]}{line}"] = text
    book.save(path)
    assert "has not been told" in command("ask", run, "--out", path, status=2)["message"]
    for stored in (2, 0):
        told = command("tell", run, "--from", path)
        assert (told["stored"], told["repeated"], told["blank"]) == (stored, 2 - stored, 1)
    found = exported(run).loc[rows].astype(object).fillna("")
    assert found[["by", "comment"]].to_numpy().tolist() == [["ann", ""], ["bo", ""], ["", "unreadable"]]
    command("ask", run, "--out", path)


def test_opinions_over_http_and_the_shell_show_in_the_status_and_the_export(start, command, api, exported):
    client = api(run := start())
    for row in range(12):
        command("tell", run, "--key", f"t{row}", f"--value={TRUTH[row]}", "--by", "ann")
    (again,) = client.post("ask", json={"by": "bo", "row": "t3"}).json()["proposals"]
    assert (again["id"], again["prediction"], command("status", run)["pending"]) == ("row-3-2", None, ["row-3-2"])
    assert client.get("page/record", params={"id": "row-3-2"}).json()["value"] is None
    other = next(name for name in NAMES if name != TRUTH[3])
    assert client.post("tell", json={"id": again["id"], "value": other, "comment": "close call"}).json()["stored"]
    client.post("tell", json={"key": "t4", "value": TRUTH[4], "by": "Bo"})
    status = command("status", run)
    assert (status["told"], status["disputed"]) == (14, 1)
    assert status["labellers"]["bo"] == {"labels": 2, "compared": 2, "agreement": 0.5}
    found = exported(run).astype(object).fillna("")
    assert found.loc[3:4, ["by", "disputed", "comment"]].to_numpy().tolist() == [
        ["ann", "yes", "close call"],
        ["ann; bo", "", ""],
    ]
    assert "has had this row" in command("ask", run, "--row", "t3", "--by", "bo", status=2)["message"]
    command(
        "tell", run, "row-5", f"--value={next(name for name in NAMES if name != TRUTH[5])}", "--by", "ann", "--correct"
    )
    command("tell", run, "row-3", f"--value={TRUTH[3]}", "--correct")
    assert command("status", run)["disputed"] == 0
    assert client.get("suspects").json()["suspects"] == command("suspects", run)["suspects"]
    assert client.post("tell", json={"key": "t20", "value": "new"}).status_code == 400
    assert (
        command("add", run, "--classes", "new")["added"],
        client.post("classes", json={"classes": ["New"]}).json(),
    ) == (1, {"added": 0})
    assert client.post("tell", json={"key": "t20", "value": "new"}).json()["stored"]


def test_a_key_gives_each_labeller_their_own_rows_and_a_skipped_row_goes_to_the_next(start):
    with rueless.open_run(start()) as run:
        ann, bo = (run.ask(key="monday", by=name) for name in ("ann", "bo"))
        assert (ann.row != bo.row, run.ask(key="monday", by="ann")) == (True, ann)
        run.skip(ann)
        assert (run.ask(by="ann").row != ann.row, run.ask(by="bo").row) == (True, ann.row)


def test_a_table_that_is_told_again_is_no_second_opinion(start):
    with rueless.open_run(start("--recheck")) as run:
        run.tell(first := run.ask(), "billing")
        assert run.ask().id == f"{first.id}-2"
        assert (run.tell(first, "billing"), run.tell(None, "billing", key=first.key)) == (False, False)
        assert run.status().pending == [f"{first.id}-2"]


def test_a_wild_label_is_confirmed_by_telling_it_again_as_a_correction(tmp_path):
    points = np.linspace(0, 1, 40)[:, None]
    with rueless.start_run(tmp_path / "a.run", points, labels=[*(4 + points[:38, 0]), None, None]) as run:
        with pytest.warns(rueless.RuelessWarning, match="set aside"):
            run.tell(proposal := run.ask(row=38), 40.9)
        assert [run.tell(proposal, 40.9, correct=correct) for correct in (False, True, True)] == [False, True, False]
    with rueless.open_run(tmp_path / "a.run") as run:
        assert (run.predict().set_aside.any(), run.status().notes) == (False, [])


@pytest.mark.slow
def test_three_labellers_at_once_lose_nothing_and_count_nothing_twice_through_kills(start, command, tmp_path):
    run, given, address, is_done = start("--recheck"), Counter(), [""], threading.Event()

    def label_of(proposal):
        given[proposal["row"], proposal["by"]] += 1
        return str(TRUTH[proposal["row"]] if proposal["id"][-1] != "7" else NAMES[0])

    def post(route, **body):
        while True:
            with suppress(httpx.TransportError, httpx.InvalidURL):
                return httpx.post(f"{address[0]}api/v1/{route}", json=body).raise_for_status().json()
            time.sleep(0.05)

    def over_http(name):
        for key in itertools.count():
            if not (proposals := post("ask", by=name, key=str(key), count=2)["proposals"]):
                return
            for proposal in proposals:
                post("tell", id=proposal["id"], value=label_of(proposal))
            time.sleep(0.2)

    def kill_servers():
        kills = 0
        while not is_done.is_set():
            with subprocess.Popen(
                [sys.executable, "-m", "rueless", "serve", run, "--port", "0"], stderr=subprocess.PIPE, text=True
            ) as server:
                address[0] = re.search(r"http://[^/\s]+", server.stderr.readline())[0] + "/"
                told = given.total()
                while given.total() < told + 25 and not is_done.is_set():
                    time.sleep(0.002)
                server.kill()
            kills += 1
        return kills

    with ThreadPoolExecutor() as threads:
        killer, others = threads.submit(kill_servers), [threads.submit(over_http, name) for name in ("ann", "bo")]
        try:
            while proposals := command("ask", run, "--by", "cy", "--count", 2, "--out", sheet := tmp_path / "cy.csv")[
                "proposals"
            ]:
                pd.read_csv(sheet).assign(answer=list(map(label_of, proposals))).to_csv(sheet, index=False)
                assert [command("tell", run, "--from", sheet)["stored"] for _ in range(2)] == [len(proposals), 0]
                time.sleep(0.7)
            for each in others:
                each.result()
        finally:
            is_done.set()
    status = command("status", run)
    assert (killer.result() > 2, max(given.values()), status["pending"], status["remaining"]) == (True, 1, [], 0)
    assert {name: each["labels"] for name, each in status["labellers"].items()} == Counter(name for _, name in given)


def test_telling_a_sheet_or_an_export_again_settles_nothing_that_was_not_changed(start, command, tmp_path):
    def told(table, *flags):
        table.to_csv(tmp_path / "told.csv", index=False)
        return command("tell", run, "--from", tmp_path / "told.csv", *flags)["stored"]

    def sheet(answers, *flags):
        command("ask", run, "--count", 4, "--out", tmp_path / "sheet.csv", *flags)
        return pd.read_csv(tmp_path / "sheet.csv").assign(answer=answers)

    run = start("--recheck")
    first = sheet("billing")
    assert (told(first), told(first, "--by", "ann")) == (4, 0)
    second = sheet(["billing", *[NAMES[1]] * 3], "--by", "bo")
    assert (told(second), command("status", run)["disputed"]) == (4, 3)
    second.loc[1, "answer"] = "billing"
    (tmp_path / "told.csv").write_text(second.to_csv(index=False))
    assert "pass --correct" in command("tell", run, "--from", tmp_path / "told.csv", status=2)["message"]
    assert (told(second, "--correct"), told(first, "--correct"), command("status", run)["disputed"]) == (1, 0, 2)
    assert told(sheet(NAMES[1], "--by", "cy")[:2]) == 2
    command("export", run, "--out", export := tmp_path / "export.csv")
    assert (command("tell", run, "--from", export)["stored"], list(command("status", run)["labellers"])) == (
        0,
        ["bo", "cy"],
    )


def test_a_late_answer_or_a_key_without_a_name_is_never_taken_for_another_labellers(start):
    with rueless.open_run(start()) as run:
        ann, bo = run.ask(by="ann", row=0), run.ask(by="bo", row=0)
        with pytest.raises(rueless.InputError, match="several labellers"):
            run.tell(None, "billing", key="t0")
        run.tell(ann, "billing")
        assert run.status().pending == [bo.id]
        with pytest.raises(rueless.InputError, match="Answer as row-0-2") as refusal:
            run.tell(None, NAMES[1], key="t0")
        assert "billing" not in str(refusal.value)
        run.tell(None, NAMES[1], key="t0", by="bo")
        assert (run.status().pending, run.predict().disputed[0]) == ([], True)


LABELLER = """
import json, os, pathlib, sys, time

def label(row):
    if os.path.exists("fault") and os.path.getsize("calls") >= 5:
        exec(pathlib.Path("fault").read_text(), globals())
        return answer
    with open("calls", "a") as calls:
        calls.write(".")
    return ["billing", "bugs, crashes", "=other"][max(range(3), key=lambda at: row["xyz"[at]])]

if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps({"label": label(json.loads(line)["values"])}), flush=True)
"""


@pytest.fixture(params=["function", "command"])
def labeller(request, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "robot", raising=False)
    write(LABELLER, "robot.py")
    write("", "calls")
    return (
        ["--labeller", "robot:label"]
        if request.param == "function"
        else ["--labeller-command", f"{sys.executable} robot.py"]
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("time.sleep(3); answer = None", "no answer in 1 s"),
        ("answer = 'bug'", "not among the classes"),
    ],
)
def test_a_labeller_that_fails_stops_with_its_answers_stored_and_goes_on_later(
    start, command, write, labeller, exported, fault, cause
):
    run, fault_file = start("--max-error", "0.2"), write(fault, "fault")
    error = command("label", run, *labeller, "--time-limit", 1, status=1)
    assert (error["code"], cause in error["message"], command("status", run)["told"]) == ("labeller_failed", True, 5)
    fault_file.unlink()
    done, status, found = command("label", run, *labeller), command("status", run), exported(run)
    assert (status["told"], status["pending"], status["assurance"]["labels"]) == (
        done["stored"] + 5,
        [],
        done["stored"] + 5,
    )
    assert found.by.dropna().str.startswith("program: ").sum() == status["told"] < 80
    assert "count as true here" in done["notes"][-1]


@pytest.mark.slow
def test_a_labeller_that_is_killed_loses_nothing(start, command, write, labeller, tmp_path):
    run = start()
    write("open('waiting', 'w'); time.sleep(20); sys.exit()", "fault")
    process = subprocess.Popen([sys.executable, "-m", "rueless", "label", run, *labeller])
    while not (tmp_path / "waiting").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGKILL)
    process.wait()
    (tmp_path / "fault").unlink()
    assert (command("label", run, *labeller)["stored"], (tmp_path / "calls").stat().st_size) == (75, 80)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_order_predict_writes_an_exports_columns_and_neither_comes_back_as_features(suffix, command, tmp_path):
    frame = FRAME.assign(comment="fine", team=np.where(np.arange(80) < 40, np.char.strip(TRUTH, "="), None))
    frame.loc[0, "team"] = next(name for name in NAMES[:2] if name != TRUTH[0])
    frame.to_json(table := tmp_path / "pool.jsonl", orient="records", lines=True)
    command("order", "start", run := tmp_path / "a.run", table, "--target", "team", "--model", "classes")
    command("export", run, "--out", export := tmp_path / f"export.{suffix}")
    command("order", "predict", table, "--target", "team", "--out", filled := tmp_path / f"filled.{suffix}")
    ours, theirs = (
        pd.read_csv(each) if suffix == "csv" else pd.read_json(each, lines=True) for each in (export, filled)
    )
    assert ours.drop(columns="team").equals(theirs.drop(columns="team"))
    assert (ours.suspect == "yes").tolist() == [True, *[False] * 79]
    for each in (export, filled):
        started = command(
            "order", "start", tmp_path / f"{each.stem}.run", each, "--target", "team", "--model", "classes"
        )
        assert started["in_hand"] == 40
        assert list(command("ask", started["run"])["proposals"][0]["values"]) == [*"xyz", "comment"]


def test_json_lines_are_read_as_people_write_them(write, command, tmp_path):
    rows = [{"id": "007", "size": 1, "vector": [0.5, 1]}, {"size": 2.5, "id": 8, "vector": [1, 2], "price": 3}]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows))
    command("order", "plan", write(text, "pool.jsonl"), "--key-column", "id", "--out", out := tmp_path / "plan.jsonl")
    written = sorted(map(json.loads, out.read_text().splitlines()), key=lambda row: row["size"])
    assert [(row["id"], row["size"], row["vector"], row["price"]) for row in written] == [
        ("007", 1, [0.5, 1], None),
        ("8", 2.5, [1, 2], 3),
    ]
    for line, cause in (('{"size": 1},', "Extra data"), ("[1]", "one JSON object"), ('{"a": 1, "a": 2}', "twice")):
        message = command("order", "plan", write(f"{text}\n{line}", "bad.jsonl"), "--out", out, status=2)["message"]
        assert ("line 4" in message, cause in message) == (True, True)
    assert (
        "line 3"
        in command("order", "replay", write(text.replace("2.5", "1e999"), "a.jsonl"), "--target", "size", status=2)[
            "message"
        ]
    )

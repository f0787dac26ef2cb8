"""Uses of release 0.1.0 that later features could have mistaken for their own."""

import threading

import pandas as pd

import rueless
from rueless.runs.deciding import run as deciding
from rueless.runs.opening import open_live

CHOICE = rueless.problems.Choose(["a", "b"])


def test_rounds_added_one_list_at_a_time_may_have_equal_costs(tmp_path):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        assert [run.add([costs]) for costs in ([1, 2], [1, 2], [2, 1], [1, 2])] == [1, 1, 1, 1]


def test_a_pools_own_column_accept_guess_accepts_no_guess(tmp_path, write, command):
    table = write("k,x,accept_guess,y\na,1,no,1\nb,2,no,2\nc,3,yes,\n")
    command("order", "start", path := tmp_path / "run", table, "--target", "y", "--key-column", "k")
    command("ask", path)
    told = command("tell", path, "--from", write("id,key,x,accept_guess,answer\nrow-2,c,3,yes,\n", "sheet.csv"))
    assert (told["stored"], told["blank"]) == (0, 1)


def test_a_solvers_own_argument_named_request_keeps_its_default(write, command):
    solver = write("def solve(weights, request=0):\n    return [request, 1 - request]\n", "fixed.py")
    history = write("round,a,b\n1,1,2\n2,1,3\n")
    replay = command("decide", "replay", history, "--solver", f"{solver}:solve", "--policy", "last")
    assert replay["policies"]["last"]["realized"] == 5


def test_a_name_on_a_frames_default_index_changes_nothing():
    frame = pd.DataFrame({"a": [1, 2, 3.0], "b": [2, 1, 1.0]}).rename_axis("id")
    replay = rueless.replay_decisions(CHOICE.oracle(), frame, policies=["last"])
    assert (replay.rounds, replay.hindsight) == (3, 4)


def test_a_key_may_be_the_first_or_the_last_date(tmp_path):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        assert [run.tell(run.ask(key=key), [1, 2]) for key in ("0001-01-01", "9999-12-31")] == [True, True]


def test_short_clock_times_among_costs_are_named_in_a_note(write):
    history = rueless.read_costs(write("date,start,a\n2026-01-01,00:30:00,3\n2026-01-02,00:45:00,2\n"))
    assert any("costs are durations: 'start'" in note for note in history.notes)


def test_the_status_waits_for_a_server_that_is_warming_up(tmp_path, monkeypatch):
    with rueless.start_run(path := tmp_path / "run", CHOICE) as run:
        run.tell(run.ask(), [1, 2])
    live, is_warming = open_live(path), threading.Event()
    caught_up = live.caught_up

    def slowly():
        if not is_warming.is_set():
            is_warming.set()
            threading.Event().wait(0.3)
        return caught_up()

    monkeypatch.setattr(deciding, "_SOLVER_PATIENCE", 0.01)
    monkeypatch.setattr(live, "caught_up", slowly)
    (warming := threading.Thread(target=live.warm_up)).start()
    is_warming.wait()
    assert live.status().figures["hindsight"] == 1
    warming.join()
    live.close()

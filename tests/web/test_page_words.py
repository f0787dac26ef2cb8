"""The page has no flags and no commands, so what it is told leaves out the advice on those."""

import base64
import pickle

import pytest

import rueless
from rueless.core.notes import Conclusion, Note

TABLES = {
    "thousands mark": 'bus,train\n"1,234",2\n',
    "day or the month": "date,bus,train\n04/01/2027,1,2\n",
    "2 rounds": "round,bus,train\n1,1,2\n2,3,4\n",
    "is also on": "round,bus,train\n1,1,2\n1,3,4\n",
    "could name the round": "round,date,day,bus,train\n1,1,1,1,2\n",
    "for one unit": "item,cost,quantity\nbus,1,2\ntrain,3,4\n",
    "not utf-8": "bus,train,caf\xe9\n1,2,3\n",
}


@pytest.mark.parametrize("cause", TABLES)
def test_a_refused_table_gets_its_cause_and_only_a_command_gets_flags(tmp_path, api, command, write, cause):
    rueless.start_run(path := tmp_path / "run", rueless.problems.Choose(["bus", "train"])).close()
    command("ask", path)
    file = write(TABLES[cause], encoding="cp1252")
    body = {"id": "ask-1", "name": "costs.csv", "text": base64.b64encode(file.read_bytes()).decode()}
    on_page = api(path).post("page/read", json=body).json()["error"]["message"]
    in_shell = command("tell", path, "ask-1", "--costs", file, status=2)["message"]
    assert on_page.startswith("The table")
    assert cause in on_page
    assert ("--" in on_page, "'rueless " in on_page) == (False, False)
    assert "--" in in_shell or "'rueless " in in_shell


def test_a_route_without_its_ends_names_no_flag(tmp_path, api):
    rueless.start_run(path := tmp_path / "run", rueless.problems.Path(["a--b", "b--c"])).close()
    refusal = api(path).post("page/decide", json={"key": "today"}).json()["error"]["message"]
    assert refusal == "The problem 'path' needs its start."


def test_the_facts_of_a_sentence_reach_another_process():
    note, conclusion = pickle.loads(pickle.dumps((Note("It is odd.", flags="Pass --x."), Conclusion("Yes.", "So."))))
    assert (note, note.plain) == ("It is odd. Pass --x.", "It is odd.")
    assert (conclusion, conclusion.headline, conclusion.reasons) == ("Yes. So.", "Yes.", "So.")

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

import rueless

TOKEN = "a secret of enough length"


@pytest.fixture
def path(tmp_path):
    rueless.start_run(tmp_path / "run", np.arange(96.0)[:, None], model="linear").close()
    return tmp_path / "run"


def client_of(url):
    return httpx.Client(base_url=f"{url}api/v1", timeout=120, trust_env=False)


def test_eight_clients_get_no_row_twice_and_lose_no_label(path, serve):
    url = serve(path)

    def shell(*arguments):
        return json.loads(subprocess.check_output([sys.executable, "-m", "rueless", *map(str, arguments), "--json"]))

    def work(number):
        rows = []
        with client_of(url) as client:
            for _ in range(1 if number < 4 else 23):
                (proposal,) = (shell("ask", path) if number < 4 else client.post("ask", json={}).json())["proposals"]
                rows.append(proposal["row"])
                if number < 4:
                    shell("tell", path, proposal["id"], "--value", rows[-1])
                else:
                    client.post("tell", json={"id": proposal["id"], "value": rows[-1]}).raise_for_status()
                    # Keeps these clients at work for as long as the slower ones.
                    subprocess.run(["sleep", "0.3"], check=True)
        return rows

    with ThreadPoolExecutor(8) as clients:
        assert sorted(row for rows in clients.map(work, range(8)) for row in rows) == list(range(96))
    with rueless.open_run(path) as run:
        assert run.status().told == 96
        assert not any(run.tell(f"row-{row}", row) for row in range(96))


def test_the_api_and_its_guards(path, serve):
    with client_of(url := serve(path)) as client:
        (proposal,) = client.post("ask", json={"key": "one"}).json()["proposals"]
        assert proposal.keys() == {"id", "key", "row", "values", "prediction", "std", "confidence"}
        assert [client.post("tell", json={"key": "one", "value": 2}).json()["stored"] for _ in range(2)] == [
            True,
            False,
        ]
        as_json = {"Content-Type": "application/json"}
        refused = [
            (400, {"json": {"key": "one", "value": 3}}),
            (400, {"json": {"key": "one", "valeu": 3}}),
            (400, {"content": '{"key": "one", "value": NaN}', "headers": as_json}),
            (400, {"content": "{", "headers": as_json}),
            (400, {"json": {}, "headers": {"Host": "elsewhere.example"}}),
            (403, {"json": {}, "headers": {"Origin": "http://elsewhere.example"}}),
            (403, {"json": {}, "headers": {"Sec-Fetch-Site": "cross-site"}}),
            (413, {"json": {"key": "x" * 2**20}}),
            (413, {"content": iter([b" " * 2**19] * 3), "headers": as_json}),
            (415, {"content": '{"key": "one", "value": 3, "correct": true}'}),
        ]
        for status, request in refused:
            reply = client.post("tell", **request)
            assert (reply.status_code, reply.json()["error"].keys()) == (status, {"code", "message"})
        assert client.get("status", headers={"Host": "elsewhere.example"}).json()["error"]["code"] == "foreign_host"
        assert client.get("status").json()["told"] == 1
        assert "/api/v1/tell" in client.get(f"{url}openapi.json").json()["paths"]


def test_a_token_is_needed_where_one_is_set(path, serve):
    with client_of(serve(path, RUELESS_TOKEN=TOKEN)) as client:
        tries = [{}, {"Authorization": "Bearer guess"}, {"Authorization": f"Bearer {TOKEN}"}]
        assert [client.get("status", headers=each).status_code for each in tries] == [401, 401, 200]


def test_beyond_loopback_there_must_be_a_token(path, command, monkeypatch):
    monkeypatch.delenv("RUELESS_TOKEN", raising=False)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    assert "RUELESS_TOKEN" in command("serve", path, "--host", "0.0.0.0", status=2)["message"]


def test_half_a_surrogate_pair_is_refused_as_json_and_never_stored(tmp_path, serve):
    with rueless.start_run(tmp_path / "run", np.arange(9.0)[:, None], model="classes") as run:
        asked = run.ask().id
        with pytest.raises(rueless.InputError, match="no character"):
            run.tell(asked, "caf\udce9")
    bodies = {"tell": {"id": asked, "value": "\ud800"}, "ask": {"hint": {"a": "\ud800"}}, "skip": {"id": "\udc00"}}
    with client_of(serve(tmp_path / "run")) as client:
        for route, body in bodies.items():
            reply = client.post(route, content=json.dumps(body), headers={"content-type": "application/json"})
            assert (reply.status_code, reply.json()["error"]["code"]) == (400, "bad_input")
        assert client.post("tell", json={"id": asked, "value": "\N{GRINNING FACE}"}).json() == {"stored": True}

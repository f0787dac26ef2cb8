"""The routes for past answers and files, and the guards on them."""

import io

import httpx
import pandas as pd

import rueless

TOKEN = "a-secret-of-16-letters"


def test_answers_and_files_come_through_the_guards(tmp_path, serve):
    with rueless.start_run(tmp_path / "run", {"note": ["=1+1", "b"] * 3, "x": range(6)}, policy="given") as run:
        for label in range(4):
            run.tell(run.ask(), label)
        run.skip(run.ask())
    address = f"{serve(tmp_path / 'run', RUELESS_TOKEN=TOKEN)}api/v1/"
    with httpx.Client(
        base_url=address, timeout=120, trust_env=False, headers={"Authorization": f"Bearer {TOKEN}"}
    ) as client:
        found = client.get("answers", params={"search": "=1+1", "offset": 1, "limit": 1}).json()
        assert (found["total"], [(each["id"], each["value"]) for each in found["answers"]]) == (3, [("row-2", 2)])
        assert pd.read_excel(io.BytesIO(client.get("export?format=xlsx").content)).note[0] == "=1+1"
        assert "'=1+1" in client.get("export").text
        assert "1 of the others were skipped" in client.get("report").text
        ours = client.get("status").json()["run"]
        assert [client.post("skip", json={"id": "row-4", "run": each}).status_code for each in (ours, "x")] == [
            200,
            409,
        ]
        for path in ("answers", "export", "report", "page/state"):
            wrong = {"Authorization": "Bearer x"}, {"Host": "elsewhere.example"}, {"Origin": "http://elsewhere.example"}
            assert [client.get(path, headers=each).status_code for each in wrong] == [401, 400, 403]
        assert client.post("page/label", json={"text": "x" * 2**21}).status_code == 413

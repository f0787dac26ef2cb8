import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from rueless.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Many tests give wild costs on purpose, or leave asks open."""
    config.addinivalue_line("filterwarnings", "ignore:Alert ")
    config.addinivalue_line("filterwarnings", "ignore:The (value|total) .* is far from all its earlier ones")


@pytest.fixture(scope="session", autouse=True)
def _one_thread_a_worker():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_is_heard():
    """A shell's background job ignores Ctrl-C, and so would every command that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("RUELESS_DATA", "no such folder"))
    if not folder.is_dir():
        pytest.skip("RUELESS_DATA does not name the folder of real data")
    return folder.resolve()


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def command(capsys):
    """Run the command line with --json, and return the object that it printed."""

    def run(*arguments, status=0):
        found = main([*map(str, arguments), "--json"])
        printed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
        assert found == status, printed
        return printed["error"] if status else printed

    return run


@pytest.fixture
def serve():
    """Start a real server on loopback, and return its address."""
    servers = []

    def start(path, **environment):
        line = [sys.executable, "-m", "rueless", "serve", path, "--port", "0"]
        servers.append(subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=os.environ | environment))
        return re.search(r"http://\S+", servers[-1].stderr.readline())[0]

    yield start
    for server in servers:
        server.terminate()
        assert "Traceback" not in server.communicate()[1]


@pytest.fixture
def api():
    """An HTTP client of a run's server, within this process."""
    from fastapi.testclient import TestClient

    from rueless.runs.opening import open_live
    from rueless.web.app import app_for

    with ExitStack() as stack:

        def connect(path):
            run = stack.enter_context(closing(open_live(path)))
            client = stack.enter_context(TestClient(app_for(run), base_url="http://127.0.0.1/api/v1"))
            # This waits for the server to warm up, which must end before the run is closed.
            client.get("page/head")
            return client

        yield connect


@pytest.fixture
def exported(command):
    """A run's export, as a data frame."""
    import pandas as pd

    def export(run):
        command("export", run, "--out", out := run.with_name(f"{run.name}.csv"))
        return pd.read_csv(out)

    return export

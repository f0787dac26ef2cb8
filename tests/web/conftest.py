import os
import re
import subprocess
import sys

import pytest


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

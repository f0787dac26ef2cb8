"""How quick and small live runs are, beside release 0.1.0."""

import json
import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.commands import CHECKOUT

_RELEASE = "d85beb0"
_WORK = (
    *("shell_choosing", "shell_round_trip", "shell_amounts", "shell_classes", "shell_texts", "file_size"),
    *("many_labels", "arriving_row", "first_row", "beside_downloads"),
)


def _measured(name, data, **environment):
    with TemporaryDirectory(dir=CHECKOUT) as folder:
        line = [sys.executable, "-m", "benchmarks.live_work", name, folder, data]
        return json.loads(subprocess.check_output(line, cwd=CHECKOUT, env=os.environ | environment))


def live_speed(data):
    """Each piece of work has its own process. LIVE_WORK may name some of them."""
    with TemporaryDirectory() as release:
        source = f"git+{CHECKOUT.as_uri()}@{_RELEASE}"
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", release, source], check=True)
        for name in os.environ.get("LIVE_WORK", "").split() or _WORK:
            ours, theirs = _measured(name, data), _measured(name, data, PYTHONPATH=release)
            yield from ({"work": name, "measure": key, "now": ours[key], "0.1.0": theirs[key]} for key in ours)


BENCHMARKS = [live_speed]

"""Ctrl-C ends a command with 130 and one line, wherever it strikes."""

import json
import signal
import subprocess
import sys

import pytest

PRESS = "os.kill(os.getpid(), signal.SIGINT)"
SOLVERS = {
    # It stays in C for hours, as a solver's library can.
    "in compiled code": "print(flush=True); hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1, 6400)",
    "in a callback from C": f"ctypes.CFUNCTYPE(None)(lambda: ({PRESS}, time.sleep(600)))(); time.sleep(600)",
}


@pytest.mark.parametrize("module", ["rueless.cli.signals", "argparse", "numpy", "datetime"])
def test_while_a_module_is_imported(module):
    script = f"""
import os, signal, sys
class Presses:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {PRESS}
sys.meta_path.insert(0, Presses())
before = set(sys.modules)
from rueless.cli.main import main
assert set(sys.modules) - before == {{"rueless", "rueless.cli", "rueless.cli.main"}}
sys.exit(main(["demo"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "rueless: Interrupted.\n")


@pytest.mark.parametrize("where", SOLVERS)
def test_where_python_cannot_raise_it(write, where):
    solver = write(f"import ctypes, hashlib, os, signal, time\ndef solve(weights):\n    {SOLVERS[where]}\n", "slow.py")
    flags = ["decide", "replay", write("a,b\n2,1\n1,2\n"), "--solver", f"{solver}:solve", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "rueless", *flags], **pipes) as process:
        try:
            if process.stderr.readline():
                process.send_signal(signal.SIGINT)
            printed, remarks = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, json.loads(printed)["error"]["code"], remarks) == (130, "interrupted", b"")

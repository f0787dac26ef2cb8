"""The command line as a user meets it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import timed

CHECKOUT = Path(__file__).resolve().parent.parent
# A child's peak memory is never below its parent's, so a small process stands between this one and the command.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def replays(data):
    yield ["decide", "replay", data / "costs/seattle30.csv", "--problem", "round-trip"]
    yield ["order", "replay", data / "pools/yacht.csv", "--target", "y"]


def measured(*arguments, **environment):
    """What a command prints, its wall time and its peak memory."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "rueless", *arguments]
    taken, run = timed(
        subprocess.run, line, stdout=subprocess.PIPE, text=True, env=os.environ | environment, check=True
    )
    printed, _, peak = run.stdout.rstrip().rpartition("\n")
    return printed, taken, round(int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def first_runs(data):
    """Wall time and peak memory of each command with nothing compiled beforehand, and the time of its second run."""
    diamonds = ["order", "replay", data / "pools/diamonds.csv", "--target", "price"]
    letter = ["order", "replay", data / "pools/letter.csv", "--target", "letter", "--model", "classes"]
    for arguments in [["demo"], *replays(data), diamonds, letter]:
        with tempfile.TemporaryDirectory() as cache:
            first, second = (measured(*arguments, NUMBA_CACHE_DIR=cache) for _ in range(2))
        yield {
            "command": " ".join(Path(each).name for each in arguments[:3]),
            "seconds": first[1],
            "MB": first[2],
            "seconds, second run": second[1],
        }


def installs(data):
    """Both replays in a new environment outside the checkout. The git URL installs the last commit."""
    with tempfile.TemporaryDirectory() as folder:

        def run(*line):
            return subprocess.run(line, cwd=folder, check=True, capture_output=True, text=True).stdout

        run(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT)
        for name, source in {"wheel": next(Path(folder).glob("*.whl")), "git": f"git+{CHECKOUT.as_uri()}"}.items():
            run(sys.executable, "-m", "venv", name)
            run(f"{name}/bin/pip", "install", source)
            for arguments in replays(data):
                report = Path(folder) / f"{name}-{arguments[0]}.html"
                run(f"{name}/bin/rueless", *arguments, "--report", report)
                yield {"source": name, "command": " ".join(arguments[:2]), "report, kB": report.stat().st_size // 1000}


BENCHMARKS = [first_runs, installs]

"""The pictures and the printed output in the manual."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import rueless
from benchmarks.datasets import history, pool
from rueless.report.drawing import svg
from rueless.report.writing import page_for

DOCS = Path(__file__).parent.parent / "docs"


def _draw(name, result, title, names):
    chart = page_for(result).parts[1]
    series = [replace(each, name=short) for each, short in zip(chart.series, names, strict=True)]
    (DOCS / f"{name}.svg").write_text(svg([replace(chart, title=title, series=series)], stands_alone=True), "utf-8")
    return {"file": f"{name}.svg"}


def pictures(data):
    """Draws the first chart of each job's report into docs/."""
    routes = rueless.replay_decisions(*history(data, "seattle30"))
    yield _draw("deciding", routes, "Gain over choosing by…", ["latest costs", "average", "moving average"])
    mixes = rueless.replay_order(*pool(data, "concrete"), policies=["auto", "random"])
    yield _draw("ordering", mixes, "Error so far", ["rueless's order", "random order"])


def examples():
    """Runs the worked examples, and writes what they print and draw into docs/examples/."""
    from playwright.sync_api import sync_playwright

    with TemporaryDirectory() as folder, sync_playwright() as playwright:

        def printed(line):
            """A replay shows its conclusion, and an ask its decision."""
            is_replay = " replay " in line
            command = [sys.executable, "-m", *shlex.split(line), *(["--json"] if is_replay else [])]
            said = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
            shown = [each for each in said.split("\n\n") if each.startswith("ask-")]
            shown = [json.loads(said)["conclusion"]] if is_replay else shown
            return "".join(f"{each}\n" for each in (f"$ {line}", *shown))

        def run(block):
            return "```console\n" + "".join(map(printed, re.findall(r"^\$ (.*)", block[1], re.MULTILINE))) + "```"

        printed("rueless demo --out .")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 860, "height": 900}
        )
        for path in sorted(set(DOCS.glob("examples/*.md")) - {DOCS / "examples/trial.md"}):
            path.write_text(re.sub(r"```console\n(.*?)```", run, path.read_text("utf-8"), flags=re.DOTALL), "utf-8")
            if path.with_suffix(".png").exists():
                page.goto(f"file://{folder}/{path.stem}.html")
                page.locator(".chart").first.screenshot(path=path.with_suffix(".png"))
            yield {"file": path.name}


BENCHMARKS = [pictures, examples]

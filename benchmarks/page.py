"""How quickly the live page answers, in Chromium."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import expect, sync_playwright

import rueless
from benchmarks.timing import seconds
from rueless.runs.opening import open_live
from rueless.runs.views import Answer


@contextmanager
def _served(path):
    line = [sys.executable, "-m", "rueless", "serve", path, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(re.search(r"http://\S+", server.stderr.readline())[0])
                yield page
        finally:
            server.terminate()


def _labelling(path, rows):
    points = np.random.default_rng(0).normal(size=(rows, 4))
    labels = points[:, :3].argmax(axis=1).tolist()
    rueless.start_run(path, points, model="classes").close()
    run = open_live(path)
    run.tell([Answer(value=labels[each.row], proposal=each) for each in run.ask(rows // 10)])
    run.close()

    def save():
        title = page.inner_text("#title")
        page.fill("#label", str(labels[int(title.split()[-1]) - 1]))
        page.keyboard.press("Enter")
        page.locator("#title").get_by_text(title, exact=True).wait_for(state="detached")

    with _served(path) as page:
        return seconds(page.locator("#label").wait_for, timeout=300_000), [seconds(save) for _ in range(10)]


def _deciding(path, items):
    random, names = np.random.default_rng(0), [f"item{each}" for each in range(items)]
    rueless.start_run(path, rueless.problems.Choose(names, k=3), history=random.random((20, items))).close()

    def save(day):
        page.fill("#ask-key", f"day {day}")
        page.keyboard.press("Enter")
        costs = ",".join(names) + "\n" + ",".join(map(str, random.random(items))) + "\n"
        page.set_input_files("[type=file]", {"name": "today.csv", "mimeType": "text/csv", "buffer": costs.encode()})
        page.get_by_role("button", name="Store").click()
        expect(page.locator("#said")).to_contain_text(f"day {day}", timeout=60_000)

    with _served(path) as page:
        return seconds(page.locator("#ask-key").wait_for, timeout=300_000), [seconds(save, day) for day in range(10)]


def page_speed():
    """Seconds. A pool has a tenth of its rows answered. A round is a decision, an upload, its check and its storing."""
    for work, noun, sizes in ((_labelling, "rows", (10_000, 100_000)), (_deciding, "items", (200, 2_000))):
        for size in sizes:
            with TemporaryDirectory() as folder:
                ready, saves = work(Path(folder) / "run", size)
            yield {
                "size": f"{size:,} {noun}",
                "until ready": ready,
                "first": saves[0],
                "tenth": saves[-1],
                "median": median(saves),
            }


BENCHMARKS = [page_speed]

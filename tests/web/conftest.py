import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import rueless
from tests.web.pages import MARKUP


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=int(os.environ.get("PAGE_PATIENCE", 90_000)))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_context(viewport={"width": 375, "height": 700}) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield (page := context.new_page())
        assert page.is_closed() or page.locator("img").count() == 0
    assert not faults


@pytest.fixture
def pool(tmp_path):
    def start(name="run", **options):
        table = {"lot": [f"004{row}" for row in range(6)], "2024": [MARKUP, "b"] * 3, "2023": range(6)}
        rueless.start_run(tmp_path / name, table, policy="given", **options).close()
        return tmp_path / name

    return start


@pytest.fixture
def commute(tmp_path, command):
    command("decide", "start", tmp_path / "run", "--problem", "choose", "--items", "bus,train,bike")
    return tmp_path / "run"

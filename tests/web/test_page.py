import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import rueless

MARKUP = "<img src=x onerror=alert(1)>"
pytestmark = [pytest.mark.browser, pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")]


@pytest.fixture
def page():
    faults = []
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
        assert page.locator("img").count() == 0
    assert not faults


def enter(page, *values):
    expect(page.locator("#fields input").first).to_be_focused()
    for value in values:
        page.keyboard.press("Control+A")
        page.keyboard.type(value)
        page.keyboard.press("Enter")


def test_a_pool_is_worked_through_corrected_and_kept(tmp_path, serve, page):
    table = {"size": [1, 2, 3, 4], MARKUP: [MARKUP, "b", "b", MARKUP]}
    rueless.start_run(path := tmp_path / "run", table, policy="given").close()
    page.goto(serve(path))
    expect(page.locator("#values")).to_contain_text(MARKUP)
    enter(page, "1o")
    expect(page.locator("#error")).to_contain_text("'1o'")
    for told, value in enumerate(["10", "2000"], start=1):
        enter(page, value)
        expect(page.locator("#title")).to_have_text(f"row-{told}")
    page.keyboard.press("Alt+ArrowUp")
    expect(page.locator("#title")).to_have_text("Correct row-1")
    enter(page, "20")
    expect(page.locator("#title")).to_have_text("row-2")
    page.reload()
    expect(page.locator("#counts")).to_have_text("2 told · 0 skipped · 1 open · 1 to come")
    expect(page.locator("#recent td:nth-child(3)")).to_have_text(["20", "10"])
    enter(page, "30")
    expect(page.locator("#title")).to_have_text("row-3")
    enter(page, "40")
    expect(page.locator("#idle-text")).to_contain_text("No row is left")
    expect(page.locator("#plot-end")).to_have_text("3 predictions")
    with rueless.open_run(path) as run:
        assert not any(run.tell(f"row-{row}", 10 * row + 10) for row in range(4))


def test_a_round_is_told_corrected_and_kept(tmp_path, serve, page):
    rueless.start_run(path := tmp_path / "run", rueless.problems.Choose([MARKUP, "train"])).close()
    page.goto(serve(path))
    expect(page.locator("#ask")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#guess")).to_have_text(f"Play: {MARKUP}")
    enter(page, "400", "25")
    expect(page.locator("#idle")).to_be_visible()
    page.get_by_role("button", name="Correct").click()
    enter(page, "40")
    expect(page.locator("#recent td:nth-child(3)")).to_have_text("40, 25")
    page.reload()
    expect(page.locator("#recent td:nth-child(3)")).to_have_text("40, 25")
    with rueless.open_run(path) as run:
        assert (run.status().told, run.status().figures["realized"]) == (1, 40)

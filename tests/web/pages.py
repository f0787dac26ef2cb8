"""Steps on the page that several tests take."""

from datetime import date
from pathlib import Path

import axe_playwright_python
from playwright.sync_api import expect

import rueless

MARKUP, TODAY = "<img src=x onerror=alert(1)>", date.today().isoformat()
AXE = (Path(axe_playwright_python.__file__).parent / "axe.min.js").read_text()


def enter(page, title, text):
    expect(page.locator("#title")).to_have_text(title)
    expect(page.locator("#label")).to_be_focused()
    page.locator("#label").fill(text)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.press("Enter")


def paste(field, text):
    field.evaluate(
        """(field, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text", text);
            field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
        }""",
        text,
    )


def drop_one_reply(page, path):
    page.route(f"**/{path}", lambda route: (route.fetch(), route.abort()), times=1)


def held(path):
    with rueless.open_run(path) as run:
        return run.status(), run.predict() if run.job == "order" else None


def check_is_usable(page):
    page.evaluate(AXE)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = page.evaluate("axe.run()")["violations"]
        assert [
            (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
        ] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate(
        "[...document.querySelectorAll('button, input')].every(each => !each.offsetHeight || each.offsetHeight >= 44)"
    )

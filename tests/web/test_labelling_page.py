"""The labelling page in a real browser, off the straight path."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import rueless
from tests.web.pages import check_is_usable, enter, held, press

pytestmark = pytest.mark.browser
POINTS = np.random.default_rng(0).normal(size=(600, 2))
SIDES = np.where(POINTS[:, 0] > 0, "right", "left").tolist()


def shown_row(page):
    expect(page.locator("#title")).to_be_visible()
    return int(page.locator("#title").inner_text().split()[-1]) - 1


def test_skipped_audit_rows_are_counted_and_offered_again_and_the_end_is_the_finished_table(tmp_path, serve, page):
    with rueless.start_run(path := tmp_path / "run", POINTS, model="classes", max_error=0.05) as run:
        while not (proposal := run.ask()).is_audit:
            run.tell(proposal, SIDES[proposal.row])
        before, skipped = run.status().figures["labels_needed"], [proposal, run.ask(), run.ask()]
        for each in skipped:
            run.skip(each)
        run.tell(proposal := run.ask(), SIDES[proposal.row])
        assert run.status().figures["labels_needed"] > 1.5 * before
        page.goto(serve(path))
        expect(page.locator("#progress")).to_contain_text("3 such rows are skipped or still open")
        check_is_usable(page)
        for each in skipped:
            press(page, f"Look at Row {each.row + 1}")
            enter(page, f"Correct: Row {each.row + 1}", SIDES[each.row])
        expect(page.locator("#queue")).to_have_count(0)
        while (batch := run.pending() or run.ask_batch(1)) and run.assurance is None:
            run.tell(batch[0], SIDES[batch[0].row])
        for each in run.pending():
            run.tell(each, SIDES[each.row])
        expect(page.locator("#end h2")).to_have_text("Done")
        expect(page.locator("#end")).to_contain_text("rows at random, and found")
        with page.expect_download() as download:
            press(page, "Results as CSV")
        assert download.value.suggested_filename == "run-export.csv"
        assert (pd.read_csv(download.value.path()).label != SIDES).mean() <= 0.05
        for each in skipped:
            run.tell(each.id, {"left": "right", "right": "left"}[SIDES[each.row]], correct=True)
        assert run.assurance is None
    expect(page.locator(".alert")).to_contain_text("The promise has been withdrawn")


def test_a_spent_budget_without_its_promise_is_not_called_done(pool, serve, page):
    page.goto(serve(pool(max_error=0.1, tolerance=2.5, budget=1)))
    expect(page.locator("#progress")).to_contain_text("wrong by more than 2.5")
    enter(page, "Row 1", "3")
    expect(page.locator("#end h2")).to_have_text("Stopped without the promise")
    page.goto(serve(pool("other", budget=3)))
    expect(page.locator("#counts")).to_contain_text("1 open")
    expect(page.locator("#progress")).to_contain_text("The budget allows 3 more labels.")


def test_a_tall_row_opens_at_its_beginning(tmp_path, serve, page):
    table = {"text": [f"word{row} and more words " * 150 for row in range(3)]}
    rueless.start_run(path := tmp_path / "run", table, model="classes", policy="given").close()
    page.goto(serve(path))
    expect(page.locator("#title")).to_be_in_viewport()
    enter(page, "Row 1", "a")
    expect(page.locator("#title")).to_have_text("Row 2")
    expect(page.locator("#title")).to_be_in_viewport()


def test_classes_are_listed_and_keyed_and_no_slip_of_the_hand_makes_one(pool, serve, page):
    page.goto(serve(path := pool(model="classes", labels=["Billing", "Bugs", *[None] * 4])))
    enter(page, "Row 3", "   ")
    expect(page.locator("#label-message")).to_contain_text("only spaces")
    enter(page, "Row 3", "Bil")
    expect(page.get_by_role("button", name="No, use Billing")).to_be_focused()
    page.wait_for_timeout(400)
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Row 4")
    page.keyboard.press("2")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Row 5")
    press(page, "Billing")
    expect(page.locator("#title")).to_have_text("Row 6")
    assert held(path)[1].values[2:5].tolist() == ["Billing", "Bugs", "Billing"]


@pytest.mark.parametrize(("options", "first"), [({}, "l"), ({"max_error": 0.1}, "a")])
def test_many_classes_lead_with_the_likeliest_unless_guesses_are_hidden(tmp_path, serve, page, options, first):
    kinds = [*"abcdefghijkl" * 5, "a"]
    table = {"kind": [*kinds, *"l" * 20]}
    labels = [*kinds, *[None] * 20]
    rueless.start_run(path := tmp_path / "run", table, model="classes", labels=labels, **options).close()
    page.goto(serve(path))
    expect(page.locator(".choices > .buttons bdi").first).to_have_text(first)
    page.get_by_text("All 12 classes").click()
    check_is_usable(page)


def test_a_row_takes_several_tags(pool, serve, page):
    page.goto(serve(path := pool(model="tags", classes=["red", "big", "old"])))
    expect(page.locator("#label")).to_be_focused()
    page.keyboard.type("13")
    expect(page.get_by_role("button", pressed=True)).to_have_count(2)
    check_is_usable(page)
    page.keyboard.press("Enter")
    enter(page, "Row 2", ";")
    expect(page.locator("#title")).to_have_text("Row 3")
    assert held(path)[1].values[:2].tolist() == [["big", "red"], []]


def test_a_labeller_is_named_once_and_settles_a_dispute(pool, serve, page, exported):
    with rueless.open_run(path := pool(model="classes")) as run:
        run.tell(proposal := run.ask(by="east"), "a")
        run.tell(proposal.id, "b", by="west")
    page.goto(serve(path))
    page.get_by_label("Your name").fill("east")
    page.keyboard.press("Enter")
    enter(page, "Row 2", "a")
    expect(page.locator("#title")).to_have_text("Row 3")
    page.reload()
    expect(page.locator("#queue")).to_contain_text("'a' from east, 'b' from west")
    press(page, "Look at Row 1")
    enter(page, "Correct: Row 1", "a")
    expect(page.locator("#queue")).to_have_count(0)
    assert (exported(path).by[:2].tolist(), held(path)[0].figures["disputed"]) == (["east", "east"], 0)


def test_a_suspect_label_is_queued(tmp_path, serve, page):
    labels, row = SIDES[:200], int(POINTS[:200, 0].argmax())
    labels[row] = "left"
    rueless.start_run(path := tmp_path / "run", POINTS[:210], model="classes", labels=labels + [None] * 10).close()
    page.goto(serve(path))
    press(page, f"Look at Row {row + 1}")
    enter(page, f"Correct: Row {row + 1}", "right")
    expect(page.get_by_role("button", name=f"Look at Row {row + 1}", exact=True)).to_have_count(0)
    assert held(path)[1].values[row] == "right"


def test_a_search_takes_one_key_a_row_to_its_proof(tmp_path, serve, page):
    is_sought = POINTS[:30, 0] > 0.8
    rueless.start_run(path := tmp_path / "run", POINTS[:30], find="relevant", recall=0.5).close()
    page.goto(serve(path))
    while page.locator("#title, #end").evaluate("each => each.id") == "title":
        row = shown_row(page)
        page.keyboard.press("y" if is_sought[row] else "n")
        expect(page.locator("#said")).to_contain_text(f"Row {row + 1} is saved")
    expect(page.locator("#end h2")).to_have_text("Done")
    expect(page.locator("#progress .chart")).to_be_visible()
    check_is_usable(page)
    found = held(path)[1]
    assert found.values[found.told].tolist() == np.where(is_sought, "relevant", "irrelevant")[found.told].tolist()

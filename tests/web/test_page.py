"""The page in a real browser, with replies dropped and delayed."""

import os
import shutil
import time

import pandas as pd
import pytest
from playwright.sync_api import expect

import rueless
from tests.web.pages import MARKUP, TODAY, check_is_usable, drop_one_reply, enter, held, paste, press

pytestmark = pytest.mark.browser


def test_a_pool_is_labelled_from_the_keyboard_to_its_results(pool, serve, page):
    page.goto(serve(path := pool(model="classes")))
    expect(page.locator("dt")).to_have_text(["lot", "2024", "2023"])
    expect(page.locator("dd").first).to_have_text("0040")
    enter(page, "Row 1", "")
    expect(page.locator("#label-message")).to_contain_text("Type the label first")
    enter(page, "Row 1", "=billing")
    enter(page, "Row 2", "biling")
    expect(page.locator(".question")).to_contain_text("'biling' is a new class")
    check_is_usable(page)
    page.keyboard.press("Escape")
    page.locator("#label").fill("bil")
    expect(page.get_by_role("option")).to_have_text(["=billing"])
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option", selected=True)).to_be_visible()
    check_is_usable(page)
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Row 3")
    page.keyboard.press("Alt+ArrowUp")
    enter(page, "Correct: Row 2", "=BILLING")
    expect(page.locator("#said")).to_contain_text("Letter case and spacing do not make another class")
    page.keyboard.press("Alt+ArrowDown")
    for row in (4, 5, 6):
        page.wait_for_timeout(400)
        enter(page, f"Row {row}", "")
    expect(page.locator("#end")).to_contain_text("5 of 6 rows have a label")
    check_is_usable(page)
    page.locator("#search").fill("skipped")
    expect(page.locator(".past li")).to_have_count(1)
    press(page, "Correct Row 3")
    enter(page, "Correct: Row 3", "=billing")
    expect(page.locator("#end")).to_contain_text("6 of 6 rows")
    with page.expect_download() as download:
        press(page, "Results as CSV")
    assert pd.read_csv(download.value.path()).value.tolist() == ["'=billing"] * 6
    assert held(path)[0].told == 6


def test_odd_and_wild_numbers_are_confirmed_first(pool, serve, page):
    page.goto(serve(path := pool(labels=[30, 31, 32, None, None, None])))
    for text, question in [
        ("34.5-", "read as -34.5"),
        ("(34.5)", "read as -34.5"),
        ("12%", "read as 0.12"),
        ("3450", "far from"),
    ]:
        enter(page, "Row 4", text)
        expect(page.locator(".question")).to_contain_text(question)
        press(page, "No, change it")
    enter(page, "Row 4", "1,5")
    expect(page.locator("#label-message")).to_have_text("'1,5' cannot be read as a number. Write it like 1234.5.")
    assert held(path)[0].told == 0


def test_nothing_typed_is_lost_or_stored_twice(pool, serve, page):
    page.goto(serve(path := pool()))
    drop_one_reply(page, "page/label")
    enter(page, "Row 1", "10")
    expect(page.locator("#label-message")).to_contain_text("did not answer")
    enter(page, "Row 1", "10")
    waiting = []
    page.route("**/page/label", lambda route: waiting.append(route), times=1)
    enter(page, "Row 2", "11")
    expect(page.locator("#label-message")).to_contain_text("Saving")
    enter(page, "Row 2", "12")
    waiting[0].continue_()
    expect(page.locator("#title")).to_have_text("Row 3")
    page.locator("#label").fill("13")
    page.keyboard.press("Alt+ArrowUp")
    expect(page.locator("#label")).to_have_value("12")
    press(page, "Cancel")
    page.reload()
    expect(page.locator("#label")).to_have_value("13")
    page.get_by_role("button", name="Skip").dblclick(delay=150)
    enter(page, "Row 4", "14")
    page.keyboard.press("Enter")
    expect(page.locator("#counts")).to_have_text("3 answered · 1 skipped · 1 open")
    status, found = held(path)
    assert (found.values[found.told].tolist(), status.pending) == ([10, 12, 14], ["row-4"])


def test_a_stale_correction_shows_both_values_and_a_left_row_is_handed_on(pool, serve, page, command):
    page.goto(address := serve(path := pool()))
    enter(page, "Row 1", "10")
    expect(page.locator("#title")).to_have_text("Row 2")
    page.keyboard.press("Alt+ArrowUp")
    expect(page.locator("#title")).to_have_text("Correct: Row 1")
    command("tell", path, "row-0", "--value", 77, "--correct")
    enter(page, "Correct: Row 1", "11")
    expect(page.locator(".question td")).to_have_text(["", "77", "11"])
    assert held(path)[1].values[0] == 77
    press(page, "Use mine")
    expect(page.locator(".past li")).to_contain_text("Row 1: 11")
    (other := page.context.new_page()).goto(address)
    expect(other.locator("#title")).to_have_text("Row 3")
    other.goto("about:blank")
    command("tell", path, "row-1", "--value", 12)
    expect(page.locator("#title")).to_have_text("Row 3")


def test_a_page_left_open_stores_nothing_in_another_run(pool, serve, page):
    page.goto(first := serve(pool()))
    expect(page.locator("#title")).to_have_text("Row 1")
    with rueless.open_run(path := pool("other")) as run:
        run.ask()
    second = serve(path)

    def forward(route):
        headers = {name: each for name, each in route.request.headers.items() if name != "origin"}
        route.fulfill(response=route.fetch(url=route.request.url.replace(first, second), headers=headers))

    page.route("**/api/**", forward)
    enter(page, "Row 1", "10")
    expect(page.locator("#label-message")).to_contain_text("another run")
    page.unroute_all(behavior="ignoreErrors")
    assert held(path)[0].told == 0


def test_a_wrong_token_is_named_as_such(pool, serve, page):
    page.goto(serve(pool(), RUELESS_TOKEN="a-secret-of-16-letters"))
    for token, message in [("a\N{EN DASH}secret", "plain letters"), ("wrong", "not this run's token")]:
        page.locator("#token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#token-message")).to_contain_text(message)
    page.locator("#token").fill("a-secret-of-16-letters")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Row 1")


def test_pasted_costs_keep_the_users_order_and_a_day_is_one_round(commute, serve, page, command):
    page.goto(address := serve(commute))
    (other := page.context.new_page()).goto(address)
    expect(other.get_by_role("button", name="Decide")).to_be_visible()
    other.route("**/page/head*", lambda route: route.abort())
    drop_one_reply(page, "page/decide")
    for tab in (page, page, other):
        tab.locator("#ask-key").fill(TODAY)
        tab.keyboard.press("Enter")
        tab.keyboard.press("Enter")
    expect(page.locator(".fields label")).to_have_text(["bus", "train", "bike"])
    paste(page.get_by_label("bus", exact=True), "40 25 30")
    expect(page.get_by_label("bike", exact=True)).to_have_value("30")
    check_is_usable(page)
    press(page, "Check")
    expect(page.locator("dl")).to_have_text("bus40 train25 bike30")
    press(page, "Store")
    expect(page.locator("#comparison")).to_contain_text("the total is 30")
    check_is_usable(page)
    assert command("ask", commute, "--key", TODAY)["proposals"][0]["id"] == "ask-1"
    assert (held(commute)[0].told, held(commute)[0].pending) == (1, [])


def test_the_page_follows_commands_and_takes_names_files_and_gaps(commute, serve, page, command, write):
    page.goto(serve(commute))
    expect(page.get_by_role("button", name="Decide")).to_be_visible()
    command("ask", commute, "--key", "monday")
    paste(page.locator("textarea"), "Train\t25\nbike: (3)\n")
    expect(page.locator("dl")).to_have_text("bus11 filled intrain25 bike-3 read from (3)")
    command("tell", commute, "ask-1", "--costs", write("item,cost\nbus,7\nbike,9\n"), "--fill-gaps")
    press(page, "Store")
    expect(page.locator(".question tbody tr")).to_have_text(["bus711", "train825", "bike9-3"])
    press(page, "Keep the stored one")
    command("ask", commute, "--key", "tuesday")
    expect(page.locator(".round h2")).to_have_text("Round tuesday")
    page.get_by_label("bus", exact=True).fill("4o")
    press(page, "Check")
    expect(page.locator(".fields .error")).to_contain_text("'4o' cannot be read")
    page.locator("[type=file]").set_input_files(write("bike,bus,train\n1,2,\n"))
    expect(page.locator("dl")).to_have_text("bus2 train1.5 filled inbike1")
    press(page, "Store")
    expect(page.locator("#comparison")).to_contain_text("2 missing costs")
    expect(page.locator(".past li").first).to_contain_text("with 1 cost filled in")
    press(page, "Correct Round tuesday")
    expect(page.get_by_label("train", exact=True)).to_have_attribute("placeholder", "filled in as 1.5")
    expect(page.get_by_label("train", exact=True)).to_have_value("")


def test_a_route_is_shown_in_driving_order_for_todays_request(tmp_path, serve, page):
    rueless.start_run(tmp_path / "run", rueless.problems.Path(["a--b", f"b--{MARKUP}", f"a--{MARKUP}"])).close()
    page.goto(serve(tmp_path / "run"))
    page.get_by_label("From").fill(MARKUP)
    press(page, "Decide")
    expect(page.locator(".error")).to_have_text("The problem 'path' needs its end.")
    page.get_by_label("To", exact=True).fill("a")
    page.get_by_label("Closed items").fill(f"a--{MARKUP}")
    press(page, "Decide")
    expect(page.locator(".stops li")).to_have_text([MARKUP, "b", "a"])
    expect(page.locator(".fields input")).to_have_count(2)


def test_a_run_with_decimal_commas_shows_numbers_as_it_reads_them(tmp_path, command, write, serve, page):
    table = write("size;price\n1;1400,5\n2;1500,5\n3;1600,5\n2;\n3;\n")
    command(
        "order", "start", path := tmp_path / "run", table, "--target", "price", "--decimal", ",", "--policy", "given"
    )
    page.goto(serve(path))
    enter(page, "Row 4", "1.500")
    expect(page.locator(".question")).to_contain_text("'1.500' is read as 1,5.")
    press(page, "No, change it")
    enter(page, "Row 4", page.locator(".guess strong").inner_text())
    expect(page.locator("#title")).to_have_text("Row 5")
    assert 1400 < held(path)[1].values[3] < 1600
    press(page, "Correct Row 1")
    expect(page.locator("#label")).to_have_value("1400,5")


def test_a_reload_keeps_a_correction_and_still_shows_a_change_made_elsewhere(pool, serve, page, command):
    page.goto(serve(path := pool(labels=[30, 31, 32, None, None, None])))
    enter(page, "Row 4", "33")
    expect(page.locator("#title")).to_have_text("Row 5")
    press(page, "Correct Row 4")
    page.wait_for_timeout(400)
    enter(page, "Correct: Row 4", "")
    expect(page.locator(".question")).to_contain_text("Replace the stored label with the guess?")
    page.locator("#label").fill("34")
    command("tell", path, "row-3", "--value", 29, "--correct")
    page.reload()
    expect(page.locator("#label")).to_have_value("34")
    enter(page, "Correct: Row 4", "34")
    expect(page.locator(".question td")).to_have_text(["", "29", "34"])


def test_a_reloaded_tab_keeps_its_row_when_an_earlier_one_is_free(pool, serve, page):
    (other := page.context.new_page()).goto(address := serve(pool()))
    expect(other.locator("#title")).to_have_text("Row 1")
    page.goto(address)
    expect(page.locator("#title")).to_have_text("Row 2")
    page.locator("#label").fill("7")
    other.goto("about:blank")
    page.reload()
    expect(page.locator("#label")).to_have_value("7")


def test_a_paste_changes_only_the_fields_that_it_is_for(commute, serve, page, command, write):
    command("ask", commute, "--key", TODAY)
    page.goto(serve(commute))
    paste(page.get_by_label("bus", exact=True), "€7\n€8\n€9\n")
    for text in ("40 ", "1 234,50", "12 min"):
        paste(page.get_by_label("bus", exact=True), text)
        expect(page.get_by_label("train", exact=True)).to_have_value("€8")
    paste(page.locator("textarea"), "tram\t3")
    expect(page.locator(".error")).to_contain_text("does not begin with the name of an item")
    paste(page.locator("textarea"), "date\tbike\n2020-01-01\t5")
    expect(page.locator(".error")).to_contain_text("is dated '2020-01-01'")
    paste(page.locator("textarea"), f"date\tbike\n{TODAY}\t5")
    expect(page.locator("dl")).to_have_text("bus7 read from €7train8 read from €8bike5")
    press(page, "Change")
    press(page, "Skip this round")
    expect(page.locator(".error")).to_contain_text("Skipping drops the costs that you have typed")
    command("tell", commute, "ask-1", "--costs", write("bus,train,bike\n7,99,5\n"))
    command("skip", commute, command("ask", commute, "--key", "later")["proposals"][0]["id"])
    page.reload()
    expect(page.get_by_role("heading", name="Decide another round")).to_be_visible()
    press(page, "Check")
    press(page, "Store")
    expect(page.locator(".question tbody tr")).to_have_text("train998")


def test_a_decision_takes_its_features_from_a_file_and_its_totals_are_what_was_paid(tmp_path, serve, page, write):
    rain = [0, 1, 1, 0, 1, 0, 0, 0, 1, 1] * 6
    history, features = [[5, 1 + 9 * each] for each in rain], pd.DataFrame({"rain": rain})
    problem = rueless.problems.Choose(["bus", "bike"])
    rueless.start_run(path := tmp_path / "run", problem, history=history, features=features, switch_cost=0.5).close()
    page.goto(serve(path))
    for key, amount, choice in [("wet", 1, "bus"), ("dry", 0, "bike")]:
        page.locator("#ask-key").fill(key)
        page.get_by_label("what you know in advance: 'rain'").set_input_files(write(f"rain\n{amount}\n"))
        press(page, "Decide")
        expect(page.locator(".decision")).to_have_text(choice)
        paste(page.locator("textarea"), f"5 {1 + 9 * amount}")
        expect(page.locator(".costs strong")).to_have_text("5" if amount else "1.5")
        press(page, "Store them all the same" if amount else "Store")
        expect(page.locator("#said")).to_contain_text(f"round {key} are stored")
    expect(page.locator("#comparison")).to_contain_text("the total is 6.5.")
    page.locator("#ask-key").fill("unknown")
    press(page, "Decide")
    expect(page.locator(".error")).to_contain_text("This run has learnt from 'rain'")
    page.get_by_label("not known for this round").check()
    press(page, "Decide")
    expect(page.locator(".round h2")).to_have_text("Round unknown")
    check_is_usable(page)
    with rueless.open_run(path) as run, pytest.raises(rueless.InputError, match="other values of 'rain'"):
        run.ask(key="unknown", features={"rain": 1})


@pytest.mark.skipif(not shutil.which("geckodriver"), reason="Firefox and geckodriver are not installed")
def test_both_jobs_work_in_firefox(pool, commute, serve):
    from selenium import webdriver

    options, enter_key = webdriver.FirefoxOptions(), webdriver.Keys.ENTER
    options.add_argument("-headless")
    options.binary_location = os.environ.get("FIREFOX") or shutil.which("firefox")

    def when(selector, text=""):
        script = (
            "return [...document.querySelectorAll(arguments[0])].find(each => each.textContent.includes(arguments[1]))"
        )
        for _ in range(900):
            if found := firefox.execute_script(script, selector, text):
                return found
            time.sleep(0.1)
        raise AssertionError(f"No {selector} with {text!r}")

    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as firefox:
        firefox.get(serve(commute))
        when("button", "Decide").click()
        when(".fields input").send_keys("40", enter_key)
        firefox.switch_to.active_element.send_keys("25", enter_key)
        firefox.switch_to.active_element.send_keys("30", enter_key)
        when("button", "Store").click()
        when("#comparison", "the total is 30")
        firefox.get(serve(path := pool("pool")))
        for row in range(1, 7):
            when("#title", f"Row {row}")
            when("#label").send_keys(row, enter_key)
        when("#end", "6 of 6 rows")
    assert held(path)[1].values.tolist() == [1, 2, 3, 4, 5, 6]

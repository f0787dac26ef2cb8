"""A deciding run's page in a real browser, off the straight path."""

import re
from datetime import datetime

import numpy as np
import pytest
from playwright.sync_api import expect

import rueless
from tests.web.pages import TODAY, check_is_usable, held, paste, press

pytestmark = pytest.mark.browser
WAYS = rueless.problems.Choose(["bus", "train", "bike"])


def test_the_days_file_is_read_with_the_columns_of_the_start(tmp_path, command, write, serve, page):
    history = write("when,way,minutes\n2020-01-01,bus,4\n2020-01-01,bike,5\n")
    roles = ["--column", "round=when", "--column", "item=way", "--column", "cost=minutes"]
    command("decide", "start", path := tmp_path / "run", "--problem", "choose", "--history", history, *roles)
    page.goto(serve(path))
    press(page, "Decide")
    day = write(f"when,way,minutes\n{TODAY},bike,7\n{TODAY},bus,6\n")
    page.locator("[type=file]").set_input_files(day)
    expect(page.locator("dl")).to_have_text("bus6 bike7")
    command("tell", path, "ask-1", "--costs", day)
    assert held(path)[0].figures["realized"] == 6


def test_a_day_is_decided_again_after_a_closure_and_after_a_skip(commute, serve, page):
    page.goto(serve(commute))
    page.get_by_label("Closed items").fill("bus, train")
    press(page, "Decide")
    expect(page.locator(".decision")).to_have_text("bike")
    press(page, "Decide it again")
    expect(page.get_by_label("Closed items")).to_have_value("bus; train")
    page.get_by_label("Closed items").fill("bike, train")
    check_is_usable(page)
    press(page, "Decide")
    expect(page.locator(".decision")).to_have_text(["bus"])
    press(page, "Skip this round")
    expect(page.locator(".round h2")).to_contain_text("skipped")
    page.locator("#ask-key").fill(TODAY)
    page.get_by_label("Closed items").fill("bike, bus")
    press(page, "Decide")
    expect(page.locator(".question p").first).to_have_text(
        f"The round '{TODAY}' has been decided already, on other details than these. Decide it again with these?"
    )
    press(page, "Yes, decide it again")
    expect(page.locator(".decision")).to_have_text(["train"])
    assert held(commute)[0].pending == ["ask-3"]


def test_a_tab_that_is_left_open_follows_the_date(commute, serve, page):
    page.clock.set_system_time(datetime(2031, 3, 4, 23, 50))
    page.goto(serve(commute))
    expect(page.locator("#ask-key")).to_have_value("2031-03-04")
    page.route("**/page/head*", lambda route: route.abort())
    page.clock.set_system_time(datetime(2031, 3, 5, 0, 1))
    press(page, "Decide")
    expect(page.locator(".round h2")).to_have_text("Round 2031-03-04")
    page.unroute_all(behavior="ignoreErrors")
    page.clock.set_system_time(datetime(2031, 3, 6, 8))
    expect(page.locator("#ask-key")).to_have_value("2031-03-06")


def test_filled_costs_are_named_until_they_are_corrected(commute, serve, page):
    page.goto(serve(commute))
    press(page, "Decide")
    paste(page.locator("textarea"), "bus 4\nbike 6")
    press(page, "Store")
    expect(page.locator("#said")).to_contain_text("Filled in: train.")
    expect(page.locator("#comparison")).to_contain_text("1 missing cost")
    expect(page.locator(".legend")).not_to_contain_text("auto")
    press(page, f"Correct Round {TODAY}")
    page.get_by_label("train", exact=True).fill("9")
    press(page, "Check")
    press(page, "Store")
    expect(page.locator("#said")).to_contain_text("are stored")
    expect(page.locator("main")).not_to_contain_text("filled in", ignore_case=True)


def test_pastes_are_read_and_likely_slips_are_called_out(tmp_path, serve, page):
    history = [{"bus": 40 + day, "train": 25, "bike": 30} for day in range(5)]
    with rueless.start_run(path := tmp_path / "run", WAYS) as run:
        for costs in history:
            run.tell(run.ask(), costs)
        run.ask()
    page.goto(serve(path))
    for text, doubt in [
        ("bus 01:05:00\ntrain 25\nbike 30", "01:05:00 is read as 3900 seconds."),
        ("bus 4000", "The value 4,000 for 'bus' is far from"),
        ("44,25,30", "exactly the values of the round before"),
    ]:
        paste(page.locator("textarea"), text)
        expect(page.locator(".costs .alert").first).to_contain_text(doubt)
        expect(page.get_by_role("button", name="Store them all the same")).to_be_visible()
        check_is_usable(page)
        press(page, "Change")
    paste(page.locator("textarea"), "bus 40 min\ntrain 1 h")
    expect(page.locator(".error")).to_contain_text("different units")
    paste(page.locator("textarea"), "bus 40 min\ntrain 26 min")
    expect(page.locator("dl")).to_have_text("bus40 read from 40 mintrain26 read from 26 minbike30")
    expect(page.locator(".costs .alert")).to_have_count(0)


def test_a_phone_can_give_a_negative_price_and_shows_a_battery_in_words(tmp_path, serve, browser):
    battery = rueless.problems.Battery(["h00", "h01"], capacity=2, power=1, start=1)
    with rueless.start_run(path := tmp_path / "run", battery, history=[[9, 1]] * 3) as run:
        run.ask(key=TODAY)
    with browser.new_context(has_touch=True, is_mobile=True) as phone:
        (page := phone.new_page()).goto(serve(path))
        expect(page.locator(".round .legend")).to_contain_text("Sold")
        page.get_by_label("h00", exact=True).fill("8")
        page.get_by_label("h01", exact=True).fill("2")
        page.get_by_role("button", name="Change the sign").tap()
        press(page, "Check")
        expect(page.locator("dl")).to_have_text("h008 h01-2")
        press(page, "Store")
        expect(page.locator(".past li")).to_contain_text("h00: sell 1; h01: buy 1 · from a charge of 1")


def test_a_trip_starts_at_the_files_first_stop(tmp_path, command, write, serve, page):
    history = write("yard--mill,mill--bank,bank--yard\n1,2,2\n")
    command("decide", "start", path := tmp_path / "run", "--problem", "round-trip", "--history", history)
    page.goto(serve(path))
    press(page, "Decide")
    expect(page.locator(".stops li")).to_have_count(4)
    assert page.locator(".stops li").all_inner_texts()[::3] == ["yard", "yard"]


def test_a_trial_shows_both_sides_an_override_and_the_saving(tmp_path, serve, page):
    draws = np.random.default_rng(0)
    with rueless.start_run(path := tmp_path / "run", WAYS, feedback="used", trial=0.3) as run:
        for day in range(120):
            costs = {"bus": 40, "train": 25, "bike": 30}
            proposal = run.ask(key=f"day {day}", current=["bus"])
            run.tell(proposal, {name: costs[name] + draws.normal() for name in proposal.items})
    page.goto(serve(path))
    expect(page.locator("#versus")).to_contain_text("With 95% confidence")
    expect(page.locator("#versus polygon")).to_be_visible()
    page.get_by_label("What your own rule would do").fill("bus")
    press(page, "Decide")
    expect(page.locator(".round")).to_contain_text("In 9 rounds of 10 it comes to between")
    expect(page.locator(".round")).to_contain_text("Runner-up")
    expect(page.locator(".round")).to_contain_text("our own rule")
    page.get_by_text("We did something else").click()
    page.get_by_label("What was done").fill("bike = 2")
    page.keyboard.press("Enter")
    expect(page.locator(".fields label")).to_have_text(["bike"])
    page.get_by_label("bike", exact=True).fill("31")
    check_is_usable(page)
    press(page, "Check")
    press(page, "Store")
    expect(page.locator(".past li").first).to_contain_text(re.compile("Total 62.*Done instead: bike . 2"))
    page.locator("#search").fill(f"bike {TODAY}")
    expect(page.locator("#past [role=status]")).to_have_text("1 answer, newest first.")
    assert held(path)[0].figures["overrides"] == 1


def test_an_alert_leads_the_page_and_a_plain_run_has_none(tmp_path, serve, page):
    draws = np.random.default_rng(0)
    with rueless.start_run(path := tmp_path / "run", WAYS) as run:
        for _ in range(40):
            run.tell(run.ask(), costs := 20 + draws.random(3))
        page.goto(serve(path))
        expect(page.locator("#comparison .chart")).to_be_visible()
        expect(page.locator(".alert, #versus")).to_have_count(0)
        for _ in range(6):
            run.tell(run.ask(), costs)
    expect(page.locator("main > :first-child .alert")).to_contain_text("Alert:")
    check_is_usable(page)

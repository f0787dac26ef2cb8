import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import rueless

MARKUP = "<img src=x onerror=alert(1)>$\\frac$"
RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(40, 2))
COSTS = RANDOM.random((30, 2))
CHOICE = rueless.problems.Choose([MARKUP, "b"])


LONG = "a_class_name_of_forty_eight_characters_in_length"
WIDE = "請求" * 10
CLIPPED = """[...document.querySelectorAll("td, th")].filter(cell => cell.scrollWidth > cell.clientWidth + 1
    || cell.getBoundingClientRect().right > cell.closest("section").getBoundingClientRect().right + 1)
    .map(cell => cell.textContent)"""


@pytest.fixture
def pages(command, write, tmp_path):
    history = write(
        f"round,{MARKUP},{LONG}\n" + "".join(f"{day},{-1e10 * a},{-1e10 * b}\n" for day, (a, b) in enumerate(COSTS)),
        "<b>.csv",
    )
    kinds = [MARKUP if y > 0 else LONG if x > 0 else WIDE for x, y in POINTS]
    pool = write("k,x,y,kind\n" + "".join(f"{MARKUP}{row},{x},{y},{kinds[row]}\n" for row, (x, y) in enumerate(POINTS)))
    order = ["order", "replay", pool, "--key-column", "k", "--target"]
    lines = [
        ["decide", "replay", history, "--problem", "choose", "--switch-cost", 1e9],
        [*order, "y", "--model", "linear"],
        [*order, "kind", "--model", "classes"],
    ]
    return [command(*line, "--report", tmp_path / f"{number}.html") for number, line in enumerate(lines)]


@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_reports_fit_a_phone_load_nothing_and_show_markup_as_text(pages):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 360, "height": 700}
        )
        events = []
        page.on("console", lambda message: events.append(message.text))
        page.on("request", lambda request: events.append(request.url))
        for printed in pages:
            page.goto(address := f"file://{printed['report']}")
            assert events.pop() == address
            assert not events
            assert page.text_content("#conclusion").strip() == printed["conclusion"]
            assert MARKUP in page.inner_text("main")
            assert all(text.startswith("rueless ") for text in page.locator("pre").all_inner_texts())
            assert page.locator("img, b, script").count() == 0
            assert page.locator(".chart").count() >= 2
            # 718 px is the width of A4 within its margins.
            for width, media in ((375, "screen"), (1280, "screen"), (718, "print")):
                page.set_viewport_size({"width": width, "height": 700})
                page.emulate_media(media=media)
                assert page.evaluate("document.documentElement.scrollWidth") == width
                assert page.evaluate(CLIPPED) == []
            assert page.evaluate("getComputedStyle(document.querySelector('.broad td')).display") == "table-cell"


def test_the_regret_and_the_bound_along_the_way_are_those_of_a_shorter_history():
    oracle = CHOICE.oracle()
    stages = rueless.replay_decisions(oracle, COSTS).policies["auto"].trace.summaries(oracle)
    for stage in (stages[5], stages[-1]):
        shorter = rueless.replay_decisions(oracle, COSTS[: stage.rounds]).policies["auto"]
        assert (stage.regret, stage.bound) == pytest.approx((shorter.regret, shorter.bound))


@pytest.mark.parametrize("kind", ["tsp", "stp"])
def test_the_decision_is_drawn_where_the_instance_has_coordinates(command, write, tmp_path, kind):
    nodes, edges = ["1 0 0", "2 30 0", "3 0 40"], list(combinations("123", 2))
    tsp = ["DIMENSION: 3", "EDGE_WEIGHT_TYPE: EUC_2D", "NODE_COORD_SECTION", *nodes]
    stp = ["SECTION Graph", "Nodes 3", "Edges 3", *(f"E {a} {b} 1" for a, b in edges), "END", "SECTION Coordinates"]
    lines = tsp if kind == "tsp" else [*stp, *(f"DD {node}" for node in nodes), "END"]
    flags = ["--problem", "spanning-tree", "--instance", write("\n".join([*lines, "EOF\n"]), f"three.{kind}")]
    command("decide", "replay", write("1--2,1--3,2--3\n1,2,3\n1,2,3\n"), *flags, "--report", tmp_path / "map.html")
    assert "Where rueless went" in (tmp_path / "map.html").read_text()


def test_a_report_does_not_grow_with_the_rows_or_rounds(tmp_path):
    points = RANDOM.normal(size=(100_000, 2))
    ordered = rueless.replay_order(points, points[:, 0], model="noiseless", policies=["given", "centroid"])
    decided = rueless.replay_decisions(CHOICE.oracle(), COSTS)
    longer = {name: replace(each, by_round=RANDOM.random(100_000)) for name, each in decided.policies.items()}
    for result in (ordered, replace(decided, policies=longer)):
        rueless.write_report(result, tmp_path / "big.html")
        assert (tmp_path / "big.html").stat().st_size < 1e6


def test_a_deciding_run_is_reported_as_its_replay_would_be(command, tmp_path):
    with rueless.start_run(path := tmp_path / "run", CHOICE) as run:
        assert "nothing to report" in command("report", path, "--out", tmp_path / "run.html", status=2)["message"]
        for costs in COSTS:
            run.tell(run.ask(), costs)
    reported = command("report", path, "--out", tmp_path / "run.html")
    replayed = rueless.replay_decisions(CHOICE.oracle(), COSTS).conclusion
    assert reported["conclusion"].split(". ")[1] == replayed.replace("would have ", "").split(". ")[1]


def test_a_run_on_totals_claims_no_comparison(command, tmp_path):
    with rueless.start_run(path := tmp_path / "run", CHOICE, feedback="total") as run:
        run.tell(run.ask(), 3.5)
    assert "3.5 over 1 round" in command("report", path, "--out", tmp_path / "run.html")["conclusion"]


@pytest.mark.parametrize("model", ["linear", "classes"])
def test_no_gain_is_stated_before_the_pool_is_finished(command, tmp_path, model):
    with rueless.start_run(path := tmp_path / "run", POINTS, model=model) as run:
        for count, has_gain in ((25, False), (15, True)):
            for _ in range(count):
                run.tell(proposal := run.ask(), int(POINTS[proposal.row, 0] > 0))
            command("report", path, "--out", page := tmp_path / "run.html")
            assert ("No gain can be stated" not in page.read_text()) == ("Random order" in page.read_text()) == has_gain


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_results_are_data_frames_and_show_in_a_notebook(library):
    decided = rueless.replay_decisions(CHOICE.oracle(), COSTS)
    ordered = rueless.replay_order(POINTS, np.where(POINTS[:, 0] > 0, "a", "b"), model="classes", policies=["given"])
    assert np.sum(decided.to_frame(steps=True)["last"]) == pytest.approx(
        decided.to_frame(library=library).to_pandas()["expected"][1]
        if library != "pandas"
        else decided.policies["last"].expected
    )
    assert ordered.to_frame(steps=True, library=library).shape == (40, 4)
    assert "<td>given</td>" in ordered._repr_html_()


def test_a_report_must_be_named_as_a_page(command, write):
    table = write("x,y\n1,2\n2,3\n")
    assert ".html" in command("order", "replay", table, "--target", "y", "--report", table, status=2)["message"]


@pytest.mark.slow
def test_reproduce_writes_the_same_numbers_for_the_same_seed(command, tmp_path):
    first, again = (command("reproduce", "projection", "--out", tmp_path, "--seed", 1) for _ in range(2))
    assert first == again
    assert first["experiments"]["projection"]["holds"]
    assert {file.name for file in tmp_path.iterdir()} == {"projection.svg", "projection.json", "projection.html"}


@pytest.mark.slow
def test_every_experiment_bears_out_its_claim(command, tmp_path):
    found = command("reproduce", "--out", tmp_path)["experiments"]
    assert [name for name, each in found.items() if not each["holds"]] == []

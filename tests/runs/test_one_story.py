"""One random story, told through Python, the commands and HTTP, ends the same way in each, and as a replay does."""

import html
import re
from contextlib import closing
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.runs.opening import open_live
from rueless.runs.store.codec import pack

ITEMS, ROUNDS, FEE = ["bike", "bus", "taxi", "train"], 16, 0.5
CHOICE = rueless.problems.Choose(ITEMS, k=2)
DAYS = [date(2027, 1, 4) + timedelta(day) for day in range(ROUNDS)]
SPELLINGS = ["%Y-%m-%d", "%d %b %Y", "%Y-%m-%dT00:00", "%Y%m%d"]


def story_of(seed, delay):
    """The events, and the costs that stand at the end. Without a ``delay``, tells and corrections come at any time."""
    random = np.random.default_rng(seed)
    costs = np.round(random.uniform(5, 12, (ROUNDS, 4)) + np.arange(4), 2)
    costs[1:][random.random((ROUNDS - 1, 4)) < [0, 0.15, 0, 0.1]] = np.nan
    costs[1:, 2][random.random(ROUNDS - 1) < 0.2] = np.inf
    events, untold, slips, told = [], [], [], []

    def key(round):
        return DAYS[round].strftime(random.choice(SPELLINGS))

    def ask(round):
        return "ask", key(round), [item for item, cost in zip(ITEMS, costs[round], strict=True) if np.isinf(cost)]

    def tell(round, factor=1, correct=False):
        given = {
            item: factor * float(cost) for item, cost in zip(ITEMS, costs[round], strict=True) if np.isfinite(cost)
        }
        return "tell", key(round), given, correct

    for round in range(ROUNDS):
        events.append(ask(round))
        untold.append(round)
        while untold and (round == ROUNDS - 1 or (random.random() < 0.5 if delay is None else len(untold) > delay)):
            late, is_slip = untold.pop(random.integers(len(untold)) if delay is None else 0), random.random() < 0.2
            events.append(tell(late, 100 if is_slip else 1))
            (slips if is_slip else told).append(late)
        while slips and (round == ROUNDS - 1 or delay is not None or random.random() < 0.4):
            told.append(slips.pop())
            events.append(tell(told[-1], correct=True))
        retries = [ask(random.integers(round + 1)), ("reopen",), *map(tell, random.permutation(told)[:1].astype(int))]
        events += [each for each in retries if random.random() < 0.35]
    return events, costs


def through_python(path, events):
    run, replies = rueless.start_run(path, CHOICE, period=7, switch_cost=FEE), []
    for kind, *given in events:
        if kind == "ask":
            replies.append(run.ask(key=given[0], closed=given[1]).items)
        elif kind == "tell":
            replies.append(run.tell(None, given[1], key=given[0], correct=given[2], fill_gaps=True))
        else:
            run.close()
            run = rueless.open_run(path)
    with run:
        rueless.write_report(run, report := path.with_suffix(".html"))
        return replies, run.status().figures, report.read_text()


def start_by_command(path, command):
    problem = "--problem", "choose", "--k", 2, "--items", ",".join(ITEMS)
    command("decide", "start", path, *problem, "--period", 7, "--switch-cost", FEE)


def through_commands(path, events, command):
    start_by_command(path, command)
    replies, file = [], path.with_suffix(".csv")
    for kind, *given in events:
        if kind == "ask":
            replies.append(
                command("ask", path, "--key", given[0], "--closed", ",".join(given[1]))["proposals"][0]["items"]
            )
        elif kind == "tell":
            pd.DataFrame([given[1]]).to_csv(file, index=False)
            flags = ["--costs", file, "--fill-gaps", *(["--correct"] if given[2] else [])]
            replies.append(command("tell", path, "--key", given[0], *flags)["stored"] == 1)
    command("report", path, "--out", report := path.with_suffix(".html"))
    return replies, command("status", path), report.read_text()


def through_http(path, events, command, api):
    start_by_command(path, command)
    client, replies = api(path), []
    for kind, *given in events:
        if kind == "ask":
            replies.append(
                client.post("ask", json={"key": given[0], "closed": given[1]}).json()["proposals"][0]["items"]
            )
        elif kind == "tell":
            body = {"key": given[0], "costs": given[1], "correct": given[2], "fill_gaps": True}
            replies.append(client.post("tell", json=body).json()["stored"])
        else:
            client = api(path)
    return replies, client.get("status").json(), client.get("report").text


def journal_of(path):
    """Without the first entry, which has the run's own identifier, and without the times of writing."""
    with closing(open_live(path)) as run, run._transaction(writes=False):
        return [(each.kind, each.subject, each.key, pack(each.record)) for each in run._journal.since(1)]


def findings_in(report):
    """Its text, without the command that repeats it."""
    body = re.sub(r"<(svg|style).*?</\1>", "", report, flags=re.DOTALL)
    return (
        " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())
        .partition(" To repeat this")[0]
        .removesuffix(f" rueless {rueless.__version__}")
    )


@pytest.mark.parametrize(("seed", "delay"), list(enumerate([0, 0, 1, 3, None, None, None])))
def test_every_way_ends_with_the_same_journal_totals_and_report(tmp_path, command, api, exported, seed, delay):
    events, costs = story_of(seed, delay)
    assert {"ask", "tell", "reopen"} == {each[0] for each in events}
    paths = [tmp_path / way / "story.run" for way in ("python", "commands", "http")]
    for path in paths:
        path.parent.mkdir()
    ends = [
        through_python(paths[0], events),
        through_commands(paths[1], events, command),
        through_http(paths[2], events, command, api),
    ]
    replies, figures, report = ends[0]
    del figures["solver_seconds"]
    for path, (their_replies, status, their_report) in zip(paths[1:], ends[1:], strict=True):
        assert their_replies == replies
        assert journal_of(path) == journal_of(paths[0])
        assert {name: status[name] for name in figures} == figures
        assert findings_in(their_report) == findings_in(report)

    table = pd.DataFrame(costs, columns=ITEMS).assign(date=DAYS)
    replay = rueless.replay_decisions(CHOICE.oracle(), table, period=7, switch_cost=FEE, delay=delay or 0)
    export = exported(paths[0])
    assert (
        export[ITEMS].fillna(np.inf).equals(table[ITEMS].replace(np.inf, np.nan).ffill().mask(np.isinf(costs), np.inf))
    )
    assert export["filled"].notna().tolist() == np.isnan(costs).any(axis=1).tolist()
    with closing(open_live(paths[0])) as run:
        live = run.review().replay
    assert (live.rounds, live.missing, live.hindsight) == (
        replay.rounds,
        replay.missing,
        pytest.approx(replay.hindsight),
    )
    # A replay has one delay throughout, and no decision of its own was made on a slip.
    if delay is not None:
        assert (live.advice, live.saving) == (replay.advice, pytest.approx(replay.saving))
        for name, result in replay.policies.items():
            assert (live.policies[name].expected, live.policies[name].fees) == pytest.approx(
                (result.expected, result.fees)
            )
        assert figures["realized"] == pytest.approx(replay.policies["auto"].realized)

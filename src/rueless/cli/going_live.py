"""The commands that turn a replay into a live run."""

import json
import shlex
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rueless.cli.arguments import flag_of
from rueless.decide.options import DecidingOptions
from rueless.report.going_live import introduced
from rueless.report.page import Callout

if TYPE_CHECKING:
    from rueless.replay.decision_results import DecisionReplay
    from rueless.replay.going_live import GoingLive

_OF_REPLAYS = ("report", "current", "delay", "requests", "seeds", "workers", "scheduler", "in_hand", "batch", "policy")
# A deciding start is given these as its `GoingLive` says.
_PLANNED = (*DecidingOptions.table(), "features", "hints", "closed")


def live_decisions(options: Namespace, replay: "DecisionReplay") -> Callout:
    run, live = _run_name(options.costs), replay.going_live
    assert live is not None
    # What was read from a file is given as that file.
    as_typed = {name: getattr(options, name) for name in (*live.past, "switch_cost")}
    start = [*_kept(options, options.costs, *_PLANNED), *_flags(**live.options | as_typed)]
    # A run remembers how numbers, dates and columns are written, but not these.
    reading = _flags(sheet=options.sheet, encoding=options.encoding)
    ask = ["--key", "DATE", *_asked_for(live)]
    if options.problem is None:
        ask += _flags(solver=options.solver, solver_command=options.solver_command, time_limit=options.time_limit)
    if live.each_round:
        files = {"features": ["FILE"] * len(options.features or ()), "hint": "FILE"}
        ask += [*_flags(**{name: files[name] for name in live.each_round}), *reading]
    outcome = ["--value", "TOTAL"] if options.feedback == "total" else ["--costs", "FILE", *reading]
    caption = (
        "Run the first command once. Then, in each round, 'ask' gives the decision and 'tell' records the outcome. "
        "Put that round's date in place of DATE."
    )
    if "FILE" in ask + outcome:
        caption += " Each FILE is a table of that round, laid out as the same file of the replay is."
    if "TOTAL" in outcome:
        caption += " TOTAL is what the decision came to."
    if live.request or live.closed is not None:
        caption += " The request and the closed items are those of the last round: give each round its own."
    commands = _commands(
        ["decide", "start", run, "--history", options.costs, *start],
        ["ask", run, *ask],
        ["tell", run, "--key", "DATE", *outcome],
    )
    return Callout(*introduced(replay.advice, live, caption), command=commands)


def _asked_for(live: "GoingLive") -> list[str]:
    request = None if live.request is None else json.dumps(live.request, ensure_ascii=False)
    return _flags(request=request, closed=None if live.closed is None else ",".join(map(_as_cell, live.closed)))


def _as_cell(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if "," in name or '"' in name else name


def live_pool(options: Namespace, advised: str | None) -> Callout:
    """It starts the ``advised`` policy, or else the one that the replay judged."""
    run, policies = _run_name(options.table), [name for name in options.policy or () if name != "random"]
    judged = None if "auto" in policies else next(iter(policies), None)
    start = ["order", "start", run, "NEW_TABLE", *_kept(options, options.table), *_flags(policy=advised or judged)]
    caption = (
        "In place of NEW_TABLE, name a table with the same columns, whose labels are blank. The second command lets "
        "you label it in your browser."
    )
    return Callout("To go live", caption, command=_commands(start, ["serve", run]))


def _run_name(file: str) -> str:
    return f"{Path(file).name.partition('.')[0]}.run"


def _commands(*lines: list[str]) -> str:
    return "\n".join(shlex.join(["rueless", *line]) for line in lines)


def _flags(**values: Any) -> list[str]:
    """A list repeats its flag, and None leaves it out."""
    words = []
    for name, value in values.items():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, bool):
                words.append(flag_of(name if each else f"no_{name}"))
            elif each is not None:
                # A value that looks like a flag must be joined to its own.
                words += [f"{flag_of(name)}={each}"] if str(each).startswith("-") else [flag_of(name), str(each)]
    return words


def _kept(options: Namespace, file: str, *left_out: str) -> list[str]:
    """The replay's flags that a start takes as they were typed."""
    names = (*_OF_REPLAYS, *left_out)
    on_or_off = [name for name in names if isinstance(getattr(options, name, None), bool)]
    dropped = {flag_of(name) for name in names if name not in on_or_off}
    dropped_alone = {"--json", *(flag_of(prefix + name) for name in on_or_off for prefix in ("", "no_"))}
    kept, words = [], iter(options.line[options.line.index("replay") + 1 :])
    for word in words:
        if word in dropped:
            next(words, None)
        elif word == file and file:
            file = ""
        elif word not in dropped_alone and word.partition("=")[0] not in dropped:
            kept.append(word)
    return kept

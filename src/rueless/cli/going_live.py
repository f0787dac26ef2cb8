"""The commands that turn a replay into a live run."""

import re
import shlex
from argparse import Namespace
from pathlib import Path

from rueless.report.page import Callout

_OF_REPLAYS = (
    "--report",
    "--current",
    "--hints",
    "--delay",
    "--requests",
    "--closed",
    "--policy",
    "--seeds",
    "--workers",
    "--scheduler",
    "--in-hand",
    "--batch",
)


def live_decisions(options: Namespace, advice: str, conclusion: str) -> Callout:
    run, advised = _run_name(options.costs), _advised(options, conclusion)
    # A run remembers how numbers and dates are written, but not these.
    reading = _flags(sheet=options.sheet, encoding=options.encoding)
    reading += [word for role, name in options.column for word in ("--column", f"{role}={name}")]
    ask = ["ask", run, *_flags(solver=options.solver, solver_command=options.solver_command), "--key", "DATE"]
    if options.requests:
        ask += ["--from", "A", "--to", "B"] if options.problem == "path" else ["--request", "JSON"]
    if options.features:
        ask += ["--features", "FILE", *reading]
    outcome = ["--value", "TOTAL"] if options.feedback == "total" else ["--costs", "FILE", *reading]
    return Callout(
        "To go live" if advice == "adopt" else "If you want to try it live all the same",
        "Run the first command once. Then, in each round, 'ask' gives the decision and 'tell' records the outcome. "
        "DATE is that round's date, such as 2026-03-04, and FILE holds that round alone, laid out as the history is.",
        command=_commands(
            ["decide", "start", run, "--history", options.costs, *_kept(options, options.costs), *advised],
            ask,
            ["tell", run, "--key", "DATE", *outcome],
        ),
    )


def live_pool(options: Namespace, conclusion: str) -> Callout:
    run = _run_name(options.table)
    start = ["order", "start", run, "NEW_TABLE", *_kept(options, options.table), *_advised(options, conclusion)]
    caption = "Start a run on a table with the same columns, whose labels are blank. Then label it in your browser."
    return Callout("To go live", caption, command=_commands(start, ["serve", run]))


def _run_name(file: str) -> str:
    return f"{Path(file).name.partition('.')[0]}.run"


def _commands(*lines: list[str]) -> str:
    return "\n".join(shlex.join(["rueless", *line]) for line in lines)


def _flags(**values: str | None) -> list[str]:
    return [word for name, value in values.items() if value for word in (f"--{name.replace('_', '-')}", value)]


def _advised(options: Namespace, conclusion: str) -> list[str]:
    """The flags that the conclusion recommends, and otherwise the policy that it judged."""
    policies = [name for name in options.policy or () if name != "random"]
    advised = {"policy": None if "auto" in policies else next(iter(policies), None)}
    advised |= re.findall(r"--(policy|feedback) ([\w-]+)", conclusion)
    if getattr(options, "feedback", "full") != "full":
        advised.pop("feedback", None)
    return _flags(**advised)


def _kept(options: Namespace, file: str) -> list[str]:
    """The replay's flags that a start takes too."""
    kept, words = [], iter(options.line[options.line.index("replay") + 1 :])
    for word in words:
        if word in _OF_REPLAYS:
            next(words, None)
        elif word == file and file:
            file = ""
        elif word != "--json" and word.partition("=")[0] not in _OF_REPLAYS:
            kept.append(word)
    return kept

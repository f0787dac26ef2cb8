"""The commands that turn a replay into a live run."""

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


def live_decisions(options: Namespace, advice: str) -> Callout:
    run, flags = f"{Path(options.costs).name.partition('.')[0]}.run", _kept(options, options.costs)
    own = [
        word
        for flag in ("solver", "solver_command")
        if getattr(options, flag)
        for word in (f"--{flag.replace('_', '-')}", getattr(options, flag))
    ]
    ask = shlex.join(["rueless", "ask", run, *own, "--key", "DATE"])
    ask += (" --from A --to B" if options.problem == "path" else " --request JSON") * bool(options.requests)
    ask += " --features FILE" * bool(options.features)
    tell = shlex.join(
        [
            "rueless",
            "tell",
            run,
            "--key",
            "DATE",
            *(["--value", "TOTAL"] if options.feedback == "total" else ["--costs", "FILE"]),
        ]
    )
    commands = [shlex.join(["rueless", "decide", "start", run, "--history", options.costs, *flags]), ask, tell]
    title = "To go live" if advice == "adopt" else "If you want to try it live all the same"
    return Callout(
        title,
        (
            "Run the first command once. Then, in each round, 'ask' gives the decision and 'tell' records the outcome. "
            "DATE is that round's date, such as 2026-03-04, and FILE holds that round alone, laid out as the history "
            "is."
        ),
        command="\n".join(commands),
    )


def live_pool(options: Namespace) -> Callout:
    run = f"{Path(options.table).name.partition('.')[0]}.run"
    start = shlex.join(["rueless", "order", "start", run, "NEW_TABLE", *_kept(options, options.table)])
    caption = "Start a run on a table with the same columns, whose labels are blank. Then label it in your browser."
    return Callout("To go live", caption, command=f"{start}\n{shlex.join(['rueless', 'serve', run])}")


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

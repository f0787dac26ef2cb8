"""The Python that turns a replay into a live run."""

from typing import TYPE_CHECKING, Any

from rueless.report.page import Callout

if TYPE_CHECKING:
    from rueless.replay.going_live import GoingLive


def title_for(advice: str) -> str:
    return "To go live" if advice == "adopt" else "If you want to try it live all the same"


def in_python(live: "GoingLive", advice: str) -> Callout:
    start = ["history=history", *(f"{name}={name}" for name in live.past)]
    start += [f"{name}={each!r}" if _is_literal(each) else f"{name}={name}" for name, each in live.options.items()]
    ask = [f"{name}=next_{name}" for name in live.each_round]
    asked_for = {"request": live.request, "closed": live.closed}
    ask += [f"{name}={each!r}" for name, each in asked_for.items() if each is not None]
    lines = [
        f'run = rueless.start_run("live.run", oracle, {", ".join(start)})',
        f"proposal = run.ask({', '.join(ask)})  # with the round's date as key=, if it has one",
    ]
    caption = (
        "Start a run with the history and all else that you gave the replay. Then, in each round, ask for a decision "
        "with what is known of that round, and give the outcome to run.tell."
    )
    return Callout(title_for(advice), caption, command="\n".join(lines))


def _is_literal(value: Any) -> bool:
    """Whether it is short, and its ``repr`` is plain Python."""
    if type(value) is dict:
        value = [*value, *value.values()]
    if type(value) in (list, tuple):
        return len(value) <= 60 and all(map(_is_literal, value))
    return type(value) in (str, int, float, bool)

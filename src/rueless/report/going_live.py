"""The Python that turns a replay into a live run."""

from typing import TYPE_CHECKING, Any

from rueless.report.page import Callout

if TYPE_CHECKING:
    from rueless.replay.going_live import GoingLive


def introduced(advice: str, live: "GoingLive", caption: str) -> tuple[str, str]:
    """The title and the caption of the steps to go live, in keeping with the advice."""
    if advice == "adopt":
        return "To go live", caption
    if advice == "prefer_rule" and "policy" in live.options:
        return "To go live with the rule that did best", caption
    beside = "Give each ask your own rule's decision as 'current', and the run will show which of the two does better."
    return "If you want to try it live all the same", f"{caption} {beside}"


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
    return Callout(*introduced(advice, live, caption), command="\n".join(lines))


def _is_literal(value: Any) -> bool:
    """Whether it is short, and its ``repr`` is plain Python."""
    if type(value) is dict:
        value = [*value, *value.values()]
    if type(value) in (list, tuple):
        return len(value) <= 60 and all(map(_is_literal, value))
    return type(value) in (str, int, float, bool)

"""Policies and decisions in a user's words, for the reports, the terminal and the live page."""

import unicodedata
from typing import Any

from rueless.core.wording import amount

_POLICIES = {
    "auto": "rueless",
    "forecast": "rueless's forecast alone",
    "mirror": "rueless's cautious learner alone",
    "last": "choosing by the latest {}",
    "average": "choosing by the average of all past {}",
    "ewma": "choosing by a moving average of the {}",
    "seasonal": "choosing by the average {} at the same point of the cycle",
    "hints": "choosing by your hints",
    "current": "what you really did",
}
_ORDERS = {
    "auto": "rueless's order",
    "random": "random order",
    "given": "the file's order",
    "centroid": "the order of the most typical rows first",
    "greedy": "the order of the least uncertain row first",
    "uncertain": "the order of the most uncertain row first",
}
_FORMS = {"Path": "stops", "RoundTrip": "stops", "Tour": "stops", "Battery": "schedule"}


def policy_words(name: str, sense: str = "min") -> str:
    return (
        _POLICIES[name].format("costs" if sense == "min" else "payoffs") if name in _POLICIES else f"the policy {name}"
    )


def order_words(name: str) -> str:
    return _ORDERS.get(name, f"the order {name}")


def form_of(solver: str | None) -> str:
    """How a decision is shown: as ``stops`` in order, as a ``schedule``, or as a ``list`` of items."""
    return _FORMS.get(solver or "", "list")


def decision_words(form: str, solution: Any, items: dict[str, float], most: int = 60) -> str:
    """A decision as it is used."""
    items = {_isolated(name): each for name, each in items.items()}
    if form == "stops":
        parts, joint = [_isolated(str(stop)) for stop in solution], " → "
    elif form == "schedule":
        parts = [f"{slot}: {'buy' if each > 0 else 'sell'} {amount(abs(each))}" for slot, each in items.items()]
        joint = "; "
    else:
        parts, joint = [name if each == 1 else f"{name} × {amount(each)}" for name, each in items.items()], ", "  # noqa: RUF001
    if len(parts) > most:
        parts[most:] = [f"and {len(parts) - most:,} more"]
    return joint.join(parts) or "Do nothing"


def _isolated(name: str) -> str:
    """Between names that are written from right to left, an arrow would otherwise point from the later one."""
    is_right_to_left = any(unicodedata.bidirectional(each) in ("R", "AL") for each in name)
    return f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}" if is_right_to_left else name


def is_telling(bound: float | None, total: float | None) -> bool:
    """Whether a bound on the regret says enough to be shown. It does not if it is half of the total itself."""
    return bound is not None and total is not None and bound < abs(total) / 2


def sentence(text: str) -> str:
    """With a capital, except for our own name."""
    return text if text.startswith("rueless") else text[:1].upper() + text[1:]


def feedback_words(feedback: str, noun: str) -> str:
    known = {"full": f"every item's {noun}", "used": f"only the {noun}s of the items used", "total": "only its total"}
    return f"After each round, {known[feedback]} became known."

"""Policies and decisions in a user's words, for the reports, the terminal and the live page."""

_POLICIES = {
    "auto": "rueless",
    "forecast": "rueless's forecast alone",
    "mirror": "rueless's cautious learner alone",
    "last": "solving on the latest {}",
    "average": "solving on the average of all past {}",
    "ewma": "solving on a moving average of the {}",
    "seasonal": "solving on the average {} at the same point of the cycle",
    "current": "what you really did",
}
_ORDERS = {
    "auto": "rueless's order",
    "random": "random order",
    "given": "the file's order",
    "centroid": "the most typical rows first",
    "greedy": "the least uncertain row first",
    "uncertain": "the most uncertain row first",
}
_FORMS = {"Path": "stops", "RoundTrip": "stops", "Tour": "stops", "Battery": "schedule"}


def policy_words(name: str, sense: str = "min") -> str:
    return (
        _POLICIES[name].format("costs" if sense == "min" else "payoffs") if name in _POLICIES else f"the policy {name}"
    )


def order_words(name: str) -> str:
    return _ORDERS.get(name, f"the order {name}")


def form_of(solver: str) -> str:
    """How a decision is shown: as ``stops`` in order, as a ``schedule``, or as a ``list`` of items."""
    return _FORMS.get(solver, "list")


def sentence(text: str) -> str:
    """With a capital, except for our own name."""
    return text if text.startswith("rueless") else text[:1].upper() + text[1:]

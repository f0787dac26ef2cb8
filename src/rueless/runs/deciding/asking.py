"""What a live ask must bring: values by name, the features that were learnt from and, in a repeat, the same inputs."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.errors import AskedOtherwiseError, InputError
from rueless.core.notes import Note
from rueless.core.wording import counted, listed, quoted
from rueless.core.zones import Zone
from rueless.decide.engine import DecidingEngine
from rueless.decide.rounds.checks import checked_inputs, feature_names
from rueless.decide.rounds.clock import skipped_in, with_closed
from rueless.decide.rounds.costs import in_item_order
from rueless.decide.rounds.feature_watch import FeatureWatch
from rueless.decide.rounds.inputs import NO_INPUTS, Feature, RoundInputs
from rueless.decide.rounds.solutions import solution_given
from rueless.decide.solving.oracle import Oracle
from rueless.decide.solving.variant import Variant
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.records import AskedRound
from rueless.runs.deciding.timeline import Timeline
from rueless.runs.store.entries import Entry
from rueless.runs.views import Proposal

# A feature by item that had values for this share of the items is expected to have them again.
_NEARLY_ALL = 0.9


def check_are_named(asks: DecidingAsks, inputs: RoundInputs) -> None:
    asks.check_is_named(inputs.hint, "hint")
    if hasattr(inputs.features, "items"):
        for name, value in inputs.features.items():
            asks.check_is_named(value, f"values of {quoted(name)}")
    asks.check_solution_is_named(inputs.current, "current")
    closed = inputs.closed
    if isinstance(closed, list | tuple | np.ndarray) and len(closed) and isinstance(closed[0], bool | np.bool_):
        asks.check_is_named(closed, "closed items")


def asked_before(asks: DecidingAsks, key: str | None, inputs: RoundInputs) -> list[Proposal]:
    """The proposals that this round has had already, if any. It is refused if they were made on other inputs."""
    if not (entries := _asks_for(asks, key, inputs)):
        return []
    first, timeline = entries[0], asks.rounds.timeline
    asked = replace(first.record.inputs, request=first.record.ask.asked_for)
    _check_is_repeat(key or str(inputs.time), asked, inputs, asks.rounds.oracle, timeline.calendar.zone)
    return [asks.proposal_of(entry) for entry in entries if entry.key == first.key]


def to_decide_again(asks: DecidingAsks, key: str | None, inputs: RoundInputs, count: int) -> Entry[AskedRound]:
    """The ask whose round is to be decided anew."""
    if not (entries := _asks_for(asks, key, inputs)):
        if key is None and inputs.time is None:
            raise InputError("Say which round to decide again, by its key or its time.")
        raise InputError(f"The round {quoted(key or inputs.time)} has not been asked, so it cannot be decided again.")
    if len(entries) > 1 or count > 1:
        raise InputError("A batch cannot be decided again. Skip its asks, and ask with a new key.")
    if asks.rounds.told(entries[0].subject) is not None:
        raise InputError(
            f"The round {quoted(key or inputs.time)} has been told, so it cannot be decided again. If something else "
            "was done, correct what was played."
        )
    return entries[0]


def _asks_for(asks: DecidingAsks, key: str | None, inputs: RoundInputs) -> list[Entry[AskedRound]]:
    entries, timeline = asks.asked_as(key, inputs.time), asks.rounds.timeline
    is_by_key = bool(entries) and key is not None and entries[0].key == key
    if is_by_key and not timeline.is_within(entries[0], timeline.calendar.moment_of(None, inputs.time)):
        raise InputError(f"The key {quoted(key)} is that of a round at another time. Use a new key for a new round.")
    return entries


def _check_is_repeat(name: str, asked: RoundInputs, again: RoundInputs, oracle: Oracle, zone: Zone | None) -> None:
    """``asked`` is what the round was decided on. Features, a hint and current may be left out, but not changed."""
    current = None if again.current is None else solution_given(oracle, again.current)
    again = checked_inputs(oracle, replace(again, time=None), FeatureWatch().given(asked.features))
    skipped = skipped_in(oracle, asked.time, zone)
    first, second = (Variant(oracle.dim, each.request, with_closed(each, skipped).closed) for each in (asked, again))
    theirs, ours = asked.features or {}, again.features or {}
    if first.key != second.key:
        names = oracle.items or range(oracle.dim)
        closed = "nothing" if asked.closed is None else listed([names[item] for item in asked.closed])
        request = f"the request {json.dumps(asked.request, ensure_ascii=False)}" if asked.request else "no request"
        how = f"with {request}, and with {closed} closed"
    elif changed := [feature for feature, value in ours.items() if not _is_same(theirs.get(feature), value)]:
        how = f"with other values of {listed(changed)}" if theirs else "without features"
    elif again.hint is not None and not _is_same(asked.hint, again.hint):
        how = "without a hint" if asked.hint is None else "with another hint"
    elif current is not None and not (asked.current and asked.current.is_like(current)):
        how = "without your own rule's decision" if asked.current is None else "with another decision of your own rule"
    else:
        return
    raise AskedOtherwiseError(
        Note(
            f"The round {quoted(name)} was asked {how}. Give the same again to see that decision, or use a new key for "
            "a new round. To decide this round anew, pass --again or, in Python, again=True.",
            plain=f"The round {quoted(name)} has been decided already, on other details than these.",
        )
    )


def _is_same(first: "Feature | None", second: Feature) -> bool:
    """A value that is missing equals one that was left out. Items that were added since do not count."""
    ones, others = (np.array(each, dtype=object, ndmin=1).tolist() for each in (first, second))
    if len(ones) == 1:
        ones *= len(others)
    return all(
        one == other or (_is_missing(one) and _is_missing(other))
        for one, other in zip(ones, others * len(ones) if len(others) == 1 else others, strict=False)
    )


def _is_missing(value: Any) -> bool:
    return value is None or value != value


def notes_on_features(inputs: RoundInputs, engine: DecidingEngine, timeline: Timeline) -> list[str]:
    """Refuses an ask that seems to have lost its features, and names those that another ask leaves out.

    A value that is given as missing is not left out.
    """
    watch, oracle = engine.state.features, engine.oracle
    if not (watch.learnt and engine.reads_features):
        return []
    checked = engine.checked(replace(inputs, hint=None, time=None))
    given = {} if inputs.features is None else dict(inputs.features.items())
    previous = next((each.entry.record.inputs for each in timeline.newest_first()), NO_INPUTS)
    given = {name: given[spelling] for spelling, name in feature_names(given, watch).items()}
    if len(absent := [name for name in watch.learnt if name not in given]) == len(watch.learnt):
        instead = f"has only {listed(given)}" if given else "has no features"
        raise InputError(
            Note(
                f"This run has learnt from {listed(absent)}, and this ask {instead}. Give those features.",
                flags="If their values "
                "are not known, give them as missing: as None, as empty cells, or with --features none.",
            )
        )
    notes = [f"This round was decided without {listed(absent)}, which the run has learnt from."] if absent else []
    for name, value in given.items():
        usual = np.array((previous.features or {}).get(name), dtype=object, ndmin=1)
        had_values = usual.size - sum(map(_is_missing, usual))
        if hasattr(value, "keys") and len(value) < oracle.dim and had_values >= _NEARLY_ALL * oracle.dim:
            is_named = np.array(in_item_order(oracle, dict.fromkeys(value.keys(), 1), is_partial=True)) == 1
            is_named[[] if checked.closed is None else checked.closed] = True
            if left_out := oracle.dim - int(is_named.sum()):
                lack = f"The feature {quoted(name)} has no value for {left_out:,} of the {counted(oracle.dim, 'item')}"
                if 2 * left_out >= oracle.dim:
                    raise InputError(f"{lack}. Give them all, with None or an empty cell for each that is not known.")
                notes.append(f"{lack}, so the forecast does without it there.")
    return notes

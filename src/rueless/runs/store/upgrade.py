"""The only code that knows the older formats of a run's file. It turns their entries into today's records.

An entry is never rewritten. It is upgraded each time that it is read, and a file may hold entries of several formats.
Up to format 4 they held plain mappings, tuples and arrays, and each format only added to those:

1. Asks, labels and costs, with no times.
2. Times, features and forecasts.
3. Requests, added items, switching costs, stopping early, free text, and how many costs were filled in.
4. Which costs were filled in, time zones, each round's ``latest``, and the promises made.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Protocol

import numpy as np

from rueless.core.arrays import TEXT, Ints
from rueless.core.cells import USUAL_MARKERS
from rueless.core.times import DAY
from rueless.decide.fees import Fees
from rueless.decide.options import DecidingOptions
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.recorded import Call, RecordedAsk
from rueless.decide.widening import padded
from rueless.formats.pools import ColumnRoles
from rueless.order.features.columns import Column
from rueless.order.features.reading import TextReading
from rueless.order.options import OrderingOptions
from rueless.order.stopping.cohort import Stage
from rueless.order.stopping.stopper import Promised, Stopper
from rueless.runs.deciding.calendar import Moment, RunCalendar, with_moment
from rueless.runs.deciding.records import AddedItems, AskedRound, Costs, FilledCount, PastRound, RunZone
from rueless.runs.deciding.setup import Argument, DecidingSetup, Promises, Recipe
from rueless.runs.layout import Layout
from rueless.runs.ordering.records import AskedRow, Label, NamedStage, OrderingSetup, Plan, RowBatch
from rueless.runs.store.codec import holds_record, unpack
from rueless.runs.store.entries import PackedEntry
from rueless.runs.store.parts import StoredPart

_NONE_FILLED = np.empty(0, dtype=np.intp)


class _Journal(Protocol):
    def packed_entry(self, seq: int) -> PackedEntry: ...
    def head(self) -> int: ...
    def keys(self) -> list[str]: ...


def upgrade_for(journal: _Journal) -> Callable[[PackedEntry], Any]:
    """The function that gives the record of each of this journal's older entries."""
    first = journal.packed_entry(1)
    start = unpack(first.packed)
    # Format 1 has no identity, and goes by its first entry.
    identity, layout = start.get("id") or f"{first.time}-{first.crc:08x}", _layout(start["layout"])
    job = _Deciding if start["job"] == "decide" else _Ordering
    return job(journal, start, identity, layout).record


def _layout(stored: dict[str, Any]) -> Layout:
    # A run that format 1's command line began has no markers, and holds times in the units of its file.
    counts_ticks = "decimal" in stored and "missing" not in stored
    return Layout(**_of_fields(Layout, stored), counts_ticks=counts_ticks)


def _of_fields(kind: Any, stored: dict[str, Any]) -> dict[str, Any]:
    return {each.name: stored[each.name] for each in fields(kind) if each.name in stored}


def _part(stored: dict[str, Any]) -> StoredPart:
    return StoredPart(name=stored["name"], settings=stored["options"])


class _Deciding:
    def __init__(self, journal: _Journal, start: dict[str, Any], identity: str, layout: Layout) -> None:
        self._journal, self._layout = journal, layout
        forecaster = start.get("forecaster", "auto")
        self._setup = DecidingSetup(
            identity=identity,
            options=DecidingOptions(
                **start["options"],
                policy=_part(start["policy"]),
                forecaster=forecaster or "auto",
                switch_cost=start.get("switch_cost"),
            ),
            has_own_forecaster=forecaster is None,
            promises=Promises(**start["oracle"]),
            domain=start["domain"],
            solver=start["solver"],
            takes_request=start.get("takes_request", False),
            problem=start["problem"] and _recipe(start["problem"]),
            numbering=start["numbering"],
            calls=list(map(_call, start["calls"])),
            layout=layout,
        )
        # For each entry that has been looked at, the latest time of any round up to it.
        self._latest = [-math.inf, -math.inf]

    def record(self, entry: PackedEntry) -> Any:
        data = unpack(entry.packed)
        match entry.kind:
            case "start":
                return self._setup
            case "ask":
                observed, is_same_date = data.get("observed"), data.get("is_same_date", False)
                ask = self._ask(data, self._inputs(entry, data))
                return AskedRound(ask=ask, observed=observed, is_same_date=is_same_date, **self._timed(entry, data))
            case "observe":
                filled = data.get("filled", _NONE_FILLED) if isinstance(data, dict) else _NONE_FILLED
                inputs = self._inputs(entry, data)
                return PastRound(costs=_costs(data), filled=filled, inputs=inputs, **self._timed(entry, data))
            case "tell" | "correct":
                return Costs(**data) if isinstance(data, dict) else Costs(costs=data, filled=self._filled(entry, data))
            case "items":
                return AddedItems(items=data)
            case "gaps":
                return FilledCount(change=data)
            case "zone":
                return RunZone(names=tuple(data["names"]), is_named=data["is_named"])
        return None

    def _ask(self, data: dict[str, Any], inputs: RoundInputs) -> RecordedAsk:
        return RecordedAsk(
            inputs=inputs,
            asked_for=data.get("asked_for", inputs.request),
            dim=data.get("dim", self._setup.promises.dim),
            calls=list(map(_call, data["calls"])),
            own=_call(data["played"]),
            own_mean=_call(data["mean"]),
            forecast=data.get("forecast"),
            fees=Fees(*data["fees"]) if "fees" in data else None,
            broke_promise="broke_promise" in data,
            restarts_certificate="restarts_certificate" in data,
        )

    def _inputs(self, entry: PackedEntry, data: Any) -> RoundInputs:
        data = data if isinstance(data, dict) else {}
        inputs = RoundInputs(**_of_fields(RoundInputs, data))
        if data.keys().isdisjoint(("costs", "forecast")):
            # Format 1 held no time, but its key may be a date.
            calendar = RunCalendar(date_format=self._layout.date_format)
            return replace(inputs, time=calendar.time_in(self._dated_key(entry)))
        if (
            entry.kind == "observe"
            and "latest" not in data
            and inputs.time
            and (key := self._calendar.time_in(entry.key))
        ):
            # Before format 4, a past round's time was local and its key was in UTC.
            local, utc = Moment.at(inputs.time), Moment.at(key).local
            if local.instant is None and 0 < abs(local.local - utc) < DAY:
                return replace(inputs, time=Moment(local.local, utc).spelt())
        return inputs

    @cached_property
    def _calendar(self) -> RunCalendar:
        return RunCalendar.of(self._layout).shown_by(self._journal.keys())

    def _timed(self, entry: PackedEntry, data: Any) -> dict[str, Any]:
        """The fields of `Timed`. Before format 4, a time in UTC was stored as a local one."""
        is_key_a_name = self._dated_key(entry) != entry.key
        if isinstance(data, dict) and "latest" in data:
            return {"latest": data["latest"], "is_key_a_name": is_key_a_name}
        for earlier in map(self._journal.packed_entry, range(len(self._latest), entry.seq + 1)):
            moment = None
            if earlier.kind in ("ask", "observe"):
                time = self._inputs(earlier, unpack(earlier.packed)).time
                moment = self._calendar.stored_round(self._dated_key(earlier), time)
            self._latest.append(with_moment(self._latest[-1], moment))
        return {"latest": self._latest[entry.seq], "may_be_utc": True, "is_key_a_name": is_key_a_name}

    def _dated_key(self, entry: PackedEntry) -> str | None:
        """A key in the first or the last year, such as 9999-12-31, was taken as a name."""
        could_be = entry.key is not None and ("0001" in entry.key or "9999" in entry.key)
        return None if could_be and (self._calendar.time_in(entry.key) or "")[:4] in ("0001", "9999") else entry.key

    def _filled(self, tell: PackedEntry, costs: Any) -> Ints:
        """Format 3 stored only their number, in the next entry. They were copies of the latest costs, or the median.

        If more costs look so than were filled in, none is marked, since a real cost must never be replaced.
        """
        if not np.ndim(costs) or tell.seq == self._journal.head():
            return _NONE_FILLED
        after = self._journal.packed_entry(tell.seq + 1)
        if after.kind != "gaps" or holds_record(after.packed) or (count := unpack(after.packed)) <= 0:
            return _NONE_FILLED
        earlier = map(self._journal.packed_entry, range(tell.seq - 1, 1, -1))
        rounds = (_costs(unpack(each.packed)) for each in earlier if each.kind in ("tell", "correct", "observe"))
        is_copy = costs == padded(next(rounds, costs * np.nan)[: costs.size], costs.size, np.nan)
        if np.count_nonzero(is_copy) < count:
            is_copy |= costs == np.nanmedian(costs[~is_copy])
        return np.flatnonzero(is_copy) if np.count_nonzero(is_copy) == count else _NONE_FILLED


def _costs(data: Any) -> Any:
    return data["costs"] if isinstance(data, dict) else data


def _call(stored: Sequence[Any]) -> Call:
    fingerprint, used, amounts, answer, ratio = stored
    return Call(used=used, amounts=amounts, answer=answer, ratio=ratio, fingerprint=fingerprint)


def _recipe(stored: dict[str, Any]) -> Recipe:
    arguments = {}
    for name, (form, value) in stored["arguments"].items():
        if form == "sparse":
            value = dict(zip(("data", "indices", "indptr", "shape"), value, strict=True))
        elif form == "model":
            sense, layout, kinds = value["kinds"]
            value = {"rows": [], "options": {}, **value, "sense": sense, "layout": layout, "kinds": kinds}
        arguments[name] = Argument(form, value)
    return Recipe(name=stored["name"], arguments=arguments)


class _Ordering:
    def __init__(self, journal: _Journal, start: dict[str, Any], identity: str, layout: Layout) -> None:
        self._journal = journal
        # Format 1 read no free text, and format 3 did not store how it did.
        early_text = TextReading(names=start.get("text_names", []), model=start.get("embed"), joins_columns=True)
        stored_text = {name: value for name, value in start.get("text", {}).items() if name != "is_early"}
        text = TextReading(**stored_text) if stored_text else early_text
        # Before format 4, blind_audit was off by default and stood outside "stop". It is now on for those runs too.
        options = OrderingOptions(
            **(start.get("stop") or {}),
            model=_part(start["model"]),
            policy=_part(start["policy"]),
            seed=start["seed"],
            embed=text.model,
        )
        self._setup = OrderingSetup(
            identity=identity,
            options=options,
            layout=layout,
            roles=ColumnRoles(**_of_fields(ColumnRoles, start["layout"])) if start["layout"] else None,
            text=text,
            keeps_zeros=start.get("keeps_zeros", False),
            has_index_keys=start.get("has_index_keys", False),
        )

    def record(self, entry: PackedEntry) -> Any:
        data = unpack(entry.packed)
        match entry.kind:
            case "start":
                return self._setup
            case "rows":
                return self._rows(data)
            case "plan":
                return Plan(order=data)
            case "ask":
                return AskedRow(**data) if isinstance(data, dict) else self._ask(entry, *data)
            case "tell" | "correct":
                return Label(value=data)
            case "stage":
                return NamedStage(classes=data.pop("classes"), stage=Stage(**data))
            case "promised":
                return Promised(**data)
        return None

    def _rows(self, data: dict[str, Any]) -> RowBatch:
        """In format 1, text still holds the markers of missing cells, and numbers have lost their leading zeros."""
        is_as_written, columns = data.get("is_as_written", False), []
        for name, values in data["columns"]:
            if type(values) is list and values and isinstance(values[0], bytes):
                values = np.array(values, np.bytes_)
            elif type(values) is list:
                values = np.array(values, TEXT) if is_as_written else USUAL_MARKERS.blanked(np.array(values, TEXT))
            columns.append(Column(name, values))
        data.update(columns=columns, is_as_written=is_as_written)
        batch = RowBatch(**data)
        if batch.sentences is not None and batch.sentences.shape[1] != self._sentence_width:
            # Format 3 let another model read added rows. Those count as not read.
            return replace(batch, sentences=np.zeros((len(batch.labels), self._sentence_width), np.float32))
        return batch

    @cached_property
    def _sentence_width(self) -> int:
        entries = map(self._journal.packed_entry, range(2, self._journal.head() + 1))
        return int(next(unpack(each.packed) for each in entries if each.kind == "rows")["sentences"].shape[1])

    def _ask(self, entry: PackedEntry, prediction: Any, spread: float | None) -> AskedRow:
        """Before format 4 an ask was a pair, which held no guess if an audit hid it."""
        is_audit = next((is_audit for seq, is_audit in reversed(self._stages) if seq < entry.seq), False)
        is_hidden = is_audit and prediction is None
        return AskedRow(prediction=prediction, spread=spread, is_audit=is_audit, is_hidden=is_hidden)

    @cached_property
    def _stages(self) -> list[tuple[int, bool]]:
        """Where each older stage stands in the journal, and whether it is an audit."""
        if not self._setup.options.stops_early:
            return []
        entries = map(self._journal.packed_entry, range(2, self._journal.head() + 1))
        stages = (each for each in entries if each.kind == "stage" and not holds_record(each.packed))
        return [(each.seq, unpack(each.packed)["risk"] is not None) for each in stages]


def unrecorded_promise(stopper: Stopper, batch_sizes: list[int]) -> Promised:
    """Format 3 recorded no promise. Its own was about all the rows that the pool had then, even those in hand."""
    for size in reversed(list(accumulate(batch_sizes))):
        has_guesses = not stopper.is_in_hand[:size].all()
        if has_guesses and stopper.cohort_of(range(size), counts_in_hand=True).proof is not None:
            return Promised(ends=(size,), counts_in_hand=True)
    return Promised()

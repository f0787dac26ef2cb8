"""The entries of a run's journal, and the records that they hold."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from rueless.core.catalogue import Catalogue

Record = TypeVar("Record")

# The kinds of entry that answer an ask.
OUTCOMES = ("tell", "skip", "correct")
# A file holds each record under the name of its class, with the names of its fields. So a field with a default can be
# added freely, and any other change to these classes needs a step in upgrade.py.
RECORDS = Catalogue(
    "rueless",
    {
        name: f"{module}:{name}"
        for module, names in {
            "runs.layout": ["Layout"],
            "runs.store.parts": ["StoredPart"],
            "runs.deciding.setup": ["DecidingSetup", "Promises", "Recipe", "Argument"],
            "runs.deciding.records": [
                "AskedRound",
                "PastRound",
                "Costs",
                "AddedItems",
                "FilledCount",
                "RunZone",
                "Withdrawn",
            ],
            "decide.options": ["DecidingOptions"],
            "decide.asks": ["Assignment"],
            "decide.solving.mixture": ["Point"],
            "decide.outlook.runner_up": ["Alternative"],
            "decide.fees": ["Fees"],
            "decide.rounds.inputs": ["RoundInputs"],
            "decide.solving.recorded": ["RecordedAsk", "Call"],
            "runs.ordering.records": [
                "OrderingSetup",
                "RowBatch",
                "Plan",
                "AskedRow",
                "Label",
                "NamedStage",
                "Comment",
                "AddedClasses",
            ],
            "formats.pools": ["ColumnRoles"],
            "order.options": ["OrderingOptions"],
            "order.features.columns": ["Column"],
            "order.features.reading": ["TextReading"],
            "order.finding.search": ["SearchStage"],
            "order.stopping.cohort": ["Stage"],
            "order.stopping.stopper": ["Promised"],
        }.items()
        for name in names
    },
)


class PackedEntry(NamedTuple):
    """An entry as the file holds it, with its content still in bytes."""

    seq: int
    kind: str
    subject: Any
    key: str | None
    time: str
    packed: bytes

    @property
    def crc(self) -> int:
        return zlib.crc32(self.packed, zlib.crc32(ascii(self[:-1]).encode()))


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry(Generic[Record]):
    """One event in a run.

    Attributes:
        seq: Its place in the journal, from 1.
        subject: What it is about: the ask's number in a deciding run, and the row in an ordering one.
        read: Makes its record, which most look-ups do not need.
    """

    seq: int
    kind: str
    subject: Any
    key: str | None
    time: str
    read: Callable[[], Record]

    @cached_property
    def record(self) -> Record:
        return self.read()

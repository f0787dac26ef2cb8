"""What a page holds, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from rueless.core.arrays import evenly_spaced
from rueless.core.notes import Conclusion

MOST_POINTS = 400
NEXT = "What to do next"


@dataclass(frozen=True)
class Series:
    """``band`` is a lower and an upper edge. A ``guide`` is a line to judge by.

    ``marks`` are a few events, and ``links`` are pairs of points.
    """

    name: str
    x: ArrayLike
    y: ArrayLike
    form: Literal["line", "marked", "dots", "marks", "guide", "links"] = "line"
    band: tuple[ArrayLike, ArrayLike] | None = None
    strengths: ArrayLike | None = None
    labels: Sequence[str] = ()

    @classmethod
    def along(cls, name: str, values: ArrayLike, band: tuple[ArrayLike, ArrayLike] | None = None) -> Self:
        """One value a step, thinned to what a chart can show."""
        steps = evenly_spaced(np.size(values), MOST_POINTS)
        thinned = None if band is None else (np.asarray(band[0])[steps], np.asarray(band[1])[steps])
        return cls(name, steps + 1, np.asarray(values)[steps], "line" if steps.size > 12 else "marked", thinned)


@dataclass(frozen=True)
class Chart:
    """Only the series' names and labels may come from users. They are drawn as plain text."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    caption: str = ""
    logs: str = ""
    y_range: tuple[float, float] | None = None


@dataclass(frozen=True)
class PageTable:
    """``rows`` starts with the header."""

    title: str
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Heading:
    title: str
    caption: str


@dataclass(frozen=True)
class Callout:
    """Something to act on, near the top: a decision, or a ``command`` to type."""

    title: str
    caption: str
    lead: str = ""
    command: str = ""


@dataclass(frozen=True)
class Page:
    """``findings`` follow the ``conclusion``."""

    subject: str
    conclusion: Conclusion
    parts: Sequence[Chart | PageTable | Heading]
    notes: Sequence[str] = ()
    command: str = ""
    findings: Sequence[str] = ()
    decision: Callout | None = None
    next_step: Callout | None = None

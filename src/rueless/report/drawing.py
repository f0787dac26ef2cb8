"""Charts as SVG."""

import io
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from rueless.report.page import Chart, Series

# Okabe and Ito's colours, which the colour-blind can tell apart. The dashes serve in black and white.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ((), (4, 1.5), (1, 1), (4, 1, 1, 1), (7, 2))
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rueless",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "text.parse_math": False,
}


class LineStyle(NamedTuple):
    colour: str
    dashes: tuple[float, ...]


def looks(chart: Chart) -> list[LineStyle]:
    found, plain, guides = [], 0, 0
    for series in chart.series:
        if series.form == "guide":
            found.append(LineStyle("#555555", _DASHES[1 + guides % 4]))
            guides += 1
        else:
            found.append(LineStyle(_COLOURS[plain % len(_COLOURS)], _DASHES[plain % len(_DASHES)]))
            plain += 1
    return found


def svg(charts: Sequence[Chart], *, stands_alone: bool = False) -> str:
    """In a page the title and the legend are HTML, where they can wrap. The size keeps text readable on a phone."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((4.3 * len(charts), 4.2 if stands_alone else 2.9), layout="constrained")
        for axes, chart in zip(figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True):
            _draw(axes, chart)
            if stands_alone:
                axes.set_title(chart.title, loc="left", fontsize=10, fontweight="bold")
                axes.legend(loc="upper center", bbox_to_anchor=(0.45, -0.22), ncols=2, frameon=False, fontsize=9)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def _draw(axes: Any, chart: Chart) -> None:
    for place, (series, look) in enumerate(zip(chart.series, looks(chart), strict=True)):
        _plot(axes, series, look, 2 + place)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in chart.logs:
            axes.set(**{f"{name}scale": "log"})
            low, high = axis.get_view_interval()
            if high < 100 * low:
                axis.set_major_locator(mpl.ticker.LogLocator(subs=(1, 2, 5)))
            axis.set_minor_formatter(NullFormatter())
        else:
            is_whole = name == "x" and all(np.asarray(each.x).dtype.kind == "i" for each in chart.series)
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=is_whole))
        axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
    if chart.y_range:
        axes.set_ylim(*chart.y_range)
    if any(each.form == "links" for each in chart.series):
        axes.set_aspect("equal")
        axes.set_axis_off()


def _plot(axes: Any, series: Series, look: LineStyle, height: float) -> None:
    style: dict[str, Any] = {"color": look.colour, "label": series.name, "zorder": height}
    if series.form == "links":
        ends, strengths = np.stack([series.x, series.y], axis=-1), np.asarray(series.strengths)
        axes.add_collection(
            LineCollection(list(ends), linewidths=0.4 + 1.8 * strengths, alpha=0.25 + 0.75 * strengths, **style)
        )
    elif series.form == "marks":
        axes.plot(series.x, series.y, "o", markersize=9, markeredgewidth=0, **style)
    elif series.form == "dots":
        axes.plot(series.x, series.y, "o", markersize=3, markeredgewidth=0, alpha=0.6, **style)
        for label, *place in zip(series.labels, np.ravel(series.x), np.ravel(series.y), strict=False):
            axes.annotate(label, place, xytext=(3, 3), textcoords="offset points", fontsize=7)
    else:
        marker, width = "o" if series.form == "marked" else "", 1.1 if series.form == "guide" else 1.8
        axes.plot(series.x, series.y, linestyle=(0, look.dashes), linewidth=width, marker=marker, markersize=4, **style)
    if series.band is not None:
        axes.fill_between(series.x, *series.band, color=look.colour, alpha=0.18, linewidth=0)


def _tick(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / (1e3 if letter == 'k' else size):.7g}{letter}".replace("-", "−")
    return f"{value + 0.0:.7g}".replace("-", "−")

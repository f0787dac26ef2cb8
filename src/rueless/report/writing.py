"""From a result to a page, and from a page to its file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rueless import __version__
from rueless.core.errors import InputError
from rueless.formats.tables.writer import check_folder, drafted
from rueless.report.page import NEXT, Callout, Chart, Page, PageTable
from rueless.runs.views import Review

if TYPE_CHECKING:
    from rueless import DecisionReplay, OrderReplay, Run


def write_report(result: "DecisionReplay | OrderReplay | Run", path: str | os.PathLike[str]) -> None:
    """Write one HTML file on a replay or a live run. It opens offline, and holds no script."""
    check_destination(Path(path))
    write_page(page_for(result), Path(path))


def page_for(result: Any, source: str = "", names: Sequence[str] | None = None, target: str | None = None) -> Page:
    """``names`` are those of a pool's rows, and ``target`` that of its labels."""
    from rueless import DecisionReplay, OrderReplay, Run
    from rueless.report import deciding, finding, ordering, stopping

    if isinstance(result, Run):
        result = result.review()
    if isinstance(result, Review):
        page = page_for(result.replay, result.source, result.row_names, result.target)
        if result.promises:
            caption = "Rows that are added after a promise get their own. A wrong value that was found has been mended."
            page = replace(page, parts=[PageTable("The promises", result.promises, caption), *page.parts])
        return replace(page, next_step=Callout(NEXT, result.next_step)) if result.next_step else page
    if isinstance(result, DecisionReplay):
        return deciding.page(result, source or "The history")
    if isinstance(result, OrderReplay):
        if result.goal is not None:
            page = finding.page(result, source or "The pool")
        elif result.rule is not None:
            page = stopping.page(result, source or "The pool", target)
        else:
            page = ordering.page(result, source or "The pool", names, target)
        going_live = "To go live, give rueless.start_run a table with the same columns, and the same options."
        going_live += f" Add policy={result.advised!r}." if result.advised else ""
        return replace(page, next_step=Callout(NEXT, result.instead or going_live))
    raise InputError(
        f"A report is made from the result of a replay, or from a run; not from a {type(result).__name__}."
    )


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report is a web page. End its name in .html.")
    check_folder(path)


def write_page(page: Page, path: Path) -> None:
    from jinja2 import Environment, PackageLoader

    from rueless.report.drawing import looks, svg

    parts = [
        (part, svg([part]), list(zip(part.series, looks(part), strict=True)))
        if isinstance(part, Chart)
        else (part, "", [])
        for part in page.parts
    ]
    template = Environment(loader=PackageLoader("rueless.report", ""), autoescape=True, trim_blocks=True).get_template(
        "page.html"
    )
    with drafted(path) as draft:
        draft.write_text(template.render(page=page, parts=parts, version=__version__), "utf-8", "backslashreplace")

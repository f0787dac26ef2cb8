"""``--report`` and ``rueless report``."""

import shlex
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from rueless.cli.output import CommandOutput, Section, progress_bar
from rueless.report.page import Page
from rueless.report.writing import check_destination, page_for, write_page


def report(options: Namespace) -> CommandOutput:
    from rueless.cli.runs import opened

    check_page(options.report)
    with opened(options) as run, progress_bar("Reviewing"):
        page = page_for(run)
    data = {"notes": list(page.notes), "conclusion": page.conclusion}
    return with_page(CommandOutput(data, [Section(page.subject, conclusion=page.conclusion)]), page, options)


def check_page(path: str | None) -> None:
    if path is not None:
        check_destination(Path(path))


def with_page(report: CommandOutput, page: Page | None, options: Namespace) -> CommandOutput:
    """Write the page if one was asked for, and say so."""
    if options.report is None or page is None:
        return report
    write_page(replace(page, command=shlex.join(options.line)), Path(options.report))
    (section,) = report.sections
    notes = [*section.notes, f"Wrote the report {options.report}."]
    return CommandOutput({**report.data, "report": options.report}, [replace(section, notes=notes)])

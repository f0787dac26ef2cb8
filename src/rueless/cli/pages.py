"""``--report`` and ``rueless report``."""

import shlex
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from rueless.cli.output import CommandOutput, Section, progress_bar
from rueless.report.page import Callout, Page
from rueless.report.writing import check_destination, page_for, write_page


def report(options: Namespace) -> CommandOutput:
    from rueless.cli.runs import opened

    check_page(options.report)
    with opened(options) as run, progress_bar("Reviewing"):
        page = page_for(run.review())
    data = {"notes": list(page.notes), "conclusion": page.conclusion}
    return with_page(CommandOutput(data, [Section(page.subject, conclusion=page.conclusion)]), page, options)


def check_page(path: str | None) -> None:
    if path is not None:
        check_destination(Path(path))


def with_page(
    report: CommandOutput, page: Page | None, options: Namespace, step: Callout | None = None
) -> CommandOutput:
    """Say what to do next, and write the page if one was asked for."""
    (section,), data = report.sections, report.data
    if step is not None:
        commands = "".join(f"\n  {line}" for line in step.command.splitlines())
        section = replace(section, conclusion=f"{section.conclusion}\n\n{step.title}:{commands}\n{step.caption}")
    if options.report is not None and page is not None:
        page = replace(page, command=shlex.join(options.line), next_step=step or page.next_step)
        write_page(page, Path(options.report))
        section = replace(section, notes=[*section.notes, f"Wrote the report {options.report}."])
        data = {**data, "report": options.report}
    return CommandOutput(data, [section])

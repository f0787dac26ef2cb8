"""``rueless reproduce``."""

import json
import shlex
from argparse import Namespace
from pathlib import Path

from rueless.cli.output import CommandOutput, Section, progress_bar
from rueless.core.checks import one_of, whole_number
from rueless.core.notes import Conclusion
from rueless.core.threads import one_blas_thread
from rueless.report.drawing import svg
from rueless.report.page import Chart, Heading, Page
from rueless.report.writing import write_page
from rueless.reproduce import EXPERIMENTS


def run(options: Namespace) -> CommandOutput:
    names = list(EXPERIMENTS) if options.name is None else [one_of("experiment", options.name, list(EXPERIMENTS))]
    seed, folder, findings = whole_number("--seed", options.seed, least=0), Path(options.out), {}
    folder.mkdir(parents=True, exist_ok=True)
    with progress_bar("Reproducing") as progress, one_blas_thread():
        for done, name in enumerate(names):
            progress(done, len(names))
            finding = findings[name] = EXPERIMENTS[name](options.large, seed)
            (folder / f"{name}.svg").write_text(svg(finding.charts, stands_alone=True), "utf-8")
            (folder / f"{name}.json").write_text(json.dumps(finding.plain(), indent=1), "utf-8")
    failed = [name for name, finding in findings.items() if not finding.holds]
    rest = f"for {', '.join(failed)}, read why not" if failed else "the verdicts say where a rate is not seen"
    held = len(names) - len(failed)
    conclusion = Conclusion(f"The measurements are consistent with {held} of {len(names)} claims; {rest}.")
    parts: list[Chart | Heading] = []
    for finding in findings.values():
        parts += [Heading(finding.claim, finding.verdict), *finding.charts]
    page = folder / f"{options.name or 'index'}.html"
    write_page(
        Page(f"Experiments on both papers, with seed {seed}.", conclusion, parts, command=shlex.join(options.line)),
        page,
    )
    sections = [Section(f"{name}: {finding.claim}", conclusion=finding.verdict) for name, finding in findings.items()]
    data = {
        "experiments": {name: each.plain() for name, each in findings.items()},
        "out": str(folder),
        "conclusion": conclusion,
    }
    return CommandOutput(
        data, [*sections, Section(f"Wrote {page}, with each figure and its numbers beside it.", conclusion=conclusion)]
    )

"""``rueless demo``: each job on generated data."""

import csv
import io
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import rispy

from rueless.cli import decide, order
from rueless.cli.example_data import beam_deflections, example_tables
from rueless.cli.output import CommandOutput, Section, progress_bar
from rueless.core.errors import InputError
from rueless.core.wording import listed
from rueless.problems import Path as Route
from rueless.replay.decisions import replay_decisions
from rueless.replay.ordering import replay_order


def run(options: Namespace) -> CommandOutput:
    if options.out is not None:
        files = _written(Path(options.out))
        conclusion = f"Wrote {len(files)} files to {options.out}, for the manual's worked examples."
        return CommandOutput({"files": files, "conclusion": conclusion}, [Section(conclusion)])
    tables = example_tables()
    with TemporaryDirectory() as name, progress_bar("Deciding") as progress:
        _written(folder := Path(name))
        oracle = Route(tables["roads.csv"][0][1:]).oracle()
        routes = replay_decisions(
            oracle,
            folder / "roads.csv",
            progress=progress,
            requests=folder / "trips.csv",
            closed=folder / "closures.csv",
        )
    with progress_bar("Labelling") as progress:
        texts, teams = zip(*tables["tickets.csv"][1:], strict=True)
        tickets = replay_order({"text": texts}, teams, model="classes", max_error=0.05, progress=progress)
    with progress_bar("Ordering") as progress:
        beams = replay_order(*beam_deflections(), progress=progress)
    found = {
        "decide": decide.replay_report(routes, "DECIDE. Generated daily trips between ten towns"),
        "label": order.replay_report(tickets, "LABEL. Generated support tickets, to be sorted by team"),
        "order": order.replay_report(beams, "ORDER. Generated beams, each of whose bending must be predicted"),
    }
    closing = Section("To try these yourself, write the data with 'rueless demo --out FOLDER'.")
    sections = [section for each in found.values() for section in each.sections]
    return CommandOutput({name: each.data for name, each in found.items()}, [*sections, closing])


def _written(folder: Path) -> list[str]:
    contents = {}
    for name, rows in example_tables().items():
        text = io.StringIO()
        if name.endswith(".ris"):
            rispy.dump(
                [{"type_of_reference": "JOUR", **dict(zip(rows[0], row, strict=True))} for row in rows[1:]], text
            )
        else:
            csv.writer(text, lineterminator="\n").writerows(rows)
        contents[name] = text.getvalue().encode()
    if taken := [
        name for name, data in contents.items() if (folder / name).exists() and (folder / name).read_bytes() != data
    ]:
        raise InputError(f"{folder} has other files named {listed(taken)}. Give another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    return list(contents)

"""Replays of several files or seeds, or on several processes."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean, stdev

from rueless.cli.output import CommandOutput, Section
from rueless.core.errors import InputError
from rueless.core.wording import amount, counted
from rueless.parallel.batches import checked_seeds
from rueless.parallel.cluster import check_cluster, has_dask

_FIGURES = {"expected": "total", "loss": "loss", "asked": "labels needed"}


def cases(options: Namespace, role: str) -> list[Namespace]:
    """The flags for each file and seed. ``role`` names the argument that holds the files."""
    check_cluster(options.workers, options.scheduler)
    seeds, files = options.seed or [0], list(dict.fromkeys(getattr(options, role)))
    if options.seeds is not None:
        if seeds[1:]:
            raise InputError("Give --seed several times, or --seeds with at most one --seed to start from.")
        seeds = range(seeds[0], seeds[0] + options.seeds)
    found = [
        Namespace(**{**vars(options), role: file, "seed": seed}) for file in files for seed in checked_seeds(seeds)
    ]
    if options.report is not None and found[1:]:
        raise InputError("--report describes one replay. Give one file and one seed, or leave it out.")
    for flag in ("current", "hints", "features"):
        if getattr(options, flag, None) is not None and files[1:]:
            raise InputError(f"--{flag} belongs to one history. Give one file, or leave it out.")
    return found


def is_spread(cases: Sequence[Namespace]) -> bool:
    """Processes take seconds to start, so one replay stays here unless they are asked for."""
    return bool(cases[1:]) or cases[0].scheduler is not None or (cases[0].workers or 1) > 1


def sweep_report(
    cases: Sequence[Namespace], role: str, reports: Sequence[CommandOutput], figure: str, better: Callable[..., str]
) -> CommandOutput:
    """One section a file. ``figure`` is the key that is averaged over its seeds, and ``better`` is min or max."""
    by_file: dict[str, list[CommandOutput]] = {}
    for case, report in zip(cases, reports, strict=True):
        by_file.setdefault(getattr(case, role), []).append(report)
    sections = [_over_seeds(some, figure, better) if some[1:] else some[0].sections[0] for some in by_file.values()]
    if cases[0].workers is None and not has_dask():
        note = "The replays ran in turn. To run them in parallel: pip install 'rueless[dask]'."
        sections[0] = replace(sections[0], notes=[*sections[0].notes, note])
    replays = [
        {"file": getattr(case, role), "seed": case.seed, **report.data}
        for case, report in zip(cases, reports, strict=True)
    ]
    return CommandOutput({"replays": replays}, sections)


def _over_seeds(reports: Sequence[CommandOutput], figure: str, better: Callable[..., str]) -> Section:
    values = {name: [each.data["policies"][name][figure] for each in reports] for name in reports[0].data["policies"]}
    table = [["policy", f"mean {_FIGURES[figure]}", "standard error", "least", "most"]]
    for name, each in values.items():
        table.append([name, *map(amount, (fmean(each), stdev(each) / len(each) ** 0.5, min(each), max(each)))])
    notes = dict.fromkeys(note for each in reports for note in each.sections[0].notes)
    best = better(values, key=lambda name: fmean(values[name]))
    leaders = " and ".join(name for name, each in values.items() if fmean(each) == fmean(values[best]))
    legend = (
        f"Over {counted(len(reports), 'seed')}, which change the draws and not the data, {leaders} did best on average."
    )
    first = reports[0].sections[0]
    return Section(first.heading, list(notes), table, legend, f"Under the first seed: {first.conclusion}")

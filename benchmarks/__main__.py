"""Run the named benchmarks, or all, and print each as a Markdown table."""

import argparse
import inspect
import logging
import os
import warnings
from pathlib import Path

from benchmarks import (
    advice,
    clusters,
    commands,
    damage,
    deciding,
    feedback,
    finding,
    forecasting,
    growth,
    labelling,
    limits,
    live_speed,
    ordering,
    page,
    paper,
    pictures,
    requests,
    runs,
    safe_start,
    solvers,
    speed,
    sureness,
    team,
    versus,
)
from benchmarks.timing import machine

BENCHMARKS = {
    each.__name__: each
    for module in (
        commands,
        growth,
        limits,
        speed,
        solvers,
        deciding,
        forecasting,
        page,
        advice,
        labelling,
        requests,
        paper,
        feedback,
        versus,
        safe_start,
        sureness,
        ordering,
        team,
        finding,
        runs,
        live_speed,
        damage,
        clusters,
        pictures,
    )
    for each in module.BENCHMARKS
}


def show(rows):
    for number, row in enumerate(rows):
        if number == 0:
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row.values())
        print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"no benchmark {', '.join(unknown)}")
    data = Path(os.environ.get("RUELESS_DATA", "no such folder")).resolve()
    # Hostile and jammed costs are wild on purpose.
    warnings.filterwarnings("ignore", "The (value|total) .* is far from all its earlier ones")
    warnings.filterwarnings("ignore", "Alert ")
    logging.getLogger("rueless").setLevel(logging.ERROR)
    print(machine())
    for name in names:
        benchmark = BENCHMARKS[name]
        print(f"\n## {name}\n\n{inspect.getdoc(benchmark)}\n")
        if "data" not in inspect.signature(benchmark).parameters:
            show(benchmark())
        elif data.is_dir():
            show(benchmark(data))
        else:
            print("Skipped: RUELESS_DATA does not name the folder of real data.")


main()

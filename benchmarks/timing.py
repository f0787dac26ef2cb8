"""Timing beside a peer, and the machine and memory that it took."""

import multiprocessing
import os
import platform
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import threadpoolctl


def machine():
    blas = next(each for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas")
    return (
        f"{platform.system()} on {platform.machine()} ({blas.get('architecture')}), {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB; Python {platform.python_version()}, numpy {np.__version__}, "
        f"{blas['internal_api']} {blas['version']} with {blas['num_threads']} threads"
    )


def timed(work, *arguments, **options):
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def seconds(work, *arguments, **options):
    return timed(work, *arguments, **options)[0]


def in_turns(ours, theirs, turns=5):
    """The median of what each returns, after a turn to warm up. They alternate, so that both meet the same noise."""
    found = [(ours(), theirs()) for _ in range(turns + 1)][1:]
    return tuple(map(median, zip(*found, strict=True)))


def apart(measure, *arguments):
    """The result from a process of its own, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_peak, measure, *arguments).result()


def peak_megabytes(process="self"):
    """On Linux. getrusage would count the parent's peak too."""
    status = Path(f"/proc/{process}/status").read_text()
    return round(int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6)


def _with_peak(measure, *arguments):
    return measure(*arguments), peak_megabytes()

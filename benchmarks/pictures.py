"""The pictures in the README."""

from dataclasses import replace
from pathlib import Path

import rueless
from benchmarks.datasets import history, pool
from rueless.report.drawing import svg
from rueless.report.writing import page_for


def pictures(data):
    """Draws the first chart of each job's report into docs/."""
    results = {
        "deciding": (rueless.replay_decisions(*history(data, "seattle30")), "Total latency so far"),
        "ordering": (rueless.replay_order(*pool(data, "concrete"), policies=["auto", "random"]), "Error so far"),
    }
    for name, (result, title) in results.items():
        path = Path(__file__).parent.parent / "docs" / f"{name}.svg"
        path.write_text(svg([replace(page_for(result).parts[1], title=title)], stands_alone=True), "utf-8")
        yield {"file": path.name}


BENCHMARKS = [pictures]

"""What earlier commits stored still opens whole, and goes on. Each folder here is named after its commit."""

import csv
import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import rueless
from tests.released import recording

HERE = Path(__file__).parent
STORED = [
    (folder.name, name) for folder in sorted(HERE.iterdir()) for name in recording.RUNS if any(folder.glob(f"{name}.*"))
]


def unzipped(commit, name):
    return gzip.decompress((HERE / commit / f"{name}.gz").read_bytes())


def test_every_format_has_its_runs():
    assert {commit for commit, _ in STORED} == {"c6e5887", "737435b", "d85beb0", "92a12e5"}


@pytest.mark.parametrize(("commit", "name"), STORED)
def test_a_stored_run_opens_whole_and_goes_on(tmp_path, commit, name):
    (path := tmp_path / "stored.run").write_bytes(unzipped(commit, f"{name}.run"))
    found, expected = recording.contents(path), json.loads(unzipped(commit, f"{name}.json"))
    figures, old_figures = found.pop("figures"), expected.pop("figures")
    assert_holds_all_of(found.pop("export"), expected.pop("export"), is_promised=bool(old_figures.get("assurance")))
    assert found == expected
    if (commit, name) == ("c6e5887", "deciding-corrected"):
        # That release lost the bound at a correction, and counted the calls that it made up.
        del old_figures["solver_calls"], old_figures["bound"]
    if old_figures.get("bound") is not None:
        # The learner may have changed since, so the bound is worked out anew.
        assert figures["ratio_regret"] <= figures["bound"] <= 1.01 * old_figures.pop("bound")
    assert {key: figures[key] for key in old_figures} == pytest.approx(old_figures)
    with rueless.open_run(path) as run:
        before, proposals = run.status(), [run.pending()[0], run.ask()]
        for each in proposals:
            assert run.tell(each, np.ones(each.vector.size) if run.job == "decide" else label_for(name))
    # The file now holds entries of two formats.
    with rueless.open_run(path) as run:
        after = run.status()
    assert (after.told, after.pending) == (before.told + 2, before.pending[1:])
    assert (after.figures.get("bound") is None) == (figures.get("bound") is None)


@pytest.mark.parametrize(("commit", "reads_text"), [("c6e5887", False), ("d85beb0", True)])
def test_a_run_that_began_without_reading_its_free_text_goes_on_without(tmp_path, commit, reads_text):
    (path := tmp_path / "stored.run").write_bytes(unzipped(commit, "ordering.run"))
    with rueless.open_run(path) as run, run._live._transaction(writes=False):
        assert (run._live._learner.features().text is not None) == reads_text


def label_for(name):
    return 5.0 if name == "ordering" else "low"


def assert_holds_all_of(export, old_export, *, is_promised):
    """An export may gain columns. A guess follows today's model, unless a promise is about it."""
    for now, then in zip(*(csv.DictReader(each.splitlines()) for each in (export, old_export)), strict=True):
        for column, cell in then.items():
            if cell and now[column] != cell:
                assert now["source"] == "guess"
                assert not is_promised or float(now[column]) == pytest.approx(float(cell), abs=1e-3)

import pytest


@pytest.fixture
def on_disk(monkeypatch):
    """Every table is kept on disk, in blocks of two rows."""
    for name, value in {
        "spill.IN_MEMORY_BYTES": 0,
        "blocks.IN_MEMORY_BYTES": 0,
        "blocks.BLOCK_CELLS": 1,
        "blocks._FEWEST_ROWS": 2,
        "tables.arrow._MOST_CELLS_AT_ONCE": 0,
        "tables.arrow._FEWEST_ROWS_BY_COLUMN": 2,
    }.items():
        monkeypatch.setattr(f"rueless.formats.{name}", value)

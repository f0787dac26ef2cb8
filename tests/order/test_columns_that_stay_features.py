"""Columns that look a little like a broken embedding, or like identifiers, and are neither."""

import pandas as pd
import pytest

import rueless


@pytest.mark.parametrize("lists", [[[1], [1, 2], [3, 4, 5]], [[1, 2]] * 5 + [[3]], [[0.5], [0.5, 1.5], []]])
def test_lists_of_unequal_length_are_categories(tmp_path, command, lists):
    pd.DataFrame({"tags": lists * 4}).to_parquet(table := tmp_path / "pool.parquet")
    assert "Text used as categories: 'tags'." in command("order", "start", tmp_path / "run", table)["notes"]


@pytest.mark.parametrize(("first", "gap"), [(0x4E00, " "), (0x3105, "")], ids=["spaced Han", "Bopomofo"])
def test_single_characters_make_free_text(first, gap):
    texts = [gap.join(chr(first + row + each) for each in range(4)) for row in range(12)]
    assert "Read as free text" in rueless.Orderer({"text": texts}).notes[0]

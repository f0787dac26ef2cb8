from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_python_examples_of_a_page_run_in_order(page):
    names = {}
    for block in page.read_text("utf-8").split("```python\n")[1:]:
        exec(block.partition("```")[0], names)
    assert "rueless" in names

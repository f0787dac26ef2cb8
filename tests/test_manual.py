"""Every example in the manual runs."""

import gzip
import json
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rueless.cli.main import main

ROOT = Path(__file__).parent.parent
TEXTS = {page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TRIAL = ROOT / "docs/examples/trial.md"
LINKS = "date,a--b,b--c,a--c\n"
FILES = {
    "links.csv": LINKS + "2026-03-02,14,22,9\n2026-03-03,31,20,8\n",
    "played.csv": LINKS + "2026-03-02,1,1,1\n2026-03-03,1,1,1\n",
    "fare.csv": "item,cost\ntaxi,19\n",
    "today.csv": LINKS + "2026-03-04,15,21,9\n",
    "arcs.csv": "a->m,m->z,a->z\n1,1,3\n1,4,3\n",
    **dict.fromkeys(["prices.csv", "costs.csv", "minutes.csv"], "x1,x2,x3,x4\n4,1,3,2\n1,2,4,3\n"),
    "sensors.txt": "2 4\n1 1 1 1\n2 1 2\n2 3 4\n",
    "plant.mps": "NAME plant\nROWS\n N cost\n G need\nCOLUMNS\n"
    + "".join(f" x{each} cost 1 need 1\n" for each in range(1, 5))
    + "RHS\n rhs need 2\nENDATA\n",
    "routes.py": "def solve(weights):\n    return weights == weights.min()\n",
    "berlin52.tsp": "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 30 0\n3 0 40\nEOF\n",
    "berlin52.opt.tour": "TYPE: TOUR\nDIMENSION: 3\nTOUR_SECTION\n1 2 3 -1\nEOF\n",
    "designs.csv": "length,drag\n" + "".join(f"{each},{each**2}\n" for each in range(7)),
    "quotes.csv": "quote,size,price\nq1,1,10\nq2,2,\nq3,3,\n",
}


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", TEXTS[name], re.DOTALL)


def test_the_recipes_do_what_they_say():
    names = {}
    for block in blocks("recipes.md", "python"):
        exec(block, names)
    decision, usual, legs = names["decider"].ask(hint=2 * names["km"]), names["usual"], names["legs"]
    by_map = names["plan_routes"](2 * names["km"], usual).vector
    assert decision.vector @ usual < 0.95 * (by_map @ usual)
    assert sorted(stop for route in decision.solution for stop in route if stop) == list(range(1, 13))
    shifts = [sum(decision.forecast[legs.index(leg)] for leg in pairwise(route)) for route in decision.solution]
    assert max(shifts) < names["SHIFT"] + 0.1 < sum(shifts)
    with_split, with_decision = np.sort(names["paid"], axis=0)[-10:].mean(axis=0)
    assert with_split < 0.95 * with_decision


@pytest.mark.parametrize("name", [name for name in TEXTS if blocks(name, "python") and name != "recipes.md"])
def test_the_python_examples_of_a_page_run_in_order(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(name, "python"):
        exec(block, names)
    assert "rueless" in names or "research" in names


def test_the_commands_run_on_small_files_of_those_names(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("rome99.gr.gz").write_bytes(gzip.compress(b"p sp 3000 1\na 1 3000 7\n"))
    Path("simulations").mkdir()
    pd.read_csv("designs.csv").to_parquet("simulations/0.parquet")
    shutil.copytree(ROOT / "examples", "examples")
    lines = [line for name in TEXTS for block in blocks(name, "sh") for line in block.splitlines()]
    for program, *arguments in (shlex.split(line, comments=True) for line in lines):
        assert program in ("make", "pip") or main(arguments) == 0, (arguments, capsys.readouterr().err)


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(set(ROOT.glob("docs/examples/*.md")) - {TRIAL}), ids=lambda page: page.stem)
def test_a_worked_example_runs_and_gives_the_advice_that_it_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    replay, *live = re.findall(r"^\$ rueless (.*)", text, re.MULTILINE)
    assert (main(["demo", "--out", "."]), main([*shlex.split(replay), "--json"])) == (0, 0)
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["conclusion"].partition(". ")[0] in text
    assert [line for line in live if main(shlex.split(line))] == []


def test_the_months_trial_prints_what_its_page_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = TRIAL.read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert main(["status", "flour.run"]) == 0
    printed = [line for line in capsys.readouterr().out.splitlines() if "solver seconds" not in line]
    assert [line for line in printed if " ".join(line.split()) not in " ".join(text.split())] == []
    assert "The trial can end now." in printed[2]


def test_the_map_names_files_and_tests_that_exist():
    tests = "".join(file.read_text("utf-8") for file in ROOT.glob("tests/**/*.py"))
    files, names = (re.findall(pattern, TEXTS["papers.md"]) for pattern in (r"`(\S+\.py)`", r"`(test_\w+)`"))
    assert len(files) > 20 < len(names)
    assert [file for file in files if not (ROOT / "src/rueless" / file).is_file()] == []
    assert [name for name in names if f"def {name}(" not in tests] == []

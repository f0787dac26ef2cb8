"""The public surface, and the examples in its docstrings."""

import doctest
import inspect
import subprocess
import sys

import grimp
import numpy as np
import pytest

import rueless

MODULES = [rueless, *(value for name in rueless.__all__ if inspect.ismodule(value := getattr(rueless, name)))]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_names_are_documented_with_examples_that_run(name):
    assert PUBLIC[name].__doc__
    names = {**PUBLIC, "np": np, "rueless": rueless}
    for example in doctest.DocTestFinder().find(PUBLIC[name], name, globs=names):
        assert not doctest.DocTestRunner().run(example).failed


def test_the_public_names_are_listed_and_no_other_is_loaded():
    assert {"Decider", "problems", "start_run"} < set(dir(rueless)) == set(rueless.__all__)
    assert not hasattr(rueless, "Deciders")


def test_help_imports_nothing_heavy():
    code = "import sys, rueless.cli.dispatch, rueless.cli.signals; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_no_two_files_import_each_other():
    graph = grimp.build_graph("rueless", cache_dir=None)
    pairs = {(module, other) for module in graph.modules for other in graph.find_modules_directly_imported_by(module)}
    assert len(pairs) > 1_000
    assert sorted(pair for pair in pairs if pair[::-1] in pairs) == []

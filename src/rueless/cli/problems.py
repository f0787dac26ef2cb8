"""The oracle that the problem flags describe."""

import csv
import pkgutil
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rueless.core.checks import folded, one_of
from rueless.core.errors import InputError, SolverError
from rueless.core.wording import quoted
from rueless.decide.oracle import Oracle
from rueless.formats.history import CostHistory
from rueless.problems import Choose, Problem, RoundTrip, Steiner
from rueless.problems.graph import item_key


class _Kind(NamedTuple):
    build: Callable[[Sequence[str], Namespace], Problem]
    flags: tuple[str, ...] = ()


def _choose(items: Sequence[str], options: Namespace) -> Problem:
    return Choose(
        items, k=1 if options.k is None else options.k, sense=options.sense or "min", domain=options.domain or "any"
    )


def _steiner(items: Sequence[str], options: Namespace) -> Problem:
    if options.terminals is None:
        raise InputError("The problem 'steiner' needs the nodes to join. Name them, as --terminals a,b,c.")
    names = [name.strip() for row in csv.reader(options.terminals.splitlines(), skipinitialspace=True) for name in row]
    return Steiner(items, terminals=filter(None, names))


_PROBLEMS = {
    "choose": _Kind(_choose, ("k", "domain")),
    "round-trip": _Kind(lambda items, options: RoundTrip(items, directed=options.directed)),
    "steiner": _Kind(_steiner, ("terminals",)),
}
_SOLVER_FLAGS = ("ratio", "domain", "radius")


def check_problem_flags(options: Namespace) -> None:
    """Refuse, before any file is read, a flag that would otherwise be silently ignored."""
    if (options.problem is None) == (options.solver is None):
        raise InputError(
            f"Give one of --problem ({', '.join(_PROBLEMS)}) and, for your own solver, --solver module:function."
        )
    chosen, allowed = "--solver", set(_SOLVER_FLAGS)
    if options.problem is not None:
        chosen = f"--problem {options.problem}"
        allowed = set(_PROBLEMS[one_of("problem", options.problem, list(_PROBLEMS))].flags)
    for flag in (*_SOLVER_FLAGS, *(flag for kind in _PROBLEMS.values() for flag in kind.flags)):
        if flag not in allowed and getattr(options, flag) is not None:
            raise InputError(f"--{flag} does not apply to {chosen}. Leave it out.")


def oracle_for(history: CostHistory, options: Namespace) -> Oracle:
    if options.solver is not None:
        return Oracle(
            _imported(options.solver),
            items=history.items,
            ratio=options.ratio,
            sense=options.sense or "min",
            domain=options.domain or "nonnegative",
            radius=options.radius,
        )
    # Ties go to the first item, and must not depend on how the file's columns are arranged.
    items = sorted(history.items, key=lambda item: (item_key(item), folded(item), item))
    try:
        problem = _PROBLEMS[options.problem].build(items, options)
    except InputError as error:
        raise InputError(f"{options.costs}: {error}") from None
    if options.sense not in (None, problem.sense):
        raise InputError(f"The problem {quoted(options.problem)} has no --sense {options.sense}. Leave it out.")
    return problem.oracle()


def _imported(name: str) -> Any:
    module, _, function = name.rpartition(":")
    if not module or not function:
        raise InputError(f"Write --solver as module:function, such as routes:solve, not {quoted(name)}.")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    sys.path.insert(0, str(folder))
    if not all(part.isidentifier() for part in f"{module}.{function}".split(".")):
        raise InputError(f"--solver {quoted(name)} is no Python name. Write it as module:function or file.py:function.")
    try:
        found = pkgutil.resolve_name(module + ":")
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(
                f"--solver: there is no module {quoted(module)}. Run from its folder, or give its path."
            ) from error
        raise SolverError(f"Importing the solver {quoted(name)} raised {type(error).__name__}: {error}.") from error
    try:
        return pkgutil.resolve_name(f"{module}:{function}")
    except AttributeError:
        where = getattr(found, "__file__", None) or module
        raise InputError(f"--solver: {where} has no function {quoted(function)}. Check its name.") from None

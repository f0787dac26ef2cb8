"""The user's own solver, as the flags describe it."""

import inspect
import pkgutil
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import invalidate_caches
from pathlib import Path
from typing import Any

from rueless.cli.signals import endings_interrupt
from rueless.core.errors import InputError, SolverError
from rueless.core.wording import quoted
from rueless.decide.solving.oracle import Oracle

# On a worker: the modules imported for a solver, and for which command.
_users_modules: dict[str, str] = {}


@contextmanager
def own_oracle(items: Sequence[str], options: Namespace, **stored: Any) -> Iterator[Oracle]:
    promises: dict[str, Any] = {
        flag: getattr(options, flag)
        for flag in ("ratio", "sense", "domain", "radius", "time_limit", "takes_forecast")
        if getattr(options, flag, None) is not None
    } | stored
    if options.solver is not None:
        promises.pop("time_limit", None)
        solve = imported(options.solver, Path.cwd())
        arguments = _arguments_of(solve)
        promises.setdefault("takes_request", arguments[1:2] == ["request"])
        promises.setdefault("takes_forecast", "forecast" in arguments[1:])
        yield Oracle(solve, items=items, **promises)
        return
    from rueless.problems import Program

    with ExitStack() as stack:
        # The program has a session of its own, so a signal would end us and leave it running.
        stack.enter_context(endings_interrupt())
        yield stack.enter_context(Program(options.solver_command, items=items, **promises)).oracle()


def _arguments_of(solve: Any) -> list[str]:
    try:
        return list(inspect.signature(solve).parameters)
    except (TypeError, ValueError):
        # Some compiled functions do not show their arguments.
        return []


class ImportedSolver:
    """A solver that a worker imports for itself, as if it had been started in this folder."""

    def __init__(self, name: str, folder: Path, command: str) -> None:
        self._place, self._solve = (name, folder, command), imported(name, folder)
        self.__qualname__ = getattr(self._solve, "__qualname__", name)

    def __call__(self, *call: Any, **named: Any) -> Any:
        return self._solve(*call, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return _imported_anew, self._place


def _imported_anew(name: str, folder: Path, command: str) -> Any:
    """A worker outlives the command, and the user may have edited their modules since the last one."""
    for module, imported_for in list(_users_modules.items()):
        if imported_for != command:
            del _users_modules[module]
            sys.modules.pop(module, None)
    invalidate_caches()
    before = set(sys.modules)
    try:
        return imported(name, folder)
    finally:
        for module in sys.modules.keys() - before:
            file = Path(getattr(sys.modules[module], "__file__", None) or "")
            is_installed = "site-packages" in file.parts or module.partition(".")[0] in (
                *sys.stdlib_module_names,
                "rueless",
            )
            if file.is_relative_to(sys.path[0]) and not is_installed:
                _users_modules[module] = command


def imported(name: str, folder: Path, role: str = "solver") -> Any:
    """The user's function. ``role`` is also the name of its flag."""
    module, _, function = name.rpartition(":")
    if not module or not function:
        raise InputError(f"Write --{role} as module:function, such as routes:solve, not {quoted(name)}.")
    if module.endswith(".py"):
        folder, module = (folder / module).resolve().parent, Path(module).stem
    if sys.path[0] != str(folder):
        sys.path.insert(0, str(folder))
    if not all(part.isidentifier() for part in f"{module}.{function}".split(".")):
        raise InputError(f"--{role} {quoted(name)} is no Python name. Write it as module:function or file.py:function.")
    try:
        found = pkgutil.resolve_name(module + ":")
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(
                f"--{role}: there is no module {quoted(module)}. Run from its folder, or give its path."
            ) from error
        raise SolverError(f"Importing the {role} {quoted(name)} raised {type(error).__name__}: {error}.") from error
    try:
        return pkgutil.resolve_name(f"{module}:{function}")
    except AttributeError:
        where = getattr(found, "__file__", None) or module
        raise InputError(f"--{role}: {where} has no function {quoted(function)}. Check its name.") from None

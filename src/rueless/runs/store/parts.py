"""Policies and models as a run stores them: by name and options, or not at all."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from rueless.core.checks import resolve
from rueless.core.errors import InputError

Part = TypeVar("Part")


def described(role: str, given: Any, kind: type, table: Mapping[str, Callable[..., Any]]) -> dict[str, Any]:
    """``options`` is None for a part of the user's own, or one that holds such."""
    part = resolve(role, given, kind, table)
    name, options = given if isinstance(given, str) else part.name, None
    if type(part) is table.get(name) and is_dataclass(part):
        options = {each.name: getattr(part, each.name) for each in fields(part) if each.init}
        # Defaults are left to the release that opens the run.
        options = {key: value for key, value in options.items() if value != getattr(table[name](), key)}
        options = options if all(isinstance(each, int | float | str | None) for each in options.values()) else None
    return {"name": name, "options": {} if isinstance(given, str) else options}


def rebuilt(
    role: str, stored: dict[str, Any], given: Any, kind: type, table: Mapping[str, Callable[..., Part]]
) -> Part:
    if stored["options"] is not None:
        if given is not None and described(role, given, kind, table) != stored:
            raise InputError(f"This run's {role} is {stored['name']!r}, and cannot be changed. Leave out {role}=.")
        return table[stored["name"]](**stored["options"])
    if not isinstance(given, kind) or getattr(given, "name", None) != stored["name"]:
        raise InputError(
            f"This run has your own {role}, {stored['name']!r}. Give it again: open_run(path, {role}=...)."
        )
    return resolve(role, given, kind, table)

"""Policies and models as a run stores them: by name and options, or not at all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, TypeVar

from rueless.core.checks import resolve
from rueless.core.errors import InputError

Part = TypeVar("Part")


@dataclass(frozen=True, kw_only=True)
class StoredPart:
    """``settings`` are its constructor's arguments, or None if it is the user's own or holds something that is."""

    name: str
    settings: dict[str, Any] | None


def described(role: str, given: Any, kind: type, table: Mapping[str, Callable[..., Any]]) -> StoredPart:
    part = resolve(role, given, kind, table)
    if isinstance(given, str):
        return StoredPart(name=given, settings={})
    if type(part) is not table.get(part.name) or not is_dataclass(usual := type(part)()):
        return StoredPart(name=part.name, settings=None)
    # Defaults are left to the release that opens the run.
    names = [each.name for each in fields(usual) if each.init and getattr(part, each.name) != getattr(usual, each.name)]
    settings = {name: getattr(part, name) for name in names}
    is_plain = all(isinstance(each, int | float | str | None) for each in settings.values())
    return StoredPart(name=part.name, settings=settings if is_plain else None)


def rebuilt(role: str, stored: StoredPart, given: Any, kind: type, table: Mapping[str, Callable[..., Part]]) -> Part:
    if stored.settings is not None:
        if given is not None and described(role, given, kind, table) != stored:
            raise InputError(f"This run's {role} is {stored.name!r}, and cannot be changed. Leave out {role}=.")
        return table[stored.name](**stored.settings)
    if not isinstance(given, kind) or getattr(given, "name", None) != stored.name:
        raise InputError(f"This run has your own {role}, {stored.name!r}. Give it again: open_run(path, {role}=...).")
    return resolve(role, given, kind, table)

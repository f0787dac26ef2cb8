"""The policies that a replay compares."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol, TypeVar

from rueless.core.checks import resolve
from rueless.core.errors import InputError


class _Named(Protocol):
    @property
    def name(self) -> str: ...


Part = TypeVar("Part", bound=_Named)


def lineup(given: object, kind: type, table: Mapping[str, Callable[[], Part]]) -> dict[str, Part]:
    """Policies by their names. Those that share one, with other options, go by their ``repr``."""
    listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not listed:
        raise InputError("policies is empty. Name at least one, or leave it out for the usual ones.")
    distinct = {repr(policy): policy for policy in (resolve("policy", each, kind, table) for each in listed)}
    counts = Counter(policy.name for policy in distinct.values())
    return {policy.name if counts[policy.name] == 1 else text: policy for text, policy in distinct.items()}

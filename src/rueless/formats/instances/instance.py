"""What a reader finds in a file."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Instance:
    """What a file says of one problem: the arguments from which to build it, and its weights.

    Attributes:
        summary: The format and the sizes, for the user to check.
        arguments: For the problem's class.
        weights: In the problem's order of items, or by name. A graph and a model hold their own.
        is_named: False where the file only numbers its items.
    """

    summary: str
    arguments: Mapping[str, Any]
    _: KW_ONLY
    weights: Any = None
    notes: list[str] = field(default_factory=list)
    is_named: bool = True

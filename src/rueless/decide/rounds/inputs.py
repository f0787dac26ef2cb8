"""What a user knows of a round before it is decided."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from rueless.core.arrays import Floats

Feature: TypeAlias = "float | str | Floats | tuple[str | None, ...]"


@dataclass(frozen=True, eq=False, kw_only=True)
class RoundInputs:
    """All that an ask is given, in the user's own units.

    The same record goes from Python, the command line or HTTP to the engine, the journal and the learner. It first
    holds the values as they were given. `rueless.decide.rounds.checks.checked_inputs` turns them into plain data.

    Attributes:
        hint: The user's forecast of the round's costs.
        time: When the round takes place. Once checked, it is ISO 8601 text.
        features: What else is known beforehand, by name. Once checked, each is a number, a category as text, an
            array with a number for each item, or a tuple with a category for each item.
        request: What this round asks for, as a mapping of JSON values.
        closed: The items that this round may not use. Once checked, they are their positions, in order.
        current: What the user's own rule would do. Once the engine has checked it, it is a `Point`.
    """

    hint: Any = None
    time: Any = None
    features: Any = None
    request: Any = None
    closed: Any = None
    current: Any = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


NO_INPUTS = RoundInputs()

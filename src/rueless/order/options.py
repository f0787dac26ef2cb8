"""The options of the ordering job."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rueless.core.catalogue import MODELS, PLANNERS
from rueless.core.checks import positive_number, proper_share, whole_number
from rueless.core.errors import InputError
from rueless.core.options import Options, option, share_in
from rueless.core.wording import quoted

# A replay compares several policies, and has no labeller from whom to hide its guesses.
NOT_OF_REPLAYS = ("policy", "blind_audit")
NO_LIST_OF_CLASSES = "This pool did not begin with a list of classes, so there is none to add to."


def _checked_class(name: str, given: Any) -> Any:
    if not isinstance(given := given.item() if hasattr(given, "item") else given, str | int) or not str(given).strip():
        raise InputError(f"{name} must be one class, such as 'relevant' or 1, not {quoted(given)}.")
    return given


def checked_classes(name: str, given: Any) -> list[Any]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable) or not (classes := list(given)):
        raise InputError(f"{name} must be a list, such as ['billing', 'bugs'], not {quoted(given)}.")
    return [each.item() if hasattr(each, "item") else each for each in classes]


@dataclass(frozen=True, kw_only=True, eq=False)
class OrderingOptions(Options):
    """What `Orderer`, `replay_order`, `start_run` and the ordering commands can be told."""

    model: Any = option(
        "auto",
        f"What predicts the labels: {MODELS}. In Python it may be an object from rueless.models.",
        metavar="NAME",
    )
    policy: Any = option(
        "auto",
        f"How to pick the next row: {PLANNERS}. In Python it may be an object from rueless.policies.",
        metavar="NAME",
    )
    classes: list[Any] | None = option(
        None,
        "The classes that a label may have. Any other is refused. The flag takes A,B or a file with one on each line.",
        check=checked_classes,
        metavar="A,B|FILE",
    )
    embed: Any = option(
        None,
        "The sentence model by which to read free text: its folder, or its name on Hugging Face, such as "
        "Xenova/all-MiniLM-L6-v2. Or your own vectors, one for each row: a .npy file or, in Python, an array or a "
        "function from texts to one.",
        metavar="MODEL",
    )
    max_error: float | None = option(
        None,
        "Stop once at most this share, such as 0.05, of the rows that came without a label is wrong. The least sure "
        "rows are then asked for first, and a random audit proves the promise.",
        check=proper_share,
        parse=share_in,
        metavar="E",
    )
    find: Any = option(
        None, "The class that is sought. Rows then come likeliest first.", check=_checked_class, metavar="CLASS"
    )
    recall: float | None = option(
        None,
        "Stop once at least this share, such as 0.95, of the rows of that class is proven to have been found.",
        check=partial(proper_share, usual=0.95),
        parse=share_in,
        metavar="R",
    )
    confidence: float = option(
        0.95,
        "The probability with which a promise on the errors or the recall must hold.",
        check=partial(proper_share, usual=0.95),
        parse=share_in,
        metavar="C",
    )
    tolerance: float | None = option(
        None,
        "For amounts, how far a guess may be from the truth and still be right. A limit on the errors needs it there.",
        check=positive_number,
        parse=float,
        metavar="T",
    )
    budget: int | None = option(
        None,
        "Stop after so many asks, chosen to make the other rows' guesses good.",
        check=partial(whole_number, least=1),
        parse=int,
    )
    blind_audit: bool = option(
        True,
        "Under a promise, ask for rows without showing their guesses. If you turn that off, the promise "
        "holds only if the labeller checks every guess that is shown.",
        check=lambda _, value: bool(value),
    )
    recheck: bool = option(
        False,
        "Labels may be slips. A doubtful one is asked for again, and a promise on the errors covers the slips too.",
        check=lambda _, value: bool(value),
    )
    trust_labels: bool = option(False, "Set no amount aside as wild.", check=lambda _, value: bool(value))
    seed: int = option(0, "The same seed gives the same run.", check=partial(whole_number, least=0), parse=int)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.classes, self.find) != (None, None) and isinstance(self.model, str) and self.model == "auto":
            object.__setattr__(self, "model", "classes")
        if self.recall is not None and self.find is None:
            raise InputError("A recall is the share found of one class. Name that class with find.")
        if self.find is not None and (self.max_error is not None or self.tolerance is not None):
            raise InputError(
                "A run either finds one class or limits the errors of all. With find, give recall instead."
            )
        if not self.stops_early and self.changed().keys() & {"tolerance", "confidence"}:
            raise InputError("A tolerance or a confidence belongs to a limit on errors. Give max_error too.")

    @property
    def stops_early(self) -> bool:
        return self.max_error is not None or self.budget is not None or self.find is not None

    @property
    def hides_guesses(self) -> bool:
        """The promise takes labels as true, so a guess that a labeller repeats unread would make it false.

        That holds before the audit as much as in it, since the audit does not check the labels.
        """
        return self.blind_audit and (self.max_error is not None or self.recall is not None)

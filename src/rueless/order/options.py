"""The options of the ordering job."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from rueless.core.catalogue import MODELS, PLANNERS
from rueless.core.checks import positive_number, proper_share, whole_number
from rueless.core.errors import InputError
from rueless.core.options import Options, option, share_in

# A replay compares several policies, and has no labeller from whom to hide its guesses.
NOT_OF_REPLAYS = ("policy", "blind_audit")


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
    embed: Any = option(
        None,
        "The sentence model by which to read free text: its folder, or its name on Hugging Face, such as "
        "Xenova/all-MiniLM-L6-v2.",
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
    confidence: float = option(
        0.95,
        "The probability with which that promise must hold.",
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
        "Under a limit on the errors, ask for rows without showing their guesses. If you turn that off, the promise "
        "holds only if the labeller checks every guess that is shown.",
        check=lambda _, value: bool(value),
    )
    seed: int = option(0, "The same seed gives the same run.", check=partial(whole_number, least=0), parse=int)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.stops_early and self.changed().keys() & {"tolerance", "confidence"}:
            raise InputError("A tolerance or a confidence belongs to a limit on errors. Give max_error too.")

    @property
    def stops_early(self) -> bool:
        return self.max_error is not None or self.budget is not None

    @property
    def hides_guesses(self) -> bool:
        """The promise takes labels as true, so a guess that a labeller repeats unread would make it false.

        That holds before the audit as much as in it, since the audit does not check the labels.
        """
        return self.blind_audit and self.max_error is not None

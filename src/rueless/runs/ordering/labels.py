"""The classes of a live run, under the markers and the rules with which it began."""

from collections.abc import Mapping
from typing import Any

from rueless.core.cells import NO_MARKERS, MissingMarkers
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.order.labels import ClassNames, Labels
from rueless.order.model import Model
from rueless.runs.sheets import missing_in


def run_labels(model: Model, setup: Mapping[str, Any], *, are_stored: bool = True) -> Labels:
    """A label that is stored has been checked, so no marker applies to it.

    A run whose setup lacks ``keeps_zeros`` began when 01 and 1 were one class, and they stay one in it.
    """
    if not isinstance(kind := model.labels(), ClassNames):
        return kind
    missing = NO_MARKERS if are_stored else missing_in(setup["layout"])
    return ClassNames(missing, keeps_zeros=setup.get("keeps_zeros", False))


def check_is_known(label: str, missing: MissingMarkers) -> None:
    if label.strip() in missing:
        mend = " If it is a class, pass --missing ''." * bool(label.strip())
        raise InputError(f"The label {quoted(label)} means missing. Leave the ask open until its class is known.{mend}")

"""Keeping wild labels from deciding the totals of an ordering replay."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

from rueless.core.arrays import Floats
from rueless.core.notes import Conclusion
from rueless.core.wording import listed
from rueless.order.screening.notes import wild_notes
from rueless.order.screening.screen import Screen, WildLabel

# A policy's loss is not to be trusted if this share of it arose while a wild label was still believed.
_MISLED_SHARE = 0.2


class WildFindings(NamedTuple):
    """The labels that one run ended with set aside, and by row the steps whose predictions each had misled."""

    wild: list[WildLabel]
    steps: dict[int, range]

    @classmethod
    def of(cls, screen: Screen, in_hand: int, batch: int) -> Self:
        def first_step_after(count: int) -> int:
            return -(-max(count - in_hand, 0) // batch) * batch

        wild = screen.wild()
        return cls(
            wild, {each.row: range(*map(first_step_after, (each.misled.start, each.misled.stop))) for each in wild}
        )


class WildRows:
    """The rows whose labels were set aside under the policy that is judged, or in at least half of all runs.

    No policy is charged for them, since nothing could have predicted a slip.
    """

    def __init__(self, findings: Mapping[str, Sequence[WildFindings]], name: Callable[[int], str]) -> None:
        self._findings, self._name = findings, name
        self._subject = (
            "auto" if "auto" in findings else next((each for each in findings if each != "random"), "random")
        )
        runs = [run for each in findings.values() for run in each]
        votes = Counter(each.row for run in runs for each in run.wild)
        found = {each.row: each for run in runs for each in run.wild if 2 * votes[each.row] >= len(runs)}
        found |= {each.row: each for run in findings.get(self._subject, [])[:1] for each in run.wild}
        self._wild = dict(sorted(found.items()))

    @property
    def rows(self) -> tuple[int, ...]:
        return tuple(self._wild)

    def uncharged(self, weights: Floats) -> Floats:
        """The weights with 0 for the wild rows, unless no other row has any."""
        kept = weights.copy()
        kept[list(self._wild)] = 0.0
        return kept if kept.any() else weights

    def misled(self, errors: Mapping[str, Floats]) -> list[str]:
        """The policies that owe much of their loss to a wild label. ``errors`` has a row for each run."""
        names = []
        for name, runs in self._findings.items():
            owed = sum(
                errors[name][run, sorted({step for row in self._wild for step in found.steps.get(row, ())})].sum()
                for run, found in enumerate(runs)
            )
            if owed > _MISLED_SHARE * errors[name].sum():
                names.append(name)
        return names

    def verdict(self, misled: Sequence[str]) -> Conclusion | None:
        """The conclusion, where the policies cannot be compared."""
        if self._subject not in misled and "random" not in misled:
            return None
        names = ", ".join(map(self._name, list(self._wild)[:3]))
        if len(self._wild) > 3:
            names += " and the others noted"
        return Conclusion(
            f"Correct or remove the label of {names}, then replay again: it decides too much of the totals to advise."
        )

    def notes(self, misled: Sequence[str]) -> list[str]:
        notes = wild_notes(list(self._wild.values()), self._name, "No policy is charged for that row. Check it.")
        if misled:
            notes.append(
                f"Much of the loss of {listed(misled)} arose before a wild label could be told from the others. The "
                "conclusion does not rest on that loss."
            )
        return notes

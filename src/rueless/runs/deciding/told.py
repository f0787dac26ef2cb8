"""The costs that a tell brings: checking that they fit their round, and filling their gaps."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted
from rueless.decide.rounds.costs import is_by_position, round_costs, total_cost
from rueless.decide.solving.recorded import point_of
from rueless.decide.solving.variant import closed_among
from rueless.runs.deciding.entries import NO_ITEMS, variant_in
from rueless.runs.deciding.filling import with_stand_ins
from rueless.runs.deciding.solver import RunSolver
from rueless.runs.deciding.timeline import Timeline, last_known
from rueless.runs.store.journal import Entry, Journal


@dataclass(frozen=True, kw_only=True)
class ToldCosts:
    """``own_order`` holds the items as the user listed them, where the run has put them in another order."""

    journal: Journal
    timeline: Timeline
    solver: RunSolver
    feedback: str
    own_order: list[str] | None

    def check_is_named(self, values: Any, what: str) -> None:
        """A bare list could be in the user's order of items or in the run's, so it is refused where those differ."""
        if (theirs := self.own_order) and is_by_position(oracle := self.solver.oracle, values):
            raise InputError(
                f"Give the {what} by name. A bare list could be in your order of items, {listed(theirs, most=4)}, or "
                f"in the run's, {listed(oracle.items or (), most=4)}."
            )

    def checked(self, ask: Entry, value: Any, *, may_have_gaps: bool = False) -> Floats | float:
        """The total, or a cost for each item that the ask had, with NaN for those that were not given."""
        oracle, variant = self.solver.oracle, variant_in(ask, self.solver.first.dim)
        played = point_of(oracle, ask.data["played"])
        if self.feedback == "total":
            return total_cost(oracle, value, played)
        if isinstance(value, int | float):
            raise InputError("This run learns from each item's own cost, not from a total. Give them as --costs FILE.")
        self.check_is_named(value, "costs")
        # A row of a data frame carries its date as its name.
        day = getattr(value, "name", None)
        if isinstance(day, date) and not self.timeline.is_within(ask, self.timeline.calendar.moment_of(None, day)):
            raise InputError(f"These costs are dated {quoted(str(day))}, which is not this round. Give its own.")
        needed = NO_ITEMS if may_have_gaps else None if self.feedback == "full" else played.used
        costs = round_costs(oracle, value, needed, variant)[: variant.dim]
        if may_have_gaps and np.isnan(costs).all():
            raise InputError("No cost was given. If none will ever be known, skip the round.")
        return costs

    def whole(self, ask: Entry, told: Any) -> tuple[Any, Ints]:
        """Checked costs with a stand-in for each that is missing, and the items that got one."""
        gaps = (wanted := self._wanted(ask))[np.isnan(told[wanted])] if np.ndim(told) else NO_ITEMS
        if not gaps.size:
            return told, gaps
        known = last_known(self.journal, self.timeline.before(ask), gaps, self.solver.oracle.dim)
        return with_stand_ins(told, gaps, known)["costs"], gaps

    def _wanted(self, ask: Entry) -> Ints:
        """The items whose costs the tell of this ask must give."""
        oracle = self.solver.oracle
        if self.feedback != "full":
            return point_of(oracle, ask.data["played"]).used
        return np.setdiff1d(np.arange(oracle.dim), closed_among(oracle.dim, variant_in(ask, self.solver.first.dim)))

"""The rows that one promise covers, and whether their labels prove it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rueless.core.arrays import Flags, Floats, Ints
from rueless.order.stopping.audit import PRIOR_ERRORS, AuditTest
from rueless.order.stopping.outlook import usable
from rueless.order.stopping.rule import StopRule
from rueless.order.team import Standing

# Each audit spends this share of the risk that the earlier ones have left.
_RISK_SHARE = 0.7


class Stage(NamedTuple):
    """Rows to ask for in this order, with what was predicted of each when the stage began.

    Attributes:
        predictions: Each row's guess, spread and sureness.
        pool_size: Where the stage's cohort ended then.
        needed: How many more labels were thought to be needed, if that could be told.
        labels: How many rows of the pool had a label.
        risk: For an audit, its chance of passing wrongly. Its rows are all that had no label, in a random order.
        chances: For an audit, each guess's estimated chance of being wrong.
        is_label: For an audit that rechecks, which of the frozen values are labels. Its rows are the whole cohort.
        is_final: The stage asks for nothing. It keeps the guesses of a promise that needed no audit.
    """

    rows: Ints
    predictions: Floats
    pool_size: int
    needed: float | None
    labels: int
    risk: float | None = None
    chances: Floats | None = None
    is_final: bool = False
    is_label: Flags | None = None

    def test(self) -> AuditTest:
        assert self.risk is not None
        assert self.chances is not None
        return AuditTest(self.rows.size, usable(float(self.chances.mean())), self.risk)


class Proof(NamedTuple):
    """The draws of the audit that proved a promise, and the wrong guesses among them. Both are 0 without an audit."""

    audited: int
    errors_found: int


@dataclass(frozen=True, eq=False)
class Cohort:
    """The rows that came without a label between two promises, as they stand now.

    Attributes:
        span: The stretch of the pool in which they lie. It may also hold labels in hand.
        rows: The rows themselves.
        stages: Those that were drawn for them.
        truths: The label of every row of the pool, or NaN, and ``standings`` the `Standing` of each.
    """

    rule: StopRule
    span: range
    rows: Ints
    stages: Sequence[Stage]
    truths: Floats
    standings: NDArray[np.int8]

    @property
    def allowed(self) -> int:
        return self.rule.allowed(self.rows.size)

    @cached_property
    def unlabelled(self) -> Ints:
        return self.rows[np.isnan(self.truths[self.rows])]

    @cached_property
    def stage(self) -> Stage | None:
        """The last one, unless added rows have ended it. Rows that came with their labels do not end an audit."""
        if not self.stages or not self.rows.size or (last := self.stages[-1]).rows.min() < self.span.start:
            return None
        return last if last.pool_size > (self.span[-1] if last.risk is None else self.rows[-1]) else None

    @property
    def audit(self) -> Stage | None:
        """The one that is under way, or has passed."""
        return self.stage if self.stage is not None and self.stage.risk is not None else None

    @cached_property
    def proof(self) -> Proof | None:
        """None until the promise can be made."""
        if self.rule.max_error is None:
            return None
        if (audit := self.audit) is not None and (proof := self._proof(audit, *self.outcomes(audit))):
            return proof
        return Proof(0, 0) if self.unsure <= self.allowed else None

    @property
    def unsure(self) -> int:
        """How many rows have no label that can be relied on."""
        return int(np.count_nonzero(self.standings[self.rows] < Standing.SURE))

    def waits_for(self, held: Collection[int]) -> bool:
        """Whether the audit would pass if the guesses of these rows, which are out with labellers, proved right."""
        if (audit := self.audit) is None:
            return False
        is_wrong, is_unknown = self.outcomes(audit)
        return self._proof(audit, is_wrong, is_unknown & ~np.isin(audit.rows, list(held))) is not None

    def _proof(self, audit: Stage, is_wrong: Flags, is_unknown: Flags) -> Proof | None:
        # An unsettled label that has replaced a frozen value, or has no part in the audit, may be one more error.
        is_unsettled = (self.standings > Standing.NONE) & (self.standings < Standing.SURE)
        is_unsettled[audit.rows[~self._differs(audit)]] = False
        if (spare := self.allowed - np.count_nonzero(is_unsettled[self.rows])) < 0:
            return None
        # A wrong value that has been found is mended by its label.
        drawn, too_many = self._drawn(audit, is_unknown), int(spare + is_wrong.sum() + 1)
        count = audit.test().passed_at(too_many, is_wrong[:drawn], is_unknown[:drawn])
        return Proof(count, int(is_wrong[:count].sum())) if count else None

    @property
    def unanswered(self) -> Ints:
        """The rows that the audit has gone past without a label to go by. It takes their values to be wrong."""
        if (audit := self.audit) is None:
            return np.empty(0, dtype=np.intp)
        is_unknown = self.outcomes(audit)[1]
        return audit.rows[np.flatnonzero(is_unknown[: self._drawn(audit, is_unknown)])]

    def _drawn(self, audit: Stage, is_unknown: Flags) -> int:
        """How far the audit has come. A label that was settled beforehand is known without being reached."""
        reached = ~is_unknown if audit.is_label is None else ~is_unknown & ~(audit.is_label & (audit.chances == 0))
        return int(np.flatnonzero(reached).max(initial=-1)) + 1

    @property
    def frozen(self) -> Stage | None:
        """The stage that holds the promised guesses, which no longer follow the model."""
        if self.stages and self.stages[-1].is_final:
            return self.stages[-1]
        return self.audit if self.proof is not None and self.proof.audited else None

    def next_risk(self) -> float:
        audits = sum(each.risk is not None for each in self.stages)
        return float((1 - self.rule.confidence) * _RISK_SHARE * (1 - _RISK_SHARE) ** audits)

    def rest_of(self, audit: Stage, lost: int = 0) -> tuple[float, float]:
        """The draws that it is likely to take yet, and the share of errors that its draws so far suggest.

        So many draws are ``lost``: they count as errors, and no label mends them.
        """
        (is_wrong, is_unknown), test = self.outcomes(audit), audit.test()
        drawn, errors = int((~is_unknown[: self._drawn(audit, is_unknown)]).sum()), int(is_wrong.sum())
        rate = (errors + lost + PRIOR_ERRORS) / (drawn + lost + PRIOR_ERRORS / test.rate)
        return test.more_draws(self.allowed - lost, rate, drawn + lost, errors + lost), rate

    def needed(self, labels: int) -> int | None:
        """How many more labels the promise is likely to take, now that the pool has so many. None if it is unknown."""
        most = self.unsure - self.allowed
        if self.audit is not None:
            lost = int(np.count_nonzero(self.standings[self.unanswered] == Standing.NONE))
            return int(np.clip(np.ceil(self.rest_of(self.audit, lost)[0]), 1, most))
        if self.stage is None or self.stage.needed is None:
            return None
        return int(np.clip(np.ceil(self.stage.needed - labels + self.stage.labels), 1, most))

    def among(self, flags: Flags) -> Flags:
        """The flags of the pool's rows, with all that lie outside the cohort cleared."""
        kept = np.zeros_like(flags)
        kept[self.span.start : self.span.stop] = flags[self.span.start : self.span.stop]
        return kept

    def outcomes(self, audit: Stage) -> tuple[Flags, Flags]:
        """Which frozen values are known to be wrong, and which are not known to be either.

        A guess and one label that agree settle each other. A label that was itself frozen needs a second one.
        """
        standings, differs = self.standings[audit.rows], self._differs(audit)
        is_known = standings == Standing.SURE
        if audit.is_label is not None:
            is_known |= (standings == Standing.UNCHECKED) & ~differs & ~audit.is_label
        return differs & is_known, ~is_known

    def _differs(self, audit: Stage) -> Flags:
        return self.rule.are_wrong(audit.predictions[:, 0], self.truths[audit.rows])

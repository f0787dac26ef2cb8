"""What the comparison with the user's own rule has found, in figures and in words."""

import math
from dataclasses import dataclass

from rueless.core.notes import Conclusion
from rueless.core.wording import amount, counted

# Two rules are level once the interval rules out a difference of this share.
LEVEL = 0.01

_HEADLINES = {
    "better": "Rueless does better than your own rule.",
    "worse": "Your own rule does better than rueless.",
    "level": f"Rueless and your own rule are level, to within {LEVEL:.0%}.",
    "open": "It is too early to say whether rueless does better than your own rule.",
}
_STOP_GIVING = "stop giving your rule's decision as 'current'"
_ENDINGS = {
    "better": f"The trial can end now. To end it, {_STOP_GIVING}, and rueless decides every round.",
    "worse": "The trial can end now. To end it, go back to your own rule, and stop asking rueless.",
    "level": f"The trial can end now. To end it, go back to your own rule, or else {_STOP_GIVING}.",
}


@dataclass(frozen=True, kw_only=True)
class VersusCurrent:
    """What rueless saves against the user's own rule, in the rounds that were asked with ``current``.

    Under full feedback it is what the decisions did save. Under partial feedback it is an estimate of what rueless
    would have saved had it decided all those rounds. For payoffs, a saving is a gain.

    Attributes:
        saving: The share of the rule's cost that is saved, negative for a loss. None while that cost is 0.
        interval: Its 95% interval, which holds however often you look. The ends are infinite while too little is known.
        rounds: How many rounds were compared.
        amount: The saving over those rounds in your own units, and ``amount_interval`` its interval.
        followed: How many of them were decided by your rule.
        overridden: How many rounds with ``current`` were overridden.
        left_out: How many were not compared.
        verdict: ``"better"`` or ``"worse"`` once the interval leaves out 0, and ``"level"`` once it lies within 1% of
            0. Until then it is ``"open"``. Under full feedback, the last two go by rueless's own decisions.
        rounds_needed: About how many more rounds a verdict needs: 0 once there is one, and None if over 100,000.
        own_saving: Under full feedback, the amount that rueless would have saved had it never followed your rule.
    """

    saving: float | None
    interval: tuple[float, float]
    rounds: int
    amount: float
    amount_interval: tuple[float, float]
    followed: int
    overridden: int
    left_out: int
    verdict: str
    rounds_needed: int | None
    own_saving: float | None

    @property
    def conclusion(self) -> Conclusion:
        """All of this in sentences, with what to do next."""
        reasons = self._finding(), self._certainty(), self._following(), self._omissions(), self._next_step()
        return Conclusion(_HEADLINES[self.verdict], *reasons)

    def _finding(self) -> str:
        size = amount(abs(self.amount)) + ("" if self.saving is None else f", or {abs(self.saving):.1%},")
        rounds = counted(self.rounds, "round")
        if self.own_saving is None:
            verb = "saved" if self.amount >= 0 else "lost"
            return f"Over {rounds}, rueless alone would have {verb} an estimated {size} against your rule."
        return f"In {rounds}, rueless has {'saved' if self.amount >= 0 else 'lost'} {size} against your rule."

    def _certainty(self) -> str:
        if math.isinf(self.amount_interval[0]):
            return "There are too few rounds yet for an interval."
        is_share = math.isfinite(self.interval[0])
        low, high = self.interval if is_share else self.amount_interval
        least, most = (f"{abs(end):.1%}" if is_share else amount(abs(end)) for end in (low, high))
        between = f"a loss of {least} and a saving of {most}"
        if low > 0 or high < 0:
            between = f"a saving of {least} and one of {most}" if low > 0 else f"a loss of {most} and one of {least}"
        return f"With 95% confidence, however often you look, the true figure lies between {between}."

    def _following(self) -> str:
        sentence = f"Your rule decided {self.followed:,} of those rounds."
        if self.own_saving is None or self.own_saving >= min(self.amount, 0.0):
            return sentence
        return f"{sentence} Without following it, rueless would have lost {amount(-self.own_saving)}."

    def _omissions(self) -> str | None:
        said, unfair = [], self.left_out
        if self.overridden and self.own_saving is None:
            unfair -= self.overridden
            said.append(
                f"This leaves out {counted(self.overridden, 'overridden round')}. If you override one side's bad "
                "decisions more often than the other's, that side looks too good."
            )
        elif self.overridden:
            said.append(f"In {counted(self.overridden, 'overridden round')}, the decision counts, not what was played.")
        if unfair:
            said.append(f"It leaves out {counted(unfair, 'round')} whose costs were filled in or known beforehand.")
        return " ".join(said) or None

    def _next_step(self) -> str:
        if self.verdict != "open":
            return _ENDINGS[self.verdict]
        if self.rounds_needed is None:
            return "The difference is so small beside the noise that a verdict is not in sight."
        wait = "at least" if math.isinf(self.amount_interval[0]) else "about"
        return f"The trial can end with a verdict, which needs {wait} {counted(self.rounds_needed, 'more round')}."

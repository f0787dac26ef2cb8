"""What to make of a replay that stops early."""

from collections.abc import Mapping
from dataclasses import dataclass

from rueless.core.notes import Conclusion
from rueless.core.wording import amount
from rueless.order.stopping.rule import StopRule
from rueless.order.stopping.wording import claim_of
from rueless.replay.order_results import OrderResult

# One figure is taken to beat another only if it is below this share of it.
_CLEARLY = 0.9
_WORTH_IT = "You need not label every row."


@dataclass(frozen=True)
class StoppingVerdict:
    """``baseline`` is the loss of always guessing the labels' mean or their commonest class.

    ``counts_rows`` says that a loss is a share of rows, and no mean squared error.
    """

    rule: StopRule
    rows: int
    in_hand: int
    baseline: float
    counts_rows: bool

    def on(self, results: Mapping[str, OrderResult]) -> Conclusion:
        name = "auto" if "auto" in results else next(iter(results))
        ours, random = results[name], results.get("random") if name != "random" else None
        if ours.promised == 1:
            sentences = [
                self._headline(ours),
                f"{self._labelling(ours)} was enough to promise, with {amount(100 * self.rule.confidence)}% "
                f"confidence, that {claim_of(self.rule, self._covered)}.",
                f"It really left {self._outcome(ours)}.",
            ]
        else:
            sentences = [f"{self._labelling(ours)} left {self._outcome(ours)}."]
            if ours.promised is not None:
                sentences.append(f"The budget ran out before the promise could be made{_how_often(ours)}.")
        if random is not None:
            sentences.append(self._on_random(random, is_beside_a_promise=ours.promised == 1))
        return Conclusion(*sentences)

    def instead(self, results: Mapping[str, OrderResult]) -> str | None:
        """What to do in place of going live, where that is not worth it."""
        ours = results.get("auto") or next(iter(results.values()))
        if ours.promised != 1 or self._headline(ours) == _WORTH_IT:
            return None
        return "Label every row, or add columns that bear on the label and replay again."

    @property
    def _unlabelled(self) -> int:
        return self.rows - self.in_hand

    @property
    def _covered(self) -> str:
        return f"the {self._unlabelled:,} rows that came without a label" if self.in_hand else "all rows"

    def _headline(self, ours: OrderResult) -> str:
        """Whoever labels all but the rows that may be wrong keeps the promise without any guess."""
        asked, enough = ours.asked or 0.0, self._unlabelled - self.rule.allowed(self._unlabelled)
        if asked >= _CLEARLY * enough:
            more = " more" if self.in_hand else ""
            return f"Not worth it: labelling any {enough:,}{more} rows keeps that promise."
        wrong_guesses = ours.loss * self._unlabelled / (self._unlabelled - asked)
        if asked > enough / 2 and wrong_guesses >= _CLEARLY * self.baseline:
            return "Not worth it: the guesses are no better than giving every row the same label."
        return _WORTH_IT

    def _labelling(self, result: OrderResult) -> str:
        labels = self.in_hand + (result.asked or 0.0)
        text = f"Labelling {labels:,.0f} of the {self.rows:,} rows ({labels / self.rows:.0%})"
        return f"{text}, the {self.in_hand:,} in hand and {result.asked:,.0f} more," if self.in_hand else text

    def _outcome(self, result: OrderResult) -> str:
        if self.counts_rows:
            return f"{result.loss:.1%} of {self._covered} wrong"
        return f"a mean squared error of {amount(result.loss)}"

    def _on_random(self, random: OrderResult, *, is_beside_a_promise: bool) -> str:
        if random.promised == 1:
            return f"Labelling in random order took {self.in_hand + (random.asked or 0.0):,.0f} rows."
        if is_beside_a_promise:
            return f"In random order, the budget ran out before the promise could be made{_how_often(random)}."
        return f"Random order left {self._outcome(random)}."


def _how_often(result: OrderResult) -> str:
    return f" in {round(result.runs * (1 - result.promised))} of {result.runs} runs" if result.promised else ""

"""The advice with which a replay ends. It calls a difference real only if its 95% interval leaves out 0."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rueless.core.arrays import Floats
from rueless.core.notes import Conclusion
from rueless.core.wording import amount, counted
from rueless.replay.words import order_words, policy_words, sentence

CURRENT = "current"

FEWEST_ROUNDS = 10
_BLOCKS = 20
# Relative: a smaller difference is no reason to change a habit, however sure it is.
_WORTHWHILE = 0.005
# Relative: "no gain" is said only where the interval rules out a gain of this size.
_RULED_OUT = 0.01
# Relative: two fixed orders have no standard error, and are called level within this.
_ONE_RUN = 0.05


class Saving(NamedTuple):
    """By how much one policy did better than another, with the margin of its 95% interval.

    Attributes:
        base: The size of the other's total.
        is_share: Whether a share of that total means anything. It does not where the total is mostly cancelled.
    """

    amount: float
    margin: float
    base: float
    is_share: bool

    @property
    def lead(self) -> int:
        """1, 0 or -1 as it is clearly better, level or clearly worse."""
        return int(np.sign(self.amount)) * (abs(self.amount) > max(self.margin, _WORTHWHILE * self.base))

    @property
    def share(self) -> float | None:
        return self.amount / self.base if self.base else None

    @property
    def interval(self) -> tuple[float, float] | None:
        if not self.base or not np.isfinite(self.margin):
            return None
        return (self.amount - self.margin) / self.base, (self.amount + self.margin) / self.base

    def size(self, value: float) -> str:
        if not self.is_share:
            return amount(abs(value))
        return f"{abs(value) / self.base:.1%}" if abs(value) >= 0.0005 * self.base else "under 0.1%"

    def beside(self, earns: bool) -> str:
        """Such as "3.0% less than"."""
        if abs(self.amount) <= 1e-9 * self.base:
            return "the same as"
        return f"{self.size(self.amount)} {'more' if (self.amount > 0) == earns else 'less'} than"

    def certainty(self) -> str:
        low, high = self.amount - self.margin, self.amount + self.margin
        if self.margin <= 1e-9 * self.base:
            return "The difference was the same throughout."
        if low < 0 < high:
            return f"With 95% confidence, it is between a loss of {self.size(low)} and a gain of {self.size(high)}."
        least, most = map(self.size, sorted([low, high], key=abs))
        return f"With 95% confidence, the {'gain' if low >= 0 else 'loss'} is between {least} and {most}."


def saving_of(ours: Floats, theirs: Floats, sign: int, blind: int = 0) -> Saving:
    """The first ``blind`` rounds were decided before anything was known, and so say nothing of a policy."""
    saved, total = sign * (theirs - ours)[blind:], float(theirs.sum())
    # Neighbouring rounds are alike, so the error is taken over long blocks of them.
    sums = [block.sum() for block in np.array_split(saved, max(min(_BLOCKS, saved.size // 3), 1))]
    margin = stdtrit(len(sums) - 1, 0.975) * np.std(sums, ddof=1) * np.sqrt(len(sums)) if sums[1:] else np.inf
    is_share = abs(total) > 0.5 * np.abs(theirs).sum() and total * ours.sum() >= 0
    return Saving(float(saved.sum()), float(margin), abs(total), bool(is_share))


class Advice(NamedTuple):
    """What a deciding replay shows.

    Attributes:
        advice: As in `DecisionReplay`.
        conclusion: The advice and its reasons, in sentences.
        finding: The comparison alone, as part of a sentence.
        subject: The policy that was judged.
        rival: The one that it was judged against, if there is one.
        saving: Against the best other policy.
        suits_used_feedback: Whether no advice is given because the rounds usually lack some of their costs.
    """

    advice: str
    conclusion: Conclusion
    finding: str
    subject: str
    rival: str | None = None
    saving: Saving | None = None
    suits_used_feedback: bool = False

    @property
    def is_clear(self) -> bool:
        return self.advice not in ("no_gain", "cannot_tell")


def deciding_verdict(by_round: Mapping[str, Floats], sign: int, *, blind: int = 0, is_live: bool = False) -> Advice:
    """Judge ``auto``, or else the first policy, against what was played, or else against the best other.

    A rule that clearly beats both it and what was played is the rival instead.
    """
    subject = "auto" if "auto" in by_round else next(iter(by_round))
    ours, words = by_round[subject], {name: policy_words(name, "min" if sign > 0 else "max") for name in by_round}
    others = sorted(by_round.keys() - {subject}, key=lambda name: (sign * by_round[name].sum(), name))
    # Costs that add up to less than nothing are a profit.
    earns, we = sign < 0 or all(each.sum() < 0 for each in by_round.values()), words[subject]
    did = f"{'' if is_live else 'would have '}{'earned' if earns else 'cost'}"
    if not others:
        finding = f"{we} {did} {amount(-ours.sum() if earns and sign > 0 else ours.sum())}"
        mend = "To see whether to switch, give what you really played as --current"
        return Advice(
            "cannot_tell",
            Conclusion("There is nothing to compare with.", f"{sentence(finding)}. {mend}."),
            finding,
            subject,
        )
    savings = {name: saving_of(ours, by_round[name], sign, blind) for name in others}
    best = rival = others[0]
    if CURRENT in others and (
        savings[best].lead >= 0 or saving_of(by_round[CURRENT], by_round[best], sign, blind).lead >= 0
    ):
        rival = CURRENT
    rule = next((name for name in others if name != CURRENT), None)
    called = words | {
        rule or "": f"the best simple alternative, {words[rule]}" if rule and others[1:] else words[rule or CURRENT]
    }
    saving, finding = savings[rival], f"{we} {did} {savings[rival].beside(earns)} {called[rival]}"
    reasons = f"Over {counted(ours.size, 'round')}, {finding}. {saving.certainty()}"
    if CURRENT in others and rule is not None:
        other = rule if rival == CURRENT else CURRENT
        reasons += f" It {did} {savings[other].beside(earns)} {called[other]}."
    if ours.size < FEWEST_ROUNDS:
        advice, headline = "cannot_tell", "It is too early to tell."
        reasons = f"Over {counted(ours.size, 'round')}, {finding}, but with so few rounds any difference may be luck."
    elif saving.lead > 0:
        advice, headline = "adopt", f"{'Keep using' if is_live else 'Adopt'} {we}."
    elif saving.lead < 0:
        advice = "keep_current" if rival == CURRENT else "prefer_rule"
        headline = "Keep doing what you do now." if rival == CURRENT else f"Prefer {words[rival]}."
    elif saving.amount + saving.margin > _RULED_OUT * np.abs(by_round[rival]).sum():
        advice, headline = "cannot_tell", "It is too early to tell."
        reasons += " The rounds are too uneven to rule out luck, so a longer history is needed."
    else:
        advice, headline = "no_gain", f"Expect no gain from {we} here."
    return Advice(advice, Conclusion(headline, reasons), finding, subject=subject, rival=rival, saving=savings[best])


class OrderAdvice(NamedTuple):
    """What an ordering replay shows, and the ``policy`` to take in place of the one that it judged, if any.

    ``instead`` says what to do where going live is not advised.
    """

    conclusion: Conclusion
    policy: str | None = None
    instead: str | None = None


def ordering_verdict(
    losses: Mapping[str, tuple[float, float]],
    rows: int,
    is_classes: bool = False,
    baseline: float = np.inf,
    is_weighted: bool = False,
) -> OrderAdvice:
    """Judge ``auto``, or else the first policy, against random order, from each one's loss and its error."""
    subjects, best = [name for name in losses if name != "random"], min(losses, key=lambda name: losses[name][0])
    error = "share of mistakes" if is_classes else "squared error"
    if is_weighted:
        error = f"weighted {error}"
    if rows >= FEWEST_ROUNDS and losses[best][0] > baseline > 0:
        usual = "commonest class" if is_classes else "mean"
        reasons = f"In every order tried, the {error} is more than that of always guessing the {usual}."
        conclusion = Conclusion("These columns do not predict the label.", reasons)
        return OrderAdvice(conclusion, instead="Add columns that bear on the label, and replay again.")
    if "random" not in losses or not subjects:
        return _advice(
            "No gain can be stated without random order.", f"The least {error} came from {order_words(best)}."
        )
    if rows < FEWEST_ROUNDS:
        return _advice("Replay a larger pool.", f"With {counted(rows, 'row')}, any difference may be luck.")
    subject = "auto" if "auto" in subjects else subjects[0]
    (ours, our_error), (random, random_error) = losses[subject], losses["random"]
    if random == 0:
        return _advice("Work in any order.", "The labels are predicted without error even in a random one.")
    margin = 2 * float(np.hypot(our_error, random_error))
    noise = max(margin, 2 * _WORTHWHILE * random)
    if best != "random" and losses[best][0] < min((1 - _ONE_RUN) * ours, random - noise):
        how = f"{'Keep' if best == 'given' else 'Take'} {order_words(best)}, with --policy {best}."
        return _advice(
            how,
            f"Its {error} is {_less(losses[best][0], random)} than in random order, and "
            f"{_less(losses[best][0], ours)} than in {order_words(subject)}.",
            policy=best,
        )
    if ours < random - noise:
        low, high = (min(1 - ours / (random + side * margin), 0.99) for side in (-1, 1))
        beside = ""
        if "given" in losses and subject != "given":
            is_ahead = ours < (1 - _ONE_RUN) * (given := losses["given"][0])
            beside = (
                f" It is {_less(ours, given)} than in the file's order."
                if is_ahead
                else " The file's order does about as well."
            )
        return _advice(
            f"Work through such a pool in {order_words(subject)}.",
            f"The {error} is {_less(ours, random)} than in random order.",
            f"Allowing for the luck of the random orders, the saving is between {low:.0%} and {high:.0%}.{beside}",
        )
    if ours > random + noise:
        return _advice(
            "Prefer a random order here, with --policy random.",
            f"Its {error} is {_less(random, ours)} than that of {order_words(subject)}.",
            policy="random",
        )
    return _advice(
        "Work in any order that suits you.", f"On this pool, {order_words(subject)} is level with random order."
    )


def _advice(headline: str, *reasons: str, policy: str | None = None) -> OrderAdvice:
    return OrderAdvice(Conclusion(headline, *reasons), policy)


def _less(smaller: float, larger: float) -> str:
    share = 1 - smaller / larger
    return f"{share:.0%} less" if share < 0.99 else "over 99% less"

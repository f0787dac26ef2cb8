"""The one sentence with which a replay ends. It calls a difference real only past two standard errors."""

from collections.abc import Mapping, Set
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.wording import amount, counted

CURRENT = "current"

_FEWEST_ROUNDS = 10
_BLOCKS = 20
# Relative: a smaller difference is no reason to change a habit, however sure it is.
_WORTHWHILE = 0.005
# Relative: a larger difference is not level, however unsure it is.
_SIZEABLE = 0.03
# Relative: two fixed orders have no standard error, and are called level within this.
_ONE_RUN = 0.05


class _Comparison(NamedTuple):
    """``lead`` is 1, 0 or -1 as the subject is clearly better, level or clearly worse."""

    lead: int
    difference: str


class Advice(NamedTuple):
    """What a deciding replay shows.

    Attributes:
        advice: As in `DecisionReplay`.
        conclusion: The advice and its reason, as a sentence.
        finding: The comparison alone, as part of a sentence.
        subject: The policy that was judged.
        rival: The one that it was judged against, if there is one.
    """

    advice: str
    conclusion: str
    finding: str
    subject: str
    rival: str | None = None

    @property
    def is_clear(self) -> bool:
        return self.advice not in ("no_gain", "cannot_tell")


def deciding_verdict(by_round: Mapping[str, Floats], sign: int, bounded: Set[str], fixed: Floats | None) -> Advice:
    """Judge ``auto``, or else the first policy, against what was played, or else against the best other.

    A rule that clearly beats both it and what was played is the rival instead. ``fixed`` is the best fixed solution in
    hindsight, for a policy that has no rival.
    """
    subject = "auto" if "auto" in by_round else next(iter(by_round))
    ours = by_round[subject]
    others = sorted(by_round.keys() - {subject}, key=lambda name: (sign * by_round[name].sum(), name))
    would = f"would have {'cost' if sign > 0 else 'earned'}"
    if not others:
        finding = f"{subject} {would} {amount(ours.sum())}"
        if fixed is not None:
            finding = (
                f"{subject} {would} {_compared(ours, fixed, sign).difference} the best fixed solution in hindsight"
            )
        conclusion = f"Here {finding}; give what you really played as --current to see whether to switch."
        return Advice("cannot_tell", conclusion, finding, subject)
    rival = others[0]
    if CURRENT in others and any(
        _compared(by_round[each], by_round[rival], sign).lead >= 0 for each in (subject, CURRENT)
    ):
        rival = CURRENT
    called = "what you played" if rival == CURRENT else rival + ", the best of the others" * (len(others) > 1)
    habit = "what you do now" if rival == CURRENT else rival
    theirs = by_round[rival]
    lead, difference = _compared(ours, theirs, sign)
    finding, is_safer = f"{subject} {would} {difference} {called}", subject in bounded and rival not in bounded
    if CURRENT in others and rival != CURRENT:
        finding += f", and {_compared(ours, by_round[CURRENT], sign).difference} what you played"
    if ours.size < _FEWEST_ROUNDS:
        advice = "cannot_tell"
        conclusion = f"Replay a longer history: with {counted(ours.size, 'round')}, any difference may be luck."
    elif lead > 0:
        advice, conclusion = (
            "adopt",
            f"Use {subject}: over these {ours.size:,} rounds it {would} {difference} {called}.",
        )
    elif lead < 0:
        unless = f", unless costs may turn against your choices, where only {subject} has a proven bound"
        advice = "keep_current" if rival == CURRENT else "prefer_rule"
        conclusion = f"Prefer {habit}{unless * is_safer}: here {finding}."
    elif abs(ours.sum() - theirs.sum()) > _SIZEABLE * np.abs(theirs).sum():
        advice = "cannot_tell"
        conclusion = f"Replay a longer history: {finding}, but the rounds are too uneven to rule out luck."
    else:
        level = f"it is level ({difference.removesuffix(' than').removesuffix(' as')}) with {called}"
        worst_lead, worst_difference = _compared(ours, by_round[others[-1]], sign)
        if worst_lead > 0:
            level += f", and {would} {worst_difference} {others[-1]}"
        advice, conclusion = "no_gain", f"Expect no gain from moving from {habit} to {subject}: {level}."
        if is_safer:
            conclusion = f"Use {subject} for its proven bound, not for a gain over {habit}: {level}."
    return Advice(advice, conclusion, finding, subject, rival)


def _compared(ours: Floats, theirs: Floats, sign: int) -> _Comparison:
    excess, base = float((ours - theirs).sum()), float(theirs.sum())
    # Neighbouring rounds are alike, so the error is taken over long blocks of them.
    sums = [block.sum() for block in np.array_split(ours - theirs, min(_BLOCKS, ours.size))]
    error = np.std(sums, ddof=1) * np.sqrt(len(sums)) if len(sums) > 1 else np.inf
    is_clear = abs(excess) > max(2 * error, _WORTHWHILE * abs(base))
    lead = int(is_clear) * (1 if sign * excess < 0 else -1)
    if abs(excess) <= 1e-9 * abs(base):
        return _Comparison(0, "the same as")
    # A share of a total that is negative, or mostly cancelled, would mislead.
    is_share = base > 0.5 * np.abs(theirs).sum() and base + excess >= 0
    share = abs(excess) / base if is_share else 0.0
    size = amount(abs(excess)) if not is_share else f"{share:.1%}" if share >= 0.0005 else "under 0.1%"
    return _Comparison(lead, f"{size} {'more' if excess > 0 else 'less'} than")


def ordering_verdict(losses: Mapping[str, tuple[float, float]], rows: int, is_classes: bool = False) -> str:
    """Judge ``auto``, or else the first policy, against random order, from each one's loss and its error."""
    subjects = [name for name in losses if name != "random"]
    if "random" not in losses or not subjects:
        best = min(losses, key=lambda name: losses[name][0])
        return f"The least error came from {best}; replay 'random' beside another policy to measure the gain."
    if rows < _FEWEST_ROUNDS:
        return f"Replay a larger pool: with {counted(rows, 'row')}, any difference may be luck."
    subject = "auto" if "auto" in subjects else subjects[0]
    error = "share of mistakes" if is_classes else "squared error"
    (ours, our_error), (random, random_error) = losses[subject], losses["random"]
    if random == 0:
        return "Work in any order: the labels are predicted without error even in a random one."
    noise = max(2 * float(np.hypot(our_error, random_error)), 2 * _WORTHWHILE * random)
    given = losses["given"][0] if "given" in losses and subject != "given" else None
    if given is not None and given < min((1 - _ONE_RUN) * ours, random - noise):
        return f"Keep the file's order: its {error} is {_less(given, ours)} than that of {subject}."
    if ours < random - noise:
        beside = "" if given is None else ", though the file's order does about as well"
        if given is not None and ours < (1 - _ONE_RUN) * given:
            beside = f", and {_less(ours, given)} than in the file's order"
        # The default order of classes follows the labels, so it cannot be planned ahead.
        plan = "rueless order start --model classes" if is_classes and subject == "auto" else "rueless order plan"
        plan += f" --policy {subject}" * (subject != "auto")
        return (
            f"Order pools like this one with '{plan}': the {error} is {_less(ours, random)} "
            f"than in random order{beside}."
        )
    if ours > random + noise:
        return f"Prefer a random order here: its {error} is {_less(random, ours)} than that of {subject}."
    return f"Work in any order that suits you: on this pool {subject} and random order are level within noise."


def _less(smaller: float, larger: float) -> str:
    share = 1 - smaller / larger
    return f"{share:.0%} less" if share < 0.99 else "over 99% less"

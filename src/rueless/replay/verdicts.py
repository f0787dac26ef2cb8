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


def deciding_verdict(by_round: Mapping[str, Floats], sign: int, bounded: Set[str], fixed: Floats) -> str:
    """Judge ``auto``, or else the first policy, against what was played, or else against the best other.

    ``fixed`` is the best fixed solution in hindsight, for a policy that has no rival.
    """
    subject = "auto" if "auto" in by_round else next(iter(by_round))
    ours = by_round[subject]
    others = sorted(by_round.keys() - {subject}, key=lambda name: (sign * by_round[name].sum(), name))
    did = f"{subject} would have {'cost' if sign > 0 else 'earned'}"
    if not others:
        return (
            f"Here {did} {_compared(ours, fixed, sign).difference} the best fixed solution in hindsight; "
            "give what you really played as --current to see whether to switch."
        )
    rival = CURRENT if CURRENT in others else others[0]
    called = "what you played" if rival == CURRENT else rival
    if rival != CURRENT and len(others) > 1:
        called += ", the best of the others"
    theirs = by_round[rival]
    lead, difference = _compared(ours, theirs, sign)
    rival = "what you do now" if rival == CURRENT else rival
    if ours.size < _FEWEST_ROUNDS:
        return f"Replay a longer history: with {counted(ours.size, 'round')}, any difference may be luck."
    is_safer = subject in bounded and rival not in bounded
    if lead > 0:
        return f"Use {subject}: over these {ours.size:,} rounds it {did.partition(' ')[2]} {difference} {called}."
    if lead < 0:
        unless = f", unless costs may turn against your choices, where only {subject} has a proven bound"
        return f"Prefer {rival}{unless * is_safer}: here {did} {difference} {called}."
    if abs(ours.sum() - theirs.sum()) > _SIZEABLE * np.abs(theirs).sum():
        return f"Replay a longer history: {did} {difference} {called}, but the rounds are too uneven to rule out luck."
    level = f"it is level ({difference.removesuffix(' than').removesuffix(' as')}) with {called}"
    worst_lead, worst_difference = _compared(ours, by_round[others[-1]], sign)
    if worst_lead > 0:
        level += f", and {did.partition(' ')[2]} {worst_difference} {others[-1]}"
    if is_safer:
        return f"Use {subject} for its proven bound, not for a gain over {rival}: {level}."
    return f"Expect no gain from moving from {rival} to {subject}: {level}."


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

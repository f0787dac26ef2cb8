"""Whether a history can support the advice that its totals suggest.

It cannot where the totals rest on cells that were filled in, or on a few extreme costs, such as a router's huge number
for "no route".
"""

from collections.abc import Callable, Mapping

import numpy as np

from rueless.core.arrays import Flags
from rueless.core.notes import Conclusion
from rueless.core.wording import counted
from rueless.replay.charges import Charges
from rueless.replay.verdicts import Advice, deciding_verdict
from rueless.replay.words import policy_words, sentence

# The share that may be filled in: of the two totals that the advice compares, of any other, and of all the cells.
_MOST_FILLED, _MOST_FILLED_ELSEWHERE, _MOST_MISSING = 0.1, 0.25, 0.5
# With this share of the cells missing, gaps are no outage: the user does not get to know every cost.
_USUALLY_MISSING = 0.2
# A round is extreme at this many times a policy's usual one.
_EXTREME = 30.0
# The share of a policy's total from which its extreme rounds are named, and from which they decide it.
_NOTABLE, _DECISIVE = 0.05, 0.5
# More extreme rounds than this are a pattern, which the standard error can judge.
_FEW = 10
_MOST_NAMED = 5


def supported_verdict(
    charges: Mapping[str, Charges],
    sign: int,
    name_cell: Callable[[int, int], str],
    *,
    blind: int,
    is_log_of_played: bool = False,
    is_live: bool = False,
) -> tuple[Advice, list[str]]:
    """The verdict of `deciding_verdict`, as far as the history supports it, and notes.

    ``name_cell`` takes a round and an item, and says where that cost stands. The first ``blind`` rounds were decided
    before any cost was known. ``is_log_of_played`` says that the history holds only the costs of what was played.
    """

    def verdict_on(rounds: Flags | slice) -> Advice:
        by_round = {name: each.by_round[rounds] for name, each in charges.items()}
        return deciding_verdict(by_round, sign, blind=blind, is_live=is_live)

    verdict, notes = verdict_on(slice(None)), []
    is_extreme, share, cells = _extremes(charges, name_cell)
    if share >= _NOTABLE and not is_extreme.all():
        count, without = int(is_extreme.sum()), verdict_on(~is_extreme)
        others = "; and others" if max(count, len(cells)) > _MOST_NAMED else ""
        notes.append(
            f"Extreme costs in {counted(count, 'round')} make up {_percent(share)} of one policy's total: "
            f"{'; '.join(cells[:_MOST_NAMED])}{others}."
        )
        if np.allclose(paid := [each.by_round[is_extreme] for each in charges.values()], paid[0], 1e-9, 0) and paid[1:]:
            notes.append("Every policy paid them alike, so the conclusion leaves those rounds out.")
            verdict = without
        elif (share >= _DECISIVE or without.advice != verdict.advice) and (count <= _FEW or not verdict.is_clear):
            conclusion = Conclusion(
                "No advice can be given.",
                f"Extreme costs in {counted(count, 'round')} decide the totals, such "
                f"as {cells[0]}. If such a number only stands for a closed item, put in what running into it really "
                f"costs. Without those rounds, {without.finding}.",
            )
            verdict = verdict._replace(advice="cannot_tell", conclusion=conclusion)
    if cause := _guesswork(charges, is_log_of_played, verdict):
        is_usual = is_log_of_played or charges[verdict.subject].missing_share > _USUALLY_MISSING
        mend = _mend(is_usual=is_usual, is_live=is_live)
        verdict = verdict._replace(
            advice="cannot_tell",
            conclusion=Conclusion("No advice can be given.", f"{sentence(cause)}. {mend}."),
            saving=None,
            suits_used_feedback=is_usual,
        )
    return verdict, notes


def _mend(*, is_usual: bool, is_live: bool) -> str:
    """What to do about missing costs, which may be the usual thing or an outage."""
    if not is_usual:
        return "Correct those rounds, or wait for more" if is_live else "Give those costs, or a longer history"
    need = "A comparison needs the costs of the items that were not played, too"
    if is_live:
        return f"{need}. If you never learn them, start a run with --feedback used"
    return f"{need}. This history can still start a live run: 'rueless decide start RUN --history FILE --feedback used'"


def _extremes(charges: Mapping[str, Charges], name_cell: Callable[[int, int], str]) -> tuple[Flags, float, list[str]]:
    """The rounds that are extreme for some policy, the most that they make of a total, and their largest cells."""
    flags, share, cells = [], 0.0, []
    for each in charges.values():
        sizes = np.abs(each.by_round)
        # A mixture's tiny share of an item makes a tiny charge, which must not pass for the usual one.
        usual = float(np.quantile(sizes[sizes > 0], 0.75, method="lower")) if sizes.any() else 0.0
        flags.append(sizes > _EXTREME * usual)
        share = max(share, float(sizes[flags[-1]].sum() / (sizes.sum() or 1.0)))
        cells += [cell for cell in each.largest if cell.size > _EXTREME * usual]
    cells.sort(key=lambda cell: (-abs(cell.cost), cell.round))
    names = dict.fromkeys(f"{cell.cost:.12g} for {name_cell(cell.round, cell.item)}" for cell in cells)
    return np.any(flags, axis=0), share, list(names)


def _guesswork(charges: Mapping[str, Charges], is_log_of_played: bool, verdict: Advice) -> str | None:
    """Why the comparison rests on filled-in cells, if it does."""
    ours, compared = charges[verdict.subject], [verdict.subject, verdict.rival or verdict.subject]
    if not ours.missing_share:
        return None
    too_filled = [name for name in compared if charges[name].filled_share > _MOST_FILLED]
    too_filled += [name for name in charges if charges[name].filled_share > _MOST_FILLED_ELSEWHERE]
    name = too_filled[0] if too_filled else max(charges, key=lambda name: charges[name].filled_share)
    rests = (
        f"{_percent(charges[name].filled_share)} of the total of {policy_words(name)} "
        "rests on costs that were missing and had to be filled in"
    )
    if is_log_of_played:
        return f"the history holds only the costs of what you played, so {rests}"
    if ours.missing_share >= _MOST_MISSING:
        empty = f"{_percent(ours.missing_share)} of the history's cells are empty"
        return f"{empty}, and {rests}" if charges[name].filled_share else empty
    if too_filled:
        return rests
    if verdict.is_clear and verdict.rival is not None:
        theirs = charges[verdict.rival]
        difference = ours.by_round - theirs.by_round
        guessed = float(difference @ np.maximum(ours.filled_by_round, theirs.filled_by_round) / difference.sum())
        if guessed > _DECISIVE:
            return f"most of the difference between the policies arises on filled-in costs, and {rests}"
    return None


def _percent(share: float) -> str:
    return "over 99%" if 0.99 < share < 1 else "under 1%" if 0 < share < 0.01 else f"{share:.0%}"

"""Where a run that stops early stands, in words."""

from typing import Any

import numpy as np

from rueless.core.notes import Conclusion
from rueless.core.wording import amount, counted, listed
from rueless.order.labels import MAX_CLASSES, ClassNames, Labels
from rueless.order.stopping.cohort import Cohort
from rueless.order.stopping.rule import StopRule
from rueless.order.stopping.stopper import Stopper
from rueless.order.tags import TagSets, tags_in


def standing_of(
    stopper: Stopper, *, to_ask: int, open_asks: int, skipped: int, shown: int, is_spent: bool
) -> Conclusion:
    """What is promised, or what is still needed. ``shown`` counts the labels given with the guess in sight.

    ``is_spent`` says that rows are left to ask for, but no budget.
    """
    cohorts, unproven = stopper.cohorts, stopper.unproven
    cohort = unproven[0] if unproven else cohorts[-1]
    ending = _why_none_is_left(open_asks, skipped, is_budget=is_spent)
    guesses = []
    if stopper.labels and (count := cohort.unlabelled.size):
        guesses.append(f"The other {counted(count, 'row')} {'has a guess' if count == 1 else 'have guesses'}.")
    if stopper.rule.max_error is None:
        if to_ask:
            return Conclusion(f"The budget allows {counted(to_ask + open_asks, 'more label')}.")
        return Conclusion(*ending, *guesses)
    if not cohort.rows.size:
        return Conclusion("No row lacks its label, so there is nothing to promise.")
    claim, sure = claim_of(stopper.rule, _rows_of(cohort)), amount(100 * stopper.rule.confidence)
    if not unproven:
        labelled = cohort.rows.size - cohort.unlabelled.size
        sentences = [f"With {sure}% confidence, {claim}.", f"You labelled {labelled:,}.", *guesses]
        if (proof := cohort.proof) and proof.audited:
            sentences.append(
                f"The audit drew {counted(proof.audited, 'row')} at random, and found {proof.errors_found:,} wrong."
            )
        if stopper.rule.rechecks:
            sentences.append("This allows for slips, and takes a correction, or two answers that agree, as right.")
    elif not to_ask:
        sentences = [f"It cannot be promised that {claim}.", *ending]
    elif (needed := cohort.needed(stopper.labels)) is None:
        sentences = [f"It is too early to say how many labels it will take to promise that {claim}."]
    else:
        sentences = [f"It is likely to take about {counted(needed, 'more label')} to promise that {claim}."]
        if cohort.audit is not None:
            sentences.append("The guesses are frozen, and are being checked on rows drawn at random.")
    if unproven and (count := cohort.unanswered.size):
        sentences.append(
            f"The audit counts a row as wrong until its label is settled, and {counted(count, 'such row')} "
            f"{'is' if count == 1 else 'are'} skipped or still open. Answer those first."
        )
    if others := [each for each in cohorts if each is not cohort and each.proof is not None]:
        sentences.append(_kept(others))
    if shown and len(unproven) < len(cohorts):
        sentences.append(f"Guesses were shown for {counted(shown, 'row')}, so this assumes that you checked each.")
    return Conclusion(*sentences)


def small_classes(stopper: Stopper | None, kind: Labels) -> list[Any]:
    """The classes with so few rows under a promise that every one of those could be wrong within its limit."""
    if stopper is None or not isinstance(kind, ClassNames) or stopper.assurance() is None:
        return []
    if (stage := (cohort := stopper.cohorts[-1]).frozen) is None:
        return []
    values = cohort.truths.copy()
    values[stage.rows] = np.where(np.isnan(values[stage.rows]), stage.predictions[:, 0], values[stage.rows])
    sets, counts = np.unique(values[cohort.rows][~np.isnan(values[cohort.rows])], return_counts=True)
    sizes = np.zeros(len(kind.names))
    for number, count in zip(sets.tolist(), counts.tolist(), strict=True):
        sizes[list(tags_in(number)) if isinstance(kind, TagSets) else int(number)] += count
    return [name for name, size in zip(kind.names, sizes, strict=True) if size <= cohort.allowed]


def small_classes_note(classes: list[Any]) -> list[str]:
    if not classes:
        return []
    return [
        "The promise says nothing of a class so small that all of it could be wrong within the limit, which goes for "
        f"{listed(classes, most=MAX_CLASSES)}, and for any that has not been met. To be sure of one, use find."
    ]


def claim_of(rule: StopRule, rows: str) -> str:
    wrong = "wrong" if rule.tolerance is None else f"wrong by more than {amount(rule.tolerance)}"
    return f"at most {amount(100 * (rule.max_error or 0))}% of {rows} are {wrong}"


def _rows_of(cohort: Cohort) -> str:
    if cohort.rows.size == cohort.truths.size:
        return "all rows"
    rows = counted(cohort.rows.size, "added row" if cohort.span.start else "row")
    if cohort.rows.size < len(cohort.span):
        return f"the {rows} that came without a label"
    return f"the {rows}" if cohort.span.start else f"the first {rows}"


def _kept(cohorts: list[Cohort]) -> str:
    if len(cohorts) == 1:
        return f"The promise on {_rows_of(cohorts[0])} still stands, with the same values."
    return f"The promises on {len(cohorts):,} other batches of rows still stand, with the same values."


def _why_none_is_left(open_asks: int, skipped: int, *, is_budget: bool) -> list[str]:
    if is_budget and not open_asks:
        return ["The budget is spent."]
    sentences = ["The rest of the budget has been asked for." if is_budget else "No row is left to ask for."]
    if open_asks:
        sentences.append(f"Still without a label: {counted(open_asks, 'open row')}.")
    if skipped and not is_budget:
        sentences.append(f"{counted(skipped, 'skipped row')} can still be told.")
    return sentences

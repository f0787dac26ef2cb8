"""Where a run that stops early stands, in words."""

from rueless.core.wording import amount, counted
from rueless.order.stopping.stopper import Stopper


def standing_of(stopper: Stopper, to_ask: int, unlabelled: int, open_asks: int, skipped: int) -> str:
    rule = stopper.rule
    guesses = f" The other {counted(unlabelled, 'row')} {'has a guess' if unlabelled == 1 else 'have guesses'}."
    guesses *= bool(unlabelled and stopper.labels)
    if rule.max_error is None:
        more = f"The budget allows {counted(to_ask, 'more label')}."
        return more if to_ask else _why_none_is_left(unlabelled, open_asks, skipped) + guesses
    claim = f"at most {amount(100 * rule.max_error)}% of all rows are wrong"
    if promise := stopper.assurance():
        return f"With {amount(100 * rule.confidence)}% confidence, {claim}. You labelled {promise.labels:,}.{guesses}"
    if not to_ask:
        return f"It cannot be promised that {claim}. {_why_none_is_left(unlabelled, open_asks, skipped)}"
    if (needed := stopper.needed()) is None:
        return f"It is too early to say how many labels it will take to promise that {claim}."
    checking = " The guesses are frozen, and are being checked on rows drawn at random." * (stopper.audit is not None)
    return f"It is likely to take about {counted(needed, 'more label')} to promise that {claim}.{checking}"


def _why_none_is_left(unlabelled: int, open_asks: int, skipped: int) -> str:
    untold = f" Still without a label: {counted(open_asks, 'open row')}." * bool(open_asks)
    if unlabelled > open_asks + skipped:
        return f"The rest of the budget has been asked for.{untold}" if open_asks else "The budget is spent."
    return f"No row is left to ask for.{untold}" + f" {counted(skipped, 'skipped row')} can still be told." * bool(
        skipped
    )

"""Where a run that stops early stands, in words."""

from rueless.core.wording import amount, counted
from rueless.order.stopping.stopper import Stopper


def standing_of(stopper: Stopper, to_ask: int, unlabelled: int) -> str:
    rule, guesses = stopper.rule, f"The other {counted(unlabelled, 'row')} have guesses."
    if rule.max_error is None:
        return f"The budget allows {counted(to_ask, 'more label')}." if to_ask else f"The budget is spent. {guesses}"
    claim = f"at most {amount(100 * rule.max_error)}% of all rows are wrong"
    if promise := stopper.assurance():
        return f"With {amount(100 * rule.confidence)}% confidence, {claim}. You labelled {promise.labels:,}. {guesses}"
    if not to_ask:
        return f"It cannot be promised that {claim}, and no more rows can be asked for. Tell any open or skipped ones."
    if (needed := stopper.needed()) is None:
        return f"It is too early to say how many labels it will take to promise that {claim}."
    checking = " The guesses are frozen, and are being checked on rows drawn at random." * (stopper.audit is not None)
    return f"It is likely to take about {counted(needed, 'more label')} to promise that {claim}.{checking}"

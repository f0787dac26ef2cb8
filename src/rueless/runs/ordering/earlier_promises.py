"""What a run had promised if an earlier release, which recorded no promise, was the last to write to it."""

from itertools import accumulate

from rueless.order.stopping.stopper import Promised, Stopper
from rueless.runs.ordering.pool import LivePool


def promised_earlier(stopper: Stopper, pool: LivePool) -> Promised:
    """Such a promise was about all the rows that the pool had then, labels in hand among them. The last one stays."""
    for size in reversed(list(accumulate(len(lot.labels) for lot in pool.lots))):
        has_guesses = not stopper.is_in_hand[:size].all()
        if has_guesses and stopper.cohort_of(range(size), counts_in_hand=True).proof is not None:
            return Promised(ends=(size,), counts_in_hand=True)
    return Promised()

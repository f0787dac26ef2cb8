"""Where a search stands, in words."""

import math

from rueless.core.wording import amount, counted, listed, quoted
from rueless.order.finding.search import Search
from rueless.order.labels import ClassNames, Labels

# With so many labels and none of the class that is sought, its name may be a slip.
_MANY_LABELS = 10


def search_standing(search: Search, kind: Labels, *, is_open: bool) -> list[str]:
    """``is_open`` says whether rows may still be asked for."""
    assert isinstance(kind, ClassNames)
    (sought, *others), sure, found = kind.names, f"With {amount(100 * search.confidence)}% confidence", search.found
    missed, share = search.most_missed(), f"{math.floor(1000 * search.proven_recall()) / 10:g}%"
    sentences = [f"Found {counted(found, 'row')} of the class {quoted(sought)}, in {counted(search.labels, 'label')}."]
    if not missed:
        sentences.append(f"{sure}, there is no other.")
    elif search.is_proven:
        sentences.append(f"{sure}, that is at least {share} of them, and at most {missed:,} more can be left.")
    else:
        if (left := search.left()) is not None:
            sentences.append(f"An estimated {left:,.0f} more are left, which is no proof.")
        sentences.append(f"{sure}, the recall proven so far is {share}.")
    if search.recall is not None and not search.is_proven:
        goal = f"a recall of {amount(100 * search.recall)}%"
        if not is_open:
            sentences.append(
                f"Nothing more can be asked, and {goal} is not proven. A row without a label may be sought."
            )
        elif (needed := search.needed()) is not None:
            sentences.append(f"It is likely to take about {counted(needed, 'more label')} to prove {goal}.")
    if not found and search.labels >= _MANY_LABELS and others[1:]:
        sentences.append(f"The labels are {listed(others)}. If one of them is what you seek, start again with that.")
    return sentences

"""Recognising by their costs the rounds that a deciding run has learnt already."""

from collections.abc import Sequence

import numpy as np

from rueless.core.arrays import Flags, Floats


def agree(held: Floats | float | None, costs: Floats) -> bool:
    """Whether these are costs by item, and equal wherever both are known."""
    return isinstance(held, np.ndarray) and bool(((held == costs) | np.isnan(held + costs)).all())


def rounds_repeated(table: Floats, latest: Sequence[Floats], columns: Flags) -> int:
    """How many of an unlabelled table's first rows repeat the run's ``latest`` rounds, in these columns.

    Either the whole table is among those rounds, or it begins with the last of them, as a growing file does. Costs may
    also stay the same by nature. So rows that are all alike count only if they are the whole table, and came last.
    """
    ours, theirs = ([hash(row[columns].tobytes()) for row in rows] for rows in (latest, table))
    # Knuth, Morris and Pratt: the longest start of the table that ends at each place.
    sequence, matched = [*theirs, None, *ours], [0]
    for each in sequence[1:]:
        length = matched[-1]
        while length and each != sequence[length]:
            length = matched[length - 1]
        matched.append(length + (each == sequence[length]))
    length = len(theirs) if len(theirs) in matched else matched[-1]
    return length if len(set(theirs[:length])) > 1 or matched[-1] == len(theirs) else 0

"""Under partial feedback, what each side would have lost in a round in which only one of them was played.

Each estimate is doubly robust. It is the forecast, plus each error that was seen over the chance of seeing it. So it is
right on average whatever the forecast, and a good forecast makes it steady.
"""

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.asks import Sides


def by_items(sides: Sides, losses: Floats, forecast: Floats) -> tuple[float, float]:
    """The losses of the policy's own decision and of the user's, from those of the played items."""
    own, current, assignment = sides.own, sides.current, sides.assignment
    chances = np.zeros(losses.size)
    chances[own.used] += 1 - assignment.chance
    chances[current.used] += assignment.chance
    # Other items may have been told too, but not by a chance that is known.
    seen, estimates = sides.drawn.used, forecast.copy()
    estimates[seen] += (losses[seen] - forecast[seen]) / chances[seen]
    return own.dot(estimates), current.dot(estimates)


def by_totals(sides: Sides, total: float, forecast: Floats) -> tuple[float, float]:
    """The same, from the total of the side that was played."""
    if sides.agree:
        return total, total
    own, current, chance = sides.own.dot(forecast), sides.current.dot(forecast), sides.assignment.chance
    if sides.assignment.is_current:
        return own, current + (total - current) / chance
    return own + (total - own) / (1 - chance), current

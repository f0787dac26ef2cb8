"""The sequential spanning problem on its own, in floating point."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rueless.core.arrays import Floats, Ints, real_array
from rueless.core.catalogue import PLANNERS
from rueless.core.checks import LARGEST_NUMBER, resolve, whole_number
from rueless.core.errors import InputError
from rueless.order.orderer import plan
from rueless.order.planner import Planner
from rueless.order.planners.beam import Beam
from rueless.order.planners.optimal import MAX_ROWS, Optimal
from rueless.order.spanning.span import spanned


def spanning_cost(points: ArrayLike, order: Any = None) -> float:
    """The sum of each point's squared distance from the span of those before it (Definition 3.3).

    ``order`` holds some positions, or by default all. Over w uniform on the sphere, the expected loss of ``noiseless``
    in that order is this over d (Proposition 3.4).

    Example:
        >>> spanning_cost([[1, 0], [1, 1], [5, 3]], [0, 1])
        2.0
    """
    checked = checked_points("points", points)
    rows = np.arange(len(checked)) if order is None else np.asarray(order)
    is_valid = rows.ndim == 1 and rows.dtype.kind in "iu" and set(rows.tolist()) <= set(range(len(checked)))
    if not is_valid or np.unique(rows).size < rows.size:
        raise InputError(f"order must hold different positions, from 0 to {len(checked) - 1}.")
    return float(spanned(checked[rows])[1].sum())


def solve_ssp(points: ArrayLike, *, k: int | None = None, policy: str | Planner = "auto", seed: int = 0) -> Ints:
    """An order of ``k`` of the points, or of all, with a low spanning cost.

    ``auto`` is ``optimal`` on up to 22 points, and a beam of 64 on more.
    """
    checked = checked_points("points", points)
    k = len(checked) if k is None else whole_number("k", k, least=1, most=len(checked))
    if policy == "auto":
        policy = Optimal() if len(checked) <= MAX_ROWS else Beam(width=64)
    planner = resolve("policy", policy, Planner, PLANNERS)
    if isinstance(planner, Beam | Optimal):
        planner = replace(planner, steps=k)
    return plan(checked, model="noiseless", policy=planner, seed=seed)[:k]


def checked_points(name: str, points: ArrayLike) -> Floats:
    checked = real_array(name, points)
    if checked.ndim != 2 or not checked.size or not (np.abs(checked) <= LARGEST_NUMBER).all():
        raise InputError(f"{name} must be rows of finite numbers.")
    return checked

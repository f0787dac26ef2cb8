"""Does a solver keep its oracle's promises?"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from rueless.core.arrays import Floats, real_array
from rueless.core.checks import whole_number
from rueless.core.errors import InputError, SolverError
from rueless.core.seeds import generator
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, checked_oracle, loss_sign, solver_name, weight_cone
from rueless.decide.solving.solver import Solver, SolverUsage

_MOST_ENUMERATED = 20


def check_solver(
    oracle: Oracle, *, solutions: ArrayLike | Callable[[Floats], bool] | None = None, trials: int = 200, seed: int = 0
) -> str:
    """Call the solver on weights such as learners send: zeros, ties, tiny, huge, lopsided, and of every allowed sign.

    Each answer must have the right shape, lie within the radius, and keep the ratio. It returns a sentence
    that says how much was checked.

    Args:
        oracle: A small instance.
        solutions: Every feasible solution, one a row; or, for up to 20 items, a function that says whether a
            vector of zeros and ones is feasible. For an improper oracle, the comparison set. Without it the ratio
            is checked only against the solver's other answers, which finds fewer faults.
        trials: The number of calls.
        seed: The same seed gives the same weights.

    Example:
        >>> check_solver(rueless.problems.Choose(range(5), k=2).oracle(), solutions=lambda vector: vector.sum() == 2)
        '200 answers keep the ratio against all 10 solutions.'
    """
    sign = loss_sign(checked_oracle(oracle))
    known = None if solutions is None else _listed(oracle, solutions)
    if oracle.improper and known is None:
        raise InputError("An improper oracle is checked against its comparison set. Give that as solutions=.")
    answers: list[tuple[Floats, Point]] = []
    for weights in _weights(oracle, whole_number("trials", trials, least=1), whole_number("seed", seed, least=0)):
        try:
            answers.append((weights, Solver(oracle, SolverUsage())(sign * weights)))
        except SolverError as error:
            raise AssertionError(f"{error} The weights were {_shown(weights)}.") from error
    rivals = np.array([point.dense() for _, point in answers]) if known is None else known
    norms = np.linalg.norm(rivals, axis=1)
    if oracle.radius is not None and norms.max() > oracle.radius * (1 + 1e-6):
        raise AssertionError(f"The radius is {oracle.radius:g}, but {_shown(rivals[norms.argmax()])} is longer.")
    for weights, point in answers:
        said = f"For the weights {_shown(weights)}, the solver {solver_name(oracle)} returned {_shown(point.dense())}"
        if known is not None and not oracle.improper and not np.isclose(known, point.dense()).all(axis=1).any():
            raise AssertionError(f"{said}, which is not among the solutions.")
        best = rivals[(sign * rivals @ weights).argmin()]
        rounding = 1e-6 * float(np.abs(weights) @ (np.abs(best) + np.abs(point.dense())))
        if point.ratio is not None and sign * (point.dot(weights) - point.ratio * best @ weights) > rounding:
            raise AssertionError(
                f"{said}, with objective {point.dot(weights):.6g}. But {_shown(best)} has {best @ weights:.6g}, "
                f"so the ratio {point.ratio:g} does not hold."
            )
    if all(point.ratio is None for _, point in answers):
        return f"{trials:,} answers are well formed. Their quality is not checked, since no ratio is claimed."
    if known is None:
        return f"{trials:,} answers keep the ratio against each other. Give solutions= to check it against the optimum."
    return f"{trials:,} answers keep the ratio against all {len(known):,} solutions."


def _listed(oracle: Oracle, solutions: ArrayLike | Callable[[Floats], bool]) -> Floats:
    if callable(solutions):
        if oracle.dim > _MOST_ENUMERATED:
            raise InputError(f"At most {_MOST_ENUMERATED} items can be enumerated. Check a smaller instance.")
        solutions = list(filter(solutions, map(np.array, product((0.0, 1.0), repeat=oracle.dim))))
    rows = real_array("solutions", solutions)
    if rows.ndim != 2 or rows.shape[1] != oracle.dim or not len(rows) or not np.isfinite(rows).all():
        raise InputError(f"solutions must give at least one solution, each of {oracle.dim:,} finite numbers.")
    return rows


def _weights(oracle: Oracle, trials: int, seed: int) -> Iterator[Floats]:
    cone, dim, random = weight_cone(oracle), oracle.dim, generator(seed)
    yield from (cone.interior(dim), np.zeros(dim))[:trials]
    for trial in range(trials - 2):
        sizes = (
            random.random(dim),
            random.integers(0, 3, dim),
            random.lognormal(0, 3, dim),
            random.random(dim) * (random.random(dim) < 0.3),
            1 + 0.1 * random.random(dim),
        )[trial % 5]
        signs = np.where(random.random(dim) < random.choice([0, 0, 0.5, 1]), -1, 1)
        yield cone.project(signs * sizes * random.choice([1, 1, 1e-9, 1e9]))


def _shown(vector: Floats) -> str:
    return np.array2string(
        vector, separator=", ", threshold=24, max_line_width=10**6, formatter={"all": "{:.6g}".format}
    )

"""Replaying a table cell by cell."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import whole_number
from rueless.core.seeds import generator
from rueless.parallel.jobs import Progress
from rueless.problems import MatrixGame


@dataclass(frozen=True, eq=False)
class CompletionResult:
    """``errors`` holds each round's absolute error."""

    errors: Floats
    bound: float | None
    solver_calls: int
    seconds: float


def replay_completion(
    table: Floats, policies: Sequence[str] | None, *, radius: float | None, seed: int, progress: Progress
) -> dict[str, CompletionResult]:
    """Each policy predicts the filled cells in one seeded order, and is told each one afterwards."""
    if not policies:
        policies = ["auto", "offsets", "column-mean"]
        if radius is not None:
            policies.append("frank-wolfe")
    games = {policy: MatrixGame(*table.shape, policy=policy, radius=radius) for policy in policies}
    cells = generator(whole_number("seed", seed, least=0)).permutation(np.argwhere(~np.isnan(table))).tolist()
    results: dict[str, CompletionResult] = {}
    for policy, game in games.items():
        errors, started = np.empty(len(cells)), time.perf_counter()
        for round, (row, column) in enumerate(cells):
            errors[round] = abs(game.predict(row, column) - table[row, column])
            game.tell(row, column, table[row, column])
            progress(len(results) * len(cells) + round + 1, len(games) * len(cells))
        results[policy] = CompletionResult(errors, game.bound, game.solver_calls, time.perf_counter() - started)
    return results

"""Centres of mass by hit-and-run, with a crowd of walkers that step together."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.geometry.cones import Cone, Orthant, dual_rays

_SHRINKS = 6


@dataclass(frozen=True, eq=False)
class HitAndRun:
    """Walkers in the points x of a ball and a cone for which ``normals @ x ≥ levels``.

    Attributes:
        curved: The cone, where the halfspaces do not already describe it.
        inside: A unit vector well inside the cone.
        axes: Rows that shape the steps like the body, which cuts make thin.
        is_bunched: Whether the last cut left so few walkers that they need longer to spread.
    """

    radius: float
    curved: Cone | None
    inside: Floats
    normals: Floats
    levels: Floats
    walkers: Floats
    axes: Floats
    is_bunched: bool = True

    @classmethod
    def within(cls, cone: Cone, dim: int, radius: float, size: int) -> Self:
        normals, inside = dual_rays(cone, dim), cone.interior(dim)
        inside = inside / np.linalg.norm(inside)
        curved = None if len(normals) or isinstance(cone, Orthant) else cone
        walkers = np.tile(np.zeros(dim) if cone == Orthant(0) else 0.5 * radius * inside, (size, 1))
        return cls(
            radius=radius,
            curved=curved,
            inside=inside,
            normals=normals,
            levels=np.zeros(len(normals)),
            walkers=walkers,
            axes=0.2 * radius * cone.basis(dim),
        )

    def cut(self, normal: Floats, level: float, witness: Floats) -> Self:
        """Keep normal·x ≥ level. If no walker is left, all restart by ``witness``, a point of what remains."""
        cut = replace(self, normals=np.vstack([self.normals, normal]), levels=np.append(self.levels, level))
        kept = self.walkers[self.walkers @ normal > level]
        if not len(kept):
            # The witness may lie on the cone's edge, from where no step is possible.
            starts = witness + 0.25 * self.radius * 0.5 ** np.arange(45)[:, None] * self.inside
            kept = starts[(starts @ cut.normals.T > cut.levels).all(axis=1)][1:2]
        if not len(kept):
            return self
        is_bunched = 8 * len(kept) < len(self.walkers)
        return replace(cut, walkers=np.resize(kept, self.walkers.shape), is_bunched=is_bunched)

    def walked(self, random: np.random.Generator, tilt: Floats | None = None) -> tuple[Self, Floats]:
        """The crowd after it has spread to the density ∝ exp(−tilt·x), and that density's mean."""
        crowd = self
        for _ in range(3 if self.is_bunched else 1):
            crowd, mean = crowd._swept(random, tilt)
        return crowd, mean

    def _swept(self, random: np.random.Generator, tilt: Floats | None) -> tuple[Self, Floats]:
        size, rank = len(self.walkers), len(self.axes)
        steps = 2 * rank + 4
        walkers, total = self.walkers, np.zeros_like(self.walkers)
        for step, directions in enumerate(random.normal(size=(steps, size, rank)) @ self.axes):
            walkers = self._moved(walkers, directions, tilt, random)
            if step >= steps // 2:
                total += walkers
        # A shape taken from the walkers alone would feed on its own errors, and flatten.
        rows = np.vstack([0.75**0.5 * self.axes, (0.25 / size) ** 0.5 * (walkers - walkers.mean(axis=0))])
        _, spreads, axes = np.linalg.svd(rows, full_matrices=False)
        crowd = replace(self, walkers=walkers, axes=axes[:rank] * spreads[:rank, None], is_bunched=False)
        return crowd, total.mean(axis=0) / (steps - steps // 2)

    def _chords(self, walkers: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """How far each walker may go along its direction, backwards and forwards."""
        lengths = np.vecdot(directions, directions)
        middle = -np.vecdot(walkers, directions) / lengths
        half = np.sqrt(middle**2 + np.maximum(self.radius**2 - np.vecdot(walkers, walkers), 0.0) / lengths)
        room = np.maximum(self.normals @ walkers.T - self.levels[:, None], 1e-30 * self.radius)
        rates = self.normals @ directions.T / room
        behind, ahead = rates.max(axis=0, initial=1e-300), rates.min(axis=0, initial=-1e-300)
        return np.maximum(middle - half, -1 / behind), np.minimum(middle + half, -1 / ahead)

    def _moved(self, walkers: Floats, directions: Floats, tilt: Floats | None, random: np.random.Generator) -> Floats:
        low, high = self._chords(walkers, directions)
        slopes = None if tilt is None else directions @ tilt
        if self.curved is None:
            return walkers + _along(low, high, slopes, random)[:, None] * directions
        # Slice sampling: a try outside the cone shortens the chord. A walker that keeps failing stays.
        moved, waiting = walkers.copy(), np.arange(len(walkers))
        for _ in range(_SHRINKS):
            lengths = _along(low, high, None if slopes is None else slopes[waiting], random)
            tries = walkers[waiting] + lengths[:, None] * directions[waiting]
            fits = self.curved.contains(tries)
            moved[waiting[fits]] = tries[fits]
            low, high = np.where(lengths < 0, lengths, low)[~fits], np.where(lengths < 0, high, lengths)[~fits]
            waiting = waiting[~fits]
            if not waiting.size:
                break
        return moved


def _along(low: Floats, high: Floats, slopes: Floats | None, random: np.random.Generator) -> Floats:
    """One draw from each interval, with density ∝ exp(−slope·t)."""
    shares = random.random(low.size)
    if slopes is not None:
        decay = np.maximum(np.abs(slopes) * (high - low), 1e-12)
        shares = -np.log1p(shares * np.expm1(-decay)) / decay
        shares = np.where(slopes > 0, shares, 1 - shares)
    return low + shares * (high - low)

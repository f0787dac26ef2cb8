"""Algorithm 3 of the paper: Algorithm 1 under total feedback, in the geometry of a barycentric spanner."""

from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from rueless.core.checks import instance_of, positive_number
from rueless.core.errors import InputError
from rueless.decide.geometry.cones import Orthant
from rueless.decide.geometry.maps import Quadratic
from rueless.decide.learner import Learner, Setting, refusal
from rueless.decide.projection.cutting import CentreOfGravity, Projection
from rueless.decide.published.assumptions import KnownConstants
from rueless.decide.published.exploring import ExplorationPlan, Explorer
from rueless.decide.published.mirror_fixed import Descent, MirrorFixed
from rueless.decide.published.spanner import Spanner, given_spanner
from rueless.decide.solving.solver import Solver


@dataclass(frozen=True, kw_only=True)
class Barycentric(Explorer):
    """Algorithm 3. With d the dimension of the solutions' span, it needs T > β²d³ rounds.

    Given ``loss_bound``, expected α-regret is at most αLR(3d(βT)^(2/3) + 1) against every solution that the
    spanner gives with coefficients in [−β, β], for costs fixed in advance (Theorem 4.2). For payoffs, read α
    as 1. Once started, it calls the solver only after it has explored. For short runs use ``auto``.

    Args:
        spanner: Independent solutions, as vectors or `Solution` objects, that span all others. By default one
            is built from solutions that the solver generates, as `rueless.research.build_spanner` does.
        beta: β. By default it is measured on those generated solutions, and so is not proven for the rest.
        projection: As in `MirrorFixed`.
        loss_bound: L, as in `MirrorFixed`.
    """

    name = "barycentric"
    feedbacks = ("used", "total")
    spanner: ArrayLike | Spanner | None = None
    beta: float | None = None
    projection: Projection = field(default_factory=CentreOfGravity)

    def __post_init__(self) -> None:
        super().__post_init__()
        instance_of("projection", self.projection, Projection)
        if self.beta is not None and positive_number("beta", self.beta) < 1:
            raise InputError(f"beta is at least 1, since a spanner must give its own solutions; got {self.beta}.")

    def start(self, setting: Setting, solver: Solver) -> Learner:
        game = self._game(setting)
        if game.cone not in (Orthant(1), Orthant(-1)):
            raise refusal(
                self, "needs the domain 'nonnegative'", "Set that, or use 'auto' or 'kkl', which take any sign"
            )
        # One dimension more than the horizon allows is enough to refuse.
        most = int(min(game.horizon ** (1 / 3), self.projection.most_items)) + 1
        if self.spanner is None:
            spanner = self._generated(game, setting, solver, most)
        else:
            others = () if self.beta else self._generated(game, setting, solver, most).measured_on
            spanner = given_spanner(self.spanner, solver, others)
        dim = len(spanner.points)
        self._check_size(dim, self.projection.most_items)
        if game.horizon <= (needed := (self.beta or spanner.beta) ** 2 * dim**3):
            cause = (
                f"needs a horizon past β²d³, which is at least {needed:,.0f} here, as the solutions span {dim} "
                f"dimensions or more; this one is {game.horizon:,}"
            )
            raise refusal(self, cause, "Use 'auto', which learns in far fewer rounds")
        return self._exploring(game, spanner, may_grow=self.spanner is None)

    def plan_exploration(self, game: KnownConstants, spanner: Spanner) -> ExplorationPlan:
        if (spanner.vectors < 0).any():
            raise refusal(self, "needs solutions without negative entries", "Use 'auto' or 'kkl'")
        beta, horizon, geometry = self.beta or spanner.beta, game.horizon, Quadratic(spanner.matrix)
        chance = min(game.dim * beta ** (2 / 3) / horizon ** (1 / 3), 1.0)
        # Totals come divided by LR, so η is the paper's times LR.
        rate = game.ratio * beta ** (4 / 3) / horizon ** (2 / 3)
        parts = MirrorFixed(geometry=geometry, projection=self.projection, step=rate)
        cone = geometry.cone if game.cone == Orthant(1) else -geometry.cone
        return ExplorationPlan(Descent.start(parts, game, cone, game.extended_radius), chance, game.dim / chance)

"""Problems that come with a solver. Pass ``problem.oracle()`` to a `Decider` or a replay.

``edges`` are names such as ``"a--b"`` or ``"a->b"``, pairs, ``(a, b, cost)``, a networkx or rustworkx graph, or a
square matrix. ``effort`` scales the local search, which can only improve an answer; 0 turns it off.
"""

from rueless.problems.battery import Battery
from rueless.problems.choose import Choose
from rueless.problems.cut_game import CutGame
from rueless.problems.facility import Facility
from rueless.problems.knapsack import Knapsack
from rueless.problems.matching import Matching
from rueless.problems.matrix_completion.game import MatrixGame
from rueless.problems.matrix_completion.trace_ball import Matrix
from rueless.problems.max_cut import MaxCut
from rueless.problems.milp import Milp
from rueless.problems.path import Path
from rueless.problems.problem import Problem
from rueless.problems.program import Program
from rueless.problems.round_trip import RoundTrip
from rueless.problems.set_cover import SetCover
from rueless.problems.spanning_tree import SpanningTree
from rueless.problems.sparsest_cut import SparsestCut
from rueless.problems.steiner import Steiner
from rueless.problems.tour import Tour
from rueless.problems.vertex_cover import VertexCover

__all__ = [
    "Battery",
    "Choose",
    "CutGame",
    "Facility",
    "Knapsack",
    "Matching",
    "Matrix",
    "MatrixGame",
    "MaxCut",
    "Milp",
    "Path",
    "Problem",
    "Program",
    "RoundTrip",
    "SetCover",
    "SpanningTree",
    "SparsestCut",
    "Steiner",
    "Tour",
    "VertexCover",
]

"""Checks to run on your own solver or policy, in a test or at a prompt. Each raises AssertionError with the cause."""

from rueless.testing.policies import check_policy
from rueless.testing.solvers import check_solver

__all__ = ["check_policy", "check_solver"]

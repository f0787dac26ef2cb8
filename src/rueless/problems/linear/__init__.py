"""Solving a linear model so that the answer can be believed: scaling, checks on HiGHS, and exact arithmetic."""

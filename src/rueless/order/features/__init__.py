"""Turning a user's rows into the numbers that models see."""

"""Turning a table into a cost history, which has one cost for each item in each round."""

"""Stopping before every row has its label."""

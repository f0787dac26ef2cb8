"""Straight-line models: their filters and their geometry."""

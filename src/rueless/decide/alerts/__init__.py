"""Noticing that a run has gone wrong: in its feed of costs, its features, its forecasts or its tells."""

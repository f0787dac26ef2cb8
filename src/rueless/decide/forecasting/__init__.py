"""Forecasting each item's loss in the coming round."""

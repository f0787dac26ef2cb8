"""Backtests: what each policy would have done on data whose outcome is known."""

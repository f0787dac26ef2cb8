"""The totals of a run, and the bound on its regret."""

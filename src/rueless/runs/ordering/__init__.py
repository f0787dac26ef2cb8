"""Live runs that order a pool."""

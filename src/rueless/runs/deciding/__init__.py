"""Live runs that decide."""

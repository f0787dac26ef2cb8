"""Live runs, each kept in one file."""

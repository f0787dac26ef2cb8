"""The solver as rueless calls it: its promises, its answers, and the problem that each round puts to it."""

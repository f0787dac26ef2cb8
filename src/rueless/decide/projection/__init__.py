"""Ways to turn a point outside the solutions' hull into a mixture that can be played."""

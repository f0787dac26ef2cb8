"""The paper's algorithms and its rivals, with their published parameters.

T is the horizon, α the ratio, R the radius, and L a limit on the norm of a round's losses.
"""

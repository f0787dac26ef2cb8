"""The compiled inner loops of the solvers. Import these modules only where they run, since numba loads slowly.

They are written with scalar loops, which compile several times faster than array expressions.
"""

"""The compiled inner loops of the solvers.

They are written with scalar loops, which compile several times faster than array expressions.
"""

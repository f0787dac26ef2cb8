"""The compiled inner loops of the solvers.

They are written with scalar loops, which compile several times faster than array expressions. Each new form
of `np.zeros` adds half a second, so whole numbers are always rows of a matrix.
"""

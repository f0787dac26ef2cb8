"""Deciding through a solver (Hazan, Hu, Li and Li, 2018).

Inside this package everything is a *loss*, to be made small: a payoff is negated on the way in.
"""

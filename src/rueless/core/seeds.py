"""Randomness without hidden state."""

import numpy as np


def generator(seed: int, *path: int) -> np.random.Generator:
    """The generator for one use of a seed, such as one round.

    Deriving it afresh leaves no generator state to store, or to roll back after a failure.
    """
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=path))

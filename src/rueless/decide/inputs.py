"""Checking what an ask is given."""

from rueless.decide.costs import hint_vector
from rueless.decide.oracle import Oracle
from rueless.decide.round import RoundInputs


def checked_inputs(oracle: Oracle, given: RoundInputs) -> RoundInputs:
    """The same inputs as plain data, with the items in the oracle's order."""
    return given if given.hint is None else RoundInputs(hint=hint_vector(oracle, given.hint))

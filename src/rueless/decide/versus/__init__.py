"""Running beside the user's own rule: which of the two decides a round, and what rueless saves against the rule."""

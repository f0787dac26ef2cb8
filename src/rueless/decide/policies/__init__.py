"""The deciding policies that are not from a paper: the default, its two halves, and the simple rules."""

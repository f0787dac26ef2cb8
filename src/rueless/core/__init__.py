"""What both jobs share: errors, open asks, seeds, and the meaning of a cell."""

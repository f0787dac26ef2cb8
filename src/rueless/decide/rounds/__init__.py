"""What comes with a round: its inputs, its place in the calendar, and its costs."""

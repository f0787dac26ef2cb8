"""Finding the rows of one class, and proving how many of them have been found."""

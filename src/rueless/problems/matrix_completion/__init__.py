"""Online matrix completion: predicting the cells of a table one at a time."""

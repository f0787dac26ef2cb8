"""Finding wild labels, such as one whose decimal point has slipped, and keeping them from the model."""

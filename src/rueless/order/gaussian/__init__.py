"""The Gaussian processes behind the model ``kernel``."""

"""What the model of classes needs beyond Gaussian processes."""

"""The file in which a live run is stored."""

"""One instance of a problem, from the file formats of its field."""

"""The JSON API and the page of a live run."""

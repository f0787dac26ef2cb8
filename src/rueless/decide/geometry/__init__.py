"""Where losses lie, and how distance is measured."""

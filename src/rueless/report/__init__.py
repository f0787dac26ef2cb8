"""Pages of charts and tables that open offline."""

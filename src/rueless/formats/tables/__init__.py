"""Reading and writing tables: CSV, xlsx, Parquet and data frames."""

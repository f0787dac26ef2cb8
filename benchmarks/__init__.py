"""The measurements behind the figures in the manual. Run ``python -m benchmarks [NAME ...]``."""

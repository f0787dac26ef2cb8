"""Ordering a pool of predictions (Kontonis, Ma and Tzamos, 2023)."""

"""Benchmarks. Each compares ferry with another program in the same run."""

"""The simulator's workload and checker, on real processes. See docs/soak.md."""

"""Starts clusters and ferry, and judges them with stock clients. Shared by tests and benchmarks."""

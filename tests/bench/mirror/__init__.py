"""Ferry beside MirrorMaker 2. docs/benchmarks.md has the method."""

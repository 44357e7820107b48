"""Ferry beside MirrorMaker 2. docs/performance.md has the method."""

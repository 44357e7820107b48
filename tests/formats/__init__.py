"""A sample of what each released format stored. See "Stored formats" in docs/testing.md."""

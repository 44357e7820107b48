"""Each case takes a Trial, and yields figures."""

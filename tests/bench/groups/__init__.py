"""Group sync with one group and with thousands."""

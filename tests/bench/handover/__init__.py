"""How soon another instance copies a lane."""

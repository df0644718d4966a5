"""Many candidates at once: the race among them, and where their samples run."""

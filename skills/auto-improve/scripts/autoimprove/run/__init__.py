"""One run: its store, budget, isolation and ratchet."""

"""Look at what the user already has: time it, profile it, and write a first brief."""

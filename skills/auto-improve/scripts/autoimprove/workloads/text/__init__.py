"""What can be measured and checked from the target's text alone."""

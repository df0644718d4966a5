"""Look for an input on which a candidate is wrong, and refuse changes to code that nothing reached."""

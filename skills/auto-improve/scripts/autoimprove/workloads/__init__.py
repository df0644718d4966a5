"""How a target is run, and how its results are compared."""

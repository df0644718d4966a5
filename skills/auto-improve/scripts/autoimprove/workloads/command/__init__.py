"""The workload that is a whole command, in any language."""

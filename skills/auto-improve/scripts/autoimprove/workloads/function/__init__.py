"""The workload that is one function, called in worker processes."""

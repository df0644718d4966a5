"""Numbers in, verdict out. Nothing here runs, reads or remembers anything."""

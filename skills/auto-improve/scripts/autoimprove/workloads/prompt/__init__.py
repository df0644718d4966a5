"""Scoring a prompt on an eval set, and the judge that puts it on the ratchet."""

"""Judges for a number that a frozen command prints. `judge.py` chooses among the keep rules by the number's noise."""
